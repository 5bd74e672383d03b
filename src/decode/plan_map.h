// Translates runs of columns or rows of H into runs of graph positions.
#pragma once

#include "decode/plan.h"

// `runs` lists the items of a frame in order. `at` is the graph's row_at or column_at, of `size`
// entries or NULL.
ParitasStatus pt_map_init(PlanMap *map, Arena *arena, const ColumnRun *runs, int32_t run_count,
                          int32_t z, const int32_t *at, int32_t size, ParitasError *error);

// The number of items that lie in each block column, added to `counts`.
void pt_map_count_by_column(const PlanMap *map, int32_t z, int32_t *counts);
