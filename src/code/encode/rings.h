// The encoder for quasi-cyclic codes: a program, compiled to operations on strings of packed bits.
//
// Memory is one string of bits for each frame, and word w of frame f lies at w * frames + f. Eight
// consecutive items are therefore eight words of one frame, or one word of eight frames, and the
// same vector code serves both. A ring is stored twice in a row, which makes a rotation a read at
// another address.
#pragma once

#include "base/processor.h"
#include "code/encode/program.h"

enum { PT_RING_FRAMES = 8, PT_RING_VECTOR = 8 };

typedef enum RingKind {
    // The XOR of the sources. It keeps the bits before the target, and spoils up to a vector of
    // words after it.
    PT_RING_SUM,
    // The XOR of carry-less products: low words to the target, and high words to `spare`.
    PT_RING_PRODUCT,
    PT_RING_PREFIX,
    // Transposes squares of 64 x 64 bits from `count` sources into 64 strings at the target.
    PT_RING_TRANSPOSE,
} RingKind;

// Addresses and lengths count items.
typedef struct RingOperation {
    RingKind kind;
    int32_t target, length;
    int32_t count; // its sources follow those of the previous operation
    uint64_t keep; // bits of the target's first word that stay
} RingOperation;

typedef struct RingSource {
    int64_t address;
    uint64_t left,
        right; // the shifts of this word and the next; in a product, `left` is the factor
} RingSource;

typedef struct BitString {
    int32_t address;
    size_t bits;
} BitString;

typedef struct RingEncoder RingEncoder;
typedef void RingMultiplier(const RingEncoder *encoder, const RingOperation *operation,
                            const RingSource *sources);

struct RingEncoder {
    int32_t frames;
    uint64_t *memory;
    RingOperation *operations;
    RingSource *sources;
    int32_t word_operations, codeword_operations; // how many lead to each
    int32_t *column_operations; // and to each parity block column, unless they are interleaved
    BitString message, word, codeword;
    int32_t spare;
    void (*run)(const RingEncoder *encoder, int32_t operations);
    RingMultiplier *multiply;
};

// `frames` is 1 or PT_RING_FRAMES.
ParitasStatus pt_ring_encoder_create(const ParitasCode *code, const EncoderProgram *program,
                                     int32_t frames, Isa isa, Arena *arena, RingEncoder **encoder,
                                     ParitasError *error);
void pt_ring_choose_kernels(RingEncoder *encoder, Isa isa);
void pt_ring_encode(const RingEncoder *encoder, const uint8_t *messages, bool whole_words,
                    uint8_t *output);
// The first `columns` block columns of one word, which must include a parity column.
void pt_ring_encode_start(const RingEncoder *encoder, const uint8_t *message, int32_t columns,
                          int32_t z, uint8_t *word);

// paritas_encoder_create for a chosen instruction set.
ParitasStatus pt_encoder_create(const ParitasCode *code, Isa isa, ParitasEncoder **encoder,
                                ParitasError *error);
