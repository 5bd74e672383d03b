// The quantiser, and the thresholds of density evolution.
#include <math.h>
#include <stdlib.h>

#include "ib/channel.h"
#include "ib/design.h"
#include "support/test.h"

static void channel_quantiser_matches_the_known_optimum(void **state) {
    (void)state;
    static const double SAMPLES[] = {0.174, 0.349, 0.539, 0.745, 0.991, 1.300, 1.752};
    static const double LLRS[] = {0.232, 0.695, 1.179, 1.705, 2.300, 3.023, 3.980, 5.560};
    const double sigma = 0.86596;
    Arena arena = {0};
    Quantiser quantiser;
    assert_ok(pt_quantiser_init(&quantiser, &arena, PT_IB_CHANNEL_BINS, &test_error));
    double thresholds[7];
    Pair density[8];
    pt_channel_thresholds(&quantiser, sigma, 8, thresholds);
    pt_channel_density(sigma, thresholds, 8, density);
    for (int k = 0; k < 7; k++) // the figures come from a grid of step 0.008
        assert_float_equal(thresholds[k] * sigma * sigma / 2, SAMPLES[k], 0.008);
    for (int k = 0; k < 8; k++)
        assert_float_equal(pt_pair_llr(density[k]), LLRS[k], 0.02);
    assert_float_equal(pt_information(density, 8), 0.58046, 1e-5);
    pt_arena_free(&arena);
}

enum { ENTRIES = 6, CLASSES = 3 };

static double information_of(const Pair *entries, const Assignment *assignments) {
    Pair density[CLASSES] = {0};
    for (int i = 0; i < ENTRIES; i++)
        pt_pair_add(
            &density[assignments[i].magnitude],
            assignments[i].flipped ? (Pair){entries[i].wrong, entries[i].right} : entries[i], 1);
    return pt_information(density, CLASSES);
}

static void quantiser_is_as_good_as_exhaustive_search(void **state) {
    (void)state;
    Arena arena = {0};
    Quantiser quantiser;
    assert_ok(pt_quantiser_init(&quantiser, &arena, ENTRIES, &test_error));
    for (uint64_t seed = 0; seed < 20; seed++) {
        uint64_t random = seed;
        Pair entries[ENTRIES];
        for (int i = 0; i < ENTRIES; i++)
            entries[i] = (Pair){pow(test_uniform(&random), 3), pow(test_uniform(&random), 3)};
        Assignment tried[ENTRIES];
        double best = -INFINITY;
        for (int choice = 0; choice < (int)pow(2 * CLASSES, ENTRIES); choice++) {
            for (int i = 0, rest = choice; i < ENTRIES; i++, rest /= 2 * CLASSES)
                tried[i] = (Assignment){(uint8_t)(rest % CLASSES), rest / CLASSES % 2};
            best = fmax(best, information_of(entries, tried));
        }
        pt_quantise(&quantiser, entries, ENTRIES, CLASSES, tried);
        assert_float_equal(information_of(entries, tried), best, 1e-5);
    }
    pt_arena_free(&arena);
}

static double threshold(const ParitasCode *code, ParitasIbForm form, int bits, int iterations) {
    ParitasIbSettings settings;
    paritas_ib_default_settings(&settings);
    settings.form = form;
    settings.bits = bits;
    settings.iterations = iterations;
    ParitasIbTables *tables = NULL;
    assert_ok(pt_ib_design(code, &settings, PT_SHARE_DENSITIES, &tables, &test_error));
    const double found = paritas_ib_arrays(tables)->threshold_ebn0_db;
    paritas_ib_destroy(tables);
    return found;
}

// Column c of each half has checks c, c + a and c + b: of degrees 3 and 6, and of full rank.
static ParitasCode *regular_code(void) {
    enum { ROWS = 101, EDGES = 6 * ROWS };
    static const int32_t OFFSETS[] = {0, 1, 3, 0, 7, 19};
    int32_t rows[EDGES], columns[EDGES];
    for (int32_t e = 0; e < EDGES; e++) {
        rows[e] = (e / 6 + OFFSETS[e % 6]) % ROWS;
        columns[e] = e / 6 + e % 6 / 3 * ROWS;
    }
    ParitasCode *code = NULL;
    assert_ok(
        paritas_code_from_edges(ROWS, 2 * ROWS, EDGES, rows, columns, NULL, &code, &test_error));
    return code;
}

// The figures come from a separately written density evolution.
static void regular_thresholds_match(void **state) {
    (void)state;
    static const struct {
        int bits, iterations;
        double ebn0_db;
    } KNOWN[] = {{2, 50, 2.76}, {3, 50, 1.55},   {4, 50, 1.27},   {4, 10, 2.20},  {4, 20, 1.53},
                 {5, 50, 1.19}, {2, 1000, 2.76}, {3, 1000, 1.49}, {4, 1000, 1.21}};
    ParitasCode *code = regular_code();
    for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++)
        assert_float_equal(threshold(code, PARITAS_IB_LOOKUP, KNOWN[i].bits, KNOWN[i].iterations),
                           KNOWN[i].ebn0_db, 0.0201);
    // RCQ has the same check node as min-LUT, whose threshold is 1.25 dB.
    assert_float_equal(threshold(code, PARITAS_IB_RCQ, 4, 1000), 1.25, 0.0201);
    assert_true(threshold(code, PARITAS_IB_OFFSET_MIN_SUM, 4, 50) >
                threshold(code, PARITAS_IB_RCQ, 4, 50));
    if (getenv("PARITAS_LONG_TESTS"))
        assert_float_equal(threshold(code, PARITAS_IB_LOOKUP, 5, 1000), 1.13, 0.0201);
    paritas_code_destroy(code);
}

static void irregular_thresholds_match(void **state) {
    (void)state;
    static const char *const NAMES[] = {"dvbs2_64800_r1_2", "wifi_1296_r1_2"};
    for (int i = 0; i < (getenv("PARITAS_LONG_TESTS") ? 2 : 1); i++) {
        ParitasCode *code = NULL;
        assert_ok(paritas_code_open(NAMES[i], NULL, &code, &test_error));
        assert_float_equal(threshold(code, PARITAS_IB_LOOKUP, 4, 500), 0.63, 0.0201);
        paritas_code_destroy(code);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(channel_quantiser_matches_the_known_optimum),
        cmocka_unit_test(quantiser_is_as_good_as_exhaustive_search),
        cmocka_unit_test(regular_thresholds_match),
        cmocka_unit_test(irregular_thresholds_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
