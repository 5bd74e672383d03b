#include "decode/opencl/colouring.h"

#include <string.h>

#include "base/error.h"
#include "base/numbers.h"

enum { WARP = 32, UNPLACED = -1, MAX_SWAP_TRIALS = 2048 };
// Trying every width is worth about this many steps.
static const double SEARCH_STEPS = 3e7;

typedef struct Painter {
    const Checks *checks;
    int32_t *bit_start, *bit_checks; // the checks of each bit
    int32_t *layer_of;
    int32_t *fill, *degree; // of each layer
    int32_t *barred;        // for each layer, the last `stamp` at which it held a neighbour
    int32_t *candidates;    // a copy of `barred`
    int32_t stamp, width, layer_count, first_open;
} Painter;

static ParitasStatus start_painter(Painter *p, Arena *arena, ParitasError *error) {
    const Checks *checks = p->checks;
    const int32_t edges = checks->start[checks->count];
    PT_ALLOC(arena, p->bit_start, checks->bit_count + 2, error);
    PT_ALLOC(arena, p->bit_checks, edges, error);
    int32_t **arrays[] = {&p->layer_of, &p->fill, &p->degree, &p->barred, &p->candidates};
    for (size_t i = 0; i < PT_COUNT(arrays); i++)
        PT_ALLOC(arena, *arrays[i], checks->count + 1, error);
    for (int32_t e = 0; e < edges; e++)
        p->bit_start[checks->bits[e] + 2]++;
    for (int32_t b = 0; b < checks->bit_count; b++)
        p->bit_start[b + 2] += p->bit_start[b + 1];
    for (int32_t c = 0; c < checks->count; c++)
        for (int32_t e = checks->start[c]; e < checks->start[c + 1]; e++)
            p->bit_checks[p->bit_start[checks->bits[e] + 1]++] = c;
    return PARITAS_OK;
}

// Bars the layers of the check's neighbours, and returns the last of them.
static int32_t bar_neighbours(Painter *p, int32_t check) {
    int32_t last = UNPLACED;
    p->stamp++;
    for (int32_t e = p->checks->start[check]; e < p->checks->start[check + 1]; e++) {
        const int32_t bit = p->checks->bits[e];
        for (int32_t i = p->bit_start[bit]; i < p->bit_start[bit + 1]; i++) {
            const int32_t layer = p->layer_of[p->bit_checks[i]];
            if (layer != UNPLACED)
                p->barred[layer] = p->stamp;
            last = PT_MAX(last, layer);
        }
    }
    return last;
}

// Returns layer_count if there is none.
static int32_t open_layer_from(const Painter *p, int32_t layer) {
    layer = PT_MAX(layer, p->first_open);
    while (layer < p->layer_count && (p->fill[layer] == p->width || p->barred[layer] == p->stamp))
        layer++;
    return layer;
}

static void place(Painter *p, int32_t check, int32_t layer) {
    p->layer_of[check] = layer;
    p->fill[layer]++;
    p->layer_count = PT_MAX(p->layer_count, layer + 1);
    while (p->fill[p->first_open] == p->width)
        p->first_open++;
}

// Moves a recent check out of a full layer that `check` could join, and returns that layer.
static int32_t make_room(Painter *p, int32_t check) {
    const int32_t allowed_unless = p->stamp;
    memcpy(p->candidates, p->barred, (size_t)p->layer_count * sizeof *p->barred);
    for (int32_t other = check - 1; other >= PT_MAX(0, check - MAX_SWAP_TRIALS); other--) {
        const int32_t from = p->layer_of[other];
        if (p->candidates[from] == allowed_unless)
            continue;
        bar_neighbours(p, other);
        const int32_t to = open_layer_from(p, 0);
        if (to < p->layer_count) {
            place(p, other, to);
            p->fill[from]--;
            return from;
        }
    }
    return p->layer_count;
}

// Returns the time of an iteration, in steps of one warp.
static double paint(Painter *p, int32_t width, bool keep_order) {
    const Checks *checks = p->checks;
    p->width = width;
    p->layer_count = p->first_open = 0;
    for (int32_t c = 0; c < checks->count; c++) {
        p->layer_of[c] = UNPLACED;
        p->fill[c] = p->degree[c] = 0;
    }
    const int32_t fewest = PT_CEIL_DIV(checks->count, width);
    for (int32_t c = 0; c < checks->count; c++) {
        const int32_t last = bar_neighbours(p, c);
        int32_t layer = open_layer_from(p, keep_order ? last + 1 : 0);
        if (!keep_order && layer == p->layer_count && layer >= fewest && layer <= fewest + 2)
            layer = make_room(p, c);
        place(p, c, layer);
    }
    for (int32_t c = 0; c < checks->count; c++)
        p->degree[p->layer_of[c]] =
            PT_MAX(p->degree[p->layer_of[c]], checks->start[c + 1] - checks->start[c]);
    double steps = 0;
    for (int32_t l = 0; l < p->layer_count; l++)
        steps += p->degree[l] + 1;
    // Narrow layers leave a lane more messages than its registers hold.
    return steps * width * (1 + steps / 1000);
}

ParitasStatus pt_colour(const Checks *checks, int32_t max_width, bool keep_order, Arena *arena,
                        Colouring *colouring, ParitasError *error) {
    Painter painter = {.checks = checks};
    PT_TRY(start_painter(&painter, arena, error));
    double steps = 1;
    for (int32_t b = 0; b < checks->bit_count; b++) {
        const double degree = painter.bit_start[b + 1] - painter.bit_start[b];
        steps += degree * degree;
    }
    int32_t best = max_width;
    double best_time = paint(&painter, best, keep_order), spent = steps;
    for (int32_t width = max_width; width > 2 && (spent += steps) < SEARCH_STEPS;) {
        width = width > WARP ? (width - 1) / WARP * WARP : width / 2;
        const double time = paint(&painter, width, keep_order);
        if (time < best_time) {
            best_time = time;
            best = width;
        }
    }
    if (painter.width != best)
        paint(&painter, best, keep_order);
    *colouring = (Colouring){best, painter.layer_count, painter.layer_of};
    return PARITAS_OK;
}
