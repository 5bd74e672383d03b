// The scalar decoder that defines the CPU's arithmetic: plan.h, one check at a time.
//
// Min-sum in int8, float32 and float64 equals it bit for bit. Its sum-product uses the C library's
// functions, so others match it only closely. A plan for fp16 is decoded in float32, with no gain.
#pragma once

#include "decode/plan.h"

// One frame, in the formats that the plan's settings name. `syndrome` is NULL if they name none.
ParitasFrameResult reference_decode(const Plan *plan, const void *llrs, const uint8_t *syndrome,
                                    void *output);
