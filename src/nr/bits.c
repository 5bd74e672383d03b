#include "nr/bits.h"

#include <string.h>

#include "base/numbers.h"

// 1 to 8 bits, at the top of a byte.
static uint8_t few_bits(const uint8_t *from, size_t first, size_t count) {
    const size_t shift = first % 8;
    from += first / 8;
    const unsigned next = shift + count > 8 ? from[1] >> (8 - shift) : 0;
    return (uint8_t)((from[0] << shift | next) & 0xFF00 >> count);
}

static void copy_shifted(uint8_t *to, const uint8_t *from, int shift, size_t bytes) {
    const uint16_t high = (uint16_t)(0x0101 * (uint8_t)(0xFF << shift)), low = (uint16_t)~high;
    size_t i = 0;
    for (Pairs here, next; i + sizeof here <= bytes; i += sizeof here) {
        memcpy(&here, from + i, sizeof here);
        memcpy(&next, from + i + 1, sizeof next);
        here = (here << shift & high) | (next >> (8 - shift) & low);
        memcpy(to + i, &here, sizeof here);
    }
    for (; i < bytes; i++)
        to[i] = (uint8_t)(from[i] << shift | from[i + 1] >> (8 - shift));
}

void pt_append_bits(uint8_t *to, size_t to_bit, const uint8_t *from, size_t from_bit,
                    size_t count) {
    const size_t used = to_bit % 8;
    to += to_bit / 8;
    if (used > 0 && count > 0) {
        const size_t head = PT_MIN(count, 8 - used);
        *to = (uint8_t)((*to & 0xFF00 >> used) | few_bits(from, from_bit, head) >> used);
        to++;
        from_bit += head;
        count -= head;
    }
    const size_t bytes = count / 8;
    if (from_bit % 8 == 0)
        memcpy(to, from + from_bit / 8, bytes);
    else
        copy_shifted(to, from + from_bit / 8, (int)(from_bit % 8), bytes);
    if (count % 8 > 0)
        to[bytes] = few_bits(from, from_bit + 8 * bytes, count % 8);
}
