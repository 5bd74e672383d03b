#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "batch_memory.h"
#include "cli.h"
#include "workload.h"

#define LLR_TYPES "float32|float16|int16|int8"
#define DATA_HOMES "host|pinned|device"

typedef enum DataHome { DATA_HOST, DATA_PINNED, DATA_DEVICE } DataHome;

enum {
    MAX_CALLS = 1 << 22,
    MAX_FRAMES = 1 << 30,
    DEFAULT_DISTINCT_LLRS = 1 << 25,
    DEFAULT_DISTINCT_FRAMES = 4096,
};

static struct {
    double ebn0_db, seconds;
    int batch, frames;
    uint64_t seed;
    DataHome data;
    ParitasLlrType llr_type;
} options = {.ebn0_db = NAN, .seconds = 1, .seed = 1};

static const Option bench_options[] = {
    OPTION_TITLE("Options"),
    OPTION_REAL("--ebn0", "X", &options.ebn0_db, -50, 50,
                "in dB; default 3 above Shannon's limit for the rate"),
    OPTION_INT("--batch", "N", &options.batch, 1, MAX_FRAMES,
               "frames a call; default: enough for full speed"),
    OPTION_CHOICE("--data", DATA_HOMES, &options.data, "where LLRs and results lie; default host"),
    OPTION_CHOICE("--llr-type", LLR_TYPES, &options.llr_type, "default float32"),
    OPTION_REAL("--seconds", "S", &options.seconds, 0, 1e6, "how long to time; default 1"),
    OPTION_INT("--frames", "N", &options.frames, 1, MAX_FRAMES,
               "different frames, used in turn; default up to 4096"),
    OPTION_COUNT("--seed", "S", &options.seed, 0, "of messages and noise; default 1"),
    {0},
};

typedef struct Bench {
    ParitasDecoder *decoder;
    const ParitasDecoderInfo *info;
    Workload workload;
    ParitasBatch host;
    ParitasDeviceBatch device;
    ParitasClMem *device_llrs; // one buffer a batch; NULL while the data are on the host

    double *call_seconds;
    size_t calls;
    double seconds;
    size_t checked_frames, frame_errors;
    double iterations;
} Bench;

static ParitasClMem device_array(const Bench *bench, size_t frame_bytes) {
    ParitasClMem buffer = NULL;
    check(paritas_buffer_create(bench->info->opencl_device, bench->workload.batch * frame_bytes,
                                &buffer, &cli_error));
    return buffer;
}

static void copy_to_device(Bench *bench) {
    const Workload *workload = &bench->workload;
    const size_t bytes = workload->batch * bench->info->input_bytes;
    bench->device.frames = workload->batch;
    bench->device.output = device_array(bench, bench->info->output_bytes);
    bench->device.results = device_array(bench, sizeof(ParitasFrameResult));
    bench->device_llrs = allocate(workload->batches, sizeof(ParitasClMem));
    for (size_t i = 0; i < workload->batches; i++) {
        bench->device_llrs[i] = device_array(bench, bench->info->input_bytes);
        check(paritas_buffer_write(bench->info->opencl_device, bench->device_llrs[i], 0,
                                   workload->llrs + i * bytes, bytes, &cli_error));
    }
}

static double default_ebn0_db(const ParitasCode *code) {
    const double rate = (double)message_bits(code) / paritas_code_info(code)->n;
    return round(100 * log10((exp2(2 * rate) - 1) / (2 * rate))) / 10 + 3;
}

static void prepare(Bench *bench, const ParitasCode *code, const ParitasDecoderSettings *settings) {
    check(paritas_decoder_create(code, settings, &bench->decoder, &cli_error));
    const ParitasDecoderInfo *info = bench->info = paritas_decoder_info(bench->decoder);
    if (options.data != DATA_HOST && !info->opencl_device)
        fail_input("--data %s needs an OpenCL device, not the CPU",
                   choice_word(DATA_HOMES, options.data));
    const int affordable = MAX(DEFAULT_DISTINCT_LLRS / paritas_code_info(code)->n, 1);
    Workload *workload = &bench->workload;
    *workload = (Workload){
        .batch = options.batch ? (size_t)options.batch : info->batch_frames,
        .distinct = options.frames ? options.frames : MIN(affordable, DEFAULT_DISTINCT_FRAMES),
        .ebn0_db = isnan(options.ebn0_db) ? default_ebn0_db(code) : options.ebn0_db,
        .seed = options.seed,
        .pinned_for = options.data == DATA_PINNED ? info->opencl_device : NULL,
    };
    workload_make(workload, code, settings, info->input_bytes);
    bench->host = (ParitasBatch){
        .frames = workload->batch,
        .output = batch_allocate(workload->pinned_for, workload->batch, info->output_bytes),
        .results =
            batch_allocate(workload->pinned_for, workload->batch, sizeof(ParitasFrameResult)),
    };
    bench->call_seconds = allocate(MAX_CALLS, sizeof(double));
    if (options.data == DATA_DEVICE)
        copy_to_device(bench);
}

static void release(Bench *bench) {
    if (bench->device_llrs) {
        ParitasDevice *device = bench->info->opencl_device;
        for (size_t i = 0; i < bench->workload.batches; i++)
            paritas_buffer_destroy(device, bench->device_llrs[i]);
        paritas_buffer_destroy(device, bench->device.output);
        paritas_buffer_destroy(device, bench->device.results);
    }
    free(bench->device_llrs);
    free(bench->call_seconds);
    batch_free(bench->workload.pinned_for, bench->host.output);
    batch_free(bench->workload.pinned_for, bench->host.results);
    workload_free(&bench->workload);
    paritas_decoder_destroy(bench->decoder);
}

static double time_call(Bench *bench, size_t batch) {
    bench->host.llrs = bench->workload.llrs + batch * bench->host.frames * bench->info->input_bytes;
    const double start = seconds_now();
    if (bench->device_llrs) {
        bench->device.llrs = bench->device_llrs[batch];
        check(paritas_decode_on_device(bench->decoder, &bench->device, &cli_error));
        check(paritas_device_finish(bench->info->opencl_device, &cli_error));
    } else {
        check(paritas_decode(bench->decoder, &bench->host, &cli_error));
    }
    return seconds_now() - start;
}

// Compares the last call's output with the messages that were sent.
static void count_errors(Bench *bench) {
    const Workload *workload = &bench->workload;
    const size_t bytes = workload->message_bytes;
    uint8_t *output = bench->host.output;
    if (bench->device_llrs) {
        ParitasDevice *device = bench->info->opencl_device;
        check(paritas_buffer_read(device, bench->device.output, 0, output, workload->batch * bytes,
                                  &cli_error));
        check(paritas_buffer_read(device, bench->device.results, 0, bench->host.results,
                                  workload->batch * sizeof(ParitasFrameResult), &cli_error));
    }
    for (size_t frame = 0; frame < workload->batch; frame++) {
        const size_t original = bench->checked_frames++ % workload->distinct;
        bench->frame_errors +=
            memcmp(output + frame * bytes, workload->messages + original * bytes, bytes) != 0;
        bench->iterations += bench->host.results[frame].iterations;
    }
}

static void measure(Bench *bench) {
    // The first call builds kernels; the others wake caches and clocks.
    const size_t batches = bench->workload.batches;
    time_call(bench, batches - 1);
    for (double warm = 0; warm < fmin(options.seconds / 5, 0.2);)
        warm += time_call(bench, batches - 1);
    do {
        const double seconds = time_call(bench, bench->calls % batches);
        if (bench->calls < batches)
            count_errors(bench);
        bench->call_seconds[bench->calls++] = seconds;
        bench->seconds += seconds;
    } while (bench->seconds < options.seconds && bench->calls < MAX_CALLS);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double call_microseconds(const Bench *bench, double quantile) {
    return 1e6 * bench->call_seconds[(size_t)ceil(quantile * (double)bench->calls) - 1];
}

static void report(Bench *bench, const ParitasCode *code, const ParitasDecoderSettings *settings) {
    const ParitasDecoderInfo *info = bench->info;
    const Workload *workload = &bench->workload;
    qsort(bench->call_seconds, bench->calls, sizeof(double), compare_doubles);
    const char *name = paritas_code_info(code)->name;
    const int k = message_bits(code), n = paritas_code_info(code)->n;
    const double us_per_frame = 1e6 * bench->seconds / (double)(bench->calls * workload->batch);
    const double fer = (double)bench->frame_errors / (double)bench->checked_frames;
    const double iterations = bench->iterations / (double)bench->checked_frames;
    const double median = call_microseconds(bench, 0.5), tail = call_microseconds(bench, 0.999);
    const size_t distinct = MIN(workload->distinct, bench->checked_frames);
    char llr_type[16];
    snprintf(llr_type, sizeof llr_type, "%s", choice_word(LLR_TYPES, options.llr_type));
    const char *data = choice_word(DATA_HOMES, options.data);
    if (json_wanted) {
        print_json(json_pack(
            "{ss si si ss ss ss ss si ss ss sI sf si sb sI sI sf sf sf sf sf sf}", "code", name,
            "n", n, "k", k, "device", info->device, "backend", info->backend, "arithmetic",
            info->arithmetic, "isa", info->isa, "threads", info->threads, "data", data, "llr_type",
            llr_type, "batch", (json_int_t)workload->batch, "ebn0_db", workload->ebn0_db,
            "iterations", settings->iterations, "early_stop", settings->early_stop, "calls",
            (json_int_t)bench->calls, "distinct_frames", (json_int_t)distinct, "info_mbps",
            k / us_per_frame, "us_per_frame", us_per_frame, "call_us_median", median,
            "call_us_p999", tail, "fer", fer, "mean_iterations", iterations));
        return;
    }
    printf("code        %s, k = %d, n = %d\n", name, k, n);
    printf("device      %s (%s, %s", info->device, *info->isa ? info->isa : "OpenCL",
           info->arithmetic);
    if (info->threads)
        printf(", %d thread%s", info->threads, info->threads == 1 ? "" : "s");
    printf(")\ninput       %s LLRs in %s memory, %zu a call, BPSK at Eb/N0 %g dB\n", llr_type, data,
           workload->batch, workload->ebn0_db);
    printf("iterations  %.2f on average, limit %d\n", iterations, settings->iterations);
    printf("error rate  %.3g of %zu different frames\n", fer, distinct);
    printf("call        median %.1f us, 99.9%% %.1f us, of %zu\n", median, tail, bench->calls);
    printf("speed       %.1f Mbit/s of message bits, %.4g us a frame\n", k / us_per_frame,
           us_per_frame);
}

static ExitStatus run(char **operands) {
    ParitasCode *code = open_code(operands[0]);
    if (message_bits(code) == 0)
        fail_input("%s has no message bits", operands[0]);
    ParitasDecoderSettings settings = decoder_settings();
    add_tables(code, &settings);
    settings.llr_type = options.llr_type;
    // A benchmark stands for a long job, unless its calls are small.
    settings.expected_frames = options.batch ? 10000ULL * options.batch : MAX_FRAMES;
    settings.kernel_form = PARITAS_KERNEL_SPECIALISED; // building is not timed
    if (options.data != DATA_HOST && (!settings.device || !strcmp(settings.device, "auto")))
        settings.device = "opencl";
    Bench bench = {0};
    prepare(&bench, code, &settings);
    measure(&bench);
    report(&bench, code, &settings);
    release(&bench);
    paritas_code_destroy(code);
    return EXIT_DONE;
}

const Command bench_command = {
    .name = "bench",
    .operands = "CODE",
    .summary = "Time the decoding of random noisy codewords",
    .details =
        "Each call is timed on the host's clock until its results are ready, after a warm-up.\n"
        "The speed is that of all timed calls together, and counts message bits.",
    .examples = "paritas bench nr_bg1_z384\n"
                "paritas bench nr_bg1_z384 --device cpu --threads 1 --batch 1 --llr-type int8\n"
                "paritas bench nr_bg1_z384 --device gpu --data device --llr-type float16 --json",
    .groups = {bench_options, json_options, code_options, decoder_options, device_options,
               ib_design_options, llr_options},
    .run = run,
};
