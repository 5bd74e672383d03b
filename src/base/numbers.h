// Small arithmetic that every folder needs.
#pragma once

#include <stddef.h>

#define PT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PT_CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define PT_ROUND_UP(a, b) (PT_CEIL_DIV(a, b) * (b))
#define PT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t pt_packed_bytes(size_t bits) {
    return (bits + 7) / 8;
}
