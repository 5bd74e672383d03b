// Large working memory, straight from the operating system.
#pragma once

#include <stddef.h>

// Zeroed and page-aligned; it costs nothing until it is touched. NULL if memory runs out.
void *pt_pages_alloc(size_t bytes);
void pt_pages_free(void *pages, size_t bytes);
