// From settings to tables: the channel's quantiser, the threshold and the design Eb/N0.
#include "ib/design.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/ib_tables.h"
#include "ib/channel.h"
#include "ib/evolve.h"
#include "ib/row_order.h"

// The LLR of one unit. A finer one caps messages so low that degree-2 variables leave a floor.
static const double STEP = 0.25;
// The message error rate at which density evolution has converged.
static const double CONVERGED = 1e-4;
// Eb/N0 is searched in hundredths of a dB.
enum { LOWEST = -200, HIGHEST = 2000, DEGREE_2_MARGIN = 20, MAX_MARGIN = 50 };

typedef struct Design {
    Arena arena;
    Plan plan;
    Ensemble ensemble;
    Evolution evolution;
    const FormDesigner *designer;
    uint8_t channel_thresholds[PT_IB_MAX_CLASSES], channel_values[PT_IB_MAX_CLASSES];
    double *information;
} Design;

void paritas_ib_default_settings(ParitasIbSettings *settings) {
    *settings = (ParitasIbSettings){.schedule = PARITAS_FLOODING,
                                    .iterations = 25,
                                    .design_ebn0_db = NAN,
                                    .step = NAN,
                                    .offset = -1};
}

static double uniform_step(const ParitasIbSettings *settings, int channel_bits) {
    static const double BY_BITS[] = {2, 1, 0.5, 0.375, 0.25};
    return isnan(settings->step) ? BY_BITS[PT_MIN(PT_MAX(channel_bits, 2), 6) - 2] : settings->step;
}

static ParitasStatus read_settings(const ParitasIbSettings *s, const Graph *graph,
                                   ParitasIbArrays *arrays, ParitasError *error) {
    const bool uniform = s->form == PARITAS_IB_OFFSET_MIN_SUM;
    PT_REQUIRE(uniform || (s->posterior_bits == 0 && isnan(s->step) && s->offset == -1), error,
               "the posterior's width, the step and the offset apply only to offset min-sum");
    PT_REQUIRE(s->offset >= -1 && s->offset < PT_IB_LEVELS, error,
               "the offset must be from 0 to %d steps, not %d", PT_IB_LEVELS - 1, s->offset);
    PT_REQUIRE(!(s->design_ebn0_db < LOWEST / 100.0 || s->design_ebn0_db > HIGHEST / 100.0), error,
               "the design Eb/N0 must be from %d to %d dB, not %g", LOWEST / 100, HIGHEST / 100,
               s->design_ebn0_db);
    // Uniform messages that are no wider than the channel cannot overrule a strong wrong bit.
    const int bits = s->bits ? s->bits : 4 + uniform;
    const int usual_bits = uniform && bits > 2 ? bits - 1 : bits;
    const int channel_bits = s->channel_bits ? s->channel_bits : usual_bits;
    const double step = uniform ? uniform_step(s, channel_bits) : STEP;
    *arrays = (ParitasIbArrays){.form = s->form,
                                .schedule = s->schedule,
                                .iterations = s->iterations,
                                .bits = bits,
                                .channel_bits = channel_bits,
                                .posterior_bits = s->posterior_bits ? s->posterior_bits : 8,
                                .step = step,
                                .channel_step = step,
                                .rows = graph->rows,
                                .columns = graph->columns,
                                .row_classes = 1,
                                .column_classes = s->form == PARITAS_IB_LOOKUP,
                                .check_table_count = s->form == PARITAS_IB_LOOKUP,
                                .variable_table_count = s->form == PARITAS_IB_LOOKUP};
    return pt_ib_check_sizes(arrays, error);
}

// The form's designer has made room for these tables, and leaves them alone.
static void fill_uniform(Design *design, int offset) {
    const ParitasIbArrays *arrays = &design->evolution.arrays;
    const int classes = 1 << (arrays->bits - 1);
    if (offset < 0)
        offset = (int)fmin(round(0.45 / arrays->step), PT_IB_LEVELS);
    uint8_t *thresholds = (uint8_t *)arrays->thresholds, *values = (uint8_t *)arrays->values;
    for (int32_t table = 0; table < arrays->iterations * arrays->row_classes; table++)
        for (int k = 0; k < classes; k++) {
            *values++ = (uint8_t)k;
            if (k > 0)
                *thresholds++ = (uint8_t)PT_MIN(k + offset, PT_IB_LEVELS);
        }
    for (int k = 0; k < PT_IB_MAX_CLASSES; k++) {
        design->channel_thresholds[k] = (uint8_t)(k + 1);
        design->channel_values[k] = (uint8_t)k;
    }
}

// The optimal thresholds, moved to the nearest borders between levels.
static void design_channel(Design *design, double sigma, int classes) {
    ParitasIbArrays *arrays = &design->evolution.arrays;
    double optimal[PT_IB_MAX_CLASSES];
    pt_channel_thresholds(&design->evolution.quantiser, sigma, classes, optimal);
    arrays->channel_step = optimal[classes - 2] / (PT_IB_CHANNEL_LEVELS - 1.5);
    for (int k = 0; k < classes - 1; k++)
        design->channel_thresholds[k] = (uint8_t)lround(optimal[k] / arrays->channel_step + 0.5);
}

static void set_channel(Design *design, double ebn0_db) {
    Evolution *evolution = &design->evolution;
    const ParitasIbArrays *arrays = &evolution->arrays;
    const double sigma = sqrt(0.5 / design->ensemble.rate * pow(10, -ebn0_db / 10));
    const int classes = 1 << (arrays->channel_bits - 1);
    const bool uniform = arrays->form == PARITAS_IB_OFFSET_MIN_SUM;
    if (!uniform)
        design_channel(design, sigma, classes);
    double borders[PT_IB_MAX_CLASSES];
    for (int k = 0; k < classes - 1; k++)
        borders[k] = (design->channel_thresholds[k] - 0.5) * arrays->channel_step;
    pt_channel_density(sigma, borders, classes, evolution->channel);
    for (int k = 0, least = 1; k < classes && !uniform; k++) {
        const double value = round(pt_pair_llr(evolution->channel[k]) / arrays->step);
        least = (int)fmin(fmax(value, least), INT8_MAX);
        design->channel_values[k] = (uint8_t)least;
    }
}

// Returns whether the messages have converged.
static bool iterate(Design *design, int iteration) {
    const Progress progress = design->designer->iterate(&design->evolution, iteration);
    design->information[iteration] =
        progress.weight > 0 ? progress.information / progress.weight : 1;
    return progress.errors <= CONVERGED * progress.weight;
}

// Returns the number of iterations after which the messages of variables of at least this degree
// have converged, or 0 if they do not.
static int evolve(Design *design, double ebn0_db, int32_t least_degree) {
    design->evolution.least_degree = least_degree;
    set_channel(design, ebn0_db);
    design->designer->restart(&design->evolution);
    for (int i = 0; i < design->evolution.arrays.iterations; i++) {
        if (iterate(design, i))
            return i + 1;
    }
    return 0;
}

// The lowest Eb/N0 above `low` that converges, given that `high` does.
static int bisect(Design *design, int low, int high, int32_t least_degree) {
    // The answer is mostly near `high`, and runs that fail cost the most.
    for (int reach = least_degree > 2 ? 8 : 64; high - low > 1; reach *= 2) {
        const int middle = PT_MAX((low + high) / 2, high - reach);
        *(evolve(design, middle / 100.0, least_degree) ? &high : &low) = middle;
    }
    return high;
}

// Above HIGHEST if there is none. A variable of degree 1 never learns anything, and is left out.
static int find_threshold(Design *design) {
    int low = LOWEST, high = 120;
    for (int stride = 128; !evolve(design, high / 100.0, 2); stride *= 2) {
        if (high == HIGHEST)
            return HIGHEST + 1;
        low = high;
        high = PT_MIN(high + stride, HIGHEST);
    }
    return bisect(design, low, high, 2);
}

// Look-up tables trust a check no more than the design did in its last iteration. Unless that comes
// after convergence, a bit whose leaves all mislead it is never put right.
static bool needs_spare_iteration(const Design *design) {
    const ParitasIbArrays *arrays = &design->evolution.arrays;
    return arrays->form == PARITAS_IB_LOOKUP && arrays->iterations > 1 &&
           design->plan.stored_columns < design->plan.columns;
}

// Chains of degree-2 parity bits converge after the other bits, and a little haste clears them in
// more frames. Much more would make the tables too confident where the code is used.
static int choose_design_point(Design *design, int threshold) {
    const int iterations = design->evolution.arrays.iterations;
    if (needs_spare_iteration(design)) {
        int margin = 1;
        while (margin < MAX_MARGIN &&
               evolve(design, (threshold + margin) / 100.0, 2) % iterations == 0)
            margin += margin / 2 + 1;
        return PT_MIN(threshold + margin, HIGHEST);
    }
    const int high = threshold - 1;
    if (design->ensemble.variables.max_degree < 3 || !evolve(design, high / 100.0, 3))
        return threshold;
    const int others = bisect(design, LOWEST, high, 3);
    return PT_MIN(others + PT_MIN(2 * (threshold - others), DEGREE_2_MARGIN), HIGHEST);
}

// Converged densities teach nothing more, so the last iteration's tables serve the rest.
static void repeat_last(ParitasIbArrays *arrays, int designed) {
    IbField fields[PT_IB_MAX_FIELDS];
    for (int f = pt_ib_fields(arrays, fields) - 1; f >= 0; f--) {
        if (fields[f].shape[1] < 0 && fields[f].item != PT_IB_DOUBLE)
            continue;
        const size_t bytes = pt_ib_field_items(&fields[f]) * pt_ib_item_bytes(fields[f].item) /
                             (size_t)arrays->iterations;
        char *items = (char *)*pt_ib_field_slot(arrays, &fields[f]);
        for (size_t i = (size_t)designed; i < (size_t)arrays->iterations; i++)
            memcpy(items + i * bytes, items + (i - 1) * bytes, bytes);
    }
}

static ParitasStatus prepare(Design *design, const ParitasCode *code,
                             const ParitasIbSettings *settings, Sharing sharing,
                             ParitasError *error) {
    ParitasIbArrays *arrays = &design->evolution.arrays;
    PT_TRY(read_settings(settings, &code->graph, arrays, error));
    ParitasDecoderSettings decoding;
    paritas_decoder_default_settings(&decoding);
    decoding.schedule = settings->schedule;
    decoding.row_order =
        settings->schedule == PARITAS_LAYERED ? PARITAS_ROWS_TUNED : PARITAS_ROWS_NATURAL;
    PT_TRY(pt_plan_init(&design->plan, code, &decoding, PT_INT8, error));
    PT_TRY(pt_ib_row_order(&design->plan, &arrays->row_order, error));
    PT_TRY(pt_ensemble_init(&design->ensemble, &design->arena, &design->plan, sharing, error));
    PT_ALLOC(&design->arena, design->information, arrays->iterations, error);
    design->evolution.ensemble = &design->ensemble;
    // A wrong bit of degree 1 holds a saturated layered posterior one message below the top, and v
    // one more. If v then missed the last threshold, a decoded word would wear away.
    const bool fragile = settings->schedule == PARITAS_LAYERED && !design->plan.no_lone_columns;
    design->evolution.limit = fragile ? INT8_MAX / 3 : PT_IB_LEVELS - 1;
    arrays->row_classes = design->ensemble.checks.classes;
    arrays->row_class = arrays->row_classes > 1 ? design->ensemble.checks.class_of : NULL;
    arrays->channel_thresholds = design->channel_thresholds;
    arrays->channel_values = design->channel_values;
    arrays->information = design->information;
    design->designer = arrays->form == PARITAS_IB_LOOKUP ? &pt_lookup_designer : &pt_rcq_designer;
    PT_TRY(design->designer->init(&design->evolution, &design->arena, error));
    if (arrays->form == PARITAS_IB_OFFSET_MIN_SUM)
        fill_uniform(design, settings->offset);
    return pt_ib_check_sizes(arrays, error);
}

static ParitasStatus run(Design *design, double given_db, ParitasError *error) {
    ParitasIbArrays *arrays = &design->evolution.arrays;
    const int threshold = find_threshold(design);
    // Uniform tables do not depend on the design point.
    const bool chooses = isnan(given_db) && arrays->form != PARITAS_IB_OFFSET_MIN_SUM;
    PT_REQUIRE(threshold <= HIGHEST || !chooses, error,
               "density evolution does not converge in %d iterations at any Eb/N0 up to %d dB: "
               "allow more iterations, or give the design Eb/N0",
               arrays->iterations, HIGHEST / 100);
    const int point = chooses ? choose_design_point(design, threshold) : PT_MIN(threshold, HIGHEST);
    arrays->threshold_ebn0_db = threshold <= HIGHEST ? threshold / 100.0 : NAN;
    arrays->design_ebn0_db = isnan(given_db) ? point / 100.0 : given_db;
    int designed = evolve(design, arrays->design_ebn0_db, 2);
    if (designed > 0 && designed < arrays->iterations && needs_spare_iteration(design))
        iterate(design, designed++);
    if (designed > 0)
        repeat_last(arrays, designed);
    return PARITAS_OK;
}

ParitasStatus pt_ib_design(const ParitasCode *code, const ParitasIbSettings *settings,
                           Sharing sharing, ParitasIbTables **tables, ParitasError *error) {
    PT_REQUIRE(code && tables, error, "the code and the place for the tables must not be NULL");
    *tables = NULL;
    Design design = {0};
    ParitasStatus status = prepare(&design, code, settings, sharing, error);
    if (status == PARITAS_OK)
        status = run(&design, settings->design_ebn0_db, error);
    if (status == PARITAS_OK)
        status = paritas_ib_from_arrays(code, &design.evolution.arrays, tables, error);
    pt_plan_free(&design.plan);
    pt_arena_free(&design.arena);
    return status;
}

ParitasStatus paritas_ib_design(const ParitasCode *code, const ParitasIbSettings *settings,
                                ParitasIbTables **tables, ParitasError *error) {
    ParitasIbSettings defaults;
    paritas_ib_default_settings(&defaults);
    settings = settings ? settings : &defaults;
    return pt_ib_design(code, settings,
                        settings->form == PARITAS_IB_RCQ ? PT_SHARE_NOTHING : PT_SHARE_TABLES,
                        tables, error);
}
