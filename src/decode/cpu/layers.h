// One frame of a matrix without structure. Rows that share no column are gathered into the lanes of
// a vector. Rows that do share one keep their order, so the result is that of taking them one by
// one.
#pragma once

#include "decode/cpu/layout.h"

// Up to a vector of rows with one degree and rule. Each has the segment of the same index.
struct Layer {
    int32_t first_row, lanes;
    uint32_t places; // index into `layer_places` of [edge][lane], and then of the sides if any
};

static inline bool pt_may_gather(const Plan *plan, int32_t frames) {
    const bool soft_leaves =
        pt_output_is_soft(plan->settings.output) && plan->stored_columns < plan->columns;
    return plan->z == 1 && frames == 1 && plan->settings.schedule == PARITAS_LAYERED && !plan->ib &&
           !soft_leaves;
}

// Sets `layer_count`, or leaves it 0 if the layers would be nearly empty. `layer_of_row` has an
// entry for each row, which is negative for those to leave out.
void pt_find_layers(Layout *layout, int32_t *layer_of_row);
// Once the homes and the sides have their places.
void pt_place_layers(Layout *layout, const int32_t *layer_of_row);
