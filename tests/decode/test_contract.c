// What decoder.h promises, checked in the same way on the CPU and on OpenCL.
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "support/test.h"
#include "support/trial.h"

// Each set of settings is one more OpenCL program to build, so most tests share these.
static ParitasDecoderSettings settings_of(void **state) {
    ParitasDecoderSettings settings = *state ? trial_opencl_settings() : trial_cpu_settings();
    settings.output = PARITAS_OUTPUT_WORD;
    settings.count_errors = true;
    return settings;
}

static const struct {
    const char *name;
    double waterfall_db; // where at most a few frames in a hundred fail
} CODES[] = {
    {"nr_bg1_z32", 1.8},       {"nr_bg2_z5", 4.5},       {"nr_bg1_z104_rows5", 4.2},
    {"nr_k100_n900", 3.0},     {"nr_k500_n600", 4.8},    {"wifi_648_r1_2", 2.6},
    {"dvbs2_16200_r2_3", 2.4}, {"ar4ja_1024_r1_2", 2.4}, {"ccsds_c2_8160", 4.0},
    {"ccsds_tc_128", 4.5},
};

static size_t unsatisfied_checks(const Trial *trial, const uint8_t *word, const uint8_t *wanted) {
    uint8_t syndrome[4096];
    assert_ok(paritas_syndrome(trial->code, word, 1, syndrome, &test_error));
    size_t count = 0;
    for (size_t i = 0; i < pt_packed_bytes(trial->rows); i++)
        count += (size_t)__builtin_popcount(syndrome[i] ^ (wanted ? wanted[i] : 0));
    return count;
}

static void assert_results_are_true(const Trial *trial, Decoded decoded) {
    for (size_t f = 0; f < trial->frames; f++) {
        const ParitasFrameResult *result = &decoded.results[f];
        const uint8_t *syndrome =
            trial->syndromes ? trial->syndromes + f * pt_packed_bytes(trial->rows) : NULL;
        assert_int_equal(
            result->unsatisfied_checks,
            unsatisfied_checks(trial, decoded.output + f * decoded.output_bytes, syndrome));
        if (result->status == PARITAS_FRAME_DECODED) {
            assert_int_equal(result->unsatisfied_checks, 0);
            assert_in_range(result->iterations, 1, 25);
        } else {
            assert_int_equal(result->status, PARITAS_FRAME_FAILED);
            assert_int_equal(result->iterations, 25);
        }
    }
}

static void codes_decode_from_the_waterfall_to_very_high_snr(void **state) {
    const ParitasDecoderSettings settings = settings_of(state);
    static const double ABOVE_WATERFALL[] = {-3, 0, 3, 28};
    for (size_t i = 0; i < PT_COUNT(CODES) * PT_COUNT(ABOVE_WATERFALL); i++) {
        const double above = ABOVE_WATERFALL[i % 4];
        Trial trial = trial_of_name(CODES[i / 4].name, above < 0 ? 3 : 7,
                                    CODES[i / 4].waterfall_db + above, i);
        const Decoded decoded = trial_decode(&trial, &settings);
        assert_results_are_true(&trial, decoded);
        if (above >= 0 && trial_errors(&trial, decoded, trial.words) > (above == 0))
            fail_msg("%s, %g dB above its waterfall", CODES[i / 4].name, above);
        trial_free(&trial);
    }
}

static void corrected_bits_are_the_wrong_signs(void **state) {
    const ParitasDecoderSettings settings = settings_of(state);
    static const char *const NAMES[] = {"nr_bg2_z20", "nr_k100_n1200", "dvbs2_16200_r1_2"};
    for (size_t c = 0; c < PT_COUNT(NAMES); c++) {
        Trial trial = trial_of_name(NAMES[c], 3, 4.5, c);
        const Decoded decoded = trial_decode(&trial, &settings);
        for (size_t f = 0; f < trial.frames; f++) {
            size_t wrong = 0;
            for (size_t i = 0; i < trial.n; i++)
                wrong +=
                    (trial.llrs[f * trial.n + i] < 0) != trial_bit(trial.codewords, trial.n, f, i);
            assert_int_equal(decoded.results[f].corrected_bits, wrong);
        }
        trial_free(&trial);
    }
}

static void bad_frames_get_a_status_and_leave_the_others_alone(void **state) {
    const ParitasDecoderSettings settings = settings_of(state);
    Trial trial = trial_of_name("nr_bg2_z16", 9, 2.0, 1);
    const Decoded clean = trial_decode(&trial, &settings);
    trial.llrs[2 * trial.n + trial.n - 1] = NAN;
    memset(trial.llrs + 5 * trial.n, 0, trial.n * sizeof(float));
    memset(trial.llrs + 6 * trial.n, 0, (trial.n - 1) * sizeof(float));
    const Decoded decoded = trial_decode(&trial, &settings);
    assert_int_equal(decoded.results[2].status, PARITAS_FRAME_NAN);
    assert_int_equal(decoded.results[5].status, PARITAS_FRAME_NO_INFORMATION);
    assert_int_equal(decoded.results[6].status, PARITAS_FRAME_FAILED); // although 0 satisfies H
    const uint8_t zeros[128] = {0};
    for (size_t f = 0, bytes = decoded.output_bytes; f < trial.frames; f++) {
        if (f == 2 || f == 5) {
            assert_memory_equal(decoded.output + f * bytes, zeros, bytes);
        } else if (f != 6) {
            assert_memory_equal(decoded.output + f * bytes, clean.output + f * bytes, bytes);
            assert_memory_equal(&decoded.results[f], &clean.results[f], sizeof *clean.results);
        }
    }
    trial_free(&trial);
}

static void a_frame_decodes_alike_alone_and_in_any_batch(void **state) {
    ParitasDecoderSettings settings = settings_of(state);
    Trial trial = trial_of_name("nr_bg2_z6", 75, 1.5, 2);
    const Decoded together = trial_decode(&trial, &settings);
    assert_in_range(trial_errors(&trial, together, trial.words), 3, 60);
    settings.expected_frames = 7; // on OpenCL, this also cuts the batch into chunks
    trial_assert_same(&trial, trial_decode(&trial, &settings), together);
    trial.frames = 1;
    for (size_t f = 0; f < 12; f++, trial.llrs += trial.n)
        trial_assert_same(
            &trial, trial_decode(&trial, &settings),
            (Decoded){together.output + f * together.output_bytes, 0, together.results + f});
    trial_free(&trial);
}

// Too few frames could be run here to see the undetected errors that an earlier stop lets through.
static void short_codes_with_leaves_do_not_stop_at_once(void **state) {
    const ParitasDecoderSettings settings = settings_of(state);
    static const char *const NAMES[] = {"nr_bg2_z128", "nr_bg2_z64", "nr_bg2_z16"};
    for (size_t c = 0; c < PT_COUNT(NAMES); c++) {
        Trial trial = trial_of_name(NAMES[c], 1, 20, c);
        assert_int_equal(trial_decode(&trial, &settings).results[0].iterations, c + 1);
        trial_free(&trial);
    }
}

// Saturated messages must not bring down a word that was right.
static void words_stay_decoded_long_after_success(void **state) {
    ParitasDecoderSettings settings = settings_of(state);
    settings.early_stop = false;
    settings.iterations = 120;
    static const char *const NAMES[] = {"nr_bg1_z16", "nr_bg2_z7", "wifi_648_r1_2",
                                        "ar4ja_1024_r1_2"};
    for (size_t c = 0; c < 2 * PT_COUNT(NAMES); c++) {
        Trial trial = trial_of_name(NAMES[c / 2], 4, c % 2 ? 15 : 4.5, c);
        assert_int_equal(trial_errors(&trial, trial_decode(&trial, &settings), trial.words), 0);
        trial_free(&trial);
    }
}

static void any_scale_and_known_bits_decode(void **state) {
    const ParitasDecoderSettings settings = settings_of(state);
    static const float SCALES[] = {1e-12F, 0.05F, 50, 1e12F};
    static const float KNOWN[] = {1e-7F, INFINITY, 1e6F, 3e38F};
    for (size_t s = 0; s < PT_COUNT(SCALES); s++) {
        Trial trial = trial_of_name("nr_bg1_z32", 6, 2.2, s);
        for (size_t i = 0; i < trial.frames * trial.n; i++) {
            const float sign =
                trial_bit(trial.codewords, trial.n, i / trial.n, i % trial.n) ? -1 : 1;
            trial.llrs[i] = i % trial.n % 7 == 0 ? sign * KNOWN[s] : trial.llrs[i] * SCALES[s];
        }
        assert_int_equal(trial_errors(&trial, trial_decode(&trial, &settings), trial.words), 0);
        trial_free(&trial);
    }
}

static void every_llr_type_gives_the_message(void **state) {
    ParitasDecoderSettings settings = settings_of(state);
    settings.output = PARITAS_OUTPUT_MESSAGE;
    settings.count_errors = false;
    settings.positive_is_one = true;
    settings.llr_step = 0.04; // int8 saturates
    Trial trial = trial_of_name("nr_k333_n1000", 5, 3, 3);
    for (size_t i = 0; i < trial.frames * trial.n; i++)
        trial.llrs[i] *= -1;
    for (ParitasLlrType type = PARITAS_LLR_FLOAT16; type <= PARITAS_LLR_INT8; type++) {
        settings.llr_type = type;
        assert_int_equal(trial_errors(&trial, trial_decode(&trial, &settings), trial.messages), 0);
    }
    trial_free(&trial);
}

static void posteriors_are_in_the_units_of_the_input(void **state) {
    ParitasDecoderSettings settings = settings_of(state);
    settings.output = PARITAS_OUTPUT_LLR;
    settings.iterations = 2;
    Trial trial = trial_of_name("nr_bg2_z16", 4, 1, 4);
    const float *small = (const float *)trial_decode(&trial, &settings).output;
    const size_t count = trial.frames * trial.n;
    double moved = 0, size = 0, before = 0, after = 0;
    for (size_t i = 0; i < count; i++) {
        const float sign = trial_bit(trial.codewords, trial.n, i / trial.n, i % trial.n) ? -1 : 1;
        moved += fabsf(small[i] - trial.llrs[i]);
        size += fabsf(trial.llrs[i]);
        before += trial.llrs[i] * sign < 0;
        after += small[i] * sign < 0;
        trial.llrs[i] *= 16;
    }
    assert_true(moved > 0.05 * size && moved < 2.5 * size && after < before);
    const float *large = (const float *)trial_decode(&trial, &settings).output;
    for (size_t i = 0; i < count; i++)
        assert_true(large[i] == 16 * small[i]);
    trial_free(&trial);
}

// Moves each frame to a random coset of the code.
static uint8_t *move_to_cosets(Trial *trial, uint64_t seed) {
    const size_t bytes = pt_packed_bytes(trial->columns), skipped = trial->columns - trial->n;
    for (size_t f = 0; f < trial->frames; f++) {
        for (size_t i = 0; i < trial->columns; i++) {
            if (test_random(&seed) & 1)
                continue;
            trial->words[f * bytes + i / 8] ^= 0x80 >> i % 8;
            if (i >= skipped)
                trial->llrs[f * trial->n + i - skipped] *= -1;
        }
    }
    uint8_t *syndromes = pt_arena_alloc(&trial->arena, trial->frames, pt_packed_bytes(trial->rows));
    assert_ok(paritas_syndrome(trial->code, trial->words, trial->frames, syndromes, &test_error));
    return syndromes;
}

static void words_decode_towards_their_syndromes(void **state) {
    ParitasDecoderSettings settings = settings_of(state);
    settings.syndromes = true;
    Trial trials[] = {trial_of_name("nr_bg1_z24", 5, 3, 5),
                      trial_of_name("dvbs2_16200_r3_4", 3, 3.5, 6),
                      trial_of_code(trial_random_code(300, 600, 4, 7), 5, 5, 7)};
    for (Trial *trial = trials; trial < trials + PT_COUNT(trials); trial++) {
        trial->syndromes = move_to_cosets(trial, 8);
        const Decoded decoded = trial_decode(trial, &settings);
        assert_int_equal(trial_errors(trial, decoded, trial->words), 0);
        assert_results_are_true(trial, decoded);
        trial_free(trial);
    }
}

static void matrices_of_any_shape_get_true_results(void **state) {
    const ParitasDecoderSettings settings = settings_of(state);
    static const int32_t SHAPES[][3] = {
        {90, 60, 2},      // more rows than columns, of degree 0 and 1 too
        {6, 700, 3},      // rows of degree 350
        {20, 50, 1},      // only columns of degree 1
        {9000, 20000, 4}, // too large for local memory on a GPU
    };
    for (size_t s = 0; s < PT_COUNT(SHAPES); s++) {
        ParitasCode *code = trial_random_code(SHAPES[s][0], SHAPES[s][1], SHAPES[s][2], s);
        Trial trial = trial_of_code(code, 3, s == 3 ? 4 : 20, s);
        const Decoded decoded = trial_decode(&trial, &settings);
        assert_results_are_true(&trial, decoded);
        assert_int_equal(trial_errors(&trial, decoded, trial.words), 0);
        trial_free(&trial);
    }
}

static void bad_settings_and_batches_are_refused(void **state) {
    ParitasDecoderSettings settings = settings_of(state);
    Trial trial = trial_of_name("nr_bg2_z4", 1, 3, 9);
    ParitasDecoder *decoder = NULL;
    assert_ok(paritas_decoder_create(trial.code, &settings, &decoder, &test_error));
    ParitasBatch batch = {.frames = 1, .llrs = trial.llrs};
    assert_refused(paritas_decode(decoder, &batch, &test_error), PARITAS_ERROR_INPUT, "output");
    batch = (ParitasBatch){1, trial.llrs, trial.words, NULL, trial.codewords, false};
    assert_refused(paritas_decode(decoder, &batch, &test_error), PARITAS_ERROR_INPUT, "syndromes");
    paritas_decoder_destroy(decoder);
    settings.iterations = 0;
    assert_refused(paritas_decoder_create(trial.code, &settings, &decoder, &test_error),
                   PARITAS_ERROR_INPUT, "iterations");
    assert_null(decoder);
    settings = trial_cpu_settings();
    settings.device = "no such card";
    assert_refused(paritas_decoder_create(trial.code, &settings, &decoder, &test_error),
                   PARITAS_ERROR_DEVICE, "no such card");
    trial_free(&trial);
}

#define ON_BOTH(test)                                  \
    {#test " on the CPU", test, NULL, NULL, NULL}, {   \
#test " on OpenCL", test, NULL, NULL, "opencl" \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(codes_decode_from_the_waterfall_to_very_high_snr),
        ON_BOTH(corrected_bits_are_the_wrong_signs),
        ON_BOTH(bad_frames_get_a_status_and_leave_the_others_alone),
        ON_BOTH(a_frame_decodes_alike_alone_and_in_any_batch),
        ON_BOTH(short_codes_with_leaves_do_not_stop_at_once),
        ON_BOTH(words_stay_decoded_long_after_success),
        ON_BOTH(any_scale_and_known_bits_decode),
        ON_BOTH(every_llr_type_gives_the_message),
        ON_BOTH(posteriors_are_in_the_units_of_the_input),
        ON_BOTH(words_decode_towards_their_syndromes),
        ON_BOTH(matrices_of_any_shape_get_true_results),
        ON_BOTH(bad_settings_and_batches_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
