// Applies the caller's tuning, a shipped one or the rule of thumb to a plan.
#include "decode/tuning.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/plan_map.h"

enum { MAX_SKEWED_COLUMNS = 256 };

typedef struct RankedRow {
    int32_t rank, block_row;
} RankedRow;

static int by_rank(const void *left, const void *right) {
    const RankedRow *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank : a->block_row - b->block_row;
}

// A row with exactly one punctured column can tell it something at once, so those go first; then
// the rows of low degree, whose messages are the strongest. Without punctured columns the natural
// order is as good.
static ParitasStatus guess_order(Plan *plan, ParitasError *error) {
    const Graph *graph = &plan->code->graph;
    int32_t *informed = NULL;
    RankedRow *ranked = NULL;
    PT_ALLOC(&plan->arena, informed, graph->columns, error);
    PT_ALLOC(&plan->arena, ranked, graph->rows, error);
    pt_map_count_by_column(&plan->input, plan->z, informed);
    pt_map_count_by_column(&plan->known, plan->z, informed);
    bool any_punctured = false;
    for (int32_t r = 0; r < graph->rows; r++) {
        int32_t punctured = 0;
        for (int32_t e = graph->row_start[r]; e < graph->row_start[r + 1]; e++)
            punctured += informed[graph->edges[e].column] == 0;
        ranked[r] = (RankedRow){pt_row_degree(graph, r) + (punctured == 1 ? 0 : 1 << 28), r};
        any_punctured |= punctured > 0;
    }
    if (any_punctured)
        qsort(ranked, (size_t)graph->rows, sizeof *ranked, by_rank);
    for (int32_t r = 0; r < graph->rows; r++)
        plan->rows[r].block_row = ranked[r].block_row;
    return PARITAS_OK;
}

// A fit to searched tunings. Columns of high degree pile up overconfident messages and want low
// weights, while chains of degree-2 columns die out unless the weights are near 1. An offset serves
// both, so it grows with the spread of the degrees.
static ParitasStatus guess_weights(Plan *plan, ParitasError *error) {
    const Graph *graph = &plan->code->graph;
    const int32_t edges = graph->row_start[graph->rows];
    int32_t *degrees = NULL;
    PT_ALLOC(&plan->arena, degrees, graph->columns, error);
    for (int32_t e = 0; e < edges; e++)
        degrees[graph->edges[e].column]++;
    float mean = 0, mean_log = 0, chained = 0; // over the edges
    for (int32_t c = 0; c < graph->columns; c++) {
        const float degree = (float)PT_MAX(degrees[c], 1);
        const float share = (float)degrees[c] / (float)PT_MAX(edges, 1);
        mean += share * degree;
        mean_log += share * logf(degree);
        chained += degrees[c] == 2 ? share : 0;
    }
    const float row_degree = (float)edges / (float)PT_MAX(graph->rows, 1);
    const float alone = 1 - 0.155F * mean_log + 0.33F * chained - 0.002F * row_degree;
    // An offset is free in int8, and costs two operations an edge in fp16.
    const float offset =
        plan->arithmetic == PT_FP16 ? 0 : fminf(0.17F + 0.08F * (mean - expf(mean_log)), 0.35F);
    const float weight = fminf(fminf(fmaxf(alone, 0.6F), 0.95F) + 0.45F * offset, 1);
    for (PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        row->weight = roundf(100 * weight) / 100;
        row->offset = roundf(100 * offset) / 100;
    }
    return PARITAS_OK;
}

// Rows that the code lacks are passed over.
static void take_order(const ParitasTuning *tuning, int32_t row_count, PlanRow *rows) {
    for (int32_t i = 0; i < tuning->block_rows; i++)
        if (tuning->order[i] < row_count)
            (rows++)->block_row = tuning->order[i];
}

static void take_weight(const ParitasTuning *tuning, int32_t index, PlanRow *row) {
    row->weight = tuning->weights[index];
    row->offset = tuning->offsets ? tuning->offsets[index] : 0;
}

int32_t pt_tuning_index(const ParitasTuning *tuning, const Graph *graph, int32_t block_row) {
    if (!tuning->degrees)
        return block_row;
    int32_t index = 0;
    while (index + 1 < tuning->count && tuning->degrees[index] < pt_row_degree(graph, block_row))
        index++;
    return index;
}

static ParitasStatus check_fit(const ParitasTuning *tuning, const ParitasCode *code,
                               ParitasError *error) {
    const bool nr = code->family == PT_FAMILY_NR_BG1 || code->family == PT_FAMILY_NR_BG2;
    const int32_t rows = code->graph.rows;
    PT_REQUIRE(tuning->block_rows == rows || (nr && tuning->block_rows > rows), error,
               "the tuning is for %s with %d block rows, but %s has %d", tuning->code,
               tuning->block_rows, code->info.name, rows);
    return PARITAS_OK;
}

ParitasStatus pt_tune_rows(Plan *plan, ParitasError *error) {
    const ParitasTuning *tuning = plan->settings.tuning;
    if (tuning)
        PT_TRY(check_fit(tuning, plan->code, error));
    else
        tuning = pt_builtin_tuning(plan->code, plan->arithmetic);

    if (plan->settings.row_order == PARITAS_ROWS_NATURAL)
        for (int32_t r = 0; r < plan->row_count; r++)
            plan->rows[r].block_row = r;
    else if (tuning && tuning->order)
        take_order(tuning, plan->row_count, plan->rows);
    else
        PT_TRY(guess_order(plan, error));

    if (!tuning)
        return guess_weights(plan, error);
    plan->skew = tuning->skew;
    for (PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++)
        take_weight(tuning, pt_tuning_index(tuning, &plan->code->graph, row->block_row), row);
    return PARITAS_OK;
}

float pt_tune_nr_rows(int base_graph, int32_t row_count, Arithmetic arithmetic, PlanRow *rows) {
    const ParitasTuning *tuning = pt_builtin_nr_tuning(base_graph, row_count, arithmetic);
    take_order(tuning, row_count, rows);
    for (int32_t r = 0; r < row_count; r++)
        take_weight(tuning, rows[r].block_row, &rows[r]);
    return tuning->skew;
}

bool pt_can_skew(const Plan *plan) {
    return plan->arithmetic != PT_INT8 && plan->z > 1 && plan->stored_columns <= MAX_SKEWED_COLUMNS;
}

// A row's shares average 1, so a back end that has one weight a row can pass them over.
void pt_skew_edges(Plan *plan) {
    if (plan->skew == 0 || !pt_can_skew(plan))
        return;
    float powers[MAX_SKEWED_COLUMNS] = {0};
    for (int32_t e = 0; e < plan->edge_count; e++)
        powers[plan->edges[e].column]++;
    for (int32_t c = 0; c < plan->stored_columns; c++)
        powers[c] = powf(fmaxf(powers[c], 1), -plan->skew);
    for (const PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        PlanEdge *edges = plan->edges + row->first_edge;
        float sum = 0;
        for (int32_t e = 0; e < row->degree; e++)
            sum += powers[edges[e].column];
        for (int32_t e = 0; e < row->degree; e++)
            edges[e].share =
                PT_MIN(powers[edges[e].column] * (float)row->degree / sum, 1 / row->weight);
    }
}
