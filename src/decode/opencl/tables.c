// Layers for a code without usable structure, whose addresses come from tables.
#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/opencl/banks.h"
#include "decode/opencl/colouring.h"
#include "decode/opencl/layout.h"

// Larger codes do not fit local memory, so its banks do not matter.
enum { MAX_SPREAD_EDGES = 1 << 17 };

typedef struct Check {
    const PlanRow *row;
    int32_t lane;
    int32_t slot; // its place among the checks of its layer
} Check;

typedef struct Builder {
    Layout *layout;
    Arena scratch;
    Check *list;
    Checks checks;
    Colouring colouring;
} Builder;

// Checks of like degree should share a layer, as each layer is padded to its largest.
static int by_degree(const void *left, const void *right) {
    const Check *a = left, *b = right;
    if (a->row->degree != b->row->degree)
        return a->row->degree - b->row->degree;
    return a->row != b->row ? (int)(a->row - b->row) : a->lane - b->lane;
}

static ParitasStatus list_checks(Builder *builder, bool keep_order, ParitasError *error) {
    const Plan *plan = builder->layout->plan;
    const int32_t z = plan->z;
    Checks *checks = &builder->checks;
    *checks = (Checks){.count = plan->row_count * z, .bit_count = plan->stored_columns * z};
    PT_ALLOC(&builder->scratch, builder->list, checks->count, error);
    PT_ALLOC(&builder->scratch, checks->start, checks->count + 1, error);
    PT_ALLOC(&builder->scratch, checks->bits, (size_t)plan->edge_count * (size_t)z, error);
    for (int32_t c = 0; c < checks->count; c++)
        builder->list[c] = (Check){&plan->rows[c / z], c % z, 0};
    if (!keep_order)
        qsort(builder->list, (size_t)checks->count, sizeof *builder->list, by_degree);
    for (int32_t c = 0, count = 0; c < checks->count; c++) {
        const Check *check = &builder->list[c];
        const PlanEdge *edge = &plan->edges[check->row->first_edge];
        for (int32_t j = 0; j < check->row->degree; j++, edge++)
            if (edge->gap_lane != check->lane)
                checks->bits[count++] = edge->column * z + (check->lane + edge->shift) % z;
        checks->start[c + 1] = count;
    }
    return PARITAS_OK;
}

// What the checks of one colour have in common. Those with a leaf get a layer of their own, since
// the stopping test leaves them out.
typedef struct Members {
    int32_t count, degree;
    float weight, offset; // their means
    uint32_t layer;
} Members;

static Members *members_of(const Builder *builder, Members *members, int32_t check) {
    const bool has_leaf = builder->list[check].row->leaf_column >= 0;
    return &members[2 * builder->colouring.layer_of[check] + has_leaf];
}

static ParitasStatus add_layers(Builder *builder, Members *members, ParitasError *error) {
    Layout *layout = builder->layout;
    const int32_t count = 2 * builder->colouring.layer_count;
    for (int32_t c = 0; c < builder->checks.count; c++) {
        Members *m = members_of(builder, members, c);
        const PlanRow *row = builder->list[c].row;
        builder->list[c].slot = m->count++;
        m->degree = PT_MAX(m->degree, builder->checks.start[c + 1] - builder->checks.start[c]);
        m->weight += (row->weight - m->weight) / (float)m->count;
        m->offset += (row->offset - m->offset) / (float)m->count;
    }
    size_t edges = 0;
    for (int32_t i = 0; i < count; i++)
        edges += (size_t)members[i].degree + 2;
    PT_ALLOC(&layout->arena, layout->layers, count, error);
    PT_ALLOC(&layout->arena, layout->edges, edges, error);
    for (Members *m = members; m < members + count; m++) {
        m->layer = layout->shape.layer_count;
        if (m->count)
            pt_layout_add_layer(layout, (uint32_t)m->degree, (m - members) % 2, m->weight,
                                m->offset);
    }
    return PARITAS_OK;
}

static void set_address(Layout *layout, uint32_t edge, int32_t slot, uint32_t region,
                        int32_t position) {
    const Shape *shape = &layout->shape;
    uint32_t *entries = layout->addresses + (size_t)edge * shape->lanes;
    for (uint32_t f = 0; f < shape->interleave; f++)
        entries[(uint32_t)slot * shape->interleave + f] =
            region + (uint32_t)position * shape->interleave + f;
}

static ParitasStatus fill_addresses(Builder *builder, Members *members, ParitasError *error) {
    Layout *layout = builder->layout;
    const Shape *shape = &layout->shape;
    const Checks *checks = &builder->checks;
    const int32_t z = layout->plan->z;
    const size_t entries = (size_t)layout->edge_count * shape->lanes;
    PT_ALLOC(&layout->arena, layout->addresses, entries, error);
    const size_t width = shape->lanes / shape->interleave;
    PT_ALLOC(&layout->arena, layout->check_rows, shape->layer_count * width, error);
    for (size_t i = 0; i < entries; i++)
        layout->addresses[i] = (uint32_t)(i % shape->lanes);
    for (int32_t c = 0; c < checks->count; c++) {
        const Check *check = &builder->list[c];
        const PlanRow *row = check->row;
        const Layer *layer = &layout->layers[members_of(builder, members, c)->layer];
        layout->check_rows[(layer - layout->layers) * width + check->slot] =
            (int32_t)(row - layout->plan->rows);
        uint32_t edge = layer->first_edge;
        for (int32_t e = checks->start[c]; e < checks->start[c + 1]; e++)
            set_address(layout, edge++, check->slot, shape->first_column, checks->bits[e]);
        edge = layer->first_edge + layer->degree;
        if (layer->has_leaf)
            set_address(layout, edge++, check->slot, shape->first_column,
                        row->leaf_column * z + (check->lane + row->leaf_shift) % z);
        if (layout->plan->settings.syndromes)
            set_address(layout, edge, check->slot, shape->first_syndrome,
                        row->block_row * z + check->lane);
    }
    return PARITAS_OK;
}

static void spread_over_banks(Layout *layout) {
    const Shape *shape = &layout->shape;
    if (shape->interleave > 1 || shape->lanes % PT_WARP != 0 ||
        (size_t)layout->messages * shape->lanes > MAX_SPREAD_EDGES ||
        layout->max_degree > PT_MAX_SPREAD_DEGREE)
        return;
    for (const Layer *layer = layout->layers; layer < layout->layers + shape->layer_count; layer++)
        pt_spread_over_banks(layout->addresses + (size_t)layer->first_edge * shape->lanes,
                             shape->lanes, pt_layer_edges(layout, layer), layer->degree);
}

static ParitasStatus build(Builder *builder, uint32_t max_lanes, ParitasError *error) {
    Layout *layout = builder->layout;
    const Plan *plan = layout->plan;
    const bool keep_order = (plan->settings.row_order == PARITAS_ROWS_NATURAL || plan->ib) &&
                            plan->settings.schedule == PARITAS_LAYERED;
    PT_TRY(list_checks(builder, keep_order, error));
    PT_TRY(pt_colour(&builder->checks, (int32_t)max_lanes, keep_order, &builder->scratch,
                     &builder->colouring, error));
    const uint32_t width = (uint32_t)builder->colouring.width;
    const uint32_t interleave = pt_layout_interleave(plan, width, max_lanes);
    pt_layout_regions(layout, width * interleave, interleave, true);
    Members *members = NULL;
    PT_ALLOC(&builder->scratch, members, 2 * (size_t)builder->colouring.layer_count, error);
    PT_TRY(add_layers(builder, members, error));
    PT_TRY(fill_addresses(builder, members, error));
    spread_over_banks(layout);
    return PARITAS_OK;
}

ParitasStatus pt_layout_tables(Layout *layout, uint32_t max_lanes, ParitasError *error) {
    Builder builder = {.layout = layout};
    const ParitasStatus status = build(&builder, max_lanes, error);
    pt_arena_free(&builder.scratch);
    return status;
}
