// Counts the errors of a decoder on random codewords with seeded noise.
#pragma once

#include "paritas/channel.h"

typedef struct Transmission {
    const ParitasCode *code;
    const ParitasChannel *channel; // NULL for BPSK over AWGN
    double ebn0_db;
    size_t frames;
    float llr_factor; // a receiver's wrong scale; 0 stands for 1
} Transmission;

typedef struct ErrorCount {
    int frame_errors;
    double mean_iterations;
} ErrorCount;

// The LLRs are rounded to the type and step of the settings. The noise is the same in every call.
ErrorCount test_count_errors(const Transmission *sent, const ParitasDecoderSettings *settings);
