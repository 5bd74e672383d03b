// Packed frames as 64-bit words, first bit highest.
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

// Word `index` of a frame of `bytes` bytes; what lies past its end is 0.
static inline uint64_t pt_load_word(const uint8_t *frame, size_t bytes, size_t index) {
    uint64_t word = 0;
    if (8 * index + 8 <= bytes) {
        memcpy(&word, frame + 8 * index, 8);
        return be64toh(word);
    }
    for (size_t i = 8 * index; i < bytes; i++)
        word |= (uint64_t)frame[i] << (56 - 8 * (i % 8));
    return word;
}

static inline void pt_store_word(uint8_t *frame, size_t bytes, size_t index, uint64_t word) {
    if (8 * index + 8 <= bytes) {
        word = htobe64(word);
        memcpy(frame + 8 * index, &word, 8);
        return;
    }
    for (size_t i = 8 * index; i < bytes; i++, word <<= 8)
        frame[i] = (uint8_t)(word >> 56);
}

// Transposes 64 x 64 bits, held in an array of words or of vectors of words.
#define PT_TRANSPOSE_BITS(rows)                                              \
    _Pragma("GCC unroll 6") for (int width = 32; width; width /= 2) {        \
        const uint64_t mask = UINT64_MAX / (((uint64_t)1 << width) + 1);     \
        for (int base = 0; base < 64; base += 2 * width) {                   \
            for (int upper = base; upper < base + width; upper++) {          \
                const __auto_type swapped =                                  \
                    ((rows)[upper] ^ (rows)[upper + width] >> width) & mask; \
                (rows)[upper] ^= swapped;                                    \
                (rows)[upper + width] ^= swapped << width;                   \
            }                                                                \
        }                                                                    \
    }
