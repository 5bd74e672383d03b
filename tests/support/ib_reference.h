// The scalar definition of the information-bottleneck decoders, written from their manual. It reads
// only the plan's graph and maps, and the tables' plain form.
#pragma once

#include "decode/plan.h"
#include "paritas/ib.h"

// Decodes one frame of float32 LLRs. `syndrome` is packed, or NULL. `posteriors` receives one value
// for each column of H.
ParitasFrameResult ib_reference_decode(const Plan *plan, const ParitasIbArrays *tables,
                                       const float *llrs, const uint8_t *syndrome, int *posteriors);
