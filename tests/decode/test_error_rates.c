// Seeded error rates of the default decoders, on noise that no search has seen. OpenCL takes part
// on a GPU, or with PARITAS_LONG_TESTS; on PoCL it would take minutes.
#include <stdlib.h>

#include "base/numbers.h"
#include "support/test.h"
#include "support/trial.h"

enum { SEED = 2718 };

static size_t count_errors(Trial *trial, ParitasDecoderSettings settings) {
    return trial_errors(trial, trial_decode(trial, &settings), trial->messages);
}

static ParitasDecoderSettings default_settings(void **state) {
    if (!*state)
        return trial_cpu_settings();
    const ParitasDecoderSettings settings = trial_opencl_settings();
    if (paritas_device_info(settings.opencl_device)->type == PARITAS_DEVICE_CPU &&
        !getenv("PARITAS_LONG_TESTS"))
        skip();
    return settings;
}

static size_t count_float_errors(Trial *trial) {
    ParitasDecoderSettings settings = trial_cpu_settings();
    settings.precision = PARITAS_PRECISION_FLOAT32;
    return count_errors(trial, settings);
}

typedef struct Point {
    const char *code;
    double ebn0_db;
    size_t frames;
} Point;

static void nr_loses_under_one_block_in_a_hundred_at_ten_iterations(void **state) {
    static const Point POINTS[] = {{"nr_bg1_z384", 0.90, 400},
                                   {"nr_bg1_z384_rows13", 2.15, 600},
                                   {"nr_bg1_z384_rows5", 3.78, 6000},
                                   {"nr_bg2_z384", 0.72, 400},
                                   {"nr_bg2_z64", 1.08, 2000}};
    ParitasDecoderSettings settings = default_settings(state);
    settings.iterations = 10;
    for (const Point *point = POINTS; point < POINTS + PT_COUNT(POINTS); point++) {
        Trial trial = trial_of_name(point->code, point->frames, point->ebn0_db, SEED);
        assert_in_range(count_errors(&trial, settings), 0, point->frames / 100);
        trial_free(&trial);
    }
}

// Too little range in the messages or posteriors fails on each of these.
static void there_is_no_floor_below_the_waterfall(void **state) {
    static const Point POINTS[] = {{"wifi_1944_r1_2", 2.2, 10000}, {"wifi_1944_r5_6", 4.3, 10000},
                                   {"dvbs2_16200_r1_4", 1.3, 600}, {"dvbs2_16200_r1_2", 1.4, 600},
                                   {"nr_bg1_z96_rows6", 5, 3000},  {"nr_bg1_z52", 8, 300},
                                   {"nr_k700_n900", 15, 300},      {"ar4ja_1024_r4_5", 30, 300}};
    const ParitasDecoderSettings settings = default_settings(state);
    for (const Point *point = POINTS; point < POINTS + PT_COUNT(POINTS); point++) {
        Trial trial = trial_of_name(point->code, point->frames, point->ebn0_db, SEED);
        assert_in_range(count_errors(&trial, settings), 0, point->frames / 5000);
        trial_free(&trial);
    }
}

static void scale_llrs(Trial *trial, float factor) {
    for (size_t i = 0; i < trial->frames * trial->n; i++)
        trial->llrs[i] *= factor;
}

// Each case must do as well as true LLRs do 0.15 dB lower.
static void the_scale_of_the_llrs_hardly_matters(void **state) {
    static const struct {
        float factor;
        double int8_step; // 0 for float32
    } CASES[] = {{0.05F, 0}, {50, 0}, {1, 0.04}, {1, 0.5}, {40, 8}};
    ParitasDecoderSettings settings = default_settings(state);
    Trial lower = trial_of_name("nr_bg2_z64", 600, 0.25, SEED);
    const size_t allowed = count_errors(&lower, settings);
    assert_in_range(allowed, 30, 300);
    trial_free(&lower);
    for (size_t i = 0; i < PT_COUNT(CASES); i++) {
        Trial trial = trial_of_name("nr_bg2_z64", 600, 0.4, SEED);
        scale_llrs(&trial, CASES[i].factor);
        settings.llr_type = CASES[i].int8_step > 0 ? PARITAS_LLR_INT8 : PARITAS_LLR_FLOAT32;
        settings.llr_step = CASES[i].int8_step > 0 ? CASES[i].int8_step : 1;
        assert_in_range(count_errors(&trial, settings), 1, allowed);
        trial_free(&trial);
    }
}

static void fade(Trial *trial, double ebn0_db) {
    const ParitasChannelSettings settings = {.type = PARITAS_CHANNEL_RAYLEIGH,
                                             .modulation = "256qam"};
    ParitasChannel *channel = NULL;
    assert_ok(paritas_channel_create(&settings, &channel, &test_error));
    const double rate = (double)trial->k / (double)trial->n;
    const ParitasNoise noise = {.level = paritas_esn0_db(channel, ebn0_db, rate), .seed = SEED};
    assert_ok(paritas_transmit(channel, &noise, trial->codewords, trial->n, trial->frames,
                               trial->llrs, &test_error));
    paritas_channel_destroy(channel);
}

static void int8_loses_under_a_tenth_of_a_db_with_faded_256qam(void **state) {
    (void)state;
    static const Point POINTS[] = {
        {"nr_bg1_z96", 8.1, 400}, {"nr_bg1_z96_rows6", 18.8, 1500}, {"wifi_1944_r1_2", 11.3, 800}};
    for (const Point *point = POINTS; point < POINTS + PT_COUNT(POINTS); point++) {
        Trial trial = trial_of_name(point->code, point->frames, 0, SEED);
        fade(&trial, point->ebn0_db - 0.1);
        const size_t allowed = count_float_errors(&trial);
        fade(&trial, point->ebn0_db);
        assert_in_range(count_errors(&trial, trial_cpu_settings()), 10, allowed);
        trial_free(&trial);
    }
}

#define ON_BOTH(test)                                  \
    cmocka_unit_test(test), {                          \
#test " on OpenCL", test, NULL, NULL, "opencl" \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(nr_loses_under_one_block_in_a_hundred_at_ten_iterations),
        ON_BOTH(there_is_no_floor_below_the_waterfall),
        ON_BOTH(the_scale_of_the_llrs_hardly_matters),
        cmocka_unit_test(int8_loses_under_a_tenth_of_a_db_with_faded_256qam),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
