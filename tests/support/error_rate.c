#include "support/error_rate.h"

#include <string.h>

#include "base/arena.h"
#include "base/numbers.h"
#include "support/test.h"

// No shipped tuning was searched with this seed.
enum { SEED = 20270 };

static void *allocate(Arena *arena, size_t count, size_t size) {
    void *memory = pt_arena_alloc(arena, count, size);
    assert_non_null(memory);
    return memory;
}

static const float *receive(const Transmission *sent, Arena *arena, size_t k, uint8_t *messages) {
    const size_t n = (size_t)paritas_code_info(sent->code)->n;
    uint8_t *codewords = allocate(arena, sent->frames, pt_packed_bytes(n));
    float *llrs = allocate(arena, sent->frames * n, sizeof *llrs);
    const ParitasNoise noise = {
        .level = paritas_esn0_db(sent->channel, sent->ebn0_db, (double)k / (double)n),
        .seed = SEED};
    ParitasEncoder *encoder = NULL;
    assert_ok(paritas_encoder_create(sent->code, &encoder, &test_error));
    paritas_random_bits(&noise, k, sent->frames, messages);
    paritas_encode(encoder, messages, sent->frames, codewords);
    paritas_encoder_destroy(encoder);
    assert_ok(
        paritas_transmit(sent->channel, &noise, codewords, n, sent->frames, llrs, &test_error));
    for (size_t i = 0; sent->llr_factor != 0 && i < sent->frames * n; i++)
        llrs[i] *= sent->llr_factor;
    return llrs;
}

ErrorCount test_count_errors(const Transmission *sent, const ParitasDecoderSettings *settings) {
    int32_t k = 0;
    assert_ok(paritas_code_message(sent->code, &k, NULL, &test_error));
    const size_t bytes = pt_packed_bytes((size_t)k);
    const size_t count = sent->frames * (size_t)paritas_code_info(sent->code)->n;
    Arena arena = {0};
    uint8_t *messages = allocate(&arena, sent->frames, bytes);
    uint8_t *decoded = allocate(&arena, sent->frames, bytes);
    void *rounded = allocate(&arena, count, sizeof(float));
    ParitasFrameResult *results = allocate(&arena, sent->frames, sizeof *results);
    paritas_quantize_llrs(receive(sent, &arena, (size_t)k, messages), count, settings->llr_type,
                          settings->llr_step, rounded);

    ParitasDecoder *decoder = NULL;
    assert_ok(paritas_decoder_create(sent->code, settings, &decoder, &test_error));
    const ParitasBatch batch = {
        .frames = sent->frames, .llrs = rounded, .output = decoded, .results = results};
    assert_ok(paritas_decode(decoder, &batch, &test_error));
    paritas_decoder_destroy(decoder);

    ErrorCount result = {0};
    for (size_t f = 0; f < sent->frames; f++) {
        result.frame_errors += memcmp(messages + f * bytes, decoded + f * bytes, bytes) != 0;
        result.mean_iterations += results[f].iterations / (double)sent->frames;
    }
    pt_arena_free(&arena);
    return result;
}
