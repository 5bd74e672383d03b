// Default min-sum on an OpenCL device. A slot is one upload, two kernels and one download.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "nr/device_job.h"
#include "nr/device_program.h"
#include "nr/recover.h"
#include "opencl/runtime.h"

enum {
    BUFFER_BYTES = PT_BUFFER_VALUES * sizeof(int16_t),
    REPORT_BYTES = sizeof(ParitasFrameResult) + sizeof(uint32_t),
    RECOVER_GROUP = 256,
    // Fewer bytes are copied sooner than a transfer of their own would start.
    WORTH_A_TRANSFER = 64 << 10,
};
_Static_assert(PT_BUFFER_VALUES == PARITAS_NR_MAX_BUFFER, "the kernels' copy");

typedef struct OpenclEngine {
    Engine engine;
    const EngineContext *context;
    DeviceProgram program;
    ParitasClMem input, received, far, gains, output;
    size_t input_bytes, groups;
    uint8_t *up, *down; // pinned twins of `input` and `output`
    int16_t soft[PARITAS_NR_MAX_BUFFER];

    // The slot under way. Its input has the jobs, then copied LLRs, and from the end pinned ones.
    BlockJob **sent;
    size_t sent_count, set_count, copied_end, pinned_start, raw_bytes, output_end;
    int32_t longest;
    cl_event downloaded;
} OpenclEngine;

static ParitasStatus enqueue_upload(OpenclEngine *opencl, size_t offset, const void *host,
                                    size_t bytes, ParitasError *error) {
    const ParitasDevice *device = opencl->program.device;
    return pt_cl_check(pt_cl(device)->clEnqueueWriteBuffer(paritas_device_cl_queue(device),
                                                           opencl->input, CL_FALSE, offset, bytes,
                                                           host, 0, NULL, NULL),
                       "send a slot", error);
}

static size_t llr_bytes(const BlockJob *job) {
    return (size_t)job->io.block.coded_bits << (job->io.llr_type == PARITAS_LLR_INT16);
}

static size_t copy_llrs(OpenclEngine *opencl, const void *llrs, size_t bytes) {
    const size_t place = opencl->copied_end;
    memcpy(opencl->up + place, llrs, bytes);
    opencl->copied_end += PT_ROUND_UP(bytes, 2);
    return place;
}

// Joins the set before it, if that has room and the same shape.
static void add_to_set(OpenclEngine *opencl, DeviceJob *jobs, const DeviceJob *job) {
    DeviceJob *set = opencl->set_count ? &jobs[opencl->set_count - 1] : NULL;
    const DeviceJob *other = set && set->set_frames == 1 ? &jobs[set->set_first] : NULL;
    if (other && other->shape == job->shape && other->bits == job->bits &&
        other->crc_powers == job->crc_powers && other->iterations == job->iterations) {
        set->set_frames++;
        return;
    }
    set = &jobs[opencl->set_count++];
    set->set_first = (int)(job - jobs);
    set->set_frames = 1;
}

// `source` describes the LLRs at `place`, which for a job combined here are not its own.
static void add_job(OpenclEngine *opencl, BlockJob *job, const BlockJob *source, size_t place) {
    const ParitasNrBlock *block = &job->io.block;
    const Circle circle = pt_job_circle(source);
    const int32_t extent = PT_MAX(source->held, pt_job_extent(source));
    const int32_t rows = pt_nr_rows_reached(block, extent);
    const int32_t punctured = PT_NR_PUNCTURED_COLUMNS * block->lifting;
    const int32_t parity = pt_nr_message_bits(block) - punctured;
    DeviceJob *jobs = (DeviceJob *)opencl->up, *added = &jobs[opencl->sent_count];
    *added =
        (DeviceJob){.llrs = (int)place,
                    .wide = source->io.llr_type == PARITAS_LLR_INT16,
                    .symbols = source->io.block.coded_bits / source->io.block.qm,
                    .qm = source->io.block.qm,
                    .circle_length = circle.length,
                    .circle_start = circle.start,
                    .circle_filler_at = circle.filler_at,
                    .circle_filler = circle.filler,
                    .known_first = block->bits - punctured,
                    .known_end = parity,
                    .length = parity + rows * block->lifting,
                    .soft_buffer = source->device_block,
                    .held = source->held,
                    .extent = extent,
                    .halvings = source->halvings,
                    .shape = opencl->program.shape_at[block->base_graph - 1][block->lifting][rows],
                    .bits = block->bits,
                    .crc_powers = block->crc == PARITAS_NR_NO_CRC ? -1 : block->crc * PT_CRC_POWERS,
                    .iterations = job->io.iterations,
                    .output = (int)opencl->output_end};
    opencl->output_end += pt_packed_bytes(pt_nr_message_bits(block));
    opencl->longest = PT_MAX(opencl->longest, added->length);
    opencl->sent[opencl->sent_count++] = job;
    add_to_set(opencl, jobs, added);
}

static void combine_here(OpenclEngine *opencl, BlockJob *job) {
    int16_t *soft = job->io.soft ? job->io.soft : opencl->soft;
    const int32_t extent = pt_recover(job, soft);
    if (extent == 0)
        pt_report_nothing_received(job);
    if (extent == 0 || pt_abandon_block(job))
        return;
    BlockJob sums = {
        .io = {.block = job->io.block, .llr_type = PARITAS_LLR_INT16, .in_buffer_order = true},
        .device_block = PT_NOT_ON_DEVICE};
    sums.io.block.coded_bits = extent;
    sums.io.block.qm = 1;
    add_job(opencl, job, &sums, copy_llrs(opencl, soft, llr_bytes(&sums)));
}

// How many of these jobs can go to the device as they are, with their LLRs in one piece.
static size_t raw_run(const OpenclEngine *opencl, const BlockJob *jobs, size_t count,
                      size_t *bytes) {
    const size_t room = 2 * (size_t)opencl->context->settings.max_coded_bits - opencl->raw_bytes;
    size_t run = 0;
    for (*bytes = 0; run < count; *bytes += llr_bytes(&jobs[run++])) {
        const ParitasNrBlockReception *io = &jobs[run].io;
        if (io->soft || io->in_buffer_order || io->host.abandon ||
            io->llr_type != jobs->io.llr_type || *bytes + llr_bytes(&jobs[run]) > room ||
            io->llrs != (const uint8_t *)jobs->io.llrs + *bytes)
            break;
    }
    return run;
}

static ParitasStatus add_jobs(OpenclEngine *opencl, BlockJob *jobs, size_t count,
                              ParitasError *error) {
    for (BlockJob *job = jobs; job < jobs + count;) {
        size_t bytes = 0, place = 0;
        const BlockJob *end = job + raw_run(opencl, job, jobs + count - job, &bytes);
        opencl->raw_bytes += bytes;
        if (end == job) {
            combine_here(opencl, job++);
            continue;
        }
        if (bytes >= WORTH_A_TRANSFER &&
            pt_is_pinned(opencl->program.device, job->io.llrs, bytes)) {
            place = opencl->pinned_start -= PT_ROUND_UP(bytes, 2);
            PT_TRY(enqueue_upload(opencl, place, job->io.llrs, bytes, error));
        } else {
            place = copy_llrs(opencl, job->io.llrs, bytes);
        }
        for (; job < end; place += llr_bytes(job++))
            add_job(opencl, job, job, place);
    }
    return PARITAS_OK;
}

static ParitasStatus launch(OpenclEngine *opencl, ParitasError *error) {
    const DeviceProgram *program = &opencl->program;
    const size_t group =
        PT_MIN(RECOVER_GROUP, paritas_device_info(program->device)->max_group_size);
    const size_t items = PT_CEIL_DIV((size_t)opencl->longest, PT_RECOVERED_BY_ITEM);
    const ParitasArgument buffers[] = {PARITAS_ARGUMENT(opencl->input),
                                       PARITAS_ARGUMENT(opencl->engine.soft_buffers),
                                       PARITAS_ARGUMENT(opencl->received)};
    const ParitasLaunch recover = {
        {PT_ROUND_UP(items, group), opencl->sent_count}, {group, 1}, buffers, PT_COUNT(buffers)};
    PT_TRY(paritas_kernel_launch(program->recover, &recover, NULL, error));

    const cl_uint jobs = (cl_uint)opencl->sent_count, sets = (cl_uint)opencl->set_count;
    const cl_uint early_stop = opencl->context->settings.decoder.early_stop;
    const ParitasArgument arguments[] = {PARITAS_ARGUMENT(opencl->input),
                                         PARITAS_ARGUMENT(jobs),
                                         PARITAS_ARGUMENT(sets),
                                         PARITAS_ARGUMENT(opencl->received),
                                         PARITAS_ARGUMENT(program->shapes),
                                         PARITAS_ARGUMENT(program->crc_powers),
                                         PARITAS_ARGUMENT(opencl->far),
                                         PARITAS_ARGUMENT(program->far_words),
                                         PARITAS_ARGUMENT(opencl->gains),
                                         PARITAS_ARGUMENT(opencl->output),
                                         PARITAS_ARGUMENT(early_stop),
                                         {PT_MAX(program->local_words, 1) * sizeof(cl_uint), NULL}};
    const ParitasLaunch decode = {{PT_MIN(opencl->groups, sets) * program->lanes},
                                  {program->lanes},
                                  arguments,
                                  PT_COUNT(arguments)};
    return paritas_kernel_launch(program->decode, &decode, NULL, error);
}

static ParitasStatus enqueue_slot(OpenclEngine *opencl, BlockJob *jobs, size_t count,
                                  ParitasError *error) {
    const ParitasDevice *device = opencl->program.device;
    cl_command_queue queue = paritas_device_cl_queue(device);
    opencl->sent_count = opencl->set_count = opencl->raw_bytes = 0;
    opencl->longest = 0;
    opencl->copied_end = count * sizeof(DeviceJob);
    opencl->pinned_start = opencl->input_bytes;
    opencl->output_end = count * REPORT_BYTES;
    PT_TRY(add_jobs(opencl, jobs, count, error));
    if (opencl->sent_count == 0)
        return PARITAS_OK;
    PT_TRY(enqueue_upload(opencl, 0, opencl->up, opencl->copied_end, error));
    PT_TRY(launch(opencl, error));
    PT_TRY(pt_cl_check(pt_cl(device)->clEnqueueReadBuffer(queue, opencl->output, CL_FALSE, 0,
                                                          opencl->output_end, opencl->down, 0, NULL,
                                                          &opencl->downloaded),
                       "fetch a slot", error));
    return pt_cl_check(pt_cl(device)->clFlush(queue), "start a slot", error);
}

static ParitasStatus await_download(OpenclEngine *opencl, ParitasError *error) {
    if (!opencl->downloaded)
        return PARITAS_OK;
    PT_TRY(pt_cl_usable(error));
    const ClApi *cl = pt_cl(opencl->program.device);
    const cl_int code = cl->clWaitForEvents(1, &opencl->downloaded);
    cl->clReleaseEvent(opencl->downloaded);
    opencl->downloaded = NULL;
    return pt_cl_check(code, "decode a slot", error);
}

static ParitasStatus submit(Engine *engine, BlockJob *jobs, size_t count, ParitasError *error) {
    OpenclEngine *opencl = (OpenclEngine *)engine;
    PT_TRY(pt_cl_usable(error));
    const ParitasStatus status = enqueue_slot(opencl, jobs, count, error);
    if (status != PARITAS_OK) { // nothing may go on reading the caller's LLRs
        await_download(opencl, NULL);
        paritas_device_finish(opencl->program.device, NULL);
    }
    return status;
}

static ParitasStatus wait_for_slot(Engine *engine, ParitasError *error) {
    OpenclEngine *opencl = (OpenclEngine *)engine;
    PT_TRY(await_download(opencl, error));
    const DeviceJob *jobs = (const DeviceJob *)opencl->up;
    const ParitasFrameResult *results = (const ParitasFrameResult *)opencl->down;
    const uint32_t *verdicts = (const uint32_t *)(results + opencl->sent_count);
    for (size_t i = 0; i < opencl->sent_count; i++) {
        BlockJob *job = opencl->sent[i];
        // A silent block has a gain of 0, which turns the infinities of its filler into NaN.
        if (results[i].status == PARITAS_FRAME_NO_INFORMATION ||
            results[i].status == PARITAS_FRAME_NAN) {
            pt_report_nothing_received(job);
            continue;
        }
        const bool parity = verdicts[i] & PT_VERDICT_PARITY, crc = verdicts[i] & PT_VERDICT_CRC;
        job->io.result = (ParitasNrBlockResult){results[i].iterations, .passed = parity && crc,
                                                .parity = parity, .crc = crc};
        memcpy(job->io.bits, opencl->down + jobs[i].output, pt_packed_bytes(job->io.block.bits));
        if (job->io.host.accept)
            pt_judge_block(job, &opencl->context->crcs, parity);
    }
    return PARITAS_OK;
}

static void destroy(Engine *engine) {
    OpenclEngine *opencl = (OpenclEngine *)engine;
    ParitasDevice *device = opencl->program.device;
    await_download(opencl, NULL);
    const ParitasClMem buffers[] = {opencl->input, opencl->received, opencl->far,
                                    opencl->gains, opencl->output,   engine->soft_buffers};
    for (size_t i = 0; i < PT_COUNT(buffers); i++) // NOLINT(bugprone-sizeof-expression)
        paritas_buffer_destroy(device, buffers[i]);
    paritas_pinned_destroy(device, opencl->up);
    paritas_pinned_destroy(device, opencl->down);
    pt_device_program_free(&opencl->program);
    free(opencl->sent);
    free(opencl);
}

static ParitasStatus create_buffers(OpenclEngine *opencl, ParitasError *error) {
    const ParitasNrSettings *settings = &opencl->context->settings;
    ParitasDevice *device = opencl->program.device;
    const size_t blocks = settings->max_code_blocks;
    const size_t output_bytes = blocks * (REPORT_BYTES + PARITAS_NR_MAX_BLOCK_BYTES);
    opencl->input_bytes =
        blocks * (sizeof(DeviceJob) + BUFFER_BYTES) + 2 * (size_t)settings->max_coded_bits;
    opencl->groups = PT_MIN(blocks, 2 * (size_t)paritas_device_info(device)->compute_units);
    PT_REQUIRE(opencl->input_bytes <= INT32_MAX, error,
               "max_code_blocks and max_coded_bits ask for more than 2 GiB a slot");
    const struct {
        ParitasClMem *buffer;
        size_t bytes;
    } wanted[] = {{&opencl->input, opencl->input_bytes},
                  {&opencl->received, blocks * BUFFER_BYTES},
                  {&opencl->far, opencl->groups * opencl->program.far_words * sizeof(cl_uint)},
                  {&opencl->gains, blocks * sizeof(float)},
                  {&opencl->output, output_bytes},
                  {&opencl->engine.soft_buffers,
                   PT_MAX(settings->max_harq_blocks, 1) * (size_t)BUFFER_BYTES}};
    for (size_t i = 0; i < PT_COUNT(wanted); i++)
        PT_TRY(paritas_buffer_create(device, wanted[i].bytes, wanted[i].buffer, error));
    PT_TRY(paritas_pinned_create(device, opencl->input_bytes, (void **)&opencl->up, error));
    PT_TRY(paritas_pinned_create(device, output_bytes, (void **)&opencl->down, error));
    opencl->sent = calloc(blocks, sizeof(void *));
    return opencl->sent ? PARITAS_OK : PT_OUT_OF_MEMORY(error);
}

// Drivers place buffers and finish kernels at their first use.
static ParitasStatus warm_up(OpenclEngine *opencl, ParitasError *error) {
    uint8_t bits[3];
    BlockJob job = {{{2, 2, 20, PARITAS_NR_CRC16, 100, 0, 1, 1},
                     &(int8_t){1},
                     PARITAS_LLR_INT8,
                     .iterations = 1,
                     .bits = bits},
                    .device_block = PT_NOT_ON_DEVICE};
    PT_TRY(submit(&opencl->engine, &job, 1, error));
    return wait_for_slot(&opencl->engine, error);
}

ParitasStatus pt_opencl_engine_create(EngineContext *context, Engine **engine,
                                      ParitasError *error) {
    OpenclEngine *opencl = calloc(1, sizeof *opencl);
    if (!opencl)
        return PT_OUT_OF_MEMORY(error);
    *engine = &opencl->engine;
    opencl->engine = (Engine){.submit = submit, .wait = wait_for_slot, .destroy = destroy};
    opencl->context = context;
    ParitasDecoderInfo *info = &context->info;
    *info = (ParitasDecoderInfo){.backend = "opencl", "fp16", .opencl_device = info->opencl_device};
    snprintf(info->device, sizeof info->device, "%s",
             paritas_device_info(info->opencl_device)->name);
    PT_TRY(pt_device_program_init(&opencl->program, context, error));
    PT_TRY(create_buffers(opencl, error));
    return warm_up(opencl, error);
}
