// Bit slicing: a word holds one bit of each of 64 frames. It needs no structure in the code.
#pragma once

#include "code/encode/program.h"

enum { PT_SLICE_FRAMES = 64 };

// Bit i of each frame goes to slices[places[i]], or to slices[i] if `places` is NULL.
void pt_slice(const uint8_t *packed, size_t length, size_t frames, const int32_t *places,
              uint64_t *slices);
// The reverse.
void pt_unslice(const uint64_t *slices, const int32_t *places, size_t length, size_t frames,
                uint8_t *packed);

static inline uint64_t pt_sum_columns(const GraphEdge *edges, int32_t count,
                                      const uint64_t *slices) {
    uint64_t sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum ^= slices[edges[i].column];
    return sum;
}

// Fills one table for each eight slices with the sums of all their subsets.
static inline void pt_subset_sums(const uint64_t *slices, size_t count, uint64_t (*tables)[256]) {
    for (size_t i = 0; i < count; i++) {
        tables[i][0] = 0;
        for (size_t bit = 0; bit < 8; bit++) {
            for (size_t subset = 0; subset < 1U << bit; subset++)
                tables[i][subset | 1U << bit] = tables[i][subset] ^ slices[8 * i + bit];
        }
    }
}

// The sum of a subset of 64 slices, from their eight tables.
static inline uint64_t pt_subset_sum(uint64_t (*tables)[256], uint64_t subset) {
    uint64_t sum = 0;
#pragma GCC unroll 8
    for (int byte = 0; byte < 8; byte++)
        sum ^= tables[byte][subset >> 8 * byte & 255];
    return sum;
}

typedef struct SlicedEncoder {
    const EncoderProgram *program;
    uint64_t *slices;
    uint64_t *dense_sums;
    int32_t k, n, columns;
    int32_t *message, *sent, *word; // the slice of each bit
} SlicedEncoder;

ParitasStatus pt_sliced_init(SlicedEncoder *encoder, const ParitasCode *code,
                             const EncoderProgram *program, Arena *arena, ParitasError *error);
// Takes up to PT_SLICE_FRAMES frames.
void pt_sliced_encode(SlicedEncoder *encoder, const uint8_t *messages, size_t frames,
                      bool whole_words, uint8_t *output);
