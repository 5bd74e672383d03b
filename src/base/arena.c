#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 };

void *pt_arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return NULL;
    // calloc, unlike aligned_alloc and memset, leaves unused pages untouched.
    void **block = calloc(1, bytes + ALIGNMENT);
    if (!block)
        return NULL;
    *block = arena->newest;
    arena->newest = block;
    return (char *)block + (ALIGNMENT - (uintptr_t)block % ALIGNMENT);
}

void pt_arena_free(Arena *arena) {
    while (arena->newest) {
        void **block = arena->newest;
        arena->newest = *block;
        free(block);
    }
}
