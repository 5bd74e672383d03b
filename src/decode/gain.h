// The gain that brings a frame's LLRs, at whatever scale they come, to the units of min-sum.
//
// At a code's waterfall the LLRs of a frame carry a little more information than its k bits,
// whatever the modulation or fading. So the gain is the one at which a sample of the frame would
// carry just that much: there it is about 1 for true LLRs. A zero carries nothing and a strong LLR
// one bit, so punctured bits, filler and outliers count as what they are, not by their size.
//
// All of it is integer arithmetic on levels, the logarithms of the magnitudes, so that every
// instruction set finds the same gain. It is inline so that each can vectorise it.
#ifndef PARITAS_GAIN_H // OpenCL C too
#define PARITAS_GAIN_H

#ifndef PT_IN_KERNEL
#include <math.h>

#include "base/numbers.h"
#include "decode/plan.h"

// The share of a frame that is weak at the waterfall. A plan with repeats is measured after they
// are added up, over all positions.
float pt_weak_share(const Plan *plan);
#endif

enum {
    PT_GAIN_SAMPLE = 512,  // the largest sample
    PT_GAIN_GROUP = 32,    // the levels are padded to a multiple of this
    PT_LEVEL_SHIFT = 19,   // a level is the top bits of a float32,
    PT_LEVEL_OCTAVE = 16,  // so many to a factor of 2
    PT_LEVEL_LIMIT = 4096, // and below this
    PT_LEVEL_RAMP = 2 * PT_LEVEL_OCTAVE,
};

// The magnitude from which an LLR counts as a whole bit; a quarter of it counts as nothing.
#define PT_STRONG_LLR 4.2F

typedef union FloatBits {
    float value;
    uint32_t bits;
} FloatBits;

// A short frame saves time with a sample that is just large enough to hold some 40 weak LLRs.
static inline int32_t pt_gain_sample_size(int32_t length, float weak_share) {
    const int32_t halvings =
        length >= 8 * PT_GAIN_SAMPLE ? 0 : (weak_share > 0.18F) + (weak_share > 0.35F);
    return PT_MIN(length, PT_GAIN_SAMPLE >> halvings);
}

// Item `i` of the sample of a frame that is longer than it. Neighbours would fade together; the
// golden ratio spreads the items evenly, and in step with no modulation.
static inline uint32_t pt_gain_sample_place(int32_t length, int32_t i) {
    return (uint32_t)((uint64_t)((uint32_t)i * 0x9e3779b9U) * (uint32_t)length >> 32);
}

// PT_LEVEL_RAMP for each level that is far below `strong`, falling to 0 for those that reach it.
static inline __attribute__((always_inline)) int32_t pt_weakness(const int16_t *levels,
                                                                 int32_t padded, int32_t strong) {
    int16_t sum = 0;
#pragma GCC unroll 8
    for (int32_t i = 0; i < padded; i++) {
        const int16_t below = (int16_t)((int16_t)strong - levels[i]);
        const int16_t positive = (int16_t)PT_MAX(below, 0);
        sum = (int16_t)(sum + (int16_t)PT_MIN(positive, PT_LEVEL_RAMP));
    }
    return sum;
}

// The level at which the sample is as weak as `wanted`: a search by octaves, then a straight line.
static inline __attribute__((always_inline)) int32_t
pt_strong_level(const int16_t *levels, int32_t padded, int32_t wanted) {
    int32_t strong = 0, below = 0, above = wanted + 1;
    for (int32_t step = PT_LEVEL_LIMIT / 2; step >= PT_LEVEL_OCTAVE; step /= 2) {
        const int32_t weakness = pt_weakness(levels, padded, strong + step);
        if (weakness > wanted) {
            above = weakness;
            continue;
        }
        // Frames come at much the same scale, so a predicted branch lets the steps overlap.
        __asm__ volatile("");
        below = weakness;
        strong += step;
    }
    return strong + PT_LEVEL_OCTAVE * (wanted - below) / (above - below);
}

// The weakness to aim for in `count` LLRs, of which the zeros have `zeros`. Zeros may use up the
// whole share. The rest then gets that of a code of high rate.
static inline int32_t pt_wanted_weakness(int32_t count, int32_t zeros, float weak_share) {
    const int32_t all = count * PT_LEVEL_RAMP;
    const int32_t least = zeros + (int32_t)((float)(all - zeros) * PT_MIN(weak_share, 0.08F));
    return PT_MAX((int32_t)((float)all * weak_share), least);
}

// When known bits alone carry enough, the other LLRs lie far below them, with a void between, and
// would round to 0. `faint` and `weak` are the weakness four octaves and one below the strong
// level.
static inline bool pt_has_void(int32_t count, int32_t faint, int32_t weak) {
    return (faint > count * PT_LEVEL_RAMP / 32) & (4 * faint > 3 * weak);
}

static inline float pt_gain_at_level(int32_t strong) {
    const FloatBits magnitude = {.bits = (uint32_t)strong << PT_LEVEL_SHIFT};
    return PT_STRONG_LLR / magnitude.value;
}

// `sample` holds `count` LLRs, and has room up to a multiple of PT_GAIN_GROUP.
static inline __attribute__((always_inline)) float pt_gain_of_sample(float *sample, int32_t count,
                                                                     float weak_share) {
    const int32_t padded = PT_ROUND_UP(count, PT_GAIN_GROUP);
    int16_t levels[PT_GAIN_SAMPLE];
    for (int32_t i = count; i < padded; i++)
        sample[i] = INFINITY;
    for (int32_t i = 0; i < padded; i++) {
        const FloatBits llr = {sample[i]};
        levels[i] = (int16_t)(llr.bits >> PT_LEVEL_SHIFT & (PT_LEVEL_LIMIT - 1));
    }
    const int32_t zeros = pt_weakness(levels, padded, PT_LEVEL_RAMP);
    int32_t strong = pt_strong_level(levels, padded, pt_wanted_weakness(count, zeros, weak_share));

    // With a void, the gain is that of the LLRs below it.
    const int32_t faint = pt_weakness(levels, padded, strong - 4 * PT_LEVEL_OCTAVE) - zeros;
    const int32_t weak = pt_weakness(levels, padded, strong - PT_LEVEL_OCTAVE) - zeros;
    if (pt_has_void(count, faint, weak))
        strong = pt_strong_level(levels, padded, zeros + (int32_t)((float)faint * weak_share));

    const int32_t margin = 8 * PT_LEVEL_OCTAVE; // keeps the gain and its inverse finite
    return pt_gain_at_level(PT_MIN(PT_MAX(strong, margin), PT_LEVEL_LIMIT - 2 * margin));
}

#endif
