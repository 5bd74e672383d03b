// A run of frames, and its counts. Both travel between ranks as they lie in memory.
#pragma once

#include "paritas/simulation.h"
#include "sim/portable/portable.h"

enum { PT_MAX_JOB_FRAMES = 1 << 22 };

typedef struct Job {
    ParitasNoise noise;     // with the first frame
    uint64_t frames;        // at most PT_MAX_JOB_FRAMES
    uint64_t error_limit;   // the count ends with the frame that brings this many errors
    uint64_t failure_limit; // how many frames in error to list
} Job;

typedef struct Tally {
    uint64_t frames, frame_errors, undetected_errors, bit_errors, bit_error_squares, transmissions;
    double seconds;
    uint32_t bins, failure_count;
    uint64_t lists[]; // the histogram of iterations, then the numbers of frames in error
} Tally;

static inline size_t pt_tally_bytes(size_t bins, size_t failures) {
    return sizeof(Tally) + (bins + failures) * sizeof(uint64_t);
}

// Counts the job's outcomes into a tally that is zero but for its `bins`.
void pt_tally_outcomes(const Job *job, const Outcome *outcomes, Tally *tally);

// The number of bits in which two packed frames differ.
uint32_t pt_count_bit_errors(const uint8_t *sent, const uint8_t *received, size_t bytes);
