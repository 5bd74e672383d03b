#include "sim/crew.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/pool.h"

struct Crew {
    Pool *pool;
    size_t batch_frames;
    BatchTask *task;
    void *context;

    const Job *job;
    atomic_uint_least64_t errors;     // in the batches that are done
    atomic_size_t last_batch_counted; // the latest of them with an error
    atomic_bool failed;
    ParitasError failure;
    Outcome outcomes[PT_MAX_JOB_FRAMES];
};

ParitasStatus pt_crew_create(int threads, size_t batch_frames, BatchTask *task, void *context,
                             Crew **crew, ParitasError *error) {
    Crew *made = calloc(1, sizeof *made);
    if (!made)
        return PT_OUT_OF_MEMORY(error);
    made->batch_frames = batch_frames;
    made->task = task;
    made->context = context;
    const ParitasStatus status = pt_pool_create(threads, &made->pool, error);
    if (status == PARITAS_OK)
        *crew = made;
    else
        free(made);
    return status;
}

void pt_crew_destroy(Crew *crew) {
    if (crew)
        pt_pool_destroy(crew->pool);
    free(crew);
}

static void count_errors(Crew *crew, size_t batch, const Outcome *outcomes, size_t frames) {
    uint64_t errors = 0;
    for (size_t i = 0; i < frames; i++)
        errors += outcomes[i].flags & OUTCOME_WRONG;
    if (!errors)
        return;
    size_t last = crew->last_batch_counted;
    while (last < batch && !atomic_compare_exchange_weak(&crew->last_batch_counted, &last, batch))
        continue;
    crew->errors += errors;
}

static void run_batch(void *context, size_t batch, int thread) {
    Crew *crew = context;
    const Job *job = crew->job;
    // A batch is dropped only if earlier ones are known to hold all the wanted errors.
    if (crew->failed || (crew->errors >= job->error_limit && batch > crew->last_batch_counted))
        return;
    const size_t first = batch * crew->batch_frames;
    const size_t frames = PT_MIN(crew->batch_frames, job->frames - first);
    ParitasNoise noise = job->noise;
    noise.first_frame += first;
    ParitasError error;
    Outcome *outcomes = crew->outcomes + first;
    if (crew->task(crew->context, thread, &noise, frames, outcomes, &error) == PARITAS_OK)
        count_errors(crew, batch, outcomes, frames);
    else if (!atomic_exchange(&crew->failed, true))
        crew->failure = error;
}

ParitasStatus pt_crew_run(Crew *crew, const Job *job, Tally *tally, ParitasError *error) {
    crew->job = job;
    crew->errors = 0;
    crew->last_batch_counted = 0;
    crew->failed = false;
    pt_pool_run(crew->pool, PT_CEIL_DIV(job->frames, crew->batch_frames), run_batch, crew);
    if (crew->failed)
        return PT_FAIL(error, crew->failure.status, "%s", crew->failure.message);
    pt_tally_outcomes(job, crew->outcomes, tally);
    return PARITAS_OK;
}
