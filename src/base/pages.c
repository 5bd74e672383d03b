#include "base/pages.h"

#include <sys/mman.h>

#include "base/numbers.h"

enum { HUGE_PAGE = 2 << 20 };

// Huge pages spare the TLB, and lie evenly in the L2 cache.
static size_t mapped_bytes(size_t bytes) {
    return bytes < HUGE_PAGE / 32 ? bytes : PT_ROUND_UP(bytes, HUGE_PAGE);
}

void *pt_pages_alloc(size_t bytes) {
    bytes = mapped_bytes(bytes);
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void pt_pages_free(void *pages, size_t bytes) {
    if (pages)
        munmap(pages, mapped_bytes(bytes));
}
