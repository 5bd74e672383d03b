// Row order and weights.
#pragma once

#include "decode/plan.h"

// Sets block_row, weight and offset of each of the plan's rows. Needs its settings and maps.
ParitasStatus pt_tune_rows(Plan *plan, ParitasError *error);
