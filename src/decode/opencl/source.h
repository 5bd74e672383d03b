// Puts the text of a decoder's program together.
#pragma once

#include "decode/opencl/layout.h"

// The general form if `descriptor` is NULL; its text depends on the settings and hardly on the
// code. Release `*text` with free().
ParitasStatus pt_decoder_source(const Layout *layout, const Descriptor *descriptor,
                                const ParitasDeviceInfo *device, char **text, ParitasError *error);
