// Rate recovery and soft combining on the CPU.
#pragma once

#include "nr/engine.h"

Circle pt_job_circle(const BlockJob *job);

// The positions of the circular buffer that the job's own LLRs reach.
int32_t pt_job_extent(const BlockJob *job);

// Adds the job's LLRs, with saturation, to `soft`, which holds the job's `held` values. Returns
// the position after the last value that is not 0; later ones may be stale.
int32_t pt_recover(const BlockJob *job, int16_t *soft);
