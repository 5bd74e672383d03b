// Circulants as polynomials modulo x^z + 1, one coefficient a byte: x^s is the shift by s.
#pragma once

#include "code/build.h"

// sum += x^shift * term
void pt_add_shifted(uint8_t *sum, const uint8_t *term, int32_t shift, int32_t z);

// `matrix` has `size` rows of 2 * size polynomials. Row operations turn its left half into the
// identity, if they can.
ParitasStatus pt_reduce_polynomials(uint8_t *matrix, int32_t size, int32_t z, Arena *scratch,
                                    bool *reduced, ParitasError *error);
