// AVX2 with F16C.
#pragma once

#include <immintrin.h>

#define VECTOR_BYTES 32
#define FOR_ISA(name) name##_avx2
#define UNROLLS_ROWS
#define X86(name) _mm256_##name
#include "decode/cpu/vector/types.h"

typedef __m256i Register;
#include "decode/cpu/vector/x86.h"

// 0 where `sign` is 0.
INLINE Bytes times_sign(Bytes x, Bytes sign) {
    return (Bytes)_mm256_sign_epi8((Register)x, (Register)sign);
}

INLINE Bytes negate_where(Bytes x, Bytes sign) {
    return times_sign(x, sign | 1);
}

INLINE Bytes choose_if_equal(Bytes a, Bytes b, Bytes then, Bytes otherwise) {
    return (Bytes)_mm256_blendv_epi8((Register)otherwise, (Register)then, (Register)(a == b));
}

// A shuffle reads 16 entries, and gives 0 for a negative index. So each quarter of the table is
// kept as its difference from the one before.
typedef struct Table {
    Bytes quarters[4];
} Table;

INLINE Table load_table(const int8_t *entries) {
    Table table;
    Bytes before = {0};
#pragma GCC unroll 4
    for (int q = 0; q < 4; q++) {
        const Bytes quarter =
            (Bytes)_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(entries + 16 * q)));
        table.quarters[q] = quarter ^ before;
        before = quarter;
    }
    return table;
}

INLINE Bytes look_up(Table table, Bytes index) {
    Bytes entry = {0};
#pragma GCC unroll 4
    for (int q = 0; q < 4; q++, index -= 16)
        entry ^= (Bytes)_mm256_shuffle_epi8((Register)table.quarters[q], (Register)index);
    return entry;
}

// A cheaper look-up for a table that rises by 0 or 1 from each entry to the next, and by 1 past 31.
// The first quarter is right below 16, and what the second takes off the index is right from there
// on; elsewhere each gives too little. All that depends only on the table moves out of loops.
#define LOOKS_UP_SLOPES

INLINE Bytes look_up_sloped(Table table, Bytes index) {
    const Bytes ramp = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const Bytes taken_off = ramp + 16 - (table.quarters[0] ^ table.quarters[1]);
    const Bytes up_to_knee = add_saturated(index, (Bytes){0} + (INT8_MAX - 31));
    const Bytes high =
        index - (Bytes)_mm256_shuffle_epi8((Register)taken_off, (Register)up_to_knee);
    return (Bytes)_mm256_max_epi8(
        (Register)high, _mm256_shuffle_epi8((Register)table.quarters[0], (Register)index));
}

INLINE Bytes zip_low(Bytes a, Bytes b) {
    return (Bytes)_mm256_permute2x128_si256(_mm256_unpacklo_epi8((Register)a, (Register)b),
                                            _mm256_unpackhi_epi8((Register)a, (Register)b), 0x20);
}

INLINE Bytes zip_high(Bytes a, Bytes b) {
    return (Bytes)_mm256_permute2x128_si256(_mm256_unpacklo_epi8((Register)a, (Register)b),
                                            _mm256_unpackhi_epi8((Register)a, (Register)b), 0x31);
}

INLINE uint64_t byte_signs(Bytes x) {
    return (uint32_t)_mm256_movemask_epi8((Register)x);
}

INLINE uint64_t int_signs(Ints x) {
    return (uint32_t)_mm256_movemask_ps((Floats)x);
}

INLINE uint64_t long_signs(Longs x) {
    return (uint32_t)_mm256_movemask_pd((Doubles)x);
}

INLINE Floats floats_from_int8(const void *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadu_si64(from)));
}

INLINE Floats floats_from_int16(const void *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128(from)));
}

INLINE Floats floats_from_float16(const void *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(from));
}

INLINE Bytes bytes_from_floats(const Floats *x) {
    const Ints order = {0, 4, 1, 5, 2, 6, 3, 7};
    return (Bytes)_mm256_permutevar8x32_epi32(pack_by_quarters(x), (Register)order);
}
