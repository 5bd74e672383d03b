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
#ifdef __x86_64__
    crc->carryless = __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("ssse3");
#else
    crc->carryless = false;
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

CARRYLESS static __m128i reversed(__m128i bytes) {
    return _mm_shuffle_epi8(bytes, _mm_set_epi64x(0x0001020304050607, 0x08090A0B0C0D0E0F));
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

// The CRC of at least 4 pieces of 16 bytes. Four sums hide the multiplier's latency.
CARRYLESS static uint32_t fold_pieces(const Crc *crc, const uint8_t *bytes, size_t pieces) {
    __m128i a = load_piece(bytes, 0), b = load_piece(bytes, 1);
    __m128i c = load_piece(bytes, 2), d = load_piece(bytes, 3);
    size_t piece = 4;
    for (; piece + 4 <= pieces; piece += 4) {
        a = fold(a, crc->fold[1], load_piece(bytes, piece));
        b = fold(b, crc->fold[1], load_piece(bytes, piece + 1));
        c = fold(c, crc->fold[1], load_piece(bytes, piece + 2));
        d = fold(d, crc->fold[1], load_piece(bytes, piece + 3));
    }
    a = fold(fold(fold(a, crc->fold[0], b), crc->fold[0], c), crc->fold[0], d);
    for (; piece < pieces; piece++)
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
    if (crc->carryless && bytes >= 64) {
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
