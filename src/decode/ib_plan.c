#include "decode/ib_plan.h"

#include <math.h>

#include "base/error.h"
#include "base/numbers.h"

// A column's sum then fits 16 bits.
enum { MAX_COLUMN_DEGREE = 500 };

void paritas_ib_use(const ParitasIbTables *tables, ParitasDecoderSettings *settings) {
    settings->algorithm = PARITAS_IB;
    settings->tables = tables;
    settings->schedule = tables->arrays.schedule;
    settings->iterations = tables->arrays.iterations;
}

ParitasStatus pt_ib_check_settings(const ParitasCode *code, const ParitasDecoderSettings *s,
                                   ParitasError *error) {
    static const char *const SCHEDULES[] = {"layered", "flooding"};
    if (s->algorithm != PARITAS_IB) {
        PT_REQUIRE(!s->tables && !s->symbols, error,
                   "tables and symbols apply only to the algorithm ib");
        return PARITAS_OK;
    }
    PT_REQUIRE(s->tables, error, "the algorithm ib needs tables: design or load them first");
    const ParitasIbArrays *arrays = &s->tables->arrays;
    PT_REQUIRE(s->tables->code_hash == pt_ib_code_hash(code) && arrays->rows == code->graph.rows &&
                   arrays->columns == code->graph.columns,
               error,
               "the tables are for another code: they were designed for %s, and %s differs in its "
               "matrix or in the bits that are sent",
               s->tables->code_name, code->info.name);
    PT_REQUIRE(s->schedule == arrays->schedule, error,
               "the tables were designed for the %s schedule, not the %s one",
               SCHEDULES[arrays->schedule], SCHEDULES[s->schedule]);
    PT_REQUIRE(s->iterations <= arrays->iterations, error,
               "the tables were designed for %d iterations, and cannot run %d", arrays->iterations,
               s->iterations);
    PT_REQUIRE(s->precision == PARITAS_PRECISION_FAST && !s->tuning &&
                   s->row_order == PARITAS_ROWS_TUNED,
               error, "the algorithm ib takes its precision and row order from the tables");
    return PARITAS_OK;
}

void pt_ib_order_rows(Plan *plan) {
    const int32_t *order = plan->settings.tables->arrays.row_order;
    for (int32_t r = 0; r < plan->row_count; r++)
        plan->rows[r] = (PlanRow){.block_row = order ? order[r] : r, .weight = 1};
}

static void prepare_input(IbPlan *ib, const ParitasDecoderSettings *settings) {
    const ParitasIbArrays *arrays = &ib->arrays;
    const int classes = 1 << (arrays->channel_bits - 1);
    uint8_t counted[PT_IB_CHANNEL_LEVELS];
    for (int k = 0; k < PT_IB_CHANNEL_LEVELS; k++)
        counted[k] = (uint8_t)(k + 1);
    pt_ib_expand(settings->symbols ? counted + 1 : arrays->channel_thresholds,
                 ib->lookup ? counted : arrays->channel_values, classes, ib->input,
                 PT_IB_CHANNEL_LEVELS);
    ib->input[0] = 0;
    const double sign = settings->positive_is_one ? -1 : 1;
    const double step = settings->llr_type >= PARITAS_LLR_INT16 ? settings->llr_step : 1;
    ib->input_gain = (float)(settings->symbols ? sign : sign * step / arrays->channel_step);
    ib->output_gain = (float)(sign * arrays->step);
}

static ParitasStatus list_column_edges(IbPlan *ib, Plan *plan, ParitasError *error) {
    int32_t *start = NULL, *edges = NULL;
    PT_ALLOC(&plan->arena, start, plan->stored_columns + 2, error);
    PT_ALLOC(&plan->arena, edges, plan->edge_count, error);
    for (int32_t e = 0; e < plan->edge_count; e++)
        start[plan->edges[e].column + 2]++;
    for (int32_t c = 0; c < plan->stored_columns; c++)
        start[c + 2] += start[c + 1];
    for (int32_t e = 0; e < plan->edge_count; e++)
        edges[start[plan->edges[e].column + 1]++] = e;
    ib->column_start = start;
    ib->column_edges = edges;
    return PARITAS_OK;
}

static ParitasStatus expand_rules(IbPlan *ib, Plan *plan, ParitasError *error) {
    const ParitasIbArrays *arrays = &ib->arrays;
    const size_t tables = (size_t)plan->settings.iterations * (size_t)arrays->row_classes;
    const size_t classes = (size_t)1 << (arrays->bits - 1);
    uint8_t *rules = NULL;
    PT_ALLOC(&plan->arena, rules, tables * PT_IB_LEVELS, error);
    for (size_t t = 0; t < tables; t++) {
        uint8_t *rule = rules + t * PT_IB_LEVELS;
        pt_ib_expand(arrays->thresholds + t * (classes - 1), arrays->values + t * classes,
                     (int)classes, rule, PT_IB_LEVELS);
        for (int level = ib->cap + 1; level < PT_IB_LEVELS; level++)
            rule[level] = rule[ib->cap];
    }
    ib->rules = rules;
    return PARITAS_OK;
}

static ParitasStatus find_starts(Arena *arena, const int32_t *chains, int32_t classes,
                                 const int32_t **starts, ParitasError *error) {
    int32_t *start = NULL;
    PT_ALLOC(arena, start, classes, error);
    for (int32_t c = 1; c < classes; c++)
        start[c] = start[c - 1] + chains[c - 1];
    *starts = start;
    return PARITAS_OK;
}

static ParitasStatus check_chain(const char *node, int32_t index, int32_t inputs, int32_t length,
                                 ParitasError *error) {
    PT_REQUIRE(inputs <= PT_IB_MAX_LOOKUP_DEGREE, error,
               "look-up tables take degrees up to %d, and %s %d has more", PT_IB_MAX_LOOKUP_DEGREE,
               node, index);
    PT_REQUIRE(length == pt_ib_chain_length(inputs), error,
               "%s %d needs a chain of %d tables, but its class has %d", node, index,
               pt_ib_chain_length(inputs), length);
    return PARITAS_OK;
}

static ParitasStatus prepare_lookup(IbPlan *ib, Plan *plan, ParitasError *error) {
    const ParitasIbArrays *a = &ib->arrays;
    for (const PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++)
        PT_TRY(check_chain("row", row->block_row, row->degree - (row->leaf_column < 0),
                           a->check_chains[pt_ib_row_class(ib, row)], error));
    for (int32_t c = 0; c < plan->stored_columns; c++)
        PT_TRY(check_chain("column", c, ib->column_start[c + 1] - ib->column_start[c],
                           a->variable_chains[pt_ib_column_class(ib, c)], error));
    PT_TRY(find_starts(&plan->arena, a->check_chains, a->row_classes, &ib->check_start, error));
    PT_TRY(find_starts(&plan->arena, a->variable_chains, a->column_classes, &ib->variable_start,
                       error));
    // No symbol means "erased". With equal signs, erasures would decode to the all-zero word.
    const uint32_t positions = (uint32_t)PT_ROUND_UP(plan->columns * plan->z, 64);
    int8_t *erasures = NULL;
    PT_ALLOC(&plan->arena, erasures, positions, error);
    for (uint32_t p = 0; p < positions; p++) {
        const uint32_t spread = (p + 1) * 0x9E3779B1U;
        erasures[p] = (spread ^ spread >> 15) * 0x85EBCA6BU >> 31 ? -1 : 1;
    }
    ib->erasures = erasures;
    return PARITAS_OK;
}

ParitasStatus pt_ib_plan_init(Plan *plan, ParitasError *error) {
    PT_REQUIRE(plan->max_column_degree <= MAX_COLUMN_DEGREE, error,
               "the algorithm ib takes columns of up to %d ones, and this code has %d",
               MAX_COLUMN_DEGREE, plan->max_column_degree);
    PT_REQUIRE(!plan->settings.symbols || !plan->input.repeats, error,
               "this code repeats bits, and symbols cannot be added up: give LLRs");
    IbPlan *ib = NULL;
    PT_ALLOC(&plan->arena, ib, 1, error);
    plan->ib = ib;
    ib->arrays = plan->settings.tables->arrays;
    PT_TRY(pt_ib_own_arrays(&ib->arrays, &plan->arena, error));
    ib->lookup = ib->arrays.form == PARITAS_IB_LOOKUP;
    ib->top = (1 << (ib->arrays.posterior_bits - 1)) - 1;
    ib->cap = PT_MIN(ib->top, PT_IB_LEVELS - 1);
    // A sum of flooding must be exact, which fp16 is up to 2048.
    if (plan->arithmetic == PT_FP16 && pt_ib_floods(plan) && !ib->lookup &&
        PT_IB_KNOWN + (PT_IB_LEVELS - 1) * plan->max_column_degree > 2048)
        plan->arithmetic = PT_FLOAT32;
    prepare_input(ib, &plan->settings);
    PT_TRY(list_column_edges(ib, plan, error));
    return ib->lookup ? prepare_lookup(ib, plan, error) : expand_rules(ib, plan, error);
}
