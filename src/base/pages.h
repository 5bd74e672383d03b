// Large working memory, straight from the operating system.
#pragma once

#include <stddef.h>

enum { PT_CACHE_LINE = 64, PT_HUGE_PAGE = 2 << 20 };

// Asks for huge pages wherever a whole one fits in this memory.
void pt_prefer_huge_pages(void *memory, size_t bytes);

// Zeroed and page-aligned; it costs nothing until it is touched. NULL if memory runs out.
void *pt_pages_alloc(size_t bytes);
void pt_pages_free(void *pages, size_t bytes);
