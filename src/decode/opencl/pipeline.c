#include "decode/opencl/pipeline.h"

#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/processor.h"
#include "opencl/runtime.h"

enum { MB = 1 << 20, USUAL_CHUNK = 12 * MB, MAX_CHUNK = 48 * MB, COPY_PIECE = MB / 4, COPIERS = 8 };

static size_t choose_chunk_frames(const Pipeline *pipeline, const ParitasDecoderInfo *info) {
    const Launcher *launcher = pipeline->launcher;
    const uint64_t expected = launcher->layout.plan->settings.expected_frames;
    const size_t largest =
        PT_MAX(PT_MAX(info->input_bytes, info->output_bytes),
               PT_MAX(pipeline->frame_bytes[PT_SYNDROMES], sizeof(ParitasFrameResult)));
    const size_t wave = launcher->groups * launcher->set_frames;
    size_t frames = PT_MIN(PT_ROUND_UP(USUAL_CHUNK / largest + 1, wave), MAX_CHUNK / largest);
    frames = PT_MIN(frames, info->batch_frames);
    return PT_MAX(1, expected ? PT_MIN(frames, expected) : frames);
}

static ParitasStatus create_queue(ParitasDevice *device, cl_command_queue *queue,
                                  ParitasError *error) {
    cl_int code = CL_SUCCESS;
    *queue = pt_cl(device)->clCreateCommandQueue(paritas_device_cl_context(device),
                                                 paritas_device_cl_id(device), 0, &code);
    return pt_cl_check(code, "create a queue", error);
}

ParitasStatus pt_pipeline_init(Pipeline *pipeline, Launcher *launcher,
                               const ParitasDecoderInfo *info, ParitasError *error) {
    ParitasDevice *device = launcher->device;
    const Plan *plan = launcher->layout.plan;
    *pipeline = (Pipeline){.launcher = launcher,
                           .frame_bytes = {info->input_bytes,
                                           pt_packed_bytes((size_t)plan->syndrome.length),
                                           info->output_bytes, sizeof(ParitasFrameResult)}};
    pipeline->chunk_frames = choose_chunk_frames(pipeline, info);
    PT_TRY(create_queue(device, &pipeline->up, error));
    PT_TRY(create_queue(device, &pipeline->down, error));
    const bool discrete = paritas_device_info(device)->type != PARITAS_DEVICE_CPU;
    const int threads = plan->settings.threads ? plan->settings.threads : pt_core_count();
    PT_TRY(pt_pool_create(discrete ? PT_MIN(threads, COPIERS) : 1, &pipeline->copiers, error));
    for (Stage *stage = pipeline->stages; stage < pipeline->stages + PT_STAGES; stage++) {
        for (int a = 0; a < PT_ARRAYS; a++) {
            const size_t bytes = PT_MAX(pipeline->chunk_frames * pipeline->frame_bytes[a], 1);
            PT_TRY(paritas_buffer_create(device, bytes, &stage->device[a], error));
            PT_TRY(paritas_pinned_create(device, bytes, &stage->pinned[a], error));
        }
    }
    // Pooled buffers may still be in use in the device's queue, which ours do not wait for.
    return paritas_device_finish(device, error);
}

void pt_pipeline_free(Pipeline *pipeline) {
    if (!pipeline->launcher)
        return;
    ParitasDevice *device = pipeline->launcher->device;
    for (Stage *stage = pipeline->stages; stage < pipeline->stages + PT_STAGES; stage++) {
        for (int a = 0; a < PT_ARRAYS; a++) {
            paritas_buffer_destroy(device, stage->device[a]);
            paritas_pinned_destroy(device, stage->pinned[a]);
        }
    }
    if (pt_cl_usable(NULL) != PARITAS_OK)
        return;
    pt_pool_destroy(pipeline->copiers);
    if (pipeline->up)
        pt_cl(device)->clReleaseCommandQueue(pipeline->up);
    if (pipeline->down)
        pt_cl(device)->clReleaseCommandQueue(pipeline->down);
}

typedef struct Copy {
    char *to;
    const char *from;
    size_t bytes;
} Copy;

static void copy_piece(void *context, size_t piece, int thread) {
    (void)thread;
    const Copy *copy = context;
    const size_t first = piece * COPY_PIECE;
    memcpy(copy->to + first, copy->from + first, PT_MIN(copy->bytes - first, COPY_PIECE));
}

static void copy_with_all(Pipeline *pipeline, Copy copy) {
    pt_pool_run(pipeline->copiers, PT_CEIL_DIV(copy.bytes, COPY_PIECE), copy_piece, &copy);
}

// A stage's part of one of the caller's arrays.
typedef struct Part {
    char *host;
    size_t bytes;
    bool pinned; // the device can copy it where it lies
} Part;

static Part part_of(const Pipeline *pipeline, const Stage *stage, const ParitasBatch *batch,
                    int array) {
    const void *const arrays[] = {batch->llrs, batch->syndromes, batch->output, batch->results};
    const size_t frame_bytes = pipeline->frame_bytes[array];
    if (!arrays[array] || frame_bytes == 0)
        return (Part){0};
    const bool shared = array == PT_LLRS && batch->shared_llrs;
    Part part = {(char *)arrays[array] + (shared ? 0 : stage->first * frame_bytes),
                 (shared ? 1 : stage->frames) * frame_bytes, false};
    part.pinned = pt_is_pinned(pipeline->launcher->device, part.host, part.bytes);
    return part;
}

// Copies the arrays `first` and `first` + 1, up if they are inputs, else down. Only the last copy
// gives an event, as the queue is in order.
static ParitasStatus transfer(Pipeline *pipeline, Stage *stage, const ParitasBatch *batch,
                              int first, cl_command_queue queue, cl_event after, cl_event *done,
                              ParitasError *error) {
    const ClApi *cl = pt_cl(pipeline->launcher->device);
    const Part parts[] = {part_of(pipeline, stage, batch, first),
                          part_of(pipeline, stage, batch, first + 1)};
    const cl_event *wait_for = after ? &after : NULL;
    for (int i = 0; i < 2; i++) {
        const Part *part = &parts[i];
        if (!part->bytes)
            continue;
        void *host = part->pinned ? part->host : stage->pinned[first + i];
        cl_mem buffer = stage->device[first + i];
        cl_event *event = i == 1 || !parts[1].bytes ? done : NULL;
        if (first == PT_LLRS && !part->pinned)
            copy_with_all(pipeline, (Copy){host, part->host, part->bytes});
        const cl_int code = first == PT_LLRS
                                ? cl->clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, part->bytes,
                                                           host, after != NULL, wait_for, event)
                                : cl->clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, part->bytes,
                                                          host, after != NULL, wait_for, event);
        PT_TRY(pt_cl_check(code, "copy frames", error));
    }
    return PARITAS_OK;
}

static ParitasStatus flush(const Pipeline *pipeline, cl_command_queue queue, ParitasError *error) {
    return pt_cl_check(pt_cl(pipeline->launcher->device)->clFlush(queue), "start decoding", error);
}

static ParitasStatus start_stage(Pipeline *pipeline, Stage *stage, const ParitasBatch *batch,
                                 ParitasError *error) {
    cl_command_queue queue = paritas_device_cl_queue(pipeline->launcher->device);
    const ParitasDeviceBatch chunk = {stage->frames,
                                      stage->device[PT_LLRS],
                                      stage->device[PT_OUTPUT],
                                      stage->device[PT_RESULTS],
                                      stage->device[PT_SYNDROMES],
                                      batch->shared_llrs};
    if (stage->frames == batch->frames) { // nothing to overlap, and one queue answers sooner
        PT_TRY(transfer(pipeline, stage, batch, PT_LLRS, queue, NULL, NULL, error));
        PT_TRY(pt_launch(pipeline->launcher, &chunk, NULL, NULL, error));
        PT_TRY(transfer(pipeline, stage, batch, PT_OUTPUT, queue, NULL, NULL, error));
        return paritas_device_finish(pipeline->launcher->device, error);
    }
    PT_TRY(transfer(pipeline, stage, batch, PT_LLRS, pipeline->up, NULL, &stage->uploaded, error));
    PT_TRY(flush(pipeline, pipeline->up, error));
    PT_TRY(pt_launch(pipeline->launcher, &chunk, stage->uploaded, &stage->decoded, error));
    PT_TRY(flush(pipeline, queue, error));
    PT_TRY(transfer(pipeline, stage, batch, PT_OUTPUT, pipeline->down, stage->decoded,
                    &stage->downloaded, error));
    return flush(pipeline, pipeline->down, error);
}

static void clear_stage(const Pipeline *pipeline, Stage *stage) {
    cl_event *events[] = {&stage->uploaded, &stage->decoded, &stage->downloaded};
    for (size_t i = 0; i < PT_COUNT(events); i++) {
        if (*events[i])
            pt_cl(pipeline->launcher->device)->clReleaseEvent(*events[i]);
        *events[i] = NULL;
    }
    stage->frames = 0;
}

static ParitasStatus finish_stage(Pipeline *pipeline, Stage *stage, const ParitasBatch *batch,
                                  ParitasError *error) {
    cl_event last = stage->downloaded ? stage->downloaded : stage->decoded;
    if (last)
        PT_TRY(pt_cl_check(pt_cl(pipeline->launcher->device)->clWaitForEvents(1, &last), "decode",
                           error));
    for (int array = PT_OUTPUT; array < PT_ARRAYS && stage->frames; array++) {
        const Part part = part_of(pipeline, stage, batch, array);
        if (!part.pinned)
            copy_with_all(pipeline, (Copy){part.host, stage->pinned[array], part.bytes});
    }
    clear_stage(pipeline, stage);
    return PARITAS_OK;
}

static ParitasStatus run_stages(Pipeline *pipeline, const ParitasBatch *batch,
                                ParitasError *error) {
    const size_t chunks = PT_CEIL_DIV(batch->frames, pipeline->chunk_frames);
    for (size_t chunk = 0; chunk < chunks + PT_STAGES; chunk++) {
        Stage *stage = &pipeline->stages[chunk % PT_STAGES];
        PT_TRY(finish_stage(pipeline, stage, batch, error));
        if (chunk >= chunks)
            continue;
        stage->first = chunk * pipeline->chunk_frames;
        stage->frames = PT_MIN(batch->frames - stage->first, pipeline->chunk_frames);
        PT_TRY(start_stage(pipeline, stage, batch, error));
    }
    return PARITAS_OK;
}

ParitasStatus pt_pipeline_run(Pipeline *pipeline, const ParitasBatch *batch, ParitasError *error) {
    const ParitasStatus status = run_stages(pipeline, batch, error);
    if (status != PARITAS_OK) { // the caller may free its arrays as soon as this returns
        ParitasDevice *device = pipeline->launcher->device;
        pt_cl(device)->clFinish(pipeline->up);
        paritas_device_finish(device, NULL);
        pt_cl(device)->clFinish(pipeline->down);
        for (Stage *stage = pipeline->stages; stage < pipeline->stages + PT_STAGES; stage++)
            clear_stage(pipeline, stage);
    }
    return status;
}
