// Confidence intervals at the 95% level.
#pragma once

#include "paritas/curve.h"

// Clopper and Pearson's interval for `errors` in `trials` > 0.
void pt_binomial_interval(uint64_t errors, uint64_t trials, double *low, double *high);

// Sets the rates, their intervals and the mean iterations from the counts, for frames of k bits.
void pt_point_rates(ParitasPoint *point, size_t k);
