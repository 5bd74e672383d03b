#include "nr/device_slot.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/pages.h"
#include "nr/recover.h"

enum {
    WORD_BYTES = sizeof(uint32_t),
    REPORT_BYTES = sizeof(ParitasFrameResult) + WORD_BYTES,
    // Fewer bytes are copied sooner than a transfer of their own would start.
    WORTH_A_TRANSFER = 64 << 10,
};

ParitasStatus pt_device_slot_init(DeviceSlot *slot, const DeviceProgram *program,
                                  const EngineContext *context, ParitasError *error) {
    slot->program = program;
    slot->context = context;
    const size_t blocks = context->settings.max_code_blocks;
    const size_t output_bytes =
        blocks * (REPORT_BYTES + PARITAS_NR_MAX_BLOCK_BYTES + WORD_BYTES) + PT_CACHE_LINE;
    slot->input_bytes =
        blocks * (sizeof(DeviceJob) + sizeof(DeviceWhole) + WORD_BYTES + sizeof slot->soft) +
        2 * (size_t)context->settings.max_coded_bits;
    PT_REQUIRE(slot->input_bytes <= INT32_MAX, error,
               "max_code_blocks and max_coded_bits ask for more than 2 GiB a slot");
    PT_TRY(paritas_buffer_create(program->device, slot->input_bytes, &slot->input, error));
    PT_TRY(paritas_pinned_create(program->device, slot->input_bytes, (void **)&slot->up, error));
    PT_TRY(pt_shared_create(program->device, output_bytes, (void **)&slot->down, &slot->output,
                            error));
    slot->down_is_output = slot->output != NULL;
    if (!slot->down_is_output)
        PT_TRY(paritas_buffer_create(program->device, output_bytes, &slot->output, error));
    slot->sent = calloc(blocks, sizeof(void *));
    slot->wholes = calloc(blocks, sizeof(void *));
    return slot->sent && slot->wholes ? PARITAS_OK : PT_OUT_OF_MEMORY(error);
}

void pt_device_slot_free(DeviceSlot *slot) {
    if (!slot->program)
        return;
    ParitasDevice *device = slot->program->device;
    paritas_buffer_destroy(device, slot->input);
    if (!slot->down_is_output)
        paritas_buffer_destroy(device, slot->output);
    paritas_pinned_destroy(device, slot->up);
    paritas_pinned_destroy(device, slot->down);
    free(slot->sent);
    free(slot->wholes);
}

static ParitasStatus enqueue_upload(DeviceSlot *slot, size_t offset, const void *host, size_t bytes,
                                    ParitasError *error) {
    const ParitasDevice *device = slot->program->device;
    return pt_cl_check(pt_cl(device)->clEnqueueWriteBuffer(paritas_device_cl_queue(device),
                                                           slot->input, CL_FALSE, offset, bytes,
                                                           host, 0, NULL, NULL),
                       "send a slot", error);
}

static size_t llr_bytes(const BlockJob *job) {
    return (size_t)job->io.block.coded_bits << (job->io.llr_type == PARITAS_LLR_INT16);
}

static size_t copy_up(DeviceSlot *slot, const void *from, size_t bytes) {
    const size_t place = slot->copied_end;
    memcpy(slot->up + place, from, bytes);
    slot->copied_end += PT_ROUND_UP(bytes, WORD_BYTES);
    return place;
}

// Joins the set before it, if that has room and the same shape.
static void add_to_set(DeviceSlot *slot, DeviceJob *jobs, const DeviceJob *job) {
    DeviceJob *set = slot->set_count ? &jobs[slot->set_count - 1] : NULL;
    const DeviceJob *other = set && set->set_frames == 1 ? &jobs[set->set_first] : NULL;
    if (other && other->shape == job->shape && other->bits == job->bits &&
        other->crc_powers == job->crc_powers && other->iterations == job->iterations &&
        (other->piece == PT_NO_PIECE) == (job->piece == PT_NO_PIECE)) {
        set->set_frames++;
        return;
    }
    set = &jobs[slot->set_count++];
    set->set_first = (int)(job - jobs);
    set->set_frames = 1;
}

// Code blocks that passed earlier get no job, and their bits are here, so their pieces go along.
static void add_whole(DeviceSlot *slot, Whole *whole) {
    uint32_t *words = (uint32_t *)slot->up;
    const Crc *crc = &slot->context->crcs.of[PARITAS_NR_CRC24A];
    slot->first_piece = slot->copied_end / WORD_BYTES;
    slot->copied_end += (size_t)whole->blocks * WORD_BYTES;
    for (int32_t r = 0; r < whole->blocks; r++)
        words[slot->first_piece + r] = whole->kept && whole->kept[r].passed
                                           ? pt_crc(crc, whole->kept[r].bits, whole->share)
                                           : 0;
    ((DeviceWhole *)(words + slot->first_whole))[slot->whole_count] =
        (DeviceWhole){(int)slot->first_piece, whole->blocks, whole->share};
    slot->wholes[slot->whole_count++] = whole;
}

static int piece_of(DeviceSlot *slot, const BlockJob *job) {
    if (!job->whole)
        return PT_NO_PIECE;
    if (slot->whole_count == 0 || slot->wholes[slot->whole_count - 1] != job->whole)
        add_whole(slot, job->whole);
    return (int)slot->first_piece + job->index;
}

// `source` describes the LLRs at `place`, which for a job combined here are not its own.
static void add_job(DeviceSlot *slot, BlockJob *job, const BlockJob *source, size_t place) {
    const ParitasNrBlock *block = &job->io.block;
    const Circle circle = pt_job_circle(source);
    const int32_t extent = PT_MAX(source->held, pt_job_extent(source));
    const int32_t rows = pt_nr_rows_reached(block, extent);
    const int32_t punctured = PT_NR_PUNCTURED_COLUMNS * block->lifting;
    const int32_t parity = pt_nr_message_bits(block) - punctured;
    DeviceJob *jobs = (DeviceJob *)slot->up, *added = &jobs[slot->sent_count];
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
                    .shape = slot->program->shape_at[block->base_graph - 1][block->lifting][rows],
                    .bits = block->bits,
                    .crc_powers = block->crc == PARITAS_NR_NO_CRC ? -1 : block->crc * PT_CRC_POWERS,
                    .iterations = job->io.iterations,
                    .output = (int)slot->output_end,
                    .piece = piece_of(slot, job)};
    slot->output_end += pt_packed_bytes(pt_nr_message_bits(block));
    slot->longest = PT_MAX(slot->longest, added->length);
    slot->sent[slot->sent_count++] = job;
    add_to_set(slot, jobs, added);
}

static void combine_here(DeviceSlot *slot, BlockJob *job) {
    int16_t *soft = job->io.soft ? job->io.soft : slot->soft;
    const int32_t extent = pt_combine_block(job, soft);
    if (extent == 0)
        return;
    BlockJob sums = {
        .io = {.block = job->io.block, .llr_type = PARITAS_LLR_INT16, .in_buffer_order = true},
        .device_block = PT_NOT_ON_DEVICE};
    sums.io.block.coded_bits = extent;
    sums.io.block.qm = 1;
    add_job(slot, job, &sums, copy_up(slot, soft, llr_bytes(&sums)));
}

// How many of these jobs can go to the device as they are, with their LLRs in one piece.
static size_t raw_run(const DeviceSlot *slot, const BlockJob *jobs, size_t count, size_t *bytes) {
    const size_t room = 2 * (size_t)slot->context->settings.max_coded_bits - slot->raw_bytes;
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

static ParitasStatus add_jobs(DeviceSlot *slot, BlockJob *jobs, size_t count, ParitasError *error) {
    for (BlockJob *job = jobs; job < jobs + count;) {
        size_t bytes = 0, place = 0;
        const BlockJob *end = job + raw_run(slot, job, jobs + count - job, &bytes);
        slot->raw_bytes += bytes;
        if (end == job) {
            combine_here(slot, job++);
            continue;
        }
        if (bytes >= WORTH_A_TRANSFER && pt_is_pinned(slot->program->device, job->io.llrs, bytes)) {
            place = slot->pinned_start -= PT_ROUND_UP(bytes, 2);
            PT_TRY(enqueue_upload(slot, place, job->io.llrs, bytes, error));
        } else {
            place = copy_up(slot, job->io.llrs, bytes);
        }
        for (; job < end; place += llr_bytes(job++))
            add_job(slot, job, job, place);
    }
    return PARITAS_OK;
}

static size_t count_wholes(const BlockJob *jobs, size_t count) {
    size_t wholes = 0;
    for (size_t i = 0; i < count; i++)
        wholes += jobs[i].whole && (i == 0 || jobs[i].whole != jobs[i - 1].whole);
    return wholes;
}

ParitasStatus pt_device_slot_send(DeviceSlot *slot, BlockJob *jobs, size_t count,
                                  ParitasError *error) {
    const size_t wholes = count_wholes(jobs, count);
    slot->sent_count = slot->set_count = slot->whole_count = slot->raw_bytes = 0;
    slot->longest = 0;
    slot->first_whole = count * sizeof(DeviceJob) / WORD_BYTES;
    slot->copied_end = count * sizeof(DeviceJob) + wholes * sizeof(DeviceWhole);
    slot->pinned_start = slot->input_bytes;
    slot->first_whole_verdict = count * REPORT_BYTES / WORD_BYTES;
    // Whole lines cross the bus faster.
    slot->output_end = PT_ROUND_UP(count * REPORT_BYTES + wholes * WORD_BYTES, PT_CACHE_LINE);
    PT_TRY(add_jobs(slot, jobs, count, error));
    return slot->sent_count ? enqueue_upload(slot, 0, slot->up, slot->copied_end, error)
                            : PARITAS_OK;
}

ParitasStatus pt_device_slot_fetch(DeviceSlot *slot, cl_event *event, ParitasError *error) {
    const ClApi *cl = pt_cl(slot->program->device);
    cl_command_queue queue = paritas_device_cl_queue(slot->program->device);
    const cl_int code = slot->down_is_output
                            ? cl->clEnqueueMarkerWithWaitList(queue, 0, NULL, event)
                            : cl->clEnqueueReadBuffer(queue, slot->output, CL_FALSE, 0,
                                                      slot->output_end, slot->down, 0, NULL, event);
    PT_TRY(pt_cl_check(code, "fetch a slot", error));
    return pt_cl_check(cl->clFlush(queue), "start a slot", error);
}

void pt_device_slot_report(const DeviceSlot *slot) {
    const DeviceJob *jobs = (const DeviceJob *)slot->up;
    const ParitasFrameResult *results = (const ParitasFrameResult *)slot->down;
    const uint32_t *verdicts = (const uint32_t *)(results + slot->sent_count);
    for (size_t i = 0; i < slot->sent_count; i++) {
        BlockJob *job = slot->sent[i];
        // A silent block has a gain of 0, which turns the infinities of its filler into NaN.
        if (results[i].status == PARITAS_FRAME_NO_INFORMATION ||
            results[i].status == PARITAS_FRAME_NAN) {
            pt_report_nothing_received(job);
            continue;
        }
        const bool parity = verdicts[i] & PT_VERDICT_PARITY, crc = verdicts[i] & PT_VERDICT_CRC;
        job->io.result = (ParitasNrBlockResult){results[i].iterations, .passed = parity && crc,
                                                .parity = parity, .crc = crc};
        memcpy(job->io.bits, slot->down + jobs[i].output, pt_packed_bytes(job->io.block.bits));
        if (job->io.host.accept)
            pt_judge_block(job, &slot->context->crcs, parity);
    }
    for (size_t w = 0; w < slot->whole_count; w++) {
        slot->wholes[w]->checked = true;
        slot->wholes[w]->crc = ((const uint32_t *)slot->down)[slot->first_whole_verdict + w];
    }
}
