// Bit selection and interleaving, on packed bits: TS 38.212, clause 5.4.2.
#pragma once

#include "nr/geometry.h"

// For qm = 2, 4 and 6: the bits of each byte, qm apart from the top of a word down.
typedef struct RateMatcher {
    uint64_t spread[3][256];
} RateMatcher;

void pt_rate_matcher_init(RateMatcher *matcher);

// Appends the block's E bits to `coded` at bit `offset`. `word` starts with the punctured columns.
void pt_rate_match(const RateMatcher *matcher, const ParitasNrBlock *block, const uint8_t *word,
                   uint8_t *coded, size_t offset);
