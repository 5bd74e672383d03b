// Sorts single checks into layers in which no two have a bit in common.
#pragma once

#include "base/arena.h"
#include "paritas/status.h"

typedef struct Checks {
    int32_t count, bit_count;
    int32_t *start; // count + 1 indices into `bits`
    int32_t *bits;
} Checks;

typedef struct Colouring {
    int32_t width; // the most checks in a layer
    int32_t layer_count;
    int32_t *layer_of; // for each check
} Colouring;

// Chooses the width, up to `max_width`, that wastes the least. Neighbouring checks tend to share a
// layer. With `keep_order`, checks with a bit in common stay in their order, so that the layers
// compute just what the checks would one by one.
ParitasStatus pt_colour(const Checks *checks, int32_t max_width, bool keep_order, Arena *arena,
                        Colouring *colouring, ParitasError *error);
