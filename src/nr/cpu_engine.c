// Default min-sum on the CPU: each thread takes a code block from its LLRs to its verdict.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/pages.h"
#include "base/pool.h"
#include "decode/cpu/group.h"
#include "nr/block_plan.h"
#include "nr/engine.h"

enum {
    KEPT_SHAPES = 16,
    FETCHED_BYTES = 16 << 10,
    // Each try of a CRC alone risks a false pass, and earlier ones seldom succeed.
    FIRST_HOST_TEST = 3,
};

typedef struct KeptShape {
    BlockShape shape;
    uint64_t last_use;
    BlockPlan plan;
    uint8_t *layout_memory;
    const Layout *layout;
} KeptShape;

typedef struct Worker {
    KeptShape kept[KEPT_SHAPES];
    uint64_t uses;
    uint8_t *memory;
    _Alignas(64) int16_t soft[PARITAS_NR_MAX_BUFFER];
} Worker;

typedef struct CpuEngine {
    Engine engine;
    Arena arena;
    const EngineContext *context;
    Isa isa;
    Pool *pool;
    Worker *workers;
    BlockJob *jobs;
    size_t job_count;
} CpuEngine;

static const Layout *layout_for(const CpuEngine *cpu, Worker *worker, const BlockShape *shape) {
    KeptShape *oldest = worker->kept;
    for (KeptShape *kept = worker->kept; kept < worker->kept + KEPT_SHAPES; kept++) {
        if (memcmp(&kept->shape, shape, sizeof *shape) == 0) {
            kept->last_use = ++worker->uses;
            return kept->layout;
        }
        oldest = kept->last_use < oldest->last_use ? kept : oldest;
    }
    oldest->shape = *shape;
    oldest->last_use = ++worker->uses;
    pt_block_plan_init(&oldest->plan, shape, PT_INT8);
    oldest->layout = pt_cpu_layout_init(oldest->layout_memory, &oldest->plan.plan, cpu->isa, 1);
    return oldest->layout;
}

// Pads `soft` with zeros to the end of the shape's last column.
static BlockShape shape_of(const ParitasNrBlock *block, int16_t *soft, int32_t extent) {
    BlockShape shape = {block->base_graph, block->lifting, pt_nr_rows_reached(block, extent),
                        block->bits, 0};
    const int32_t z = block->lifting;
    const int32_t parity = pt_nr_message_bits(block) - PT_NR_PUNCTURED_COLUMNS * z;
    memset(soft + extent, 0, (size_t)(parity + shape.rows * z - extent) * sizeof *soft);
    for (int32_t row = PT_NR_CORE_ROWS; row < shape.rows; row++) {
        const int16_t *leaf = soft + parity + row * z;
        if (leaf[0] == 0 && memcmp(leaf, leaf + 1, (z - 1) * sizeof *leaf) == 0)
            shape.silent_rows |= (uint64_t)1 << row;
    }
    return shape;
}

typedef struct Attempt {
    BlockJob *job;
    const EngineContext *context;
} Attempt;

static bool wants_a_look(void *context, int32_t iteration) {
    const Attempt *attempt = context;
    const ParitasNrHost *host = &attempt->job->io.host;
    return (host->accept && iteration >= FIRST_HOST_TEST) ||
           (host->abandon && host->abandon(host->context));
}

static bool ends_here(void *context, size_t frame, const ParitasFrameResult *result) {
    (void)frame;
    const Attempt *attempt = context;
    BlockJob *job = attempt->job;
    job->io.result.iterations = result->iterations;
    if (pt_abandon_block(job))
        return true;
    pt_judge_block(job, &attempt->context->crcs, result->status == PARITAS_FRAME_DECODED);
    return job->io.result.passed && attempt->context->settings.decoder.early_stop;
}

// LLRs seldom start in the cache, and one block's iterations hide the fetching of the next.
static void fetch_llrs(const ParitasNrBlockReception *io) {
    const size_t bytes = (size_t)io->block.coded_bits * pt_llr_bytes(io->llr_type);
    pt_prefetch(io->llrs, PT_MIN(bytes, FETCHED_BYTES));
}

static void decode_block(void *context, size_t item, int thread) {
    const CpuEngine *cpu = context;
    Worker *worker = &cpu->workers[thread];
    BlockJob *job = &cpu->jobs[item];
    int16_t *soft = job->io.soft ? job->io.soft : worker->soft;
    const int32_t extent = pt_combine_block(job, soft);
    if (extent == 0)
        return;

    if (item + 1 < cpu->job_count && cpu->context->info.threads == 1)
        fetch_llrs(&job[1].io);
    const BlockShape shape = shape_of(&job->io.block, soft, extent);
    Attempt attempt = {job, cpu->context};
    const GroupLimits limits = {.iterations = job->io.iterations,
                                .stop = ends_here,
                                .wants_a_look = wants_a_look,
                                .context = &attempt};
    pt_decode_group(layout_for(cpu, worker, &shape), worker->memory,
                    &(ParitasBatch){.frames = 1, .llrs = soft, .output = job->io.bits}, &limits);
}

static ParitasStatus submit(Engine *engine, BlockJob *jobs, size_t count, ParitasError *error) {
    (void)error;
    CpuEngine *cpu = (CpuEngine *)engine;
    cpu->jobs = jobs;
    cpu->job_count = count;
    pt_pool_run(cpu->pool, count, decode_block, cpu);
    return PARITAS_OK;
}

static void destroy(Engine *engine) {
    CpuEngine *cpu = (CpuEngine *)engine;
    pt_pool_destroy(cpu->pool);
    pt_arena_free(&cpu->arena);
    free(cpu);
}

// Any shape fits the memory of the largest, given room for a rule of its own for each row.
static ParitasStatus start_worker(CpuEngine *cpu, Worker *worker, ParitasError *error) {
    const BlockShape largest = pt_largest_shape(1, PT_NR_MAX_LIFTING);
    BlockPlan *plan = &worker->kept[0].plan;
    pt_block_plan_init(plan, &largest, PT_INT8);
    const size_t bytes = pt_layout_bytes(&plan->plan, cpu->isa, 1) + largest.rows * sizeof(Rule);
    for (int i = 0; i < KEPT_SHAPES; i++)
        PT_ALLOC(&cpu->arena, worker->kept[i].layout_memory, bytes, error);
    const size_t work_bytes = layout_for(cpu, worker, &largest)->work_bytes;
    PT_ALLOC(&cpu->arena, worker->memory, work_bytes, error);
    return PARITAS_OK;
}

ParitasStatus pt_cpu_engine_create(EngineContext *context, Engine **engine, ParitasError *error) {
    CpuEngine *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return PT_OUT_OF_MEMORY(error);
    *engine = &cpu->engine;
    cpu->engine = (Engine){.submit = submit, .destroy = destroy};
    cpu->context = context;
    PT_TRY(pt_find_isa(context->settings.decoder.isa, &cpu->isa, error));
    PT_TRY(pt_pool_create(context->settings.decoder.threads, &cpu->pool, error));
    ParitasDecoderInfo *info = &context->info;
    *info = (ParitasDecoderInfo){.backend = "cpu", "int8", .threads = pt_pool_threads(cpu->pool)};
    pt_processor_name(info->device, sizeof info->device);
    snprintf(info->isa, sizeof info->isa, "%s", pt_isa_name(cpu->isa));
    PT_ALLOC(&cpu->arena, cpu->workers, info->threads, error);
    for (int thread = 0; thread < info->threads; thread++)
        PT_TRY(start_worker(cpu, &cpu->workers[thread], error));
    return PARITAS_OK;
}
