// What an OpenCL device needs for any code block, all made beforehand.
#pragma once

#include "code/code.h"
#include "nr/engine.h"

enum { PT_NR_MAX_ROWS = 46 };

typedef struct DeviceProgram {
    ParitasDevice *device;
    ParitasDeviceInfo limits; // the device's, but for those that `decode` is built to
    ParitasKernel *recover, *decode, *check;
    ParitasClMem shapes, crc_powers;
    int32_t shape_at[2][PT_NR_MAX_LIFTING + 1][PT_NR_MAX_ROWS + 1]; // by graph, lifting and rows
    uint32_t lanes, far_words;                                      // the most of any shape
} DeviceProgram;

// `program` starts zeroed, and takes up to `local_bytes` a group. Free it after a failure too.
ParitasStatus pt_device_program_init(DeviceProgram *program, const EngineContext *context,
                                     size_t local_bytes, ParitasError *error);
void pt_device_program_free(DeviceProgram *program);
