// Applies the caller's tuning, a shipped one or the rule of thumb to a plan.
#include "decode/tuning.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/plan_map.h"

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

static void guess_weight(const Plan *plan, PlanRow *row) {
    const int32_t degree = pt_row_degree(&plan->code->graph, row->block_row);
    // An offset is free in int8, and costs two operations an edge in fp16.
    const bool offset = plan->arithmetic != PT_FP16;
    row->weight = offset ? 0.875F : degree <= 4 ? 0.85F : degree <= 7 ? 0.8F : 0.72F;
    row->offset = offset ? 0.3F : 0;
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

    for (PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        if (tuning && tuning->weights)
            take_weight(tuning, pt_tuning_index(tuning, &plan->code->graph, row->block_row), row);
        else
            guess_weight(plan, row);
    }
    return PARITAS_OK;
}

void pt_tune_nr_rows(int base_graph, int32_t row_count, Arithmetic arithmetic, PlanRow *rows) {
    const ParitasTuning *tuning = pt_builtin_nr_tuning(base_graph, row_count, arithmetic);
    take_order(tuning, row_count, rows);
    for (int32_t r = 0; r < row_count; r++)
        take_weight(tuning, rows[r].block_row, &rows[r]);
}
