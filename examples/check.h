// The examples end at the first failure, with the library's message.
#pragma once

#include <paritas/paritas.h>
#include <stdio.h>
#include <stdlib.h>

static ParitasError error;

static inline void check(ParitasStatus status) {
    if (status != PARITAS_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}
