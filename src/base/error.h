// Reporting and forwarding failures in one line.
#pragma once

#include "paritas/status.h"

void pt_set_error(ParitasError *error, ParitasStatus status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Fills `error`, which may be NULL, and evaluates to `status`.
#define PT_FAIL(error, status, ...) (pt_set_error(error, status, __VA_ARGS__), status)
#define PT_OUT_OF_MEMORY(error) PT_FAIL(error, PARITAS_ERROR_MEMORY, "out of memory")

// Returns an input error unless the condition holds.
#define PT_REQUIRE(condition, error, ...)                            \
    do {                                                             \
        if (!(condition))                                            \
            return PT_FAIL(error, PARITAS_ERROR_INPUT, __VA_ARGS__); \
    } while (0)

// Returns the status of a call that failed.
#define PT_TRY(call)                               \
    do {                                           \
        const ParitasStatus tried_status = (call); \
        if (tried_status != PARITAS_OK)            \
            return tried_status;                   \
    } while (0)
