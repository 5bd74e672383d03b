// Spreads a job over threads in batches, for sources whose frames are made on the host.
#pragma once

#include "sim/tally.h"

// Fills the outcomes of `frames` frames, from the first of `noise` on. No two calls with the same
// `thread` overlap.
typedef ParitasStatus BatchTask(void *context, int thread, const ParitasNoise *noise, size_t frames,
                                Outcome *outcomes, ParitasError *error);

typedef struct Crew Crew;

ParitasStatus pt_crew_create(int threads, size_t batch_frames, BatchTask *task, void *context,
                             Crew **crew, ParitasError *error);
void pt_crew_destroy(Crew *crew);
// As Source.run.
ParitasStatus pt_crew_run(Crew *crew, const Job *job, Tally *tally, ParitasError *error);
