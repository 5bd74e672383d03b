// Chooses between the CPU and an OpenCL device, once, before the first frame.
#pragma once

#include "code/code.h"
#include "paritas/decoder.h"

ParitasStatus pt_check_decoder_settings(const ParitasDecoderSettings *s, ParitasError *error);

// Opens the device that the settings name, or sets `device` to NULL for the CPU. `copies` tells
// whether the LLRs would have to cross the bus. Without a code, "auto" is the CPU.
ParitasStatus pt_choose_device(const ParitasCode *code, const ParitasDecoderSettings *settings,
                               bool copies, ParitasDevice **device, ParitasError *error);
