// Packed bits at any offset.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Few processors shift single bytes. Shifting pairs and masking what crossed over does as well.
typedef uint16_t Pairs __attribute__((vector_size(16)));

// Writes `count` bits from bit `to_bit` of `to` on. The bits before stay, and the rest of the last
// byte becomes 0. No byte is touched that holds none of the bits.
void pt_append_bits(uint8_t *to, size_t to_bit, const uint8_t *from, size_t from_bit, size_t count);
