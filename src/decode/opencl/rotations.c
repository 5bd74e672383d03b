// Layers for a quasi-cyclic code, whose addresses are rotations.
#include "base/error.h"
#include "base/numbers.h"
#include "decode/opencl/layout.h"

// The last visit to a block column.
typedef struct Visit {
    int32_t row; // from 1; 0 for none
    int32_t shift;
} Visit;

// Which lane takes which check of a row is free. This choice lets the row meet the column that was
// written last in the very lane that wrote it: that needs no barrier, and the value can stay in a
// register. Of several it takes the highest, which is the likeliest to live in global memory.
static int32_t choose_turn(const Plan *plan, const PlanRow *row, const Visit *visits) {
    int32_t latest = -1, turn = 0;
    for (int32_t j = 0; j < row->degree; j++) {
        const PlanEdge *edge = &plan->edges[row->first_edge + j];
        if (edge->gap_lane < 0 && visits[edge->column].row >= latest) {
            latest = visits[edge->column].row;
            turn = (visits[edge->column].shift - edge->shift + plan->z) % plan->z;
        }
    }
    return turn;
}

// The layer's first lane takes check `turn` of the row.
static void add_layer(Layout *layout, const PlanRow *row, int32_t turn) {
    const Plan *plan = layout->plan;
    const Shape *shape = &layout->shape;
    Layer *layer = &layout->layers[shape->layer_count];
    Edge *edge = pt_layout_add_layer(layout, (uint32_t)row->degree, row->leaf_column >= 0,
                                     row->weight, row->offset);
    const int32_t z = plan->z;
#define ROTATION(first, block, shift)                                             \
    (Edge) {                                                                      \
        (first) + (uint32_t)(block)*shape->ring,                                  \
            (uint32_t)(((shift) + turn) % z) * shape->interleave, 0, 0, PT_NO_GAP \
    }
    for (int32_t j = 0; j < row->degree; j++, edge++) {
        const PlanEdge *source = &plan->edges[row->first_edge + j];
        *edge = ROTATION(shape->first_column, source->column, source->shift);
        edge->weight = pt_word_bits(plan, row->weight * source->share);
        edge->repeat = (uint16_t)source->repeat;
        if (source->gap_lane >= 0)
            edge->gap = (uint16_t)PT_MIN(
                (uint32_t)((source->gap_lane - turn + z) % z) * shape->interleave, PT_NO_GAP);
        if (edge->repeat >= layer->rounds)
            layer->rounds = edge->repeat + 1U;
    }
    layout->repeats |= layer->rounds > 1;
    if (row->leaf_column >= 0)
        *edge++ = ROTATION(shape->first_column, row->leaf_column, row->leaf_shift);
    if (plan->settings.syndromes)
        *edge = ROTATION(shape->first_syndrome, row->block_row, 0);
}

ParitasStatus pt_layout_rotations(Layout *layout, uint32_t parts, uint32_t max_lanes,
                                  ParitasError *error) {
    const Plan *plan = layout->plan;
    const uint32_t width = (uint32_t)plan->z / parts;
    const uint32_t interleave =
        parts > 1 || layout->entry ? 1 : pt_layout_interleave(plan, width, max_lanes);
    pt_layout_regions(layout, width * interleave, interleave, false);
    Visit *visits = NULL;
    PT_ALLOC(&layout->arena, visits, plan->stored_columns, error);
    PT_ALLOC(&layout->arena, layout->layers, (size_t)plan->row_count * parts, error);
    PT_ALLOC(&layout->arena, layout->edges,
             ((size_t)plan->edge_count + 2 * (size_t)plan->row_count) * parts, error);
    for (int32_t r = 0; r < plan->row_count; r++) {
        const PlanRow *row = &plan->rows[r];
        const int32_t turn = choose_turn(plan, row, visits);
        for (uint32_t part = 0; part < parts; part++)
            add_layer(layout, row, (turn + (int32_t)(part * width)) % plan->z);
        for (int32_t j = 0; j < row->degree; j++) {
            const PlanEdge *edge = &plan->edges[row->first_edge + j];
            visits[edge->column] = (Visit){r + 1, (edge->shift + turn) % plan->z};
        }
    }
    return PARITAS_OK;
}
