// Every back end against the scalar reference, bit for bit.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/processor.h"
#include "support/ib_reference.h"
#include "support/test.h"
#include "support/trial.h"

typedef struct Form {
    ParitasIbForm form;
    ParitasSchedule schedule;
    int bits, channel_bits, posterior_bits;
} Form;

static const Form FORMS[] = {
    {PARITAS_IB_RCQ, PARITAS_FLOODING, 4, 0, 0},
    {PARITAS_IB_RCQ, PARITAS_LAYERED, 4, 0, 0},
    {PARITAS_IB_LOOKUP, PARITAS_FLOODING, 4, 0, 0},
    {PARITAS_IB_OFFSET_MIN_SUM, PARITAS_LAYERED, 4, 4, 5},
    {PARITAS_IB_OFFSET_MIN_SUM, PARITAS_FLOODING, 4, 4, 5},
    {PARITAS_IB_LOOKUP, PARITAS_FLOODING, 2, 0, 0},
    {PARITAS_IB_RCQ, PARITAS_LAYERED, 3, 6, 0},
    // From here on, OpenCL needs further programs.
    {PARITAS_IB_LOOKUP, PARITAS_FLOODING, 5, 0, 0},
    {PARITAS_IB_LOOKUP, PARITAS_FLOODING, 3, 0, 0},
    {PARITAS_IB_RCQ, PARITAS_FLOODING, 5, 0, 0},
    {PARITAS_IB_OFFSET_MIN_SUM, PARITAS_LAYERED, 6, 6, 8},
};
enum { FORM_COUNT = sizeof FORMS / sizeof *FORMS, MAIN_FORMS = 3, QUICK_FORMS = 7, ITERATIONS = 8 };

typedef struct Case {
    const char *name; // NULL for a matrix without structure
    double ebn0_db;
    size_t frames;
    int forms; // the first ones, in a quick run
} Case;

static const Case CASES[] = {
    {NULL, 3, 67, FORM_COUNT},                    // rows of degree 0 and 1, tabled addresses
    {"wifi_648_r1_2", 2.5, 9, MAIN_FORMS},        // a class for each row
    {"nr_k150_n400", 2.5, 9, QUICK_FORMS},        // leaves, puncturing, filler, unsent rows
    {"nr_k40_n700", 3, 5, 1},                     // repeats
    {"ccsds_tc_128", 4, 21, QUICK_FORMS},         // two circulants in one block
    {"dvbs2_16200_r1_2", 2.5, 1, MAIN_FORMS + 1}, // a missing edge
    {"nr_bg1_z48", 2, 3, 0},                      // the largest sums that fp16 holds
    {"ar4ja_1024_r1_2", 3, 3, 0},
    {NULL, 6, 3, 0}, // columns whose sums need float32
};

static const Case *first_case = CASES, *end_of_cases = CASES + sizeof CASES / sizeof *CASES;

static int only_form = -1;

static bool is_long_run(void) {
    return getenv("PARITAS_LONG_TESTS") != NULL;
}

static ParitasIbTables *design(const ParitasCode *code, Form form, double ebn0_db) {
    ParitasIbSettings settings;
    paritas_ib_default_settings(&settings);
    settings.form = form.form;
    settings.schedule = form.schedule;
    settings.bits = form.bits;
    settings.channel_bits = form.channel_bits;
    settings.posterior_bits = form.posterior_bits;
    settings.iterations = ITERATIONS;
    settings.design_ebn0_db = ebn0_db;
    ParitasIbTables *tables = NULL;
    assert_ok(paritas_ib_design(code, &settings, &tables, &test_error));
    return tables;
}

// Turns the frames into noisy copies of random words, with their syndromes. Later frames are
// stronger, up to saturation, and each has some erased and some infinite LLRs.
static void scramble(Trial *trial, bool syndromes) {
    const size_t bytes = (trial->columns + 7) / 8;
    uint8_t *words = pt_arena_alloc(&trial->arena, trial->frames, bytes);
    uint8_t *checks = pt_arena_alloc(&trial->arena, trial->frames, (trial->rows + 7) / 8);
    const ParitasCode *code = trial->code;
    uint64_t random = 5;
    for (size_t f = 0; f < trial->frames; f++) {
        uint8_t *word = words + f * bytes;
        for (size_t i = 0; i < bytes && syndromes; i++)
            word[i] = (uint8_t)test_random(&random);
        for (int32_t r = 0; r < code->known_runs; r++)
            for (int32_t c = code->known[r].first; c < code->known[r].first + code->known[r].length;
                 c++)
                word[c / 8] &= (uint8_t) ~(128 >> c % 8);
        float *llr = trial->llrs + f * trial->n;
        for (const ColumnRun *run = code->sent; run < code->sent + code->sent_runs; run++)
            for (int32_t c = run->first; c < run->first + run->length; c++, llr++) {
                const uint64_t draw = test_random(&random) % 200;
                *llr *= draw == 0 ? 0 : draw == 1 && *llr > 4 ? INFINITY : 1 + (float)(f % 3 == 2);
                *llr *= word[c / 8] & 128 >> c % 8 ? -1 : 1;
            }
    }
    assert_ok(paritas_syndrome(code, words, trial->frames, checks, &test_error));
    trial->syndromes = syndromes ? checks : NULL;
}

typedef struct Expected {
    int *posteriors;
    ParitasFrameResult *results;
    double step;
} Expected;

static Expected run_reference(Trial *trial, const ParitasDecoderSettings *settings) {
    const ParitasIbArrays *arrays = paritas_ib_arrays(settings->tables);
    const Expected expected = {
        pt_arena_alloc(&trial->arena, trial->frames * trial->columns, sizeof(int)),
        pt_arena_alloc(&trial->arena, trial->frames, sizeof(ParitasFrameResult)),
        settings->positive_is_one ? -arrays->step : arrays->step};
    Plan plan = {0};
    assert_ok(pt_plan_init(&plan, trial->code, settings, PT_INT8, &test_error));
    for (size_t f = 0; f < trial->frames; f++)
        expected.results[f] = ib_reference_decode(
            &plan, arrays, trial->llrs + f * trial->n,
            trial->syndromes ? trial->syndromes + f * ((trial->rows + 7) / 8) : NULL,
            expected.posteriors + f * trial->columns);
    pt_plan_free(&plan);
    return expected;
}

static void compare(Trial *trial, const ParitasDecoderSettings *settings, Expected expected,
                    const char *where) {
    const Decoded decoded = trial_decode(trial, settings);
    const ParitasIbArrays *a = paritas_ib_arrays(settings->tables);
    const bool soft = pt_output_is_soft(settings->output);
    for (size_t f = 0; f < trial->frames; f++) {
        assert_int_equal(decoded.results[f].status, expected.results[f].status);
        assert_int_equal(decoded.results[f].iterations, expected.results[f].iterations);
        for (size_t c = 0; c < trial->columns; c++) {
            const int wanted = expected.posteriors[f * trial->columns + c];
            const long got =
                soft ? lround(((float *)decoded.output)[f * trial->columns + c] / expected.step)
                     : trial_bit(decoded.output, trial->columns, f, c);
            if (got != (soft ? wanted : wanted < 0) && (soft || wanted != 0))
                fail_msg("%s, %s, form %d, schedule %d, %d bits: frame %zu, column %zu: %ld for %d",
                         where, trial->code->info.name, a->form, a->schedule, a->bits, f, c, got,
                         wanted);
        }
    }
}

static void compare_back_ends(Trial *trial, const ParitasIbTables *tables, bool soft, bool opencl) {
    ParitasDecoderSettings cpu = trial_cpu_settings();
    paritas_ib_use(tables, &cpu);
    cpu.output = soft ? PARITAS_OUTPUT_WORD_LLR : PARITAS_OUTPUT_WORD;
    cpu.syndromes = trial->syndromes != NULL;
    cpu.early_stop = trial->frames != 21;
    const Expected expected = run_reference(trial, &cpu);
    for (Isa isa = 0; isa < PT_ISA_COUNT; isa++) {
        cpu.isa = pt_isa_name(isa);
        if (pt_isa_available(isa))
            compare(trial, &cpu, expected, cpu.isa);
    }
    if (!opencl)
        return;
    ParitasDecoderSettings device = cpu;
    device.isa = NULL;
    device.opencl_device = trial_opencl_settings().opencl_device;
    device.kernel_form = PARITAS_KERNEL_GENERAL;
    compare(trial, &device, expected, "general");
    device.kernel_form = PARITAS_KERNEL_SPECIALISED;
    if (getenv("PARITAS_TEST_DEVICE") && trial->n < 10000)
        compare(trial, &device, expected, "specialised");
}

static void run_cases(bool soft) {
    for (const Case *c = first_case; c < end_of_cases; c++) {
        Trial trial = c->name ? trial_of_name(c->name, c->frames, c->ebn0_db, 1)
                              : trial_of_code(trial_random_code(90, c == CASES ? 150 : 100,
                                                                c == CASES ? 3 : 33, 4),
                                              c->frames, c->ebn0_db, 1);
        scramble(&trial, soft);
        const int quick = soft                                      ? c->forms
                          : c->forms < MAIN_FORMS || c->frames == 1 ? 0
                                                                    : MAIN_FORMS;
        for (int f = 0; f < (is_long_run() ? FORM_COUNT : quick); f++) {
            if (only_form >= 0 && f != only_form)
                continue;
            ParitasIbTables *tables = design(trial.code, FORMS[f], c->ebn0_db - 0.5);
            compare_back_ends(&trial, tables, soft, is_long_run() || (soft && f < QUICK_FORMS));
            paritas_ib_destroy(tables);
        }
        trial_free(&trial);
    }
}

static void posteriors_towards_syndromes_equal_the_reference(void **state) {
    (void)state;
    run_cases(true);
}

static void words_equal_the_reference(void **state) {
    (void)state;
    run_cases(false);
}

// Two arguments select a case and a form by their numbers.
int main(int argc, char **argv) {
    if (argc > 2) {
        only_form = (int)strtol(argv[2], NULL, 10);
        first_case += strtoul(argv[1], NULL, 10) % (size_t)(end_of_cases - first_case);
        end_of_cases = first_case + 1;
    }
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(posteriors_towards_syndromes_equal_the_reference),
        cmocka_unit_test(words_equal_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
