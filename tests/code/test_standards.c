// The built-in codes, with no file to compare them with.
#include <stdio.h>
#include <string.h>

#include "code/check_encoder.h"

static ParitasCode *open_code(const char *name, const char *puncture, const char *shorten) {
    ParitasCodeSettings settings;
    paritas_code_default_settings(&settings);
    settings.puncture = puncture;
    settings.shorten = shorten;
    ParitasCode *code = NULL;
    assert_ok(paritas_code_open(name, &settings, &code, &test_error));
    return code;
}

static void every_code_encodes(void **state) {
    (void)state;
    uint64_t random = 1;
    char name[PARITAS_CODE_NAME_SIZE];
    size_t count = 0;
    for (; paritas_builtin_code(count, name); count++) {
        ParitasCode *code = open_code(name, NULL, NULL);
        check_encoder(code, code->info.lifting < 16 ? 73 : 9, &random);
        const EncoderProgram *program = NULL;
        assert_ok(pt_code_program(code, &program, &test_error));
        assert_int_equal(program->z, code->info.lifting);
        paritas_code_destroy(code);
    }
    assert_int_equal(count, 282);
}

static void a_list_of_edges_is_recognised_as_its_twin(void **state) {
    (void)state;
    char name[PARITAS_CODE_NAME_SIZE];
    for (size_t i = 0; paritas_builtin_code(i, name); i += getenv("PARITAS_LONG_TESTS") ? 1 : 3) {
        Arena arena = {0};
        ParitasCode *code = open_code(name, NULL, NULL);
        ParitasCode *twin = NULL;
        const Definition d = define(code, &arena);
        assert_ok(paritas_code_from_rows(code->info.rows, code->info.columns, d.row_start,
                                         d.columns, NULL, &twin, &test_error));
        const Graph *graph = &code->graph;
        assert_int_equal(twin->graph.z, graph->z);
        assert_int_equal(twin->graph.gap_edge, graph->gap_edge);
        assert_memory_equal(twin->graph.edges, graph->edges,
                            (size_t)graph->row_start[graph->rows] * sizeof(GraphEdge));
        paritas_code_destroy(twin);
        paritas_code_destroy(code);
        pt_arena_free(&arena);
    }
}

// TS 38.212, 5.4.2.1, bit by bit.
static void check_rate_matching(const ParitasCode *code, int32_t k, int32_t n) {
    Arena arena = {0};
    const Definition d = define(code, &arena);
    const int32_t z = code->info.lifting;
    const int32_t message_end = (code->family == PT_FAMILY_NR_BG1 ? 22 : 10) * z;
    const int32_t buffer = (code->family == PT_FAMILY_NR_BG1 ? 66 : 50) * z;
    assert_int_equal(d.k, k);
    assert_int_equal(code->info.n, n);
    int32_t last = 0;
    for (int32_t sent = 0, j = 0; sent < n; j++) {
        const int32_t column = 2 * z + j % buffer;
        if (column < k || column >= message_end) {
            assert_int_equal(d.sent[sent++], column);
            last = PT_MAX(last, column);
        }
    }
    assert_int_equal(code->info.columns, PT_MAX(PT_ROUND_UP(last + 1, z), message_end + 4 * z));
    pt_arena_free(&arena);
}

static void nr_blocks_follow_the_standard(void **state) {
    (void)state;
    // K, N, graph and Z, on both sides of each rule.
    static const int32_t cases[][4] = {
        {1, 300, 2, 2},        {192, 400, 2, 32},    {193, 400, 2, 26},     {292, 300, 2, 40},
        {293, 300, 1, 14},     {512, 1024, 2, 64},   {560, 1200, 2, 72},    {561, 1200, 2, 64},
        {640, 1300, 2, 72},    {641, 1300, 2, 72},   {670, 1000, 2, 72},    {671, 1000, 1, 32},
        {3824, 8000, 2, 384},  {3825, 8000, 1, 176}, {3840, 15360, 2, 384}, {8448, 25344, 1, 384},
        {8448, 30000, 1, 384}, {40, 5000, 2, 7}};
    uint64_t random = 2;
    for (size_t i = 0; i < PT_COUNT(cases) + 200; i++) {
        const bool listed = i < PT_COUNT(cases);
        const int32_t k =
            listed ? cases[i][0] : 1 + (int32_t)(test_random(&random) % (i % 2 ? 100 : 3800));
        const int32_t n =
            listed ? cases[i][1] : k + 1 + (int32_t)(test_random(&random) % (uint64_t)(7 * k));
        char name[PARITAS_CODE_NAME_SIZE];
        snprintf(name, sizeof name, "nr_k%d_n%d", k, n);
        ParitasCode *code = open_code(name, NULL, NULL);
        if (listed) {
            assert_int_equal(code->family, cases[i][2] == 1 ? PT_FAMILY_NR_BG1 : PT_FAMILY_NR_BG2);
            assert_int_equal(code->info.lifting, cases[i][3]);
        }
        check_rate_matching(code, k, n);
        check_encoder(code, 9, &random);
        paritas_code_destroy(code);
    }
}

static void standards_can_be_punctured_and_shortened(void **state) {
    (void)state;
    static const struct {
        const char *name, *puncture, *shorten;
        int32_t n, k;
    } cases[] = {
        {"nr_bg1_z384_rows5", NULL, NULL, 9600, 8448},
        {"ccsds_c2_8160", NULL, NULL, 8160, 7136},
        {"ccsds_c2_8160", "8175", "0-19", 8157, 7134},
        {"wifi_648_r1_2", "600-647, 5", "7,300-323", 574, 299},
        {"wifi_648_r1_2", NULL, "647", 647, 323},
        {"dvbs2_16200_r8_9", "16000-16199", "1-1000", 15000, 13400},
        {"dvbs2_16200_r8_9", NULL, "15000", 16199, 14399},
        {"nr_k40_n700", "20", "21", 694, 39},
    };
    uint64_t random = 3;
    for (size_t i = 0; i < PT_COUNT(cases); i++) {
        ParitasCode *code = open_code(cases[i].name, cases[i].puncture, cases[i].shorten);
        int32_t k = 0;
        assert_ok(paritas_code_message(code, &k, NULL, &test_error));
        assert_int_equal(code->info.n, cases[i].n);
        assert_int_equal(k, cases[i].k);
        check_encoder(code, 9, &random);
        paritas_code_destroy(code);
    }
}

static void bad_names_and_positions_are_refused(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"nr_bg3_z384", "graphs 1 and 2"},
        {"nr_bg1_z100", "104"},
        {"nr_bg1_z99999999999999999999", "no lifting size"},
        {"nr_bg2_z16_rows43", "4 to 42"},
        {"nr_k100_n100", "more than K"},
        {"nr_k8449_n20000", "at most 8448"},
        {"nr_k4000_n16000", "at most 3840"},
        {"nr_k100_n99999999999", "limit"},
        {"wifi_1944_r1_3", "similar name is wifi_1944_r1_2"},
        {"wimax_600_r1_2", "unknown code"},
        {"", "unknown code"},
        {"absent.alist", "No such file"},
        {"/", "directory"},
        {"wifi_648_r1_2", "outside the columns 0-647", "648"},
        {"wifi_648_r1_2", "'9-3'", "1,9-3"},
        {"wifi_648_r1_2", "no position", "1,"},
        {"wifi_648_r1_2", "no position", "-1"},
        {"wifi_648_r1_2", "nothing is sent", "0-647"},
        {"wifi_648_r1_2", "both", "5", "0-9"},
        {"ccsds_c2", "parity", NULL, "8000"},
    };
    for (size_t i = 0; i < PT_COUNT(cases); i++) {
        const ParitasCodeSettings settings = {.puncture = cases[i][2], .shorten = cases[i][3]};
        ParitasCode *code = NULL;
        assert_refused(paritas_code_open(cases[i][0], &settings, &code, &test_error),
                       PARITAS_ERROR_INPUT, cases[i][1]);
        assert_null(code);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_encodes),
        cmocka_unit_test(a_list_of_edges_is_recognised_as_its_twin),
        cmocka_unit_test(nr_blocks_follow_the_standard),
        cmocka_unit_test(standards_can_be_punctured_and_shortened),
        cmocka_unit_test(bad_names_and_positions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
