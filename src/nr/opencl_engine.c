// Default min-sum on an OpenCL device. A slot is an upload, up to three kernels and their output.
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/opencl/layout.h"
#include "nr/device_slot.h"
#include "opencl/runtime.h"

enum { BUFFER_BYTES = PT_BUFFER_VALUES * sizeof(int16_t), RECOVER_GROUP = 256, CHECK_GROUP = 256 };

typedef struct OpenclEngine {
    Engine engine;
    const EngineContext *context;
    DeviceProgram program;
    DeviceSlot slot;
    ParitasClMem received, far, gains;
    size_t groups;
    cl_event downloaded;
} OpenclEngine;

static ParitasStatus launch_recover(OpenclEngine *opencl, ParitasError *error) {
    const DeviceSlot *slot = &opencl->slot;
    const size_t group = PT_MIN(RECOVER_GROUP, pt_kernel_group_limit(opencl->program.recover));
    const size_t items = PT_CEIL_DIV((size_t)slot->longest, PT_RECOVERED_BY_ITEM);
    const ParitasArgument arguments[] = {PARITAS_ARGUMENT(slot->input),
                                         PARITAS_ARGUMENT(opencl->engine.soft_buffers),
                                         PARITAS_ARGUMENT(opencl->received)};
    const ParitasLaunch launch = {
        {PT_ROUND_UP(items, group), slot->sent_count}, {group, 1}, arguments, PT_COUNT(arguments)};
    return paritas_kernel_launch(opencl->program.recover, &launch, NULL, error);
}

static ParitasStatus launch_decode(OpenclEngine *opencl, ParitasError *error) {
    const DeviceProgram *program = &opencl->program;
    const DeviceSlot *slot = &opencl->slot;
    const cl_uint jobs = (cl_uint)slot->sent_count, sets = (cl_uint)slot->set_count;
    const cl_uint early_stop = opencl->context->settings.decoder.early_stop;
    const ParitasArgument arguments[] = {PARITAS_ARGUMENT(slot->input),
                                         PARITAS_ARGUMENT(jobs),
                                         PARITAS_ARGUMENT(sets),
                                         PARITAS_ARGUMENT(opencl->received),
                                         PARITAS_ARGUMENT(program->shapes),
                                         PARITAS_ARGUMENT(program->crc_powers),
                                         PARITAS_ARGUMENT(opencl->far),
                                         PARITAS_ARGUMENT(program->far_words),
                                         PARITAS_ARGUMENT(opencl->gains),
                                         PARITAS_ARGUMENT(slot->output),
                                         PARITAS_ARGUMENT(early_stop)};
    const ParitasLaunch launch = {{PT_MIN(opencl->groups, sets) * program->lanes},
                                  {program->lanes},
                                  arguments,
                                  PT_COUNT(arguments)};
    return paritas_kernel_launch(program->decode, &launch, NULL, error);
}

static ParitasStatus launch_check(OpenclEngine *opencl, ParitasError *error) {
    const DeviceSlot *slot = &opencl->slot;
    const size_t group = PT_MIN(CHECK_GROUP, pt_kernel_group_limit(opencl->program.check));
    const cl_uint first_whole = (cl_uint)slot->first_whole,
                  first_verdict = (cl_uint)slot->first_whole_verdict;
    const ParitasArgument arguments[] = {
        PARITAS_ARGUMENT(slot->input), PARITAS_ARGUMENT(first_whole),
        PARITAS_ARGUMENT(slot->output), PARITAS_ARGUMENT(first_verdict),
        PARITAS_ARGUMENT(opencl->program.crc_powers)};
    const ParitasLaunch launch = {
        {slot->whole_count * group}, {group}, arguments, PT_COUNT(arguments)};
    return paritas_kernel_launch(opencl->program.check, &launch, NULL, error);
}

static ParitasStatus enqueue_slot(OpenclEngine *opencl, BlockJob *jobs, size_t count,
                                  ParitasError *error) {
    DeviceSlot *slot = &opencl->slot;
    PT_TRY(pt_device_slot_send(slot, jobs, count, error));
    if (slot->sent_count == 0)
        return PARITAS_OK;
    PT_TRY(launch_recover(opencl, error));
    PT_TRY(launch_decode(opencl, error));
    if (slot->whole_count > 0)
        PT_TRY(launch_check(opencl, error));
    return pt_device_slot_fetch(slot, &opencl->downloaded, error);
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
    pt_device_slot_report(&opencl->slot);
    return PARITAS_OK;
}

static void destroy(Engine *engine) {
    OpenclEngine *opencl = (OpenclEngine *)engine;
    await_download(opencl, NULL);
    const ParitasClMem buffers[] = {opencl->received, opencl->far, opencl->gains,
                                    engine->soft_buffers};
    for (size_t i = 0; i < PT_COUNT(buffers); i++) // NOLINT(bugprone-sizeof-expression)
        paritas_buffer_destroy(opencl->program.device, buffers[i]);
    pt_device_slot_free(&opencl->slot);
    pt_device_program_free(&opencl->program);
    free(opencl);
}

static ParitasStatus create_buffers(OpenclEngine *opencl, ParitasError *error) {
    const ParitasNrSettings *settings = &opencl->context->settings;
    ParitasDevice *device = opencl->program.device;
    const size_t blocks = settings->max_code_blocks;
    opencl->groups = PT_MIN(blocks, 2 * (size_t)paritas_device_info(device)->compute_units);
    const struct {
        ParitasClMem *buffer;
        size_t bytes;
    } wanted[] = {{&opencl->received, blocks * BUFFER_BYTES},
                  {&opencl->far, opencl->groups * opencl->program.far_words * sizeof(cl_uint)},
                  {&opencl->gains, blocks * sizeof(float)},
                  {&opencl->engine.soft_buffers,
                   PT_MAX(settings->max_harq_blocks, 1) * (size_t)BUFFER_BYTES}};
    for (size_t i = 0; i < PT_COUNT(wanted); i++)
        PT_TRY(paritas_buffer_create(device, wanted[i].bytes, wanted[i].buffer, error));
    return PARITAS_OK;
}

// Drivers place buffers and finish kernels at their first use.
static ParitasStatus warm_up(OpenclEngine *opencl, ParitasError *error) {
    uint8_t bits[4];
    BlockJob job = {{{2, 3, 30, PARITAS_NR_CRC24B, 100, 0, 1, 1},
                     &(int8_t){1},
                     PARITAS_LLR_INT8,
                     .iterations = 1,
                     .bits = bits},
                    .device_block = PT_NOT_ON_DEVICE,
                    .whole = &(Whole){.blocks = 1, .share = 6}};
    PT_TRY(submit(&opencl->engine, &job, 1, error));
    return wait_for_slot(&opencl->engine, error);
}

static ParitasStatus create(EngineContext *context, size_t local_bytes, Engine **engine,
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
    PT_TRY(pt_device_program_init(&opencl->program, context, local_bytes, error));
    PT_TRY(pt_device_slot_init(&opencl->slot, &opencl->program, context, error));
    PT_TRY(create_buffers(opencl, error));
    return warm_up(opencl, error);
}

// A driver may refuse more local memory than it reports.
ParitasStatus pt_opencl_engine_create(EngineContext *context, Engine **engine,
                                      ParitasError *error) {
    const ParitasDeviceInfo *info = paritas_device_info(context->info.opencl_device);
    const size_t hoped = pt_hoped_local_bytes(info);
    if (hoped > info->local_bytes && create(context, hoped, engine, NULL) == PARITAS_OK)
        return PARITAS_OK;
    if (*engine)
        destroy(*engine);
    *engine = NULL;
    return create(context, info->local_bytes, engine, error);
}
