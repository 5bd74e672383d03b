// Allocations that are freed together, so that a constructor has one way out.
#pragma once

#include <stddef.h>

// Starts as {0}.
typedef struct Arena {
    void *newest;
} Arena;

// Zeroed and aligned to 64 bytes. NULL if memory runs out; never NULL merely because `count` is 0.
void *pt_arena_alloc(Arena *arena, size_t count, size_t size);
void pt_arena_free(Arena *arena);

// Points `pointer` at `count` items, or returns an out-of-memory error. Needs base/error.h.
#define PT_ALLOC(arena, pointer, count, error)                                 \
    do {                                                                       \
        (pointer) = pt_arena_alloc(arena, (size_t)(count), sizeof *(pointer)); \
        if (!(pointer))                                                        \
            return PT_OUT_OF_MEMORY(error);                                    \
    } while (0)
