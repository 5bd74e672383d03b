// How calls report failure, and what every header shares.
//
// A call that can fail returns a status and takes a last argument `error`, which may be NULL. On
// failure it receives the cause and no object is created. The library never prints or exits.
// Every `_destroy` function accepts NULL.
#ifndef PARITAS_STATUS_H
#define PARITAS_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PARITAS_API extern "C" __attribute__((visibility("default")))
#else
#define PARITAS_API __attribute__((visibility("default")))
#endif

typedef enum ParitasStatus {
    PARITAS_OK = 0,
    PARITAS_ERROR_INPUT,  // a bad argument, or a missing or malformed file
    PARITAS_ERROR_MEMORY, // host or device memory ran out
    PARITAS_ERROR_SYSTEM, // the operating system refused, or an optional package is missing
    PARITAS_ERROR_DEVICE, // no such device, or OpenCL failed
} ParitasStatus;

typedef struct ParitasError {
    ParitasStatus status;
    char message[1020];
} ParitasError;

// Such as "0.1.0".
PARITAS_API const char *paritas_version(void);

#endif
