// Random messages and their noisy codewords, laid out as the batches that `bench` decodes in turn.
#pragma once

#include "paritas/paritas.h"

typedef struct Workload {
    // Set by the caller.
    size_t batch;    // frames a call
    size_t distinct; // different frames; they repeat to fill whole batches
    double ebn0_db;
    uint64_t seed;
    ParitasDevice *pinned_for; // NULL for ordinary memory

    size_t batches;
    size_t message_bytes;
    uint8_t *messages; // `distinct` frames
    uint8_t *llrs;     // batches * batch frames
} Workload;

void workload_make(Workload *workload, const ParitasCode *code,
                   const ParitasDecoderSettings *settings, size_t input_bytes);
void workload_free(Workload *workload);
