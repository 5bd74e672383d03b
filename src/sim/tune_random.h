// The seeded choices of a search.
#pragma once

#include <Random123/philox.h>

typedef struct TuneRandom {
    uint64_t seed;
    uint64_t draws;
} TuneRandom;

static inline uint32_t pt_tune_word(TuneRandom *random) {
    const uint64_t draw = random->draws++;
    const philox4x32_ctr_t counter = {{(uint32_t)draw, (uint32_t)(draw >> 32), 0, UINT32_MAX}};
    const philox4x32_key_t key = {{(uint32_t)random->seed, (uint32_t)(random->seed >> 32)}};
    return philox4x32(counter, key).v[0];
}

static inline uint32_t pt_tune_below(TuneRandom *random, uint32_t limit) {
    return (uint32_t)((uint64_t)pt_tune_word(random) * limit >> 32);
}

// In (0, 1).
static inline double pt_tune_uniform(TuneRandom *random) {
    return (pt_tune_word(random) + 0.5) * 0x1p-32;
}

static inline float pt_tune_sign(TuneRandom *random) {
    return pt_tune_word(random) & 1 ? 1.0F : -1.0F;
}
