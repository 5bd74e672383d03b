// Large working memory, straight from the operating system, and hints on how memory is used.
#pragma once

#include <stddef.h>

enum { PT_CACHE_LINE = 64, PT_HUGE_PAGE = 2 << 20 };

// Asks for huge pages wherever a whole one fits in this memory.
void pt_prefer_huge_pages(void *memory, size_t bytes);

// Asks for this memory in the second-level cache, and does not wait for it.
static inline void pt_prefetch(const void *memory, size_t bytes) {
    for (size_t at = 0; at < bytes; at += PT_CACHE_LINE)
        __builtin_prefetch((const char *)memory + at, 0, 2);
    __asm__ volatile(""); // or GCC drops calls of a function that does nothing else
}

// Zeroed and page-aligned; it costs nothing until it is touched. NULL if memory runs out.
void *pt_pages_alloc(size_t bytes);
void pt_pages_free(void *pages, size_t bytes);
