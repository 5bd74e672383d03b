#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "decode_input.h"
#include "nr_options.h"

// Enough to keep every core, or a GPU, busy.
enum { SLOT_CODE_BLOCKS = 256 };

static const char *const STATUS_NAMES[] = {"decoded", "block-failed", "tb-crc-failed",
                                           "nothing-received"};

static struct {
    const char *harq, *report;
    bool new_data;
} options;

static const Option decode_options[] = {
    OPTION_TITLE("Options"),
    OPTION_TEXT("--harq", "FILE", &options.harq,
                "combine one reception with those in FILE, and keep them until they decode"),
    OPTION_FLAG("--new-data", &options.new_data, "forget what the HARQ file holds"),
    OPTION_TEXT("--report", "FILE", &options.report,
                "write a line of CSV for each transport block"),
    {0},
};

typedef struct Job {
    ParitasNrFormat format;
    FrameReader *reader;
    ParitasNrDecoder *decoder;
    ParitasNrHarq *harq;
    size_t capacity; // transport blocks of a slot
    uint64_t frames, by_status[COUNT(STATUS_NAMES)];
    uint64_t parity_failures, crc_failures, skipped;
} Job;

static void check_options(void) {
    if (options.new_data && !options.harq)
        fail_input("--new-data needs --harq");
    if (options.harq && is_standard_stream(options.harq))
        fail_input("--harq needs a file, as it is both read and written");
    const bool report_to_stdout = options.report && is_standard_stream(options.report);
    if (is_standard_stream(output_file.path) + report_to_stdout + json_wanted > 1)
        fail_input("only one of the payloads, --report and --json can go to standard output; name "
                   "a file with -o");
    const char *paths[] = {options.harq, options.report, input_file.path, output_file.path};
    for (size_t written = 0; written < 2; written++)
        for (size_t other = written + 1; other < COUNT(paths); other++)
            refuse_overwriting(paths[written], paths[other]);
}

static void start(Job *job) {
    ParitasNrGeometry geometry;
    job->format = nr_format(&geometry);
    job->reader = reader_open(&input_file, FRAME_LLRS, job->format.coded_bits);
    ParitasNrSettings settings;
    paritas_nr_default_settings(&settings);
    settings.decoder = decoder_settings();
    settings.decoder.llr_type = reader_llr_type(job->reader);
    const size_t by_blocks = 1 + (SLOT_CODE_BLOCKS - 1) / geometry.code_blocks;
    const size_t by_bits = settings.max_coded_bits / job->format.coded_bits;
    job->capacity = options.harq ? 1 : by_blocks < by_bits ? by_blocks : by_bits;
    // With room for any file, so that --new-data can tell a HARQ file from one that must stay.
    settings.max_harq_blocks = !options.harq ? 0 : PARITAS_NR_MAX_CODE_BLOCKS;
    check(paritas_nr_decoder_create(&settings, &job->decoder, &cli_error));
    if (!options.harq)
        return;
    check(paritas_nr_harq_create(job->decoder, settings.max_harq_blocks, NULL, &job->harq,
                                 &cli_error));
    if (access(options.harq, F_OK) == 0 || errno != ENOENT)
        check(paritas_nr_harq_load(job->harq, options.harq, &cli_error));
}

static void record(Job *job, const ParitasNrResult *result, FILE *report) {
    if (report)
        fprintf(report, "%" PRIu64 ",%s,%d,%d,%d,%d,%d,%d\n", job->frames,
                STATUS_NAMES[result->status], result->code_blocks, result->parity_failures,
                result->crc_failures, result->tb_crc, result->skipped, result->iterations);
    job->frames++;
    job->by_status[result->status]++;
    job->parity_failures += result->parity_failures;
    job->crc_failures += result->crc_failures;
    job->skipped += result->skipped;
}

static void decode_stream(Job *job, FrameWriter *writer, FILE *report) {
    const size_t llr_bytes = reader_frame_bytes(job->reader), bytes = (job->format.tbs + 7) / 8;
    uint8_t *llrs = allocate(job->capacity + 1, llr_bytes),
            *payloads = allocate(job->capacity, bytes);
    ParitasNrReception *slot = allocate(job->capacity, sizeof *slot);
    for (size_t i = 0; i < job->capacity; i++)
        slot[i] = (ParitasNrReception){job->format, llrs + i * llr_bytes, job->harq,
                                       options.new_data, .payload = payloads + i * bytes};
    for (size_t count; (count = reader_read(job->reader, llrs, job->capacity)) > 0;) {
        if (job->harq && reader_read(job->reader, llrs + llr_bytes, 1) > 0)
            fail_input("--harq takes one reception at a time, and the input has more");
        // They would decode, with a good CRC, to zeros.
        if (job->frames == 0 && looks_like_hard_bits(job->reader, llrs, job->format.coded_bits))
            fail_input("the first frame holds only 0 and 1, like hard bits; give LLRs, such as 2 "
                       "for each 0 and -2 for each 1");
        check(paritas_nr_decode(job->decoder, slot, count, &cli_error));
        writer_write(writer, payloads, count);
        for (size_t i = 0; i < count; i++)
            record(job, &slot[i].result, report);
    }
    free(slot);
    free(payloads);
    free(llrs);
}

static void summarize(const Job *job) {
    const ParitasDecoderInfo *info = paritas_nr_decoder_info(job->decoder);
    const uint64_t *count = job->by_status;
    if (json_wanted) {
        print_json(json_pack("{sI sI sI sI sI sI sI sI ss ss}", "frames", (json_int_t)job->frames,
                             "decoded", (json_int_t)count[PARITAS_NR_DECODED], "block_failed",
                             (json_int_t)count[PARITAS_NR_BLOCK_FAILED], "tb_crc_failed",
                             (json_int_t)count[PARITAS_NR_TB_CRC_FAILED], "nothing_received",
                             (json_int_t)count[PARITAS_NR_NOTHING_RECEIVED], "parity_failures",
                             (json_int_t)job->parity_failures, "crc_failures",
                             (json_int_t)job->crc_failures, "skipped", (json_int_t)job->skipped,
                             "device", info->device, "backend", info->backend));
        return;
    }
    notice("decoded %" PRIu64 " of %" PRIu64 " transport blocks on %s (%s)",
           count[PARITAS_NR_DECODED], job->frames, info->device, info->backend);
    if (count[PARITAS_NR_BLOCK_FAILED])
        notice("code blocks that failed parity: %" PRIu64 "; their CRC: %" PRIu64,
               job->parity_failures, job->crc_failures);
    if (count[PARITAS_NR_TB_CRC_FAILED])
        notice("failed only the transport block's CRC: %" PRIu64, count[PARITAS_NR_TB_CRC_FAILED]);
    if (count[PARITAS_NR_NOTHING_RECEIVED])
        notice("nothing received: %" PRIu64, count[PARITAS_NR_NOTHING_RECEIVED]);
}

static ExitStatus run(char **operands) {
    (void)operands;
    check_options();
    Job job = {0};
    start(&job);
    FrameWriter *writer = writer_open(&output_file, FRAME_BITS, job.format.tbs, 1);
    FILE *report = options.report ? open_output(options.report) : NULL;
    if (report)
        fputs("frame,status,code_blocks,parity_failures,crc_failures,tb_crc,skipped,iterations\n",
              report);
    decode_stream(&job, writer, report);
    const bool whole = reader_close(job.reader);
    const bool decoded = job.by_status[PARITAS_NR_DECODED] == job.frames;
    writer_close(writer);
    if (report)
        close_output(report);
    // Kept after success, the old payload would answer for the next transport block of this size.
    if (decoded)
        paritas_nr_harq_clear(job.harq);
    if (job.harq && job.frames > 0)
        check(paritas_nr_harq_save(job.harq, options.harq, &cli_error));
    summarize(&job);
    paritas_nr_harq_destroy(job.harq);
    paritas_nr_decoder_destroy(job.decoder);
    return whole && decoded ? EXIT_DONE : EXIT_FRAME_FAILED;
}

const Command nr_decode_command = {
    .name = "nr decode",
    .summary = "Turn G LLRs into 5G transport blocks of A bits",
    .details =
        "An LLR is ln(P(0) / P(1)): positive means 0. A transport block that does not decode\n"
        "is written as its last estimate, and the exit status is then 1.",
    .examples = "paritas nr decode --mcs 16 --prbs 51 -i llrs.npy -o payloads.npy\n"
                "paritas nr decode --mcs 16 --prbs 51 --rv 2 --harq process3.harq -i again.f32",
    .groups = {nr_options, decode_options, json_options, frame_options, llr_options,
               decoder_options, device_options},
    .run = run,
};
