// Writes the specialised form of an iteration, with the interface of kernels/general.cl.
#pragma once

#include <stdio.h>

#include "decode/opencl/layout.h"

ParitasStatus pt_unroll(const Layout *layout, const Descriptor *descriptor, FILE *out,
                        ParitasError *error);
