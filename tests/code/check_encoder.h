// Checks an encoder against the plain definition of its code.
#pragma once

#include <stdlib.h>

#include "base/numbers.h"
#include "code/encode/rings.h"
#include "support/test.h"

static inline int bit_at(const uint8_t *packed, int32_t index) {
    return packed[index / 8] >> (7 - index % 8) & 1;
}

static inline void *test_array(Arena *arena, int64_t count, size_t size) {
    void *array = pt_arena_alloc(arena, (size_t)count, size);
    assert_non_null(array);
    return array;
}

typedef struct Definition {
    const ParitasCode *code;
    int32_t k;
    const int32_t *message;
    int32_t *row_start, *columns, *sent;
} Definition;

static inline Definition define(const ParitasCode *code, Arena *arena) {
    Definition d = {.code = code};
    d.row_start = test_array(arena, code->info.rows + 1, sizeof(int32_t));
    d.columns = test_array(arena, code->info.edges, sizeof(int32_t));
    d.sent = test_array(arena, code->info.n, sizeof(int32_t));
    paritas_code_matrix(code, d.row_start, d.columns);
    paritas_code_sent_columns(code, d.sent);
    assert_ok(paritas_code_message(code, &d.k, &d.message, &test_error));
    return d;
}

static inline int check_sum(const Definition *d, int32_t row, const uint8_t *word) {
    int sum = 0;
    for (int32_t i = d->row_start[row]; i < d->row_start[row + 1]; i++)
        sum ^= bit_at(word, d->columns[i]);
    return sum;
}

static inline void check_frame(const Definition *d, const uint8_t *message, const uint8_t *word,
                               const uint8_t *codeword) {
    const ParitasCodeInfo *info = &d->code->info;
    int wrong = 0;
    for (int32_t i = 0; i < d->k; i++)
        wrong |= bit_at(message, i) != bit_at(word, d->message[i]);
    for (int32_t row = 0; row < info->rows; row++)
        wrong |= check_sum(d, row, word) << 1;
    for (const ColumnRun *run = d->code->known; run && run < d->code->known + d->code->known_runs;
         run++) {
        for (int32_t i = 0; i < run->length; i++)
            wrong |= bit_at(word, run->first + i) << 2;
    }
    for (int32_t i = 0; i < PT_ROUND_UP(info->n, 8); i++)
        wrong |=
            (bit_at(codeword, i) != (i < info->n && d->sent[i] >= 0 && bit_at(word, d->sent[i])))
            << 3;
    for (int32_t i = info->columns; i % 8; i++)
        wrong |= bit_at(word, i) << 4;
    if (wrong)
        fail_msg("%s, %d x %d, z = %d: faults %#x", info->name, info->rows, info->columns,
                 info->lifting, wrong);
}

// Every instruction set and batch size must give what one frame at a time does. The padding bits of
// the messages are random, and the arrays have their exact size, for the sanitizers.
static inline void check_encoder(const ParitasCode *code, size_t frames, uint64_t *random) {
    Arena arena = {0};
    const Definition d = define(code, &arena);
    const size_t k_bytes = pt_packed_bytes((size_t)d.k);
    const size_t n_bytes = pt_packed_bytes((size_t)code->info.n);
    const size_t word_bytes = pt_packed_bytes((size_t)code->info.columns);
    uint8_t *messages = malloc(PT_MAX(frames * k_bytes, 1));
    uint8_t *words = malloc(frames * word_bytes);
    uint8_t *codewords = malloc(frames * n_bytes);
    uint8_t *batch = malloc(frames * n_bytes);
    for (size_t i = 0; i < frames * k_bytes; i++)
        messages[i] = (uint8_t)test_random(random);
    ParitasEncoder *encoder = NULL;
    assert_ok(paritas_encoder_create(code, &encoder, &test_error));
    paritas_encode_words(encoder, messages, frames, words);
    for (size_t frame = 0; frame < frames; frame++) {
        paritas_encode(encoder, messages + frame * k_bytes, 1, codewords + frame * n_bytes);
        if (frame == 0 || frame == frames - 1)
            check_frame(&d, messages + frame * k_bytes, words + frame * word_bytes,
                        codewords + frame * n_bytes);
    }
    paritas_encoder_destroy(encoder);
    for (Isa isa = 0; isa < PT_ISA_COUNT; isa++) {
        if (!pt_isa_available(isa))
            continue;
        assert_ok(pt_encoder_create(code, isa, &encoder, &test_error));
        paritas_encode(encoder, messages, frames, batch);
        assert_memory_equal(batch, codewords, frames * n_bytes);
        paritas_encoder_destroy(encoder);
    }
    free(batch);
    free(codewords);
    free(words);
    free(messages);
    pt_arena_free(&arena);
}
