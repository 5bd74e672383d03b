// Searches the order of the block rows on a model of the decoder that needs no frames.
#pragma once

#include "decode/plan.h"

// Whether the plan's base graph is small enough for the search, and has an order to choose.
bool pt_order_is_searchable(const Plan *plan);

// Writes the plan's block rows into `order`, in the best order that `trials` changes lead to.
// `iterations` is what a frame at the edge of decoding may take.
ParitasStatus pt_search_order(const Plan *plan, int iterations, int64_t trials, uint64_t seed,
                              int32_t *order, ParitasError *error);
