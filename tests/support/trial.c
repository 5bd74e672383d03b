#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "support/test.h"

Trial trial_of_code(ParitasCode *code, size_t frames, double ebn0_db, uint64_t seed) {
    const ParitasCodeInfo *info = paritas_code_info(code);
    int32_t k = 0;
    assert_ok(paritas_code_message(code, &k, NULL, &test_error));
    Trial t = {.code = code,
               .frames = frames,
               .k = (size_t)k,
               .n = (size_t)info->n,
               .columns = (size_t)info->columns,
               .rows = (size_t)info->rows};
    t.messages = pt_arena_alloc(&t.arena, frames, pt_packed_bytes(t.k));
    t.codewords = pt_arena_alloc(&t.arena, frames, pt_packed_bytes(t.n));
    t.words = pt_arena_alloc(&t.arena, frames, pt_packed_bytes(t.columns));
    t.llrs = pt_arena_alloc(&t.arena, frames * t.n, sizeof(float));

    const ParitasNoise noise = {.level = paritas_esn0_db(NULL, ebn0_db, (double)k / info->n),
                                .seed = seed};
    ParitasEncoder *encoder = NULL;
    assert_ok(paritas_encoder_create(code, &encoder, &test_error));
    paritas_random_bits(&noise, t.k, frames, t.messages);
    paritas_encode(encoder, t.messages, frames, t.codewords);
    paritas_encode_words(encoder, t.messages, frames, t.words);
    paritas_encoder_destroy(encoder);
    assert_ok(paritas_transmit(NULL, &noise, t.codewords, t.n, frames, t.llrs, &test_error));
    return t;
}

Trial trial_of_name(const char *name, size_t frames, double ebn0_db, uint64_t seed) {
    ParitasCode *code = NULL;
    assert_ok(paritas_code_open(name, NULL, &code, &test_error));
    return trial_of_code(code, frames, ebn0_db, seed);
}

void trial_free(Trial *trial) {
    paritas_code_destroy(trial->code);
    pt_arena_free(&trial->arena);
}

Decoded trial_decode(Trial *trial, const ParitasDecoderSettings *settings) {
    ParitasDecoderSettings sized = *settings;
    if (!sized.expected_frames)
        sized.expected_frames = trial->frames;
    ParitasDecoder *decoder = NULL;
    assert_ok(paritas_decoder_create(trial->code, &sized, &decoder, &test_error));
    const ParitasDecoderInfo *info = paritas_decoder_info(decoder);
    void *llrs = pt_arena_alloc(&trial->arena, trial->frames, info->input_bytes);
    paritas_quantize_llrs(trial->llrs, trial->frames * trial->n, settings->llr_type,
                          settings->llr_step, llrs);
    const Decoded decoded = {
        pt_arena_alloc(&trial->arena, trial->frames, info->output_bytes), info->output_bytes,
        pt_arena_alloc(&trial->arena, trial->frames, sizeof(ParitasFrameResult))};
    memset(decoded.output, 0xA5, trial->frames * decoded.output_bytes);
    memset(decoded.results, 0xA5, trial->frames * sizeof *decoded.results);
    const ParitasBatch batch = {trial->frames,    llrs, decoded.output, decoded.results,
                                trial->syndromes, false};
    assert_ok(paritas_decode(decoder, &batch, &test_error));
    paritas_decoder_destroy(decoder);
    return decoded;
}

size_t trial_errors(const Trial *trial, Decoded decoded, const uint8_t *expected) {
    size_t errors = 0;
    for (size_t f = 0, bytes = decoded.output_bytes; f < trial->frames; f++)
        errors += memcmp(decoded.output + f * bytes, expected + f * bytes, bytes) != 0;
    return errors;
}

void trial_assert_same(const Trial *trial, Decoded a, Decoded b) {
    assert_int_equal(trial_errors(trial, a, b.output), 0);
    assert_memory_equal(a.results, b.results, trial->frames * sizeof *a.results);
}

ParitasDecoderSettings trial_opencl_settings(void) {
    static ParitasDevice *device; // its programs are built once
    if (!device) {
        setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0); // else one more build for each size
        assert_ok(paritas_device_open(getenv("PARITAS_TEST_DEVICE"), &device, &test_error));
        print_message("on %s\n", paritas_device_info(device)->name);
    }
    ParitasDecoderSettings settings;
    paritas_decoder_default_settings(&settings);
    settings.opencl_device = device;
    return settings;
}

ParitasDecoderSettings trial_cpu_settings(void) {
    ParitasDecoderSettings settings;
    paritas_decoder_default_settings(&settings);
    settings.device = "cpu";
    return settings;
}

ParitasCode *trial_random_code(int32_t rows, int32_t columns, int32_t degree, uint64_t seed) {
    Arena arena = {0};
    const int32_t edges = columns * degree, band = rows / degree;
    int32_t *edge_rows = pt_arena_alloc(&arena, (size_t)edges, sizeof(int32_t));
    int32_t *edge_columns = pt_arena_alloc(&arena, (size_t)edges, sizeof(int32_t));
    for (int32_t e = 0; e < edges; e++) { // one row from each band, so that none comes twice
        edge_columns[e] = e / degree;
        edge_rows[e] = e % degree * band + (int32_t)(test_random(&seed) % (uint64_t)band);
    }
    ParitasCode *code = NULL;
    assert_ok(paritas_code_from_edges(rows, columns, (size_t)edges, edge_rows, edge_columns, NULL,
                                      &code, &test_error));
    pt_arena_free(&arena);
    return code;
}
