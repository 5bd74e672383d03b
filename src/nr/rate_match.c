#include "nr/rate_match.h"

#include <endian.h>
#include <string.h>

#include "base/numbers.h"
#include "nr/bits.h"

enum { MAX_QM = 8, CHUNK_SYMBOLS = 8192, ROW_BYTES = CHUNK_SYMBOLS / 8 };

void pt_rate_matcher_init(RateMatcher *matcher) {
    for (int qm = 2; qm < MAX_QM; qm += 2) {
        uint64_t *spread = matcher->spread[qm / 2 - 1];
        spread[0] = 0;
        for (int byte = 1; byte < 256; byte++)
            spread[byte] = spread[byte & (byte - 1)] | 1ULL
                                                           << (63 - (7 - __builtin_ctz(byte)) * qm);
    }
}

static void select_bits(const Circle *circle, const uint8_t *word, int32_t punctured, int32_t first,
                        int32_t count, uint8_t *to, size_t offset) {
    for (int32_t done = 0; done < count;) {
        const Span span = pt_circle_span(circle, first + done, count - done);
        pt_append_bits(to, offset + done, word, punctured + span.position, span.length);
        done += span.length;
    }
}

// A byte from each row makes eight symbols. Writes up to 6 bytes too many.
static inline __attribute__((always_inline)) void
interleave(const RateMatcher *matcher, int qm, const uint8_t *rows, size_t bytes, uint8_t *to) {
    const uint64_t *spread = matcher->spread[qm / 2 - 1];
    for (size_t i = 0; i < bytes; i++, to += qm) {
        uint64_t symbols = 0;
#pragma GCC unroll 8
        for (int row = 0; row < qm; row++)
            symbols |= spread[rows[row * ROW_BYTES + i]] >> row;
        symbols = htobe64(symbols);
        memcpy(to, &symbols, sizeof symbols);
    }
}

typedef uint8_t Bytes __attribute__((vector_size(16)));

#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (Bytes){__VA_ARGS__})
#endif

// With eight rows, interleaving transposes squares of 8 x 8 bits. Works on whole vectors.
static void transpose(const uint8_t *rows, size_t bytes, uint8_t *to) {
    for (size_t i = 0; i < bytes; i += sizeof(Bytes)) {
        Bytes square[MAX_QM];
#pragma GCC unroll 8
        for (int row = 0; row < MAX_QM; row++)
            memcpy(&square[row], rows + row * ROW_BYTES + i, sizeof(Bytes));
            // Each round takes one bit of the row's number into the bit's place, and one into the
            // byte's.
#pragma GCC unroll 3
        for (int width = 4; width > 0; width /= 2) {
            const uint8_t mask = UINT8_MAX / ((1 << width) + 1);
            Bytes next[MAX_QM];
#pragma GCC unroll 4
            for (int row = 0; row < MAX_QM / 2; row++) {
                const Bytes upper = square[row], lower = square[row + MAX_QM / 2];
                const Bytes swapped = (upper ^ (Bytes)((Pairs)lower >> width)) & mask;
                const Bytes a = upper ^ swapped, b = lower ^ (Bytes)((Pairs)swapped << width);
                next[2 * row] =
                    SHUFFLE(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
                next[2 * row + 1] =
                    SHUFFLE(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
            }
            memcpy(square, next, sizeof square);
        }
        memcpy(to + MAX_QM * i, square, sizeof square);
    }
}

void pt_rate_match(const RateMatcher *matcher, const ParitasNrBlock *block, const uint8_t *word,
                   uint8_t *coded, size_t offset) {
    const Circle circle = pt_circle(block);
    const int32_t qm = block->qm, symbols = block->coded_bits / qm;
    const int32_t punctured = PT_NR_PUNCTURED_COLUMNS * block->lifting;
    if (qm == 1) {
        select_bits(&circle, word, punctured, 0, symbols, coded, offset);
        return;
    }
    _Alignas(64) uint8_t rows[MAX_QM * ROW_BYTES], chunk[MAX_QM * ROW_BYTES];
    for (int32_t first = 0; first < symbols; first += CHUNK_SYMBOLS) {
        const int32_t count = PT_MIN(CHUNK_SYMBOLS, symbols - first);
        const size_t bytes = pt_packed_bytes(count);
        for (int32_t row = 0; row < qm; row++)
            select_bits(&circle, word, punctured, row * symbols + first, count,
                        rows + row * ROW_BYTES, 0);
        if (qm == 2)
            interleave(matcher, 2, rows, bytes, chunk);
        else if (qm == 4)
            interleave(matcher, 4, rows, bytes, chunk);
        else if (qm == 6)
            interleave(matcher, 6, rows, bytes, chunk);
        else
            transpose(rows, bytes, chunk);
        pt_append_bits(coded, offset + (size_t)first * qm, chunk, 0, (size_t)count * qm);
    }
}
