// Row order and weights.
#pragma once

#include "decode/plan.h"

struct ParitasTuning {
    const char *code; // the name of the code that it was made for
    int32_t block_rows;
    int32_t count;          // of weights and of offsets
    const int32_t *order;   // a permutation of the block rows; NULL for the rule of thumb
    const int32_t *degrees; // rising row degrees, one a weight; NULL for one weight a block row
    const float *weights;
    const float *offsets; // in the units of gain.h; NULL for none
    // Within a row, weights go with the column's degree to the power of -skew.
    float skew;
    Arena arena;
};

// Sets block_row, weight and offset of each of the plan's rows, and its skew. Needs its settings
// and maps.
ParitasStatus pt_tune_rows(Plan *plan, ParitasError *error);

// The same for the first `row_count` (4 and up) block rows of NR base graph 1 or 2, by default
// settings. Returns the skew. It allocates nothing and takes well under a microsecond.
float pt_tune_nr_rows(int base_graph, int32_t row_count, Arithmetic arithmetic, PlanRow *rows);

// Whether the edges of a row can have weights of their own.
bool pt_can_skew(const Plan *plan);
// Sets the share of the plan's edges, if it has a skew.
void pt_skew_edges(Plan *plan);

// A copy that owns its name and arrays.
ParitasStatus pt_tuning_copy(const ParitasTuning *source, ParitasTuning **copy,
                             ParitasError *error);

// Which of the tuning's weights serves a block row.
int32_t pt_tuning_index(const ParitasTuning *tuning, const Graph *graph, int32_t block_row);

// The shipped tuning for a code, or NULL.
const ParitasTuning *pt_builtin_tuning(const ParitasCode *code, Arithmetic arithmetic);
// Never NULL. It may have more rows than asked for.
const ParitasTuning *pt_builtin_nr_tuning(int base_graph, int32_t row_count, Arithmetic arithmetic);

static inline int32_t pt_row_degree(const Graph *graph, int32_t block_row) {
    return graph->row_start[block_row + 1] - graph->row_start[block_row];
}
