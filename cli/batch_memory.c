#include "batch_memory.h"

#include <stdlib.h>

#include "output.h"

enum { CACHE_LINE = 64 };

void *batch_allocate(ParitasDevice *device, size_t frames, size_t frame_bytes) {
    void *memory = NULL;
    size_t bytes = 0;
    const bool overflow = __builtin_mul_overflow(frames, frame_bytes, &bytes);
    if (device && !overflow)
        check(paritas_pinned_create(device, bytes, &memory, &cli_error));
    else if (overflow || posix_memalign(&memory, CACHE_LINE, bytes) != 0)
        fail_system("out of memory for %zu frames of %zu bytes", frames, frame_bytes);
    return memory;
}

void batch_free(ParitasDevice *device, void *memory) {
    if (device)
        paritas_pinned_destroy(device, memory);
    else
        free(memory);
}
