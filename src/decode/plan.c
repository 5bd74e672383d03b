#include "decode/plan.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/ib_plan.h"
#include "decode/plan_map.h"
#include "decode/tuning.h"

// Rows with a leaf are left out of the stopping test. With fewer checks than this in the other
// rows, wrong words pass it measurably more often.
enum { MIN_TESTED_CHECKS = 64 };

static ParitasStatus map_columns(Plan *plan, PlanMap *map, const ColumnRun *runs, int32_t count,
                                 ParitasError *error) {
    return pt_map_init(map, &plan->arena, runs, count, plan->z, plan->code->graph.column_at,
                       plan->code->info.columns, error);
}

static ParitasStatus make_maps(Plan *plan, ParitasError *error) {
    const ParitasCode *code = plan->code;
    PT_TRY(map_columns(plan, &plan->input, code->sent, code->sent_runs, error));
    PT_TRY(map_columns(plan, &plan->known, code->known, code->known_runs, error));
    if (plan->settings.syndromes)
        PT_TRY(pt_map_init(&plan->syndrome, &plan->arena, &(ColumnRun){0, code->info.rows}, 1,
                           plan->z, code->graph.row_at, code->info.rows, error));

    const ParitasOutput output = plan->settings.output;
    if (output == PARITAS_OUTPUT_CODEWORD || output == PARITAS_OUTPUT_LLR) {
        plan->output = plan->input;
        return PARITAS_OK;
    }
    const ColumnRun word = {0, code->info.columns}, *runs = &word;
    int32_t count = 1;
    if (output == PARITAS_OUTPUT_MESSAGE)
        PT_TRY(pt_code_message_runs(code, &runs, &count, error));
    return map_columns(plan, &plan->output, runs, count, error);
}

// Whether the columns from `first_leaf` on, all of degree 1, can be leaves: no row has two, and the
// rows with none are a code of their own. `tested` is zeroed scratch, one entry a column.
static bool leaves_are_safe(const Graph *graph, int32_t first_leaf, int32_t *tested) {
    int64_t checks = 0;
    for (int32_t r = 0; r < graph->rows; r++) {
        const int32_t begin = graph->row_start[r], end = graph->row_start[r + 1];
        if (end > begin && graph->edges[end - 1].column >= first_leaf) {
            if (end - begin == 1 || graph->edges[end - 2].column >= first_leaf ||
                graph->gap_edge == end - 1)
                return false;
            continue;
        }
        checks += graph->z;
        for (int32_t e = begin; e < end; e++)
            tested[graph->edges[e].column]++;
    }
    for (int32_t c = 0; c < first_leaf; c++)
        if (tested[c] < 2)
            return false;
    return checks >= MIN_TESTED_CHECKS;
}

static ParitasStatus find_leaves(Plan *plan, ParitasError *error) {
    const Graph *graph = &plan->code->graph;
    int32_t *degrees = NULL;
    PT_ALLOC(&plan->arena, degrees, graph->columns, error);
    for (int32_t e = 0; e < graph->row_start[graph->rows]; e++) {
        const int32_t degree = ++degrees[graph->edges[e].column];
        plan->max_column_degree = PT_MAX(plan->max_column_degree, degree);
    }
    plan->no_lone_columns = true;
    for (int32_t c = 0; c < graph->columns; c++)
        plan->no_lone_columns &= degrees[c] != 1;
    int32_t first_leaf = graph->columns;
    while (first_leaf > 0 && degrees[first_leaf - 1] == 1)
        first_leaf--;
    memset(degrees, 0, (size_t)graph->columns * sizeof *degrees);
    plan->stored_columns =
        leaves_are_safe(graph, first_leaf, degrees) ? first_leaf : graph->columns;
    return PARITAS_OK;
}

// The tested rows of a short code have light codewords, which only the rows with a leaf rule out.
// Stopping before those have had their say would leave a floor of undetected errors near 1e-5.
static int32_t first_test(const Plan *plan) {
    const int32_t leaves = plan->columns - plan->stored_columns;
    const int64_t checks = (int64_t)(plan->row_count - leaves) * plan->z;
    const int32_t earliest = leaves == 0 || checks >= 512 ? 1 : checks >= 128 ? 2 : 3;
    return plan->settings.early_stop ? PT_MIN(earliest, plan->settings.iterations)
                                     : plan->settings.iterations;
}

void pt_plan_fill_rows(Plan *plan) {
    const Graph *graph = &plan->code->graph;
    for (PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        row->first_edge = plan->edge_count;
        row->leaf_column = -1;
        for (int32_t e = graph->row_start[row->block_row]; e < graph->row_start[row->block_row + 1];
             e++) {
            const GraphEdge edge = graph->edges[e];
            if (edge.column >= plan->stored_columns) {
                row->leaf_column = edge.column;
                row->leaf_shift = edge.shift;
                continue;
            }
            PlanEdge *next = &plan->edges[plan->edge_count++];
            const bool repeats = row->degree++ > 0 && next[-1].column == edge.column;
            *next = (PlanEdge){edge.column, edge.shift, repeats ? next[-1].repeat + 1 : 0,
                               e == graph->gap_edge ? graph->gap_lane : -1, 1};
        }
        plan->max_degree = PT_MAX(plan->max_degree, row->degree);
    }
    pt_skew_edges(plan);
}

static void use_textbook_rule(Plan *plan) {
    const double scale = plan->settings.scale, offset = plan->settings.offset;
    plan->skew = 0;
    for (int32_t r = 0; r < plan->row_count; r++) {
        plan->rows[r].weight = isnan(scale) ? 1 : (float)scale;
        plan->rows[r].offset = isnan(offset) ? 0 : (float)offset;
    }
}

ParitasStatus pt_plan_init(Plan *plan, const ParitasCode *code,
                           const ParitasDecoderSettings *settings, Arithmetic arithmetic,
                           ParitasError *error) {
    const Graph *graph = &code->graph;
    plan->code = code;
    plan->settings = *settings;
    plan->arithmetic = arithmetic;
    plan->textbook = !isnan(settings->scale) || !isnan(settings->offset);
    plan->z = graph->z;
    plan->columns = graph->columns;
    plan->row_count = graph->rows;
    PT_ALLOC(&plan->arena, plan->rows, graph->rows, error);
    PT_ALLOC(&plan->arena, plan->edges, graph->row_start[graph->rows], error);
    PT_TRY(make_maps(plan, error));
    PT_TRY(find_leaves(plan, error));
    plan->first_test = first_test(plan);
    if (settings->tables)
        pt_ib_order_rows(plan);
    else
        PT_TRY(pt_tune_rows(plan, error));
    if (plan->textbook || settings->algorithm == PARITAS_SUM_PRODUCT)
        use_textbook_rule(plan);
    pt_plan_fill_rows(plan);
    return settings->tables ? pt_ib_plan_init(plan, error) : PARITAS_OK;
}

void pt_plan_free(Plan *plan) {
    pt_arena_free(&plan->arena);
}
