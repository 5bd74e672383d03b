// A decoder's kernels on one device, ready to launch on buffers that are there.
#pragma once

#include "decode/opencl/layout.h"

typedef struct Launcher {
    ParitasDevice *device;
    Layout layout;
    bool specialised;
    ParitasKernel *find_gains, *decode;
    ParitasClMem descriptor, far, gains, sets_taken;
    size_t groups;     // that the device runs at once
    size_t set_frames; // that one group takes at a time
} Launcher;

// `launcher` starts zeroed. Free it after a failure too.
ParitasStatus pt_launcher_init(Launcher *launcher, const Plan *plan, ParitasDevice *device,
                               ParitasError *error);
void pt_launcher_free(Launcher *launcher);

// Puts the batch in the device's queue. `done`, which may be NULL, gets the last kernel's event;
// the first waits for `after` unless that is NULL.
ParitasStatus pt_launch(Launcher *launcher, const ParitasDeviceBatch *batch, ParitasClEvent after,
                        ParitasClEvent *done, ParitasError *error);
