// Soft buffers count in 16-bit steps. This brings LLRs of any type and scale to such steps.
#pragma once

#include "paritas/decoder.h"

// A power of two that leaves floating-point LLRs about 7 bits on either side of their median. 0 if
// each is 0 or a known bit.
double pt_fitting_step(const void *llrs, ParitasLlrType type, size_t count);

// Multiplies, rounds and saturates. False if an LLR is NaN.
bool pt_to_steps(const void *llrs, ParitasLlrType type, size_t count, double factor,
                 int16_t *steps);
