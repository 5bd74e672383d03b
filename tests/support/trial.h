// Random codewords through noise and a decoder, by the public API.
#pragma once

#include "base/arena.h"
#include "paritas/paritas.h"

typedef struct Trial {
    Arena arena;
    ParitasCode *code;
    size_t frames, k, n, columns, rows;
    uint8_t *messages, *codewords, *words; // packed
    float *llrs;                           // the test may change them before decoding
    const uint8_t *syndromes;              // NULL, unless the test sets them
} Trial;

typedef struct Decoded {
    uint8_t *output;
    size_t output_bytes;
    ParitasFrameResult *results;
} Decoded;

// Takes over `code`. BPSK and AWGN.
Trial trial_of_code(ParitasCode *code, size_t frames, double ebn0_db, uint64_t seed);
Trial trial_of_name(const char *name, size_t frames, double ebn0_db, uint64_t seed);
void trial_free(Trial *trial);

// Converts the LLRs to the settings' type. The result lives as long as the trial.
Decoded trial_decode(Trial *trial, const ParitasDecoderSettings *settings);
// Frames whose output differs from `expected`.
size_t trial_errors(const Trial *trial, Decoded decoded, const uint8_t *expected);
void trial_assert_same(const Trial *trial, Decoded a, Decoded b);

// Default settings on $PARITAS_TEST_DEVICE, or else the best OpenCL device, which stays open.
ParitasDecoderSettings trial_opencl_settings(void);
ParitasDecoderSettings trial_cpu_settings(void);

// A matrix without structure, whose columns have `degree` ones in random rows.
ParitasCode *trial_random_code(int32_t rows, int32_t columns, int32_t degree, uint64_t seed);

static inline int trial_bit(const uint8_t *frames, size_t length, size_t frame, size_t index) {
    return frames[frame * ((length + 7) / 8) + index / 8] >> (7 - index % 8) & 1;
}
