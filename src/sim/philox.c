#include "sim/philox.h"

#ifdef __x86_64__
#include <immintrin.h>

// Each 32-bit word lies in a 64-bit lane, whose high half the multiply ignores. Four vectors go
// through the rounds together, to hide its latency.
#define DEFINE_DRAW(name, isa, width, Register, multiply)                                         \
    __attribute__((target(isa))) static void name(const Link *link, uint32_t stream,              \
                                                  uint64_t frame, uint32_t first, Draws *draws) { \
        typedef uint64_t Wide __attribute__((vector_size(8 * (width))));                          \
        typedef uint32_t Narrow __attribute__((vector_size(4 * (width))));                        \
        const Wide zero = {0}, m0 = zero + PHILOX_M4x32_0, m1 = zero + PHILOX_M4x32_1;            \
        Wide index;                                                                               \
        memcpy(&index, (const uint64_t[]){0, 1, 2, 3, 4, 5, 6, 7}, sizeof index);                 \
        for (size_t at = 0; at < PT_DRAWS; at += (size_t)4 * (width)) {                           \
            Wide x[4][4], key0 = zero + link->key[0], key1 = zero + link->key[1];                 \
            for (size_t v = 0; v < 4; v++) {                                                      \
                x[v][0] = index + (first + at + v * (width));                                     \
                x[v][1] = zero + stream;                                                          \
                x[v][2] = zero + frame;                                                           \
                x[v][3] = zero + (frame >> 32);                                                   \
            }                                                                                     \
            _Pragma("GCC unroll 10") for (int round = 0; round < 10; round++) {                   \
                for (size_t v = 0; v < 4; v++) {                                                  \
                    const Wide a = (Wide)multiply((Register)x[v][0], (Register)m0);               \
                    const Wide b = (Wide)multiply((Register)x[v][2], (Register)m1);               \
                    x[v][0] = b >> 32 ^ x[v][1] ^ key0;                                           \
                    x[v][2] = a >> 32 ^ x[v][3] ^ key1;                                           \
                    x[v][1] = b;                                                                  \
                    x[v][3] = a;                                                                  \
                }                                                                                 \
                key0 += PHILOX_W32_0;                                                             \
                key1 += PHILOX_W32_1;                                                             \
            }                                                                                     \
            for (size_t v = 0; v < 4; v++)                                                        \
                for (size_t i = 0; i < 4; i++) {                                                  \
                    const Narrow words = __builtin_convertvector(x[v][i], Narrow);                \
                    memcpy(&draws->word[i][at + v * (width)], &words, sizeof words);              \
                }                                                                                 \
        }                                                                                         \
    }

DEFINE_DRAW(draw_avx512, "avx512f", 8, __m512i, _mm512_mul_epu32)
DEFINE_DRAW(draw_avx2, "avx2", 4, __m256i, _mm256_mul_epu32)
#endif

static void draw_generic(const Link *link, uint32_t stream, uint64_t frame, uint32_t first,
                         Draws *draws) {
    for (uint32_t at = 0; at < PT_DRAWS; at++) {
        const philox4x32_ctr_t random = draw(*link, stream, frame, first + at);
        for (int i = 0; i < 4; i++)
            draws->word[i][at] = random.v[i];
    }
}

DrawMany *pt_draw_many_on(Isa isa) {
#ifdef __x86_64__
    if (isa == PT_ISA_AVX512 || isa == PT_ISA_AVX2)
        return isa == PT_ISA_AVX512 ? draw_avx512 : draw_avx2;
#endif
    (void)isa;
    return draw_generic;
}

void pt_draw_many(const Link *link, uint32_t stream, uint64_t frame, uint32_t first, Draws *draws) {
    Isa isa = PT_ISA_GENERIC;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        isa = __builtin_cpu_supports("avx512f") ? PT_ISA_AVX512 : PT_ISA_AVX2;
#endif
    pt_draw_many_on(isa)(link, stream, frame, first, draws);
}
