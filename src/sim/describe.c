// The settings that a curve records of its code and decoder.
#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "decode/ib_plan.h"
#include "sim/source.h"

static uint64_t add_hash(uint64_t hash, const void *items, size_t count, size_t size) {
    return items ? XXH3_64bits_withSeed(items, count * size, hash) : hash;
}

static void describe_matrix(const ParitasCode *code, ParitasCurve *curve) {
    const Graph *graph = &code->graph;
    const size_t rows = (size_t)graph->rows, z = (size_t)graph->z;
    uint64_t hash = add_hash(z, graph->row_start, rows + 1, sizeof(int32_t));
    hash = add_hash(hash, graph->edges, (size_t)graph->row_start[rows], sizeof(GraphEdge));
    hash = add_hash(hash, graph->column_at, (size_t)graph->columns * z, sizeof(int32_t));
    hash = add_hash(hash, code->sent, (size_t)code->sent_runs, sizeof(ColumnRun));
    if (code->known_runs)
        hash = add_hash(hash, code->known, (size_t)code->known_runs, sizeof(ColumnRun));
    pt_curve_set(curve, "code", "%s", code->info.name);
    pt_curve_set(curve, "code_hash", "0x%016" PRIx64, hash);
}

static uint64_t hash_rows(const Plan *plan) {
    uint64_t hash = as_uint(plan->skew);
    for (const PlanRow *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        const uint32_t facts[] = {(uint32_t)row->block_row, as_uint(row->weight),
                                  as_uint(row->offset)};
        hash = add_hash(hash, facts, 1, sizeof facts);
    }
    return hash;
}

static void describe_tables(const ParitasIbArrays *arrays, ParitasCurve *curve) {
    pt_curve_set(curve, "form", "%s", pt_ib_forms[arrays->form]);
    pt_curve_set(curve, "bits", "%d", arrays->bits);
    pt_curve_set(curve, "tables_hash", "0x%016" PRIx64, pt_ib_checksum(arrays));
}

static void describe_decoder(const ParitasDecoder *decoder, ParitasCurve *curve) {
    static const char *const algorithms[] = {"min-sum", "sum-product", "ib"};
    const ParitasDecoderInfo *info = paritas_decoder_info(decoder);
    const Plan *plan = pt_decoder_plan(decoder);
    const ParitasDecoderSettings *settings = &plan->settings;
    pt_curve_set(curve, "algorithm", "%s", algorithms[settings->algorithm]);
    if (!isnan(settings->scale))
        pt_curve_set(curve, "scale", "%.15g", settings->scale);
    if (!isnan(settings->offset))
        pt_curve_set(curve, "offset", "%.15g", settings->offset);
    pt_curve_set(curve, "schedule", settings->schedule == PARITAS_LAYERED ? "layered" : "flooding");
    pt_curve_set(curve, "row_order",
                 settings->row_order == PARITAS_ROWS_TUNED ? "tuned" : "natural");
    pt_curve_set(curve, "iterations", "%d", settings->iterations);
    pt_curve_set(curve, "early_stop", settings->early_stop ? "yes" : "no");
    pt_curve_set(curve, "backend", "%s", info->backend);
    pt_curve_set(curve, "arithmetic", "%s", info->arithmetic);
    pt_curve_set(curve, "tuning_hash", "0x%016" PRIx64, hash_rows(plan));
    if (plan->ib)
        describe_tables(&plan->ib->arrays, curve);
    pt_curve_set(curve, "device", "%s", info->device);
}

void pt_describe_code(const ParitasCode *code, const ParitasDecoder *decoder, Source *source,
                      ParitasCurve *curve) {
    source->k = paritas_decoder_info(decoder)->output_length;
    source->n = (size_t)code->info.n;
    source->max_iterations = pt_decoder_plan(decoder)->settings.iterations;
    describe_matrix(code, curve);
    describe_decoder(decoder, curve);
}
