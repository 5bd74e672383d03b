#include "nr/device_program.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory_stream.h"
#include "base/numbers.h"
#include "decode/opencl/source.h"
#include "nr/block_plan.h"
#include "nr/device_job.h"
#include "opencl/runtime.h"

_Static_assert((PARITAS_NR_MAX_TBS + 24) / PT_CRC_POWERS < PT_CRC_LEAPS, "leaps for any size");

// Holds the descriptor of any shape whose rows are not cut into parts.
enum { STAGED_WORDS = 1920, ROOM_FOR_STAGING = 64 << 10 };

extern const char pt_nr_slot_source[];

static ParitasStatus build_kernels(DeviceProgram *program, Layout *layout, ParitasError *error) {
    const ParitasDeviceInfo *info = &program->limits;
    char *text = NULL;
    PT_TRY(pt_decoder_source(layout, NULL, info, &text, error));
    // No more registers than a group of 384 can have.
    const ParitasKernelSource source = {
        .text = text, .options = info->nvidia_capability ? "-w -cl-nv-maxrregcount=168" : "-w"};
    ParitasStatus status =
        paritas_kernel_create(program->device, &source, "recover", &program->recover, NULL, error);
    if (status == PARITAS_OK)
        status = paritas_kernel_create(program->device, &source, "decode_blocks", &program->decode,
                                       NULL, error);
    if (status == PARITAS_OK)
        status = paritas_kernel_create(program->device, &source, "check_wholes", &program->check,
                                       NULL, error);
    free(text);
    return status;
}

static ParitasStatus describe(DeviceProgram *program, const BlockShape *shape, Layout *layout,
                              FILE *words, ParitasError *error) {
    BlockPlan plan;
    Descriptor descriptor;
    pt_block_plan_init(&plan, shape, PT_FP16);
    plan.plan.settings.llr_type = PARITAS_LLR_FLOAT16;
    PT_TRY(pt_gpu_layout_init(layout, &plan.plan, &program->limits, error));
    PT_TRY(pt_descriptor(layout, &descriptor, error));
    if (layout->shape.tabled || (layout->staged_words && descriptor.count > layout->staged_words))
        return PT_FAIL(error, PARITAS_ERROR_DEVICE,
                       "the work-groups of %s are too small for transport blocks",
                       program->limits.name);
    program->shape_at[shape->base_graph - 1][shape->lifting][shape->rows] =
        (int32_t)(ftell(words) / (long)sizeof *descriptor.words);
    fwrite(descriptor.words, sizeof *descriptor.words, descriptor.count, words);
    const Shape *made = &layout->shape;
    program->lanes = PT_MAX(program->lanes, made->lanes);
    program->far_words =
        PT_MAX(program->far_words, PT_ROUND_UP(made->state_words - made->local_words, PT_WARP));
    return program->decode ? PARITAS_OK : build_kernels(program, layout, error);
}

// The largest shape comes first, and has rows of every degree for the kernels to be built with.
static ParitasStatus describe_all(DeviceProgram *program, FILE *words, ParitasError *error) {
    const bool staged = program->limits.local_bytes >= ROOM_FOR_STAGING &&
                        program->limits.max_group_size >= PT_NR_MAX_LIFTING;
    for (int32_t graph = 1; graph <= 2; graph++)
        for (int32_t z = PT_NR_MAX_LIFTING; z > 0; z--)
            for (BlockShape shape = pt_largest_shape(graph, z);
                 pt_nr_shift_set(z) >= 0 && shape.rows >= PT_NR_CORE_ROWS; shape.rows--) {
                Layout layout = {.entry = pt_nr_slot_source,
                                 .staged_words = staged ? STAGED_WORDS : 0};
                const ParitasStatus status = describe(program, &shape, &layout, words, error);
                pt_arena_free(&layout.arena);
                PT_TRY(status);
            }
    static const uint32_t padding[STAGED_WORDS]; // the last shape is copied at that length too
    fwrite(padding, sizeof padding, 1, words);
    return PARITAS_OK;
}

static ParitasStatus upload(ParitasDevice *device, const void *host, size_t bytes,
                            ParitasClMem *buffer, ParitasError *error) {
    PT_TRY(paritas_buffer_create(device, bytes, buffer, error));
    return paritas_buffer_write(device, *buffer, 0, host, bytes, error);
}

static ParitasStatus upload_shapes(DeviceProgram *program, ParitasError *error) {
    MemoryStream words;
    PT_TRY(pt_memory_stream_open(&words, error));
    PT_TRY(pt_memory_stream_close(&words, describe_all(program, words.file, error), error));
    const ParitasStatus status =
        upload(program->device, words.bytes, words.length, &program->shapes, error);
    free(words.bytes);
    return status;
}

// Power n is the CRC of a 1 that has n bits after it.
static void fill_powers(const Crcs *crcs, uint32_t *powers) {
    for (size_t crc = 0; crc < PT_COUNT(crcs->of); crc++) {
        const uint32_t polynomial = crcs->of[crc].polynomial;
        uint32_t power = polynomial;
        for (int n = 0; n < PT_CRC_POWERS; n++, power = pt_crc_times_x(polynomial, power))
            *powers++ = power;
    }
    const uint32_t polynomial = crcs->of[PARITAS_NR_CRC24A].polynomial;
    const uint32_t *of_whole = powers - PT_CRC_LEAPS_AT + PARITAS_NR_CRC24A * PT_CRC_POWERS;
    powers[0] = 1 << 8;
    for (int n = 1; n < PT_CRC_LEAPS; n++)
        powers[n] = pt_crc_multiply(polynomial, of_whole[PT_CRC_POWERS - 24], powers[n - 1] >> 8);
}

ParitasStatus pt_device_program_init(DeviceProgram *program, const EngineContext *context,
                                     size_t local_bytes, ParitasError *error) {
    program->device = context->info.opencl_device;
    program->limits = *paritas_device_info(program->device);
    program->limits.local_bytes = local_bytes;
    PT_TRY(upload_shapes(program, error));
    while (pt_kernel_narrows(program->decode, program->lanes, &program->limits)) {
        pt_device_program_free(program);
        *program = (DeviceProgram){.device = program->device, .limits = program->limits};
        PT_TRY(upload_shapes(program, error));
    }
    uint32_t powers[PT_CRC_LEAPS_AT + PT_CRC_LEAPS];
    fill_powers(&context->crcs, powers);
    return upload(program->device, powers, sizeof powers, &program->crc_powers, error);
}

void pt_device_program_free(DeviceProgram *program) {
    paritas_kernel_destroy(program->recover);
    paritas_kernel_destroy(program->decode);
    paritas_kernel_destroy(program->check);
    paritas_buffer_destroy(program->device, program->shapes);
    paritas_buffer_destroy(program->device, program->crc_powers);
}
