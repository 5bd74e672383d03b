#pragma once

#include "decode/plan.h"

// The order of block rows that tables will prescribe; NULL for the natural one. It is the plan's,
// except for a layered decoder of a matrix without structure.
ParitasStatus pt_ib_row_order(Plan *plan, const int32_t **order, ParitasError *error);
