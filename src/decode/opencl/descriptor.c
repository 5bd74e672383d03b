// Writes the Shape and its tables as the kernels read them.
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/opencl/ib.h"

#define WORDS_OF(type) (sizeof(type) / sizeof(uint32_t))

// Whether item i simply lies at position `*first` + i.
static bool is_window(const PlanMap *map, uint32_t *first) {
    int32_t length = 0;
    for (int32_t i = 0; i < map->run_count; i++) {
        const PlanRun *run = &map->runs[i];
        if (run->stride != 1 || run->index != length || run->first != map->runs[0].first + length)
            return false;
        length += run->length;
    }
    *first = map->run_count ? (uint32_t)map->runs[0].first : 0;
    return length == map->length;
}

static uint32_t reserve(Descriptor *descriptor, size_t words) {
    const size_t first = descriptor->count;
    descriptor->count += PT_ROUND_UP(words, PT_WARP); // a warp reads whole cache lines
    return (uint32_t)first;
}

static size_t short_table_rows(const Layout *layout) {
    size_t rows = 0;
    for (uint32_t l = 0; l < layout->shape.layer_count; l++)
        rows += PT_CEIL_DIV(pt_layer_edges(layout, &layout->layers[l]), 2);
    return rows;
}

static void fill_short_addresses(const Layout *layout, uint32_t *table) {
    const size_t lanes = layout->shape.lanes;
    const uint32_t scale = pt_short_address_scale(layout);
    for (uint32_t l = 0; l < layout->shape.layer_count; l++) {
        const Layer *layer = &layout->layers[l];
        const uint32_t edges = pt_layer_edges(layout, layer);
        const uint32_t *addresses = layout->addresses + layer->first_edge * lanes;
        for (size_t j = 0; j < edges; j++)
            for (size_t lane = 0; lane < lanes; lane++)
                table[j / 2 * lanes + lane] |= addresses[j * lanes + lane] * scale << j % 2 * 16;
        table += PT_CEIL_DIV(edges, 2) * lanes;
    }
}

// With `earlier`, the items of one position are chained through it.
static void fill_items(const PlanMap *map, uint32_t *item_at, uint32_t *earlier) {
    for (const PlanRun *run = map->runs; run < map->runs + map->run_count; run++) {
        for (int32_t i = 0; i < run->length; i++) {
            const int32_t item = run->index + i * run->stride;
            if (earlier)
                earlier[item] = item_at[run->first + i];
            item_at[run->first + i] = (uint32_t)item;
        }
    }
}

static void fill_input(const Plan *plan, const Shape *shape, uint32_t *words) {
    uint32_t *table = words + shape->input_table;
    memset(table, 0xFF, (size_t)plan->columns * (size_t)plan->z * sizeof *table);
    fill_items(&plan->input, table, shape->input_repeats ? words + shape->input_repeats : NULL);
    for (const PlanRun *run = plan->known.runs; run < plan->known.runs + plan->known.run_count;
         run++)
        for (int32_t i = 0; i < run->length; i++)
            table[run->first + i] = PT_KNOWN;
}

static void fill_positions(const PlanMap *map, uint32_t *position_of) {
    memset(position_of, 0xFF, (size_t)map->length * sizeof *position_of);
    for (const PlanRun *run = map->runs; run < map->runs + map->run_count; run++)
        for (int32_t i = 0; i < run->length; i++)
            position_of[run->index + i * run->stride] = (uint32_t)(run->first + i);
}

// Returns the place of Layout.addresses.
static uint32_t place_tables(Layout *layout, Descriptor *descriptor) {
    const Plan *plan = layout->plan;
    Shape *shape = &layout->shape;
    reserve(descriptor, WORDS_OF(Shape));
    shape->layers = reserve(descriptor, shape->layer_count * WORDS_OF(Layer));
    shape->edges = reserve(descriptor, layout->edge_count * WORDS_OF(Edge));
    shape->input_length = (uint32_t)plan->input.length;
    shape->output_length = (uint32_t)plan->output.length;
    shape->syndrome_length = (uint32_t)plan->syndrome.length;
    if (plan->known.run_count || !is_window(&plan->input, &shape->input_first))
        shape->input_table = reserve(descriptor, (size_t)plan->columns * (size_t)plan->z);
    if (shape->input_table && !plan->input.repeats && shape->interleave == 1 &&
        plan->code->graph.column_at && shape->input_length == shape->column_words)
        shape->input_positions = reserve(descriptor, shape->input_length);
    if (plan->input.repeats)
        shape->input_repeats = reserve(descriptor, shape->input_length);
    if (!is_window(&plan->output, &shape->output_first))
        shape->output_table = reserve(descriptor, shape->output_length);
    if (!is_window(&plan->syndrome, &(uint32_t){0}))
        shape->syndrome_table = reserve(descriptor, shape->syndrome_length);
    if (!shape->tabled)
        return 0;
    if (layout->homes.possible)
        descriptor->short_addresses = reserve(descriptor, short_table_rows(layout) * shape->lanes);
    return reserve(descriptor, (size_t)layout->edge_count * shape->lanes);
}

ParitasStatus pt_descriptor(Layout *layout, Descriptor *descriptor, ParitasError *error) {
    const Plan *plan = layout->plan;
    const Shape *shape = &layout->shape;
    *descriptor = (Descriptor){0};
    const uint32_t addresses = place_tables(layout, descriptor);
    PT_ALLOC(&layout->arena, descriptor->words, descriptor->count, error);
    uint32_t *words = descriptor->words;
    if (shape->tabled) {
        for (uint32_t e = 0; e < layout->edge_count; e++)
            layout->edges[e] =
                (Edge){addresses + e * shape->lanes, 0, layout->edges[e].weight, 0, PT_NO_GAP};
        memcpy(words + addresses, layout->addresses,
               (size_t)layout->edge_count * shape->lanes * sizeof *words);
    }
    memcpy(words, shape, sizeof *shape);
    memcpy(words + shape->layers, layout->layers, shape->layer_count * sizeof(Layer));
    memcpy(words + shape->edges, layout->edges, layout->edge_count * sizeof(Edge));
    if (descriptor->short_addresses)
        fill_short_addresses(layout, words + descriptor->short_addresses);
    if (shape->input_table)
        fill_input(plan, shape, words);
    if (shape->input_positions)
        fill_positions(&plan->input, words + shape->input_positions);
    if (shape->output_table)
        fill_positions(&plan->output, words + shape->output_table);
    if (shape->syndrome_table)
        fill_items(&plan->syndrome, words + shape->syndrome_table, NULL);
    return plan->ib ? pt_describe_ib(layout, descriptor, error) : PARITAS_OK;
}
