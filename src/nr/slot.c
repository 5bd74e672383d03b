// From the transport blocks of a slot to jobs for the engine, and back.
#include <endian.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/pages.h"
#include "decode/plan.h"
#include "nr/bits.h"
#include "nr/receiver.h"
#include "nr/recover.h"
#include "nr/steps.h"

// A buffer takes a coarser step once new LLRs are 2^3 times stronger than it was made for.
enum { SPARE_BITS = 3, ALL_BITS = 15 };

static ParitasStatus check_harq(ParitasNrDecoder *decoder, const ParitasNrReception *reception,
                                SlotEntry *entry, ParitasError *error) {
    ParitasNrHarq *harq = reception->harq;
    const ParitasNrGeometry *g = &entry->geometry;
    PT_REQUIRE(harq->decoder == decoder, error, "the HARQ buffer belongs to another decoder");
    PT_REQUIRE(harq->last_slot != decoder->slots, error, "a slot names one HARQ buffer twice");
    harq->last_slot = decoder->slots;
    PT_REQUIRE(g->code_blocks <= harq->capacity, error,
               "the HARQ buffer was made for %d code blocks, and the transport block has %d",
               harq->capacity, g->code_blocks);
    const HarqContents *held = &harq->contents;
    entry->combines = held->tbs != 0 && !reception->new_data;
    PT_REQUIRE(!entry->combines ||
                   (held->tbs == reception->format.tbs && held->base_graph == g->block.base_graph &&
                    held->buffer_bits == g->block.buffer_bits),
               error,
               "the HARQ buffer holds another transport block (%d bits, base graph %d, circular "
               "buffer %d) than this one (%d, %d, %d), which is not marked as new data",
               held->tbs, held->base_graph, held->buffer_bits, reception->format.tbs,
               g->block.base_graph, g->block.buffer_bits);
    return PARITAS_OK;
}

// Leaves integers that count in the buffer's step where they are, and converts the rest.
static ParitasStatus take_llrs(const ParitasDecoderSettings *settings,
                               const ParitasNrReception *reception, SlotEntry *entry,
                               int16_t *steps, ParitasError *error) {
    const ParitasLlrType type = settings->llr_type;
    const size_t count = reception->format.coded_bits;
    const bool integer = type == PARITAS_LLR_INT16 || type == PARITAS_LLR_INT8;
    const double own = integer ? settings->llr_step : pt_fitting_step(reception->llrs, type, count);
    const double held = entry->combines ? reception->harq->contents.step : 0;
    const int stronger = held > 0 && own > 0 ? ilogb(own / held) : 0;
    const int halvings = stronger >= SPARE_BITS ? stronger : 0;
    entry->step = held > 0 ? ldexp(held, halvings) : own;
    entry->halvings = PT_MIN(halvings, ALL_BITS);
    entry->llrs = reception->llrs;
    entry->llr_type = type;
    if (integer && entry->step == own && !settings->positive_is_one)
        return PARITAS_OK;

    const double factor = (integer ? own : 1) / (entry->step > 0 ? entry->step : 1);
    PT_REQUIRE(pt_to_steps(reception->llrs, type, count,
                           settings->positive_is_one ? -factor : factor, steps),
               error, "an LLR is NaN");
    entry->llrs = steps;
    entry->llr_type = PARITAS_LLR_INT16;
    return PARITAS_OK;
}

// Fills the entries, and changes nothing that lasts.
static ParitasStatus check_slot(ParitasNrDecoder *decoder, const ParitasNrReception *slot,
                                size_t count, ParitasError *error) {
    const ParitasNrSettings *settings = &decoder->context.settings;
    int32_t blocks = 0, coded_bits = 0;
    decoder->slots++;
    for (size_t i = 0; i < count; i++) {
        SlotEntry entry = {0};
        PT_REQUIRE(slot[i].llrs && slot[i].payload, error,
                   "a transport block's LLRs and payload must not be NULL");
        PT_TRY(paritas_nr_geometry(&slot[i].format, &entry.geometry, error));
        blocks += entry.geometry.code_blocks;
        PT_REQUIRE(blocks <= settings->max_code_blocks, error,
                   "the slot has more code blocks than the setting max_code_blocks, %d",
                   settings->max_code_blocks);
        PT_REQUIRE(slot[i].format.coded_bits <= settings->max_coded_bits - coded_bits, error,
                   "the slot has more coded bits than the setting max_coded_bits, %d",
                   settings->max_coded_bits);
        if (slot[i].harq)
            PT_TRY(check_harq(decoder, &slot[i], &entry, error));
        PT_TRY(take_llrs(&settings->decoder, &slot[i], &entry, decoder->steps + coded_bits, error));
        coded_bits += slot[i].format.coded_bits;
        decoder->entries[i] = entry;
    }
    return PARITAS_OK;
}

static void attach_harq(BlockJob *job, ParitasNrHarq *harq, int32_t index) {
    HarqBlock *block = &harq->blocks[index];
    job->io.bits = block->bits;
    job->held = block->held;
    job->io.new_data = harq->callers_soft && block->held == 0;
    if (harq->soft)
        job->io.soft = harq->soft + (size_t)index * PARITAS_NR_MAX_BUFFER;
    else
        job->device_block = harq->first_device_block + index;
    block->held = PT_MAX(block->held, pt_job_extent(job));
}

// Appends a job for each code block that has not passed yet, and returns the new number of jobs.
static size_t add_jobs(ParitasNrDecoder *decoder, const ParitasNrReception *reception,
                       SlotEntry *entry, size_t jobs) {
    const ParitasNrGeometry *g = &entry->geometry;
    ParitasNrHarq *harq = reception->harq;
    if (harq && !entry->combines)
        paritas_nr_harq_clear(harq);
    if (harq)
        harq->contents = (HarqContents){reception->format.tbs, g->block.base_graph,
                                        g->block.buffer_bits, g->code_blocks, entry->step};
    entry->whole = (Whole){g->code_blocks, pt_nr_share(g), .kept = harq ? harq->blocks : NULL};
    const uint8_t *llrs = entry->llrs;
    for (int32_t r = 0; r < g->code_blocks; r++) {
        BlockJob job = {.io = {.block = pt_nr_block_at(g, &reception->format, r),
                               .llrs = llrs,
                               .llr_type = entry->llr_type,
                               .iterations = decoder->context.settings.decoder.iterations,
                               .bits = decoder->bits + jobs * PARITAS_NR_MAX_BLOCK_BYTES},
                        .halvings = entry->halvings,
                        .device_block = PT_NOT_ON_DEVICE,
                        .step = entry->step > 0 ? (float)entry->step : 1,
                        .whole = g->code_blocks > 1 ? &entry->whole : NULL,
                        .index = r};
        llrs += job.io.block.coded_bits * pt_llr_bytes(entry->llr_type);
        if (harq && harq->blocks[r].passed)
            continue;
        if (harq)
            attach_harq(&job, harq, r);
        decoder->jobs[jobs++] = job;
    }
    return jobs;
}

// After a failure of the engine, nobody knows what the soft buffers hold.
static ParitasStatus give_up(ParitasNrDecoder *decoder, ParitasStatus status) {
    decoder->busy = false;
    for (size_t i = 0; i < decoder->slot_count; i++)
        paritas_nr_harq_clear(decoder->slot[i].harq);
    return status;
}

ParitasStatus paritas_nr_submit(ParitasNrDecoder *decoder, ParitasNrReception *slot, size_t count,
                                ParitasError *error) {
    PT_TRY(pt_nr_check_idle(decoder, error));
    PT_REQUIRE(slot || count == 0, error, "the slot must not be NULL");
    PT_TRY(check_slot(decoder, slot, count, error));
    size_t jobs = 0;
    for (size_t i = 0; i < count; i++)
        jobs = add_jobs(decoder, &slot[i], &decoder->entries[i], jobs);
    decoder->slot = slot;
    decoder->slot_count = count;
    decoder->busy = true;
    const ParitasStatus status =
        decoder->engine->submit(decoder->engine, decoder->jobs, jobs, error);
    return status == PARITAS_OK ? status : give_up(decoder, status);
}

static void deliver_block(ParitasNrReception *reception, const ParitasNrGeometry *g, int32_t index,
                          const uint8_t *bits, ParitasNrBlockResult block) {
    const size_t share = pt_nr_share(g), bytes = pt_packed_bytes(g->block.bits);
    pt_append_bits(reception->payload, index * share, bits, 0,
                   PT_MIN(share, reception->format.tbs - index * share));
    if (reception->block_bits)
        memcpy(reception->block_bits + index * bytes, bits, bytes);
    if (reception->block_results)
        reception->block_results[index] = block;
    ParitasNrResult *result = &reception->result;
    result->parity_failures += !block.parity;
    result->crc_failures += !block.crc;
    result->skipped += block.skipped;
    result->iterations += block.iterations;
}

// Asked once the CRC of each block holds, which for a single block is that of the whole.
static bool tb_crc_holds(const Crcs *crcs, const ParitasNrReception *reception,
                         const SlotEntry *entry, const uint8_t *last_block) {
    const ParitasNrGeometry *g = &entry->geometry;
    if (g->code_blocks == 1)
        return true;
    if (entry->whole.checked)
        return entry->whole.crc;
    uint32_t sent = 0;
    pt_append_bits((uint8_t *)&sent, 0, last_block, pt_nr_share(g) - g->tb_crc_bits,
                   g->tb_crc_bits);
    return pt_crc(&crcs->of[pt_nr_tb_crc(g)], reception->payload, reception->format.tbs) ==
           be32toh(sent);
}

// Returns the job after the last one of this transport block.
static const BlockJob *deliver(const Crcs *crcs, ParitasNrReception *reception,
                               const SlotEntry *entry, const BlockJob *job) {
    const ParitasNrGeometry *g = &entry->geometry;
    HarqBlock *kept = reception->harq ? reception->harq->blocks : NULL;
    ParitasNrResult *result = &reception->result;
    *result = (ParitasNrResult){.code_blocks = g->code_blocks};
    const uint8_t *bits = NULL;
    bool silent = true;
    for (int32_t r = 0; r < g->code_blocks; r++) {
        ParitasNrBlockResult block = {.passed = true, .parity = true, .crc = true, .skipped = true};
        bits = kept ? kept[r].bits : job->io.bits;
        if (!kept || !kept[r].passed)
            block = job++->io.result;
        if (kept)
            kept[r].passed = block.passed;
        silent = silent && block.nothing_received;
        deliver_block(reception, g, r, bits, block);
    }
    result->tb_crc = result->crc_failures == 0 && tb_crc_holds(crcs, reception, entry, bits);
    result->status = silent ? PARITAS_NR_NOTHING_RECEIVED
                     : result->parity_failures + result->crc_failures > 0 ? PARITAS_NR_BLOCK_FAILED
                     : result->tb_crc                                     ? PARITAS_NR_DECODED
                                      : PARITAS_NR_TB_CRC_FAILED;
    // Some block passed falsely, and it could be any.
    for (int32_t r = 0; kept && result->status == PARITAS_NR_TB_CRC_FAILED && r < g->code_blocks;
         r++)
        kept[r].passed = false;
    return job;
}

// While a device works, this core has time to fetch the lines that it will write.
static void prefetch_payloads(const ParitasNrDecoder *decoder) {
    for (size_t i = 0; i < decoder->slot_count; i++)
        pt_prefetch(decoder->slot[i].payload, pt_packed_bytes(decoder->slot[i].format.tbs));
}

ParitasStatus paritas_nr_wait(ParitasNrDecoder *decoder, ParitasError *error) {
    PT_REQUIRE(decoder && decoder->busy, error, "no slot has been submitted");
    if (decoder->engine->wait)
        prefetch_payloads(decoder);
    const ParitasStatus status = pt_nr_wait_for_engine(decoder, error);
    if (status != PARITAS_OK)
        return give_up(decoder, status);
    const BlockJob *job = decoder->jobs;
    for (size_t i = 0; i < decoder->slot_count; i++)
        job = deliver(&decoder->context.crcs, &decoder->slot[i], &decoder->entries[i], job);
    decoder->busy = false;
    return PARITAS_OK;
}

ParitasStatus paritas_nr_decode(ParitasNrDecoder *decoder, ParitasNrReception *slot, size_t count,
                                ParitasError *error) {
    PT_TRY(paritas_nr_submit(decoder, slot, count, error));
    return paritas_nr_wait(decoder, error);
}
