#include "decode/opencl/colouring.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"

enum { WARP = 32, UNPLACED = -1, MAX_SWAP_TRIALS = 2048, MAX_PACKED_CHECKS = 1024 };
// Trying every width is worth about this many steps.
static const double SEARCH_STEPS = 3e7;

typedef struct Painter {
    const Checks *checks;
    int32_t *bit_start, *bit_checks; // the checks of each bit
    int32_t *order;                  // in which checks are placed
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
    int32_t **arrays[] = {&p->order,  &p->layer_of, &p->fill,
                          &p->degree, &p->barred,   &p->candidates};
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

// `other` points to each check that shares a bit with `check`, itself included.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_NEIGHBOURS(other, check)                                                             \
    for (int32_t e_##other = p->checks->start[check]; e_##other < p->checks->start[(check) + 1]; \
         e_##other++)                                                                            \
        for (const int32_t *other = p->bit_checks + p->bit_start[p->checks->bits[e_##other]];    \
             other < p->bit_checks + p->bit_start[p->checks->bits[e_##other] + 1]; other++)
// NOLINTEND(bugprone-macro-parentheses)

// Bars the layers of the check's neighbours, and returns the last of them.
static int32_t bar_neighbours(Painter *p, int32_t check) {
    int32_t last = UNPLACED;
    p->stamp++;
    FOR_NEIGHBOURS (other, check) {
        const int32_t layer = p->layer_of[*other];
        if (layer != UNPLACED)
            p->barred[layer] = p->stamp;
        last = PT_MAX(last, layer);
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

// Moves a recent check out of a full layer that the next one could join, and returns that layer.
static int32_t make_room(Painter *p, int32_t placed) {
    const int32_t allowed_unless = p->stamp;
    memcpy(p->candidates, p->barred, (size_t)p->layer_count * sizeof *p->barred);
    for (int32_t i = placed - 1; i >= PT_MAX(0, placed - MAX_SWAP_TRIALS); i--) {
        const int32_t other = p->order[i], from = p->layer_of[other];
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
        const int32_t last = bar_neighbours(p, p->order[c]);
        int32_t layer = open_layer_from(p, keep_order ? last + 1 : 0);
        if (!keep_order && layer == p->layer_count && layer >= fewest && layer <= fewest + 2)
            layer = make_room(p, c);
        place(p, p->order[c], layer);
    }
    for (int32_t c = 0; c < checks->count; c++)
        p->degree[p->layer_of[c]] =
            PT_MAX(p->degree[p->layer_of[c]], checks->start[c + 1] - checks->start[c]);
    double steps = 0;
    for (int32_t l = 0; l < p->layer_count; l++)
        steps += p->degree[l] + 1;
    // Narrow layers leave a lane more messages than its registers hold.
    return steps * (width > WARP ? PT_ROUND_UP(width, 2 * WARP) : width) * (1 + steps / 1000);
}

// Orders the checks layer by layer, always taking the one that shuts out the fewest new ones. That
// finds the full layers of algebraic codes, whose rows come in any order.
static void order_tightly(Painter *p) {
    enum { OPEN, SHUT_OUT, TAKEN };
    const int32_t count = p->checks->count;
    int32_t *state = p->layer_of, *shut_out_neighbours = p->fill;
    memset(state, 0, (size_t)count * sizeof *state);
    memset(shut_out_neighbours, 0, (size_t)count * sizeof *state);
    for (int32_t taken = 0; taken < count;) {
        int32_t best = UNPLACED;
        for (int32_t c = 0; c < count; c++)
            if (state[c] == OPEN &&
                (best == UNPLACED || shut_out_neighbours[c] > shut_out_neighbours[best]))
                best = c;
        if (best == UNPLACED) {
            for (int32_t c = 0; c < count; c++) {
                state[c] = state[c] == TAKEN ? TAKEN : OPEN;
                shut_out_neighbours[c] = 0;
            }
            continue;
        }
        state[best] = TAKEN;
        p->order[taken++] = best;
        FOR_NEIGHBOURS (near, best) {
            if (state[*near] != OPEN)
                continue;
            state[*near] = SHUT_OUT;
            FOR_NEIGHBOURS (far, *near)
                shut_out_neighbours[*far]++;
        }
    }
}

// Keeps the best layers in `best`, whose time is `*best_time`.
static void try_widths(Painter *p, int32_t width, int trials, bool keep_order, Colouring *best,
                       double *best_time) {
    for (; width > 0 && trials-- > 0;
         width = width > WARP ? (width - 1) / WARP * WARP : width / 2) {
        const double time = paint(p, width, keep_order);
        if (time >= *best_time)
            continue;
        *best_time = time;
        *best = (Colouring){width, p->layer_count, best->layer_of};
        memcpy(best->layer_of, p->layer_of, (size_t)p->checks->count * sizeof *p->layer_of);
    }
}

ParitasStatus pt_colour(const Checks *checks, int32_t max_width, bool keep_order, Arena *arena,
                        Colouring *colouring, ParitasError *error) {
    Painter painter = {.checks = checks};
    PT_TRY(start_painter(&painter, arena, error));
    PT_ALLOC(arena, colouring->layer_of, checks->count, error);
    double steps = 1, best_time = INFINITY;
    for (int32_t b = 0; b < checks->bit_count; b++) {
        const double degree = painter.bit_start[b + 1] - painter.bit_start[b];
        steps += degree * degree;
    }
    const int trials = 1 + (int)(SEARCH_STEPS / steps);
    for (int32_t c = 0; c < checks->count; c++)
        painter.order[c] = c;
    try_widths(&painter, max_width, trials, keep_order, colouring, &best_time);
    if (!keep_order && checks->count <= MAX_PACKED_CHECKS && trials > 100) {
        order_tightly(&painter);
        try_widths(&painter, max_width, trials, keep_order, colouring, &best_time);
    }
    return PARITAS_OK;
}
