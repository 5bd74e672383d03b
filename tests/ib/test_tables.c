// Tables through the public API: files, the caller's arrays, symbols, and what is refused.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/test.h"
#include "support/trial.h"

#define assert_bad(call, words) assert_refused(call, PARITAS_ERROR_INPUT, words)

static ParitasIbSettings settings_of(ParitasIbForm form, ParitasSchedule schedule, int iterations) {
    ParitasIbSettings settings;
    paritas_ib_default_settings(&settings);
    settings.form = form;
    settings.schedule = schedule;
    settings.iterations = iterations;
    return settings;
}

static ParitasIbTables *design(const Trial *trial, ParitasIbSettings settings) {
    ParitasIbTables *tables = NULL;
    assert_ok(paritas_ib_design(trial->code, &settings, &tables, &test_error));
    return tables;
}

static ParitasDecoderSettings using(const ParitasIbTables *tables, ParitasOutput output) {
    ParitasDecoderSettings settings = trial_cpu_settings();
    paritas_ib_use(tables, &settings);
    settings.output = output;
    return settings;
}

static Decoded decode(Trial *trial, const ParitasIbTables *tables, ParitasOutput output) {
    const ParitasDecoderSettings settings = using(tables, output);
    return trial_decode(trial, &settings);
}

static size_t errors(Trial *trial, const ParitasIbTables *tables) {
    return trial_errors(trial, decode(trial, tables, PARITAS_OUTPUT_MESSAGE), trial->messages);
}

static const struct {
    ParitasIbForm form;
    ParitasSchedule schedule;
} FORMS[] = {{PARITAS_IB_RCQ, PARITAS_FLOODING},
             {PARITAS_IB_RCQ, PARITAS_LAYERED},
             {PARITAS_IB_LOOKUP, PARITAS_FLOODING},
             {PARITAS_IB_OFFSET_MIN_SUM, PARITAS_LAYERED}};
enum { FORM_COUNT = sizeof FORMS / sizeof *FORMS };

static void one_design_works_from_the_waterfall_to_far_above(void **state) {
    (void)state;
    static const char *const NAMES[] = {"wifi_1296_r1_2", "nr_k1000_n2000", "ar4ja_1024_r1_2"};
    static const double ABOVE[] = {3.5, 6, 12, 40};
    for (int n = 0; n < 3; n++)
        for (int f = 0; f < FORM_COUNT - 1; f++) {
            Trial trial = trial_of_name(NAMES[n], 200, 2.3, 1);
            ParitasIbTables *tables =
                design(&trial, settings_of(FORMS[f].form, FORMS[f].schedule, 20));
            assert_in_range(errors(&trial, tables), 0, 5);
            trial_free(&trial);
            for (int i = 0; i < 4; i++) {
                trial = trial_of_name(NAMES[n], 100, ABOVE[i], 2);
                assert_int_equal(errors(&trial, tables), 0);
                trial_free(&trial);
            }
            paritas_ib_destroy(tables);
        }
}

static void four_bits_come_close_to_sum_product(void **state) {
    (void)state;
    ParitasDecoderSettings exact = trial_cpu_settings();
    exact.algorithm = PARITAS_SUM_PRODUCT;
    exact.schedule = PARITAS_FLOODING;
    Trial trial = trial_of_name("wifi_1296_r1_2", 1000, 1.3, 3);
    const size_t allowed = trial_errors(&trial, trial_decode(&trial, &exact), trial.messages);
    trial_free(&trial);
    trial = trial_of_name("wifi_1296_r1_2", 1000, 1.3 + 0.2, 3);
    for (ParitasIbForm form = PARITAS_IB_RCQ; form <= PARITAS_IB_LOOKUP; form++) {
        ParitasIbTables *tables = design(&trial, settings_of(form, PARITAS_FLOODING, 25));
        assert_in_range(errors(&trial, tables), 10, allowed);
        paritas_ib_destroy(tables);
    }
    trial_free(&trial);
}

static void a_decoded_word_survives_further_iterations(void **state) {
    (void)state;
    Trial trial = trial_of_name("nr_bg1_z96", 8, 5, 1);
    ParitasIbTables *tables = design(&trial, settings_of(PARITAS_IB_RCQ, PARITAS_LAYERED, 100));
    ParitasDecoderSettings settings = using(tables, PARITAS_OUTPUT_MESSAGE);
    settings.early_stop = false;
    assert_int_equal(trial_errors(&trial, trial_decode(&trial, &settings), trial.messages), 0);
    paritas_ib_destroy(tables);
    trial_free(&trial);
}

// The all-zero word satisfies every check, so erasures must not lean towards it.
static void a_nearly_erased_frame_does_not_decode(void **state) {
    (void)state;
    Trial trial = trial_of_name("wifi_648_r1_2", 2, 3, 1);
    memset(trial.llrs, 0, 2 * trial.n * sizeof(float));
    trial.llrs[5] = trial.llrs[100] = 9;
    for (int f = 0; f < FORM_COUNT; f++) {
        ParitasIbTables *tables = design(&trial, settings_of(FORMS[f].form, FORMS[f].schedule, 10));
        const Decoded decoded = decode(&trial, tables, PARITAS_OUTPUT_MESSAGE);
        assert_int_equal(decoded.results[0].status, PARITAS_FRAME_FAILED);
        assert_int_equal(decoded.results[1].status, PARITAS_FRAME_NO_INFORMATION);
        paritas_ib_destroy(tables);
    }
    trial_free(&trial);
}

static void symbols_decode_as_their_llrs_do(void **state) {
    (void)state;
    for (int f = 0; f < FORM_COUNT; f++) {
        Trial trial = trial_of_name("nr_k150_n400", 10, 2, 1);
        ParitasIbTables *tables = design(&trial, settings_of(FORMS[f].form, FORMS[f].schedule, 10));
        const ParitasIbArrays *arrays = paritas_ib_arrays(tables);
        const Decoded from_llrs = decode(&trial, tables, PARITAS_OUTPUT_MESSAGE);
        for (float *llr = trial.llrs; llr < trial.llrs + trial.frames * trial.n; llr++) {
            const double level = rint(fabsf(*llr) / arrays->channel_step);
            int symbol = level > 0;
            for (int k = 0; k < 7; k++)
                symbol += level >= arrays->channel_thresholds[k];
            *llr = (float)(*llr < 0 ? symbol : -symbol);
        }
        ParitasDecoderSettings settings = using(tables, PARITAS_OUTPUT_MESSAGE);
        settings.symbols = settings.positive_is_one = true;
        trial_assert_same(&trial, from_llrs, trial_decode(&trial, &settings));
        settings.llr_type = PARITAS_LLR_INT8;
        settings.llr_step = 1;
        trial_assert_same(&trial, from_llrs, trial_decode(&trial, &settings));
        paritas_ib_destroy(tables);
        trial_free(&trial);
    }
}

static void files_and_arrays_give_the_same_decoder(void **state) {
    (void)state;
    char path[] = "/tmp/paritas-ib-XXXXXX";
    close(mkstemp(path));
    Trial trial = trial_of_name("nr_k150_n400", 10, 1.5, 1);
    for (int f = 0; f < FORM_COUNT; f++) {
        ParitasIbTables *tables = design(&trial, settings_of(FORMS[f].form, FORMS[f].schedule, 10));
        ParitasIbTables *loaded = NULL, *copied = NULL;
        const Decoded expected = decode(&trial, tables, PARITAS_OUTPUT_LLR);
        assert_ok(paritas_ib_save(tables, path, &test_error));
        assert_ok(
            paritas_ib_from_arrays(trial.code, paritas_ib_arrays(tables), &copied, &test_error));
        paritas_ib_destroy(tables);
        assert_ok(paritas_ib_load(path, &loaded, &test_error));
        trial_assert_same(&trial, expected, decode(&trial, loaded, PARITAS_OUTPUT_LLR));
        trial_assert_same(&trial, expected, decode(&trial, copied, PARITAS_OUTPUT_LLR));
        paritas_ib_destroy(loaded);
        paritas_ib_destroy(copied);
    }
    trial_free(&trial);
    unlink(path);
}

static void stored_version_1_still_decodes(void **state) {
    (void)state;
    static const char *const PATHS[] = {"tests/ib/data/rcq_version_1.json",
                                        "tests/ib/data/lookup_version_1.json"};
    Trial trial = trial_of_name("ccsds_tc_128", 100, 9, 1);
    for (int i = 0; i < 2; i++) {
        ParitasIbTables *tables = NULL;
        assert_ok(paritas_ib_load(PATHS[i], &tables, &test_error));
        assert_int_equal(errors(&trial, tables), 0);
        paritas_ib_destroy(tables);
    }
    trial_free(&trial);
}

static void the_callers_own_tables_decode_or_are_refused(void **state) {
    (void)state;
    Trial trial = trial_of_name("ccsds_tc_128", 100, 7, 1);
    uint8_t thresholds[] = {1, 1, 1}, values[] = {0, 1, 0, 2, 0, 3};
    int32_t order[] = {3, 2, 1, 0};
    const ParitasIbArrays ternary = {.schedule = PARITAS_LAYERED,
                                     .iterations = 3,
                                     .bits = 2,
                                     .channel_bits = 2,
                                     .posterior_bits = 8,
                                     .step = 2,
                                     .channel_step = 1,
                                     .channel_thresholds = (uint8_t[]){4},
                                     .channel_values = (uint8_t[]){0, 2},
                                     .rows = 4,
                                     .columns = 8,
                                     .row_classes = 1,
                                     .row_order = order,
                                     .thresholds = thresholds,
                                     .values = values};
    ParitasIbTables *tables = NULL;
    assert_ok(paritas_ib_from_arrays(trial.code, &ternary, &tables, &test_error));
    assert_in_range(errors(&trial, tables), 0, 5);
    paritas_ib_destroy(tables);
#define REFUSED_WITH(change, words)                                                      \
    do {                                                                                 \
        ParitasIbArrays a = ternary;                                                     \
        change;                                                                          \
        assert_bad(paritas_ib_from_arrays(trial.code, &a, &tables, &test_error), words); \
    } while (0)
    REFUSED_WITH(a.rows = 5, "base graph has 4 and 8");
    REFUSED_WITH(a.bits = 6, "bits must be from 2 to 5");
    REFUSED_WITH(a.step = NAN, "step must be");
    REFUSED_WITH(a.values = NULL, "values is missing");
    REFUSED_WITH(a.row_class = order, "entry 0 of row_class");
    REFUSED_WITH(order[0] = 2, "row 2 twice");
    REFUSED_WITH(values[2] = 1, "entry 2 of values must be 0");
    REFUSED_WITH(values[1] = 64, "entry 1 of values");
    REFUSED_WITH(thresholds[1] = 0, "entry 1 of thresholds");
    trial_free(&trial);
}

static void refuse_decoder(const Trial *trial, ParitasDecoderSettings settings, const char *words) {
    ParitasDecoder *decoder = NULL;
    assert_bad(paritas_decoder_create(trial->code, &settings, &decoder, &test_error), words);
}

static void tables_that_do_not_fit_are_refused(void **state) {
    (void)state;
    Trial trial = trial_of_name("wifi_648_r1_2", 1, 3, 1),
          other = trial_of_name("wifi_1296_r1_2", 1, 3, 1);
    ParitasIbTables *tables = design(&trial, settings_of(PARITAS_IB_LOOKUP, PARITAS_FLOODING, 5));
    const ParitasDecoderSettings good = using(tables, PARITAS_OUTPUT_MESSAGE);
    refuse_decoder(&other, good, "designed for wifi_648_r1_2, and wifi_1296_r1_2 differs");
#define DECODER_REFUSED_WITH(change, words) \
    do {                                    \
        ParitasDecoderSettings s = good;    \
        change;                             \
        refuse_decoder(&trial, s, words);   \
    } while (0)
    DECODER_REFUSED_WITH(s.schedule = PARITAS_LAYERED, "for the flooding schedule");
    DECODER_REFUSED_WITH(s.iterations = 6, "designed for 5 iterations");
    DECODER_REFUSED_WITH(s.tables = NULL, "needs tables");
    DECODER_REFUSED_WITH(s.algorithm = PARITAS_MIN_SUM, "only to the algorithm ib");
    DECODER_REFUSED_WITH(s.precision = PARITAS_PRECISION_FLOAT32, "precision");

    ParitasIbArrays one_class = *paritas_ib_arrays(tables);
    ParitasIbTables *short_chains = NULL;
    one_class.column_class = NULL;
    assert_ok(paritas_ib_from_arrays(trial.code, &one_class, &short_chains, &test_error));
    DECODER_REFUSED_WITH(s.tables = short_chains, "needs a chain of");
    paritas_ib_destroy(short_chains);
    paritas_ib_destroy(tables);
    trial_free(&trial);
    trial_free(&other);
}

static void impossible_designs_are_refused(void **state) {
    (void)state;
    Trial trial = trial_of_name("wifi_648_r1_2", 1, 3, 1);
    ParitasIbTables *tables = NULL;
#define DESIGN_REFUSED_WITH(change, words)                                          \
    do {                                                                            \
        ParitasIbSettings s = settings_of(PARITAS_IB_LOOKUP, PARITAS_FLOODING, 5);  \
        change;                                                                     \
        assert_bad(paritas_ib_design(trial.code, &s, &tables, &test_error), words); \
    } while (0)
    DESIGN_REFUSED_WITH(s.schedule = PARITAS_LAYERED, "flooding");
    DESIGN_REFUSED_WITH(s.channel_bits = 5, "as many channel bits");
    DESIGN_REFUSED_WITH(s.bits = 1, "bits must be");
    DESIGN_REFUSED_WITH(s.iterations = 1001, "iterations must be");
    DESIGN_REFUSED_WITH(s.design_ebn0_db = INFINITY, "design Eb/N0");
    DESIGN_REFUSED_WITH(s.offset = 1, "only to offset min-sum");
    trial_free(&trial);
    trial = trial_of_code(trial_random_code(6, 200, 3, 1), 1, 3, 1);
    DESIGN_REFUSED_WITH((void)0, "degrees up to 64");
    trial_free(&trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_design_works_from_the_waterfall_to_far_above),
        cmocka_unit_test(four_bits_come_close_to_sum_product),
        cmocka_unit_test(a_decoded_word_survives_further_iterations),
        cmocka_unit_test(a_nearly_erased_frame_does_not_decode),
        cmocka_unit_test(symbols_decode_as_their_llrs_do),
        cmocka_unit_test(files_and_arrays_give_the_same_decoder),
        cmocka_unit_test(stored_version_1_still_decodes),
        cmocka_unit_test(the_callers_own_tables_decode_or_are_refused),
        cmocka_unit_test(tables_that_do_not_fit_are_refused),
        cmocka_unit_test(impossible_designs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
