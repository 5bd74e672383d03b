#include "ib/row_order.h"

#include <stdlib.h>

#include "base/error.h"
#include "decode/opencl/colouring.h"

enum { MAX_LAYER_WIDTH = 512 };

typedef struct RankedRow {
    int32_t rank, index; // in the plan
} RankedRow;

static int by_rank(const void *left, const void *right) {
    const RankedRow *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank : a->index - b->index;
}

// Every back end must keep the tables' order, and a GPU can only take rows at once that have no
// bit in common. So the rows go in wide layers of that kind, each of like degrees.
static ParitasStatus sort_into_layers(Plan *plan, RankedRow *rows, ParitasError *error) {
    Checks checks = {.count = plan->row_count, .bit_count = plan->stored_columns};
    PT_ALLOC(&plan->arena, checks.start, checks.count + 1, error);
    PT_ALLOC(&plan->arena, checks.bits, plan->edge_count, error);
    qsort(rows, (size_t)checks.count, sizeof *rows, by_rank);
    for (int32_t c = 0; c < checks.count; c++) {
        const PlanRow *row = &plan->rows[rows[c].index];
        checks.start[c + 1] = checks.start[c] + row->degree;
        for (int32_t j = 0; j < row->degree; j++)
            checks.bits[checks.start[c] + j] = plan->edges[row->first_edge + j].column;
    }
    Colouring colouring;
    PT_TRY(pt_colour(&checks, MAX_LAYER_WIDTH, false, &plan->arena, &colouring, error));
    for (int32_t c = 0; c < checks.count; c++)
        rows[c].rank = colouring.layer_of[c];
    qsort(rows, (size_t)checks.count, sizeof *rows, by_rank);
    return PARITAS_OK;
}

ParitasStatus pt_ib_row_order(Plan *plan, const int32_t **order, ParitasError *error) {
    RankedRow *rows = NULL;
    int32_t *block_rows = NULL;
    PT_ALLOC(&plan->arena, rows, plan->row_count, error);
    PT_ALLOC(&plan->arena, block_rows, plan->row_count, error);
    for (int32_t r = 0; r < plan->row_count; r++)
        rows[r] = (RankedRow){plan->rows[r].degree, r};
    if (plan->z == 1 && plan->settings.schedule == PARITAS_LAYERED)
        PT_TRY(sort_into_layers(plan, rows, error));
    *order = NULL;
    for (int32_t r = 0; r < plan->row_count; r++) {
        block_rows[r] = plan->rows[rows[r].index].block_row;
        if (block_rows[r] != r)
            *order = block_rows;
    }
    return PARITAS_OK;
}
