// Decodes frames in host memory: while one chunk is decoded, the next goes up and the last comes
// down.
#pragma once

#include "base/pool.h"
#include "decode/opencl/launcher.h"

enum { PT_STAGES = 3 };
enum { PT_LLRS, PT_SYNDROMES, PT_OUTPUT, PT_RESULTS, PT_ARRAYS };

// The place of one chunk.
typedef struct Stage {
    ParitasClMem device[PT_ARRAYS];
    void *pinned[PT_ARRAYS];
    ParitasClEvent uploaded, decoded, downloaded;
    size_t first, frames; // of the batch
} Stage;

typedef struct Pipeline {
    Launcher *launcher;
    ParitasClQueue up, down;
    Pool *copiers; // one core copies at a fifth of the speed of the bus
    size_t frame_bytes[PT_ARRAYS];
    size_t chunk_frames;
    Stage stages[PT_STAGES];
} Pipeline;

// `pipeline` starts zeroed. Free it after a failure too.
ParitasStatus pt_pipeline_init(Pipeline *pipeline, Launcher *launcher,
                               const ParitasDecoderInfo *info, ParitasError *error);
void pt_pipeline_free(Pipeline *pipeline);
ParitasStatus pt_pipeline_run(Pipeline *pipeline, const ParitasBatch *batch, ParitasError *error);
