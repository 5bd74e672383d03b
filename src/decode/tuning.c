#include "decode/tuning.h"

#include <stdlib.h>

#include "base/error.h"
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
static ParitasStatus order_rows(Plan *plan, ParitasError *error) {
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
        const int32_t degree = graph->row_start[r + 1] - graph->row_start[r];
        ranked[r] = (RankedRow){degree + (punctured == 1 ? 0 : 1 << 28), r};
        any_punctured |= punctured > 0;
    }
    if (any_punctured && plan->settings.row_order == PARITAS_ROWS_TUNED)
        qsort(ranked, (size_t)graph->rows, sizeof *ranked, by_rank);
    for (int32_t r = 0; r < graph->rows; r++)
        plan->rows[r].block_row = ranked[r].block_row;
    return PARITAS_OK;
}

ParitasStatus pt_tune_rows(Plan *plan, ParitasError *error) {
    PT_TRY(order_rows(plan, error));
    const int32_t *row_start = plan->code->graph.row_start;
    for (PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        const int32_t degree = row_start[row->block_row + 1] - row_start[row->block_row];
        // An offset is free in int8, and costs two operations an edge in fp16.
        const bool offset = plan->arithmetic != PT_FP16;
        row->weight = offset ? 0.875F : degree <= 4 ? 0.85F : degree <= 7 ? 0.8F : 0.72F;
        row->offset = offset ? 0.3F : 0;
    }
    return PARITAS_OK;
}
