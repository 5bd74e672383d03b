// Threads that stay alive between jobs. One thread at a time may use a pool.
#pragma once

#include "paritas/status.h"

typedef struct Pool Pool;

// `thread` is below the pool's size, and no two calls with the same `thread` overlap.
typedef void PoolTask(void *context, size_t item, int thread);

// The caller counts as thread 0, so a pool of 1 starts none. 0 asks for all cores.
ParitasStatus pt_pool_create(int threads, Pool **pool, ParitasError *error);
void pt_pool_destroy(Pool *pool);
int pt_pool_threads(const Pool *pool);

// Calls `task` for each item below `items` and returns when all are done. Items are handed out in
// rising order. A single item wakes no thread, and the caller never waits for one to wake.
void pt_pool_run(Pool *pool, size_t items, PoolTask *task, void *context);
