// Which LLRs of a frame its gain is taken from, worked out once for all frames.
#pragma once

#include "decode/gain.h"

// Bytes can be picked from a window with one look-up. In a longer frame too few share a window.
enum { PT_WINDOW = 128, PT_WINDOWED_LENGTH = 64 * PT_WINDOW };

// The places of gain.h in rising order, which does not change the gain. They are only set if the
// sample is smaller than the frame.
typedef struct Sample {
    int32_t length, size;
    float weak_share;
    uint32_t places[PT_GAIN_SAMPLE];
    uint8_t windows[PT_GAIN_SAMPLE], in_window[PT_GAIN_SAMPLE]; // the same places
} Sample;

void pt_choose_sample(const Plan *plan, Sample *sample);

// The last window overlaps the one before, so that it ends with the frame.
static inline uint32_t pt_window_start(int32_t length, uint32_t window) {
    return PT_MIN(window * PT_WINDOW, (uint32_t)length - PT_WINDOW);
}
