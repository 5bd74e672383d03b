// The plug-ins, through dlopen, called as OpenAirInterface calls them.
#include <dlfcn.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "oai/layout_2024.h"
#include "oai/layout_2025.h"
#include "oai/layout_2026.h"
#include "support/nr_link.h"
#include "support/nr_model.h"
#include "support/test.h"

enum { WORD = 68 * 384, LIMIT = 8, MAX_TASKS = 64, YEARS = 3 };

static void *plugins[YEARS]; // from 2024 on
static uint64_t seed = 1;
static atomic_int crc_calls;

static int32_t call(void *plugin, const char *name) {
    return ((int32_t(*)(void))dlsym(plugin, name))();
}

// One segment as a modem hands it over: a CRC24B, then filler.
typedef struct Segment {
    int graph, z, label, columns, bits, crc_type;
    uint8_t packed[1056], word[WORD];
    int8_t llrs[WORD];
} Segment;

static int check_crc(uint8_t *bytes, uint32_t count, uint8_t type) {
    uint8_t bits[8448], wanted[8448];
    crc_calls++;
    paritas_unpack_bits(bytes, count, 1, bits);
    memcpy(wanted, bits, count);
    model_append_crc(wanted, (int)count - 24, 0x1800063, 24);
    return type == 1 && memcmp(bits, wanted, count) == 0;
}

static Segment *make_segment(int graph, int z, int label, int columns, int filler) {
    Segment *s = calloc(1, sizeof *s);
    const int k = (graph == 1 ? 22 : 10) * z;
    *s = (Segment){graph, z, label, columns, .bits = k - filler, .crc_type = 1};
    for (int i = 0; i < s->bits - 24; i++)
        s->word[i] = test_random(&seed) & 1;
    model_append_crc(s->word, s->bits - 24, 0x1800063, 24);
    paritas_pack_bits(s->word, k, 1, s->packed);
    char name[32];
    snprintf(name, sizeof name, "nr_bg%d_z%d", graph, z);
    ParitasCode *code = NULL;
    ParitasEncoder *encoder = NULL;
    uint8_t word[WORD / 8];
    assert_ok(paritas_code_open(name, NULL, &code, &test_error));
    assert_ok(paritas_encoder_create(code, &encoder, &test_error));
    paritas_encode_words(encoder, s->packed, 1, word);
    paritas_unpack_bits(word, paritas_code_info(code)->columns, 1, s->word);
    paritas_encoder_destroy(encoder);
    paritas_code_destroy(code);
    return s;
}

static void add_noise(Segment *s, double amplitude, double sigma) {
    for (int i = 2 * s->z; i < s->columns * s->z; i++) {
        const double llr = amplitude * (1 - 2 * s->word[i] + sigma * test_gaussian(&seed));
        const bool filler = i >= s->bits && i < (s->graph == 1 ? 22 : 10) * s->z;
        s->llrs[i] = (int8_t)(filler ? 127 : fmax(-128, fmin(127, round(llr))));
    }
}

static int32_t decode(int year, const Segment *s, int mode, OaiCheckCrc *crc, uint8_t *output,
                      OaiAbort *abort) {
    void *function = dlsym(plugins[year], "LDPCdecoder");
    if (year == 0)
        return ((OaiDecoder2024 *)function)(
            &(OaiDecoding2024){
                s->graph, s->z, s->label, {0}, LIMIT, s->bits, mode, s->crc_type, crc},
            0, 0, 0, s->llrs, output, NULL, abort);
    return ((OaiDecoder2025 *)function)(
        &(OaiDecoding2025){s->graph, s->z, s->label, LIMIT, s->bits, mode, s->crc_type, crc},
        s->llrs, output, NULL, abort);
}

static bool means_success(int year, int32_t result) {
    return result >= 0 && result < LIMIT + (year == 0);
}

static void every_rate_mode_and_scale_decodes(void **state) {
    (void)state;
    static const int CASES[][5] = {{1, 384, 13, 68, 0}, {1, 208, 23, 35, 96}, {1, 320, 89, 27, 0},
                                   {2, 7, 15, 52, 30},  {2, 64, 13, 32, 64},  {2, 384, 23, 17, 0}};
    for (size_t i = 0; i < YEARS * PT_COUNT(CASES); i++) {
        const int *c = CASES[i / YEARS], year = (int)(i % YEARS), length = c[1] * c[3];
        Segment *s = make_segment(c[0], c[1], c[2], c[3], c[4]);
        for (int mode = 0; mode < 3; mode++) {
            uint8_t *output = malloc(mode ? length : (length + 7) / 8), bits[WORD];
            OaiAbort abort = {PTHREAD_MUTEX_INITIALIZER, false};
            add_noise(s, (double[]){3, 20, 100}[mode], c[3] > 30 ? 0.55 : 0.36);
            crc_calls = 0;
            assert_true(means_success(
                year, decode(year, s, mode, mode == 1 ? NULL : check_crc, output, &abort)));
            assert_true(!abort.failed && (crc_calls > 0) == (mode != 1));
            paritas_unpack_bits(output, length, 1, bits);
            assert_memory_equal(mode ? output : bits, s->word, length);
            free(output);
        }
        free(s);
    }
}

static void failure_and_abort_follow_each_version(void **state) {
    (void)state;
    Segment *s = make_segment(2, 64, 15, 52, 0);
    uint8_t output[WORD];
    for (int year = 0; year < YEARS; year++) {
        OaiAbort abort = {PTHREAD_MUTEX_INITIALIZER, false};
        add_noise(s, 1, 20);
        crc_calls = 0;
        assert_int_equal(decode(year, s, 0, check_crc, output, &abort), year ? LIMIT : LIMIT + 1);
        assert_true(abort.failed && crc_calls >= 1 && crc_calls <= LIMIT - 2);
        add_noise(s, 20, 0.1);
        assert_int_equal(decode(year, s, 0, check_crc, output, &abort), year ? LIMIT : LIMIT + 2);
        assert_int_equal(decode(year, s, 0, check_crc, output, NULL), year ? 0 : 1);
        add_noise(s, 0, 0);
        assert_false(means_success(year, decode(year, s, 0, check_crc, output, NULL)));
        assert_false(means_success(year, decode(year, s, 0, NULL, output, NULL)));
    }
    free(s);
}

static void bad_parameters_are_failures(void **state) {
    (void)state;
    Segment *s = make_segment(1, 8, 13, 68, 0);
    add_noise(s, 20, 0.1);
    uint8_t output[WORD];
    for (int year = 0; year < YEARS; year++) {
        int *fields[] = {&s->graph, &s->z,    &s->z,    &s->z,       &s->label,
                         &s->bits,  &s->bits, &s->bits, &s->crc_type};
        const int values[] = {3, 0, 17, 60000, 15, -8, 9000, 23, 4};
        for (size_t i = 0; i < PT_COUNT(fields); i++) {
            const int good = *fields[i];
            *fields[i] = values[i];
            crc_calls = 0;
            assert_true(decode(year, s, 0, check_crc, output, NULL) >= LIMIT + (year == 0));
            assert_int_equal(crc_calls, 0);
            *fields[i] = good;
        }
        assert_false(means_success(year, decode(year, s, 3, NULL, output, NULL)));
        assert_false(means_success(year, decode(year, s, 0, NULL, NULL, NULL)));
    }
    free(s);
}

static int32_t encode_group(int year, uint32_t group, uint32_t count, uint32_t z, uint32_t bits,
                            uint8_t **inputs, uint8_t **outputs) {
    void *function = dlsym(plugins[year], "LDPCencoder");
    if (year == 0)
        return ((OaiEncoder2024 *)function)(
            inputs, outputs,
            &(OaiEncoding2024){count, group, .lifting = z, .base_graph = 1, .bits = bits});
    if (year == 1)
        return ((OaiEncoder2025 *)function)(
            inputs, outputs[0],
            &(OaiEncoding2025){count, 8 * group, .bits = bits, .lifting = z, .base_graph = 1});
    return ((OaiEncoder2026 *)function)(
        inputs, outputs[0],
        &(OaiEncoding2026){count, 8 * group, .bits = bits, .lifting = z, .base_graph = 1});
}

static void encoders_take_groups_of_eight(void **state) {
    (void)state;
    enum { COUNT = 11, Z = 15, LENGTH = 66 * Z };
    Segment *s[COUNT];
    uint8_t *inputs[COUNT], *outputs[COUNT];
    for (int i = 0; i < COUNT; i++) {
        s[i] = make_segment(1, Z, 13, 68, 0);
        inputs[i] = s[i]->packed;
        outputs[i] = malloc(LENGTH);
    }
    for (int year = 0; year < YEARS; year++) {
        assert_int_equal(encode_group(year, 0, 1, 17, 22 * 17, inputs, outputs), -1);
        for (uint32_t group = 0; group < 3; group++) {
            assert_int_equal(encode_group(year, group, COUNT, Z, 22 * Z, inputs, outputs), 0);
            for (uint32_t i = 8 * group; i < PT_MIN(8 * group + 8, COUNT); i++)
                for (int bit = 0; bit < LENGTH; bit++)
                    assert_int_equal(year ? outputs[0][bit] >> i % 8 & 1 : outputs[i][bit],
                                     s[i]->word[2 * Z + bit]);
        }
    }
    for (int i = 0; i < COUNT; i++)
        free(outputs[i]), free(s[i]);
}

static void *decode_often(void *segment) {
    const Segment *s = segment;
    uint8_t output[WORD];
    for (int i = 0; i < 6; i++)
        if (!means_success(i % YEARS, decode(i % YEARS, s, 0, NULL, output, NULL)) ||
            memcmp(output, s->packed, s->bits / 8) != 0)
            return NULL;
    return segment;
}

static void many_threads_decode_at_once(void **state) {
    (void)state;
    pthread_t threads[12];
    for (size_t i = 0; i < PT_COUNT(threads); i++) {
        Segment *s = make_segment(1 + (int)i % 2, 32 << i % 4, 13, i % 2 ? 32 : 68, 0);
        add_noise(s, 16, 0.6);
        assert_int_equal(pthread_create(&threads[i], NULL, decode_often, s), 0);
    }
    for (size_t i = 0; i < PT_COUNT(threads); i++) {
        void *segment = NULL;
        pthread_join(threads[i], &segment);
        assert_non_null(segment);
        free(segment);
    }
}

typedef struct HostPool {
    int count;
    OaiTask tasks[MAX_TASKS];
    pthread_t threads[MAX_TASKS];
} HostPool;

static void *run_task(void *task) {
    ((OaiTask *)task)->function(((OaiTask *)task)->argument);
    return NULL;
}

OAI_EXPORT void pushTpool(HostPool *pool, OaiTask task) {
    pool->tasks[pool->count] = task;
    pthread_create(&pool->threads[pool->count], NULL, run_task, &pool->tasks[pool->count]);
    pool->count++;
}

// Six code blocks of K' = 8448 bits; the last two have one symbol more.
enum { BLOCKS = 6, TBS = BLOCKS * 8424 - 24, SHORT = 10800, CODED = BLOCKS * SHORT + 12 };
static const ParitasNrFormat FORMAT = {TBS, CODED, 0.78, .qm = 6, .layers = 1, .tbs_lbrm = 80000};

// Describes a transport block as OAI's UE does: rightly, but for its size.
static void check_sent_slot(int year, const ParitasNrFormat *format, const uint8_t *sent,
                            uint8_t (*blocks)[1056]) {
    static OaiSentSegment2025 older[BLOCKS];
    static OaiSentSegment2026 newer[BLOCKS];
    uint8_t output[(CODED + 7) / 8] = {0}, payload[TBS], wanted[CODED];
    ParitasNrGeometry g;
    assert_ok(paritas_nr_geometry(format, &g, &test_error));
    for (int r = 0; r < g.code_blocks; r++)
        older[r].start = newer[r].start =
            (OaiSentSegment){g.block.coded_bits + format->qm * (r >= g.short_blocks), blocks[r]};
    OaiSentBlock block = {.qm = format->qm,
                          .base_graph = g.block.base_graph,
                          .rv = format->rv,
                          .coded_bits = format->coded_bits,
                          .tbs_lbrm = format->tbs_lbrm,
                          .unreliable_tbs = format->tbs / 64,
                          .message_bits = g.message_bits,
                          .filler = g.message_bits - g.block.bits,
                          .segment_count = g.code_blocks,
                          .segments = year == 1 ? (void *)older : (void *)newer,
                          .output = output};
    void *encode = dlsym(plugins[year], "nrLDPC_coding_encoder");
    for (int wrong = 1; wrong >= 0; wrong--) {
        block.lifting = g.block.lifting >> wrong;
        assert_int_equal(year == 1 ? ((OaiSlotEncoder2025 *)encode)(
                                         &(OaiSentSlot2025){.block_count = 1, .blocks = &block})
                                   : ((OaiSlotEncoder2026 *)encode)(
                                         &(OaiSentSlot2026){.block_count = 1, .blocks = &block}),
                         -wrong);
    }
    paritas_unpack_bits(sent, format->tbs, 1, payload);
    model_encode(format, payload, wanted);
    for (int i = 0; i < format->coded_bits; i++)
        assert_int_equal(output[i / 8] >> i % 8 & 1, wanted[i]);
}

static void single_segments_are_sent_with_either_crc(void **state) {
    (void)state;
    static const int SIZES[] = {24, 176, 3824, 3840};
    for (size_t i = 0; i < PT_COUNT(SIZES); i++) {
        const int tbs = SIZES[i], width = tbs > 3824 ? 24 : 16;
        const ParitasNrFormat format = {tbs, 2 * tbs + 40, 0.5, .qm = 2, .layers = 1};
        uint8_t bits[8448] = {0}, packed[1][1056];
        for (int bit = 0; bit < tbs; bit++)
            bits[bit] = test_random(&seed) & 1;
        model_append_crc(bits, tbs, width == 24 ? 0x1864CFB : 0x11021, width);
        paritas_pack_bits(bits, sizeof bits, 1, packed[0]);
        for (int year = 1; year < YEARS; year++)
            check_sent_slot(year, &format, packed[0], packed);
    }
}

// What the host keeps of one transport block, and its description in both layouts.
typedef struct Process {
    int16_t soft[BLOCKS][WORD];
    uint8_t bits[BLOCKS][1056];
    bool clear[BLOCKS];
    uint32_t passed;
    OaiAbort abort;
    OaiReceivedSegment2025 segments[BLOCKS];
    OaiReceivedBlock2025 *older;
    OaiReceivedBlock2026 *newer;
} Process;

static void describe(Process *p, const Transfer *transfer, bool new_data) {
    p->passed = 99;
    p->abort = (OaiAbort){PTHREAD_MUTEX_INITIALIZER, false};
    const OaiReceivedBlock start = {.segments_passed = &p->passed,
                                    .qm = 6,
                                    .base_graph = 1,
                                    .rv = transfer->format.rv,
                                    .iterations = 20,
                                    .abort = &p->abort,
                                    .coded_bits = CODED,
                                    .tbs_lbrm = FORMAT.tbs_lbrm,
                                    .tbs = TBS,
                                    .message_bits = 8448,
                                    .lifting = 384,
                                    .segment_count = BLOCKS};
    const int16_t *llrs = transfer->llrs;
    *p->older = (OaiReceivedBlock2025){start, p->segments};
    *p->newer = (OaiReceivedBlock2026){
        start, .late_bits = SHORT + 6, .first_late = 4, llrs, p->bits[0], p->soft[0], new_data};
    p->newer->start.early_bits = SHORT;
    for (int r = 0; r < BLOCKS; llrs += p->segments[r++].coded_bits) {
        p->clear[r] |= new_data;
        p->segments[r] = (OaiReceivedSegment2025){
            SHORT + 6 * (r >= 4), 13, llrs, p->soft[r], &p->clear[r], .bits = p->bits[r]};
    }
}

// At first, one transport block makes no sense, one has a segment without LLRs, and a device gets
// the good ones in two batches, which divide one of them.
static void a_slot_combines_in_the_hosts_buffers(void **state) {
    (void)state;
    enum { USERS = 8 };
    static Process processes[USERS];
    static OaiReceivedBlock2025 older[USERS];
    static OaiReceivedBlock2026 newer[USERS];
    const Process *good = &processes[2];
    for (int year = 1; year < YEARS; year++) {
        Transfer transfer = transfer_start(FORMAT, &seed);
        OaiSlotDecoder *decode_slot = dlsym(plugins[year], "nrLDPC_coding_decoder");
        for (int i = 0; i < USERS; i++) {
            processes[i] = (Process){.older = &older[i], .newer = &newer[i]};
            memset(processes[i].soft, 0x55, sizeof processes[i].soft);
        }
        for (int round = 0; round < 2; round++) {
            transfer.format.rv = 2 * round;
            transfer_send(&transfer, -1, 300, PARITAS_LLR_INT16, &seed);
            for (int i = 0; i < USERS; i++)
                describe(&processes[i], &transfer, round == 0);
            older[0].start.tbs = newer[0].start.tbs = 7;
            processes[1].segments[5].coded_bits = newer[1].late_bits = 0;
            HostPool pool = {0};
            const OaiReceivedSlot slot = {0, 0, round ? 1 : USERS, &pool,
                                          year == 1 ? (void *)&older[2 * round]
                                                    : (void *)&newer[2 * round]};
            assert_int_equal(decode_slot(&slot), round - 1);
            assert_int_equal(pool.count > 0,
                             !round || strcmp(getenv("PARITAS_DEVICE"), "cpu") == 0);
            for (int i = 0; i < pool.count; i++)
                pthread_join(pool.threads[i], NULL);
            assert_int_equal(good->passed, round * BLOCKS);
            assert_int_equal(year == 1 ? good->segments[5].passed : newer[2].passed[5], round);
            assert_true(good->abort.failed == !round && (year != 1 || !good->clear[3]));
            assert_true(round || processes[0].passed + processes[1].passed == 0);
            assert_int_equal(good->soft[5][66 * 384 - 1], 0);
            for (int i = 3; !round && i < USERS; i++)
                assert_memory_equal(processes[i].soft, good->soft, sizeof good->soft);
        }
        for (int r = 0; r < BLOCKS; r++)
            assert_memory_equal(good->bits[r], transfer.sent + r * 1053, r < 5 ? 1053 : 1050);
        check_sent_slot(year, &transfer.format, transfer.sent, processes[2].bits);
        transfer_free(&transfer);
    }
}

static void only_the_abi_is_exported_and_other_versions_are_refused(void **state) {
    (void)state;
    static const char *const HOSTS[] = {
        "Branch: develop Abrev. Hash: 883724b977 Date: Tue Mar 26 13:42:55 2024 +0000",
        "Branch: HEAD Abrev. Hash: d372aa1b50 Date: Thu Sep 4 16:36:42 2025 +0000",
        "Branch: HEAD Abrev. Hash: 26efcc4989 Date: Fri May 29 20:59:33 2026 +0000"};
    for (int year = 0; year < YEARS; year++) {
        int (*check)(const char *, char **) =
            (int (*)(const char *, char **))dlsym(plugins[year], "ldpc_checkbuildver");
        char *version = NULL;
        for (int host = 0; host < YEARS; host++)
            assert_int_equal(check(HOSTS[host], &version), host == year ? 0 : -1);
        assert_string_equal(version, paritas_version());
        for (int any = 1; any >= 0; any--) {
            setenv("PARITAS_OAI_ANY_DATE", any ? "1" : "0", true);
            assert_int_equal(check(HOSTS[!year], &version), any - 1);
        }
        assert_int_equal(check("Branch:  Abrev. Hash:  Date: ", &version), 0);
        assert_null(dlsym(plugins[year], "paritas_nr_decode"));
        assert_null(dlsym(plugins[year], "oai_start"));
    }
    assert_null(dlsym(plugins[0], "nrLDPC_coding_init"));
}

static int run_on(const char *device) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rate_mode_and_scale_decodes),
        cmocka_unit_test(failure_and_abort_follow_each_version),
        cmocka_unit_test(bad_parameters_are_failures),
        cmocka_unit_test(encoders_take_groups_of_eight),
        cmocka_unit_test(many_threads_decode_at_once),
        cmocka_unit_test(single_segments_are_sent_with_either_crc),
        cmocka_unit_test(a_slot_combines_in_the_hosts_buffers),
        cmocka_unit_test(only_the_abi_is_exported_and_other_versions_are_refused),
    };
    setenv("PARITAS_DEVICE", device, true);
    if (call(plugins[0], "LDPCinit") || call(plugins[1], "nrLDPC_coding_init") ||
        call(plugins[1], "LDPCinit") ||
        ((int32_t(*)(int))dlsym(plugins[2], "nrLDPC_coding_init"))(16))
        return 1;
    const int failures = cmocka_run_group_tests_name(device, tests, NULL, NULL);
    return failures + call(plugins[0], "LDPCshutdown") +
           call(plugins[1], "nrLDPC_coding_shutdown") + call(plugins[2], "nrLDPC_coding_shutdown");
}

int main(void) {
    for (int year = 0; year < YEARS; year++) {
        char path[sizeof PLUGIN_FOLDER + 32];
        snprintf(path, sizeof path, "%s/libldpc_paritas_%d.so", PLUGIN_FOLDER, 2024 + year);
        plugins[year] = dlopen(path, RTLD_LAZY | RTLD_GLOBAL | RTLD_NODELETE);
        if (!plugins[year])
            return 1;
    }
    setenv("PARITAS_DEVICE", "no such device", true);
    if (call(plugins[0], "LDPCinit") == 0)
        return 1;
    const char *opencl = getenv("PARITAS_TEST_DEVICE");
    return run_on("cpu") + run_on(opencl ? opencl : "opencl") != 0;
}
