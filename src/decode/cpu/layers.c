#include "decode/cpu/layers.h"

#include <string.h>

#include "decode/cpu/kernels.h"

enum { LAYERS_SEARCHED = 128, LEAST_MEAN_LANES = 2 };

static bool can_join(const Layout *layout, const Layer *layer, const PlanRow *row) {
    const PlanRow *first = &layout->plan->rows[layer->first_row];
    return layer->lanes * layout->kernels->item_bytes < layout->kernels->vector_bytes &&
           first->degree == row->degree && first->weight == row->weight &&
           first->offset == row->offset;
}

void pt_find_layers(Layout *layout, int32_t *layer_of_row) {
    const Plan *plan = layout->plan;
    // Borrows the places, to hold the first layer in which each column is free.
    Offset *free_from = memset(layout->layer_places, 0, plan->stored_columns * sizeof(Offset));
    int32_t count = 0, placed = 0;
    for (int32_t r = 0; r < plan->row_count; r++) {
        const PlanRow *row = &plan->rows[r];
        const PlanEdge *edges = plan->edges + row->first_edge;
        if (layer_of_row[r] < 0)
            continue;
        int32_t layer = PT_MAX(count - LAYERS_SEARCHED, 0);
        for (int32_t e = 0; e < row->degree; e++)
            layer = PT_MAX(layer, (int32_t)free_from[edges[e].column]);
        while (layer < count && !can_join(layout, &layout->layers[layer], row))
            layer++;
        if (layer == count)
            layout->layers[count++] = (Layer){.first_row = r};
        layout->layers[layer].lanes++;
        layer_of_row[r] = layer;
        placed++;
        for (int32_t e = 0; e < row->degree; e++)
            free_from[edges[e].column] = (Offset)layer + 1;
    }
    layout->layer_count = count * LEAST_MEAN_LANES <= placed ? count : 0;
}

// Each layer becomes one more row, which reads and writes the stage: a vector for each edge.
static void add_layer_rows(Layout *layout, bool sides) {
    const size_t vector = (size_t)layout->kernels->vector_bytes;
    uint32_t places = 0, addresses = 0;
    layout->stage = pt_layout_reserve(layout, (layout->plan->max_degree + 2) * vector);
    for (int32_t l = 0; l < layout->layer_count; l++) {
        Layer *layer = &layout->layers[l];
        LayoutRow *row = &layout->rows[layout->plan->row_count + l];
        *row = layout->rows[layer->first_row];
        row->side = sides ? layout->stage + (Offset)(row->degree * vector) : layout->known;
        row->messages = pt_layout_reserve(layout, row->degree * vector);
        layout->segments[l] =
            (Segment){.first_row = layout->plan->row_count + l, .rows = 1, .addresses = addresses};
        for (int32_t i = 0; i < 2 * row->degree; i++)
            layout->addresses[addresses++] = layout->stage + (Offset)(i % row->degree * vector);
        places += (uint32_t)(row->degree + sides) * layer->lanes;
        layer->places = places;
    }
}

void pt_place_layers(Layout *layout, const int32_t *layer_of_row) {
    const Plan *plan = layout->plan;
    const bool sides = layout->block_count > plan->stored_columns;
    add_layer_rows(layout, sides);
    // Each index starts past its layer's places, and counts down through the lanes of the last
    // edge.
    for (int32_t r = 0; r < plan->row_count; r++) {
        if (layer_of_row[r] < 0)
            continue;
        const LayoutRow *row = &layout->rows[r];
        Layer *layer = &layout->layers[layer_of_row[r]];
        Offset *place = layout->layer_places + --layer->places;
        for (int32_t e = row->degree + sides - 1, back = 0; e >= 0; e--, back += layer->lanes)
            place[-back] = e == row->degree ? row->side : layout->home_reads[row->reads + e];
    }
    for (Layer *layer = layout->layers; layer < layout->layers + layout->layer_count; layer++)
        layer->places -=
            (uint32_t)(layout->rows[layer->first_row].degree + sides - 1) * layer->lanes;
}
