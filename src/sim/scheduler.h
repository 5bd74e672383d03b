// Hands runs of frames to the ranks as they fall idle, and returns their tallies in the order of
// the frames. Rank 0 schedules between short jobs of its own; without MPI it is the only rank.
#pragma once

#include "sim/source.h"

typedef struct Scheduler Scheduler;

// Ranks work together only if their `identity` is the same.
ParitasStatus pt_scheduler_create(Source *source, ParitasCluster *cluster, uint64_t identity,
                                  Scheduler **scheduler, ParitasError *error);
void pt_scheduler_destroy(Scheduler *scheduler);

// Drops all earlier work and turns to `goal`, which may have any number of frames.
void pt_scheduler_begin(Scheduler *scheduler, const Job *goal);
// Works for a moment. Sets `tally` to the next one, valid until the next call, or to NULL. The last
// ends exactly at the goal's frame or error limit.
ParitasStatus pt_scheduler_step(Scheduler *scheduler, const Tally **tally, ParitasError *error);
// Ends pt_scheduler_serve on the other ranks.
void pt_scheduler_dismiss(Scheduler *scheduler);

// What the other ranks do.
ParitasStatus pt_scheduler_serve(Scheduler *scheduler, ParitasError *error);
