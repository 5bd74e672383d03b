// OpenAirInterface's slot interface. The host segments, and keeps the HARQ buffers.
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "layout_2025.h"

// A task costs the host's pool about as much as a fast segment costs us.
enum { SEGMENTS_OF_A_TASK = 4, MAX_TASKS = 32 };

// The host's; NULL in a host without a thread pool.
__attribute__((weak, visibility("default"))) void pushTpool(void *pool, OaiTask task);

OAI_EXPORT OaiSlotDecoder nrLDPC_coding_decoder;
OAI_EXPORT OaiSlotEncoder nrLDPC_coding_encoder;

OAI_EXPORT int32_t nrLDPC_coding_init(void) {
    return oai_start();
}

OAI_EXPORT int32_t nrLDPC_coding_shutdown(void) {
    return oai_stop();
}

// Both directions name these fields alike.
#define FORMAT_OF(block)                                                                \
    (ParitasNrFormat) {                                                                 \
        .tbs = (int32_t)(block)->tbs, .coded_bits = PARITAS_NR_MAX_CODED_BITS, .qm = 1, \
        .layers = 1, .rv = (block)->rv, .tbs_lbrm = (int32_t)(block)->tbs_lbrm,         \
        .base_graph = (block)->base_graph                                               \
    }

// What all segments share; the host gives each its own E. False unless its sizes are the
// standard's.
static bool shared_sizes(ParitasNrFormat format, uint32_t segments, uint32_t lifting, int qm,
                         ParitasNrGeometry *geometry) {
    if (paritas_nr_geometry(&format, geometry, NULL) != PARITAS_OK)
        return false;
    geometry->block.qm = qm;
    return (uint32_t)geometry->code_blocks == segments &&
           (uint32_t)geometry->block.lifting == lifting;
}

static bool received_sizes(const OaiReceivedBlock *block, ParitasNrGeometry *geometry) {
    return block->segments && block->iterations > 0 &&
           shared_sizes(FORMAT_OF(block), block->segment_count, block->lifting, block->qm,
                        geometry);
}

typedef struct SlotWork {
    const OaiReceivedSlot *slot;
    size_t batch;       // segments of one call to the library
    atomic_size_t next; // counts through the segments of all sound transport blocks
    size_t segments;
    atomic_bool refused;
    sem_t task_done;
} SlotWork;

typedef struct Place {
    const OaiReceivedBlock *block;
    OaiReceivedSegment *segment;
    size_t message_bytes;
} Place;

static ParitasNrBlockReception reception_of(const Place *place, ParitasNrBlock block) {
    const OaiReceivedSegment *segment = place->segment;
    block.coded_bits = segment->coded_bits;
    return (ParitasNrBlockReception){.block = block,
                                     .llrs = segment->llrs,
                                     .llr_type = PARITAS_LLR_INT16,
                                     .new_data = segment->clear_soft && *segment->clear_soft,
                                     .soft = segment->soft,
                                     .iterations = place->block->iterations,
                                     .host = {NULL, oai_is_aborted, place->block->abort},
                                     .bits = segment->bits};
}

// Describes the batch that starts with segment `first` of the slot, and returns its length.
static size_t gather(const SlotWork *work, size_t first, Place *places,
                     ParitasNrBlockReception *receptions) {
    size_t count = 0;
    for (int i = 0; i < work->slot->block_count && count < work->batch; i++) {
        const OaiReceivedBlock *block = &work->slot->blocks[i];
        ParitasNrGeometry geometry;
        if (!received_sizes(block, &geometry))
            continue;
        for (; first < block->segment_count && count < work->batch; first++, count++) {
            places[count] = (Place){block, &block->segments[first], geometry.message_bits / 8};
            receptions[count] = reception_of(&places[count], geometry.block);
        }
        first -= block->segment_count;
    }
    return count;
}

static void report(const Place *place, const ParitasNrBlockReception *reception) {
    OaiReceivedSegment *segment = place->segment;
    segment->passed = reception->result.passed;
    if (segment->clear_soft)
        *segment->clear_soft = false;
    const size_t kept = segment->passed ? (size_t)(reception->block.bits + 7) / 8 : 0;
    if (kept < place->message_bytes)
        memset(segment->bits + kept, 0, place->message_bytes - kept);
    if (!segment->passed)
        oai_abort(place->block->abort);
}

static void decode_batches(SlotWork *work) {
    Place places[OAI_MAX_BATCH];
    ParitasNrBlockReception receptions[OAI_MAX_BATCH];
    OaiCodec codec;
    if (!oai_borrow(&codec)) {
        work->refused = true;
        return;
    }
    for (size_t first; (first = atomic_fetch_add(&work->next, work->batch)) < work->segments;) {
        const size_t count = gather(work, first, places, receptions);
        if (paritas_nr_decode_blocks(codec.decoder, receptions, count, NULL) != PARITAS_OK) {
            work->refused = true;
            continue;
        }
        for (size_t i = 0; i < count; i++)
            report(&places[i], &receptions[i]);
    }
    oai_return(&codec);
}

static void run_task(void *argument) {
    SlotWork *work = argument;
    decode_batches(work);
    sem_post(&work->task_done);
}

static void decode_with_pool(SlotWork *work) {
    const bool shared = work->batch == 1 && pushTpool && work->slot->thread_pool;
    size_t tasks = shared ? (work->segments - 1) / SEGMENTS_OF_A_TASK : 0;
    tasks = tasks < MAX_TASKS ? tasks : MAX_TASKS;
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
    SlotWork work = {.slot = slot, .batch = oai_uses_opencl() ? OAI_MAX_BATCH : 1};
    ParitasNrGeometry geometry;
    for (int i = 0; i < slot->block_count; i++) {
        const OaiReceivedBlock *block = &slot->blocks[i];
        const size_t count = received_sizes(block, &geometry) ? block->segment_count : 0;
        for (size_t r = 0; r < count; r++)
            block->segments[r].passed = false;
        work.segments += count;
        work.refused = work.refused || count == 0;
    }
    if (work.segments > 0)
        decode_with_pool(&work);
    for (int i = 0; i < slot->block_count; i++) {
        const OaiReceivedBlock *block = &slot->blocks[i];
        const size_t count = received_sizes(block, &geometry) ? block->segment_count : 0;
        uint32_t passed = 0;
        for (size_t r = 0; r < count; r++)
            passed += block->segments[r].passed;
        if (block->segments_passed)
            *block->segments_passed = passed;
    }
    return work.refused ? -1 : 0;
}

static void reverse_bits(uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint8_t byte = (uint8_t)(bytes[i] >> 4 | bytes[i] << 4);
        byte = (uint8_t)((byte & 0xCC) >> 2 | (byte & 0x33) << 2);
        bytes[i] = (uint8_t)((byte & 0xAA) >> 1 | (byte & 0x55) << 1);
    }
}

static bool encode_block(ParitasNrEncoder *encoder, const OaiSentBlock *block) {
    ParitasNrGeometry geometry;
    if (!block->segments ||
        !shared_sizes(FORMAT_OF(block), block->segment_count, block->lifting, block->qm, &geometry))
        return false;
    size_t offset = 0;
    for (uint32_t r = 0; r < block->segment_count; r++) {
        const OaiSentSegment *segment = &block->segments[r];
        geometry.block.coded_bits = segment->coded_bits;
        if (offset + (uint32_t)segment->coded_bits > block->coded_bits ||
            paritas_nr_encode_block(encoder, &geometry.block, segment->bits, block->output, offset,
                                    NULL) != PARITAS_OK)
            return false;
        offset += (size_t)segment->coded_bits;
    }
    reverse_bits(block->output, (offset + 7) / 8);
    return true;
}

// A segment takes less time than a task would, so this thread does it all.
int32_t nrLDPC_coding_encoder(const OaiSentSlot *slot) {
    OaiCodec codec;
    if (!slot || slot->block_count < 0 || (slot->block_count > 0 && !slot->blocks) ||
        !oai_borrow(&codec))
        return -1;
    bool sound = true;
    for (int i = 0; i < slot->block_count; i++)
        sound &= encode_block(codec.encoder, &slot->blocks[i]);
    oai_return(&codec);
    return sound ? 0 : -1;
}
