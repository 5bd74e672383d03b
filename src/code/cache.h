// What a code works out when it is first asked. Each part is written once, under the lock.
#pragma once

#include <pthread.h>

#include "code/encode/program.h"

typedef struct CodeCache {
    pthread_mutex_t lock;
    Arena arena;
    EncoderProgram *program;
    ColumnRun *message;
    int32_t message_runs;
    int32_t k;
    int32_t *positions;
} CodeCache;
