#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "slot.h"

// A task costs the host's pool about as much as a fast segment costs us.
enum { SEGMENTS_OF_A_TASK = 4, MAX_TASKS = 32 };
// Combining fewer takes less time than another call to a device.
enum { SEGMENTS_OF_A_DEVICE_TASK = 32 };

// The host's; NULL in a host without a thread pool.
__attribute__((weak, visibility("default"))) void pushTpool(void *pool, OaiTask task);

OAI_EXPORT OaiSlotDecoder nrLDPC_coding_decoder;

typedef struct SlotWork {
    const OaiReceivedSlot *slot;
    size_t batch;       // segments of one call to the library
    atomic_size_t next; // counts through the segments of all sound transport blocks
    size_t segments;
    atomic_bool refused;
    sem_t task_done;
} SlotWork;

// 0 for a transport block that makes no sense.
static uint32_t sound_segments(const OaiReceivedBlock *block, ParitasNrGeometry *geometry) {
    const bool sound = block->iterations > 0 && OAI_GEOMETRY(block, block->tbs, geometry) &&
                       block->message_bits == (uint32_t)geometry->message_bits &&
                       oai_has_places(block);
    return sound ? block->segment_count : 0;
}

typedef struct Batch {
    size_t count;
    ParitasNrBlockReception receptions[OAI_MAX_BATCH];
    struct {
        OaiReceivedBlock *block;
        uint32_t segment;
    } origins[OAI_MAX_BATCH];
} Batch;

static void add_segment(Batch *batch, OaiReceivedBlock *block, uint32_t segment,
                        ParitasNrBlock sizes) {
    const OaiPlace place = oai_place(block, segment);
    sizes.coded_bits = place.coded_bits;
    batch->origins[batch->count].block = block;
    batch->origins[batch->count].segment = segment;
    batch->receptions[batch->count++] =
        (ParitasNrBlockReception){.block = sizes,
                                  .llrs = place.llrs,
                                  .llr_type = PARITAS_LLR_INT16,
                                  .new_data = place.new_data,
                                  .soft = place.soft,
                                  .iterations = block->iterations,
                                  .host = {NULL, oai_is_aborted, block->abort},
                                  .bits = place.bits};
}

// Describes the batch that starts with segment `first` of the slot.
static void gather(const SlotWork *work, size_t first, Batch *batch) {
    batch->count = 0;
    for (int32_t i = 0; i < work->slot->block_count && batch->count < work->batch; i++) {
        OaiReceivedBlock *block = oai_received_block(work->slot, i);
        ParitasNrGeometry geometry;
        const uint32_t segments = sound_segments(block, &geometry);
        for (; first < segments && batch->count < work->batch; first++)
            add_segment(batch, block, (uint32_t)first, geometry.block);
        first -= segments;
    }
}

static void report(OaiReceivedBlock *block, uint32_t segment,
                   const ParitasNrBlockReception *reception) {
    const OaiPlace place = oai_place(block, segment);
    const bool passed = *place.passed = reception->result.passed;
    if (place.clear_after)
        *place.clear_after = false;
    const size_t kept = passed ? (size_t)(reception->block.bits + 7) / 8 : 0;
    if (kept < block->message_bits / 8)
        memset(place.bits + kept, 0, block->message_bits / 8 - kept);
    if (!passed)
        oai_abort(block->abort);
}

// One segment with a bad parameter fails the whole call, so the others then go one by one.
static void decode_batch(SlotWork *work, ParitasNrDecoder *decoder, Batch *batch) {
    const ParitasStatus status =
        paritas_nr_decode_blocks(decoder, batch->receptions, batch->count, NULL);
    const bool again = status == PARITAS_ERROR_INPUT && batch->count > 1;
    for (size_t i = 0; i < batch->count; i++) {
        ParitasNrBlockReception *reception = &batch->receptions[i];
        if ((again ? paritas_nr_decode_blocks(decoder, reception, 1, NULL) : status) == PARITAS_OK)
            report(batch->origins[i].block, batch->origins[i].segment, reception);
        else
            work->refused = true;
    }
}

static void decode_batches(SlotWork *work) {
    Batch batch;
    OaiCodec codec;
    if (!oai_borrow(&codec)) {
        work->refused = true;
        return;
    }
    for (size_t first; (first = atomic_fetch_add(&work->next, work->batch)) < work->segments;) {
        gather(work, first, &batch);
        decode_batch(work, codec.decoder, &batch);
    }
    oai_return(&codec);
}

static void run_task(void *argument) {
    SlotWork *work = argument;
    decode_batches(work);
    sem_post(&work->task_done);
}

// Sets the size of a batch, and returns how many tasks are to work beside the caller. A device
// needs them too, since the host's arrays are combined here.
static size_t share_out(SlotWork *work) {
    const bool opencl = oai_uses_opencl();
    const size_t fewest = opencl ? SEGMENTS_OF_A_DEVICE_TASK : SEGMENTS_OF_A_TASK;
    const size_t most = !pushTpool || !work->slot->thread_pool ? 0
                        : opencl                               ? OAI_OPENCL_CODECS - 1
                                                               : MAX_TASKS;
    const size_t wanted = (work->segments - 1) / fewest, tasks = wanted < most ? wanted : most;
    const size_t each = (work->segments + tasks) / (tasks + 1);
    work->batch = !opencl ? 1 : each < OAI_MAX_BATCH ? each : OAI_MAX_BATCH;
    return tasks;
}

static void decode_with_pool(SlotWork *work) {
    size_t tasks = share_out(work);
    sem_init(&work->task_done, 0, 0);
    for (size_t i = 0; i < tasks; i++)
        pushTpool(work->slot->thread_pool, (OaiTask){work, run_task});
    decode_batches(work);
    while (tasks > 0)
        tasks -= sem_wait(&work->task_done) == 0;
    sem_destroy(&work->task_done);
}

int32_t nrLDPC_coding_decoder(const OaiReceivedSlot *slot) {
    if (!slot || slot->block_count < 0 || (slot->block_count > 0 && !slot->blocks))
        return -1;
    SlotWork work = {.slot = slot};
    ParitasNrGeometry geometry;
    for (int32_t i = 0; i < slot->block_count; i++) {
        OaiReceivedBlock *block = oai_received_block(slot, i);
        const uint32_t segments = sound_segments(block, &geometry);
        for (uint32_t r = 0; r < segments; r++)
            *oai_place(block, r).passed = false;
        work.segments += segments;
        work.refused = work.refused || segments == 0;
    }
    if (work.segments > 0)
        decode_with_pool(&work);
    for (int32_t i = 0; i < slot->block_count; i++) {
        OaiReceivedBlock *block = oai_received_block(slot, i);
        const uint32_t segments = sound_segments(block, &geometry);
        uint32_t passed = 0;
        for (uint32_t r = 0; r < segments; r++)
            passed += *oai_place(block, r).passed;
        if (block->segments_passed)
            *block->segments_passed = passed;
    }
    return work.refused ? oai_refuse_slot() : 0;
}
