// Circulants as polynomials modulo x^z + 1, one coefficient a byte: x^s is the shift by s.
#pragma once

#include "code/build.h"

// sum += x^shift * term
void pt_add_shifted(uint8_t *sum, const uint8_t *term, int32_t shift, int32_t z);

// `matrix` has `size` rows of 2 * size polynomials. Row operations turn its left half into the
// identity, if they can.
ParitasStatus pt_reduce_polynomials(uint8_t *matrix, int32_t size, int32_t z, Arena *scratch,
                                    bool *reduced, ParitasError *error);

// sum ^= term
static inline void pt_xor_bytes(void *sum, const void *term, size_t bytes) {
    typedef uint8_t Chunk __attribute__((vector_size(16), aligned(1), may_alias));
    size_t i = 0;
    for (; i + sizeof(Chunk) <= bytes; i += sizeof(Chunk))
        *(Chunk *)((uint8_t *)sum + i) ^= *(const Chunk *)((const uint8_t *)term + i);
    for (; i < bytes; i++)
        ((uint8_t *)sum)[i] ^= ((const uint8_t *)term)[i];
}
