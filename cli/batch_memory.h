// Host arrays for a decoder's batches.
#pragma once

#include "paritas/paritas.h"

// Pinned for `device`, or ordinary memory if that is NULL.
void *batch_allocate(ParitasDevice *device, size_t frames, size_t frame_bytes);
void batch_free(ParitasDevice *device, void *memory);
