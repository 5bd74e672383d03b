// Packed bits at any offset.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Writes `count` bits from bit `to_bit` of `to` on. The bits before stay, and the rest of the last
// byte becomes 0. No byte is touched that holds none of the bits.
void pt_append_bits(uint8_t *to, size_t to_bit, const uint8_t *from, size_t from_bit, size_t count);
