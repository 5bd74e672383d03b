// Between one bit a byte and packed bits, eight at a time.
#include <endian.h>
#include <string.h>

#include "base/numbers.h"
#include "paritas/code.h"

#define EACH_BYTE(value) (0x0101010101010101U * (value))
// Multiplying by this moves bit 0 of byte i to bit 63 - i, and bit 7 - i of a byte to the top of
// byte i.
#define DIAGONAL 0x8040201008040201U

static inline uint8_t pack_byte(const uint8_t *bits, size_t count) {
    uint64_t bytes = 0;
    memcpy(&bytes, bits, count);
    bytes = le64toh(bytes);
    const uint64_t nonzero = (((bytes & EACH_BYTE(0x7F)) + EACH_BYTE(0x7F)) | bytes) >> 7;
    return (uint8_t)((nonzero & EACH_BYTE(1)) * DIAGONAL >> 56);
}

static inline void unpack_byte(uint8_t byte, size_t count, uint8_t *bits) {
    const uint64_t bytes = htole64((byte * DIAGONAL >> 7) & EACH_BYTE(1));
    memcpy(bits, &bytes, count);
}

void paritas_pack_bits(const uint8_t *bits, size_t length, size_t frames, uint8_t *packed) {
    for (size_t frame = 0; frame < frames; frame++, bits += length) {
        for (size_t i = 0; i < length / 8; i++)
            *packed++ = pack_byte(bits + 8 * i, 8);
        if (length % 8)
            *packed++ = pack_byte(bits + length / 8 * 8, length % 8);
    }
}

void paritas_unpack_bits(const uint8_t *packed, size_t length, size_t frames, uint8_t *bits) {
    for (size_t frame = 0; frame < frames; frame++, bits += length) {
        for (size_t i = 0; i < length / 8; i++)
            unpack_byte(*packed++, 8, bits + 8 * i);
        if (length % 8)
            unpack_byte(*packed++, length % 8, bits + length / 8 * 8);
    }
}
