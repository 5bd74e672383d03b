// What information-bottleneck decoders add to a layout, its descriptor and its source.
#pragma once

#include <stdio.h>

#include "decode/ib_plan.h"
#include "decode/opencl/layout.h"

// Once the layers stand, and before the size of the state is fixed.
void pt_layout_ib(Layout *layout);

// Appends the tables to the descriptor's words, and sets their places in the layout's Shape.
ParitasStatus pt_describe_ib(Layout *layout, Descriptor *descriptor, ParitasError *error);

// In place of the source of another rule.
void pt_write_ib_rule(const Layout *layout, const ParitasDeviceInfo *device, FILE *out);

static inline bool pt_is_lookup(const Layout *layout) {
    return layout->plan->ib && layout->plan->ib->lookup;
}
