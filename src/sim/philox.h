// Philox for many counters at once. Compilers do not find its widening multiply by themselves.
#pragma once

#include "base/processor.h"
#include "sim/portable/portable.h"

enum { PT_DRAWS = 32 };

typedef struct Draws {
    _Alignas(64) uint32_t word[4][PT_DRAWS];
} Draws;

// What draw() gives for PT_DRAWS indices from `first` on.
typedef void DrawMany(const Link *link, uint32_t stream, uint64_t frame, uint32_t first,
                      Draws *draws);
DrawMany pt_draw_many; // on the best instruction set
DrawMany *pt_draw_many_on(Isa isa);

PORTABLE philox4x32_ctr_t drawn(const Draws *draws, size_t i) {
    return (philox4x32_ctr_t){
        {draws->word[0][i], draws->word[1][i], draws->word[2][i], draws->word[3][i]}};
}
