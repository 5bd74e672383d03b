#include "nr/crc.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

static uint32_t shifted(uint32_t polynomial, uint32_t remainder, int places) {
    while (places-- > 0)
        remainder = pt_crc_times_x(polynomial, remainder);
    return remainder;
}

static uint32_t add_byte(const Crc *crc, uint32_t remainder, uint8_t byte) {
    return remainder << 8 ^ crc->table[0][remainder >> 24 ^ byte];
}

static void init(Crc *crc, uint32_t polynomial) {
    crc->polynomial = polynomial;
    for (uint32_t byte = 0; byte < 256; byte++)
        crc->table[0][byte] = shifted(polynomial, byte << 24, 8);
    for (int zeros = 1; zeros < 8; zeros++)
        for (int byte = 0; byte < 256; byte++)
            crc->table[zeros][byte] = add_byte(crc, crc->table[zeros - 1][byte], 0);
    for (int half = 0; half < 2; half++) {
        crc->fold[0][half] = shifted(polynomial, 1, 128 + 64 * half);
        crc->fold[1][half] = shifted(polynomial, 1, 512 + 64 * half);
    }
    crc->method = PT_CRC_TABLE;
#ifdef __x86_64__
    if (__builtin_cpu_supports("pclmul") && __builtin_cpu_supports("ssse3"))
        crc->method = PT_CRC_FOLD_128;
    if (__builtin_cpu_supports("vpclmulqdq") && __builtin_cpu_supports("avx512bw"))
        crc->method = PT_CRC_FOLD_512;
#endif
}

void pt_crcs_init(Crcs *crcs) {
    init(&crcs->of[PARITAS_NR_CRC24A], 0x864CFBU << 8);
    init(&crcs->of[PARITAS_NR_CRC24B], 0x800063U << 8);
    init(&crcs->of[PARITAS_NR_CRC16], 0x1021U << 16);
}

static uint32_t add_bytes(const Crc *crc, uint32_t remainder, const uint8_t *bytes, size_t count) {
    const uint32_t(*table)[256] = crc->table;
    for (; count >= 8; count -= 8, bytes += 8)
        remainder =
            table[7][remainder >> 24 ^ bytes[0]] ^ table[6][(remainder >> 16 & 255) ^ bytes[1]] ^
            table[5][(remainder >> 8 & 255) ^ bytes[2]] ^ table[4][(remainder & 255) ^ bytes[3]] ^
            table[3][bytes[4]] ^ table[2][bytes[5]] ^ table[1][bytes[6]] ^ table[0][bytes[7]];
    for (size_t i = 0; i < count; i++)
        remainder = add_byte(crc, remainder, bytes[i]);
    return remainder;
}

#ifdef __x86_64__
#define CARRYLESS __attribute__((target("pclmul,ssse3")))
#define REVERSE_ORDER _mm_set_epi64x(0x0001020304050607, 0x08090A0B0C0D0E0F)

CARRYLESS static __m128i reversed(__m128i bytes) {
    return _mm_shuffle_epi8(bytes, REVERSE_ORDER);
}

CARRYLESS static __m128i load_piece(const uint8_t *bytes, size_t piece) {
    return reversed(_mm_loadu_si128((const void *)(bytes + 16 * piece)));
}

// Moves `sum` forward by the distance that `powers` stand for, and adds what lies there.
CARRYLESS static __m128i fold(__m128i sum, const uint64_t *powers, __m128i next) {
    const __m128i factors = _mm_loadu_si128((const void *)powers);
    return _mm_clmulepi64_si128(sum, factors, 0x00) ^ _mm_clmulepi64_si128(sum, factors, 0x11) ^
           next;
}

// Both leave four sums of 16 bytes that stand for the first `groups` of 64.
CARRYLESS static void fold_groups(const Crc *crc, const uint8_t *bytes, size_t groups,
                                  __m128i *sums) {
    __m128i a = load_piece(bytes, 0), b = load_piece(bytes, 1);
    __m128i c = load_piece(bytes, 2), d = load_piece(bytes, 3);
    for (size_t piece = 4; piece < 4 * groups; piece += 4) {
        a = fold(a, crc->fold[1], load_piece(bytes, piece));
        b = fold(b, crc->fold[1], load_piece(bytes, piece + 1));
        c = fold(c, crc->fold[1], load_piece(bytes, piece + 2));
        d = fold(d, crc->fold[1], load_piece(bytes, piece + 3));
    }
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
}

__attribute__((target("avx512bw,vpclmulqdq"))) static void
fold_groups_at_once(const Crc *crc, const uint8_t *bytes, size_t groups, __m128i *sums) {
    const __m512i order = _mm512_broadcast_i32x4(REVERSE_ORDER);
    const __m512i factors = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)crc->fold[1]));
    __m512i sum = _mm512_shuffle_epi8(_mm512_loadu_si512(bytes), order);
    for (size_t group = 1; group < groups; group++)
        sum = _mm512_clmulepi64_epi128(sum, factors, 0x00) ^
              _mm512_clmulepi64_epi128(sum, factors, 0x11) ^
              _mm512_shuffle_epi8(_mm512_loadu_si512(bytes + 64 * group), order);
    _mm512_storeu_si512(sums, sum);
}

// The CRC of at least 4 pieces of 16 bytes.
CARRYLESS static uint32_t fold_pieces(const Crc *crc, const uint8_t *bytes, size_t pieces) {
    __m128i sums[4];
    (crc->method == PT_CRC_FOLD_512 ? fold_groups_at_once : fold_groups)(crc, bytes, pieces / 4,
                                                                         sums);
    __m128i a = sums[0];
    for (int i = 1; i < 4; i++)
        a = fold(a, crc->fold[0], sums[i]);
    for (size_t piece = pieces / 4 * 4; piece < pieces; piece++)
        a = fold(a, crc->fold[0], load_piece(bytes, piece));
    uint8_t rest[16];
    _mm_storeu_si128((void *)rest, reversed(a));
    return add_bytes(crc, 0, rest, sizeof rest);
}
#endif

uint32_t pt_crc(const Crc *crc, const uint8_t *bits, size_t count) {
    const size_t bytes = count / 8;
    size_t done = 0;
    uint32_t remainder = 0;
#ifdef __x86_64__
    if (crc->method != PT_CRC_TABLE && bytes >= 64) {
        remainder = fold_pieces(crc, bits, bytes / 16);
        done = bytes / 16 * 16;
    }
#endif
    remainder = add_bytes(crc, remainder, bits + done, bytes - done);
    const int rest = (int)(count % 8);
    if (rest == 0)
        return remainder;
    const uint32_t last = (uint32_t)(bits[bytes] >> (8 - rest)) << (32 - rest);
    return shifted(crc->polynomial, remainder ^ last, rest);
}
