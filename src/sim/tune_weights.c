#include "sim/tune_weights.h"

#include <math.h>

#include "base/error.h"

// A change has a part for all rows, one for each degree and one for each row: most of the gain
// lies in the few shared directions, and this finds them first.
static const float SHARED_CHANGE = 0.012F, DEGREE_CHANGE = 0.02F, ROW_CHANGE = 0.03F;
// A higher offset with a higher weight leaves a typical message as it was. The loss hardly varies
// along that valley, so changes follow it, in larger strides.
static const float OFFSET_STRIDE = 2, TYPICAL_MINIMUM = 2;
static const float LEAST_WEIGHT = 0.25F, MOST_OFFSET = 2;
static const double FIRST_RATE = 1.2, LAST_RATE = 0.3, AVERAGE_FROM = 0.6;

static void draw_direction(WeightSearch *search, float *direction) {
    const int32_t count = search->start.count;
    const float shared = SHARED_CHANGE * pt_tune_sign(&search->random);
    for (int32_t i = 0; i < count; i++)
        direction[i] = search->groups[i] == i
                           ? shared + DEGREE_CHANGE * pt_tune_sign(&search->random)
                           : direction[search->groups[i]];
    for (int32_t i = 0; i < count && !search->start.degrees; i++)
        direction[i] += ROW_CHANGE * pt_tune_sign(&search->random);
}

static void draw_change(WeightSearch *search, float *change) {
    const int32_t count = search->start.count;
    draw_direction(search, change);
    if (!search->offsets)
        return;
    draw_direction(search, change + count);
    for (int32_t i = 0; i < count; i++) {
        change[count + i] *= OFFSET_STRIDE;
        change[i] += change[count + i] / TYPICAL_MINIMUM;
    }
}

// `moved` may be the search's values.
static void move(const WeightSearch *search, const float *change, float length, float *moved) {
    const int32_t count = search->start.count;
    for (int32_t i = 0; i < 2 * count; i++) {
        const float value = search->values[i] + length * change[i];
        moved[i] =
            i < count ? fminf(fmaxf(value, LEAST_WEIGHT), 1) : fminf(fmaxf(value, 0), MOST_OFFSET);
    }
}

static void set_up_duels(WeightSearch *search, Duels *duels) {
    const size_t count = (size_t)search->start.count;
    for (size_t d = 0; d < PT_DUELS; d++) {
        float *change = search->changes + d * 2 * count;
        draw_change(search, change);
        for (size_t side = 0; side < 2; side++) {
            float *candidate = search->candidates + (2 * d + side) * 2 * count;
            move(search, change, side ? -1 : 1, candidate);
            ParitasTuning *tuning = &duels->duels[d].tunings[side];
            *tuning = search->start;
            tuning->weights = candidate;
            tuning->offsets = candidate + count;
        }
    }
}

ParitasStatus pt_weights_step(WeightSearch *search, Duels *duels, double done,
                              ParitasError *error) {
    const size_t length = 2 * (size_t)search->start.count;
    set_up_duels(search, duels);
    PT_TRY(pt_duels_play(duels, error));

    double square = 0;
    for (size_t d = 0; d < PT_DUELS; d++)
        square += pow(pt_duel_advantage(&duels->duels[d]), 2) / PT_DUELS;
    search->mean_square =
        search->mean_square > 0 ? 0.8 * search->mean_square + 0.2 * square : square;
    const double rate = FIRST_RATE * pow(LAST_RATE / FIRST_RATE, done) / PT_DUELS /
                        sqrt(search->mean_square + 1e-12);
    for (size_t d = 0; d < PT_DUELS; d++)
        move(search, search->changes + d * length,
             (float)(rate * pt_duel_advantage(&duels->duels[d])), search->values);

    if (done >= AVERAGE_FROM) {
        search->summed++;
        for (size_t i = 0; i < length; i++)
            search->sums[i] += search->values[i];
    }
    return PARITAS_OK;
}

void pt_weights_result(const WeightSearch *search, float *values) {
    for (int32_t i = 0; i < 2 * search->start.count; i++) {
        const double value = search->summed ? search->sums[i] / search->summed : search->values[i];
        values[i] = (float)(round(100 * value) / 100);
    }
}

ParitasStatus pt_weights_init(WeightSearch *search, Arena *arena, const ParitasTuning *start,
                              const Graph *graph, bool offsets, uint64_t seed,
                              ParitasError *error) {
    const int32_t count = start->count;
    *search = (WeightSearch){.start = *start, .offsets = offsets, .random = {.seed = seed}};
    PT_ALLOC(arena, search->groups, count, error);
    PT_ALLOC(arena, search->values, 2 * count, error);
    PT_ALLOC(arena, search->changes, PT_DUELS * 2 * count, error);
    PT_ALLOC(arena, search->candidates, 2 * PT_DUELS * 2 * count, error);
    PT_ALLOC(arena, search->sums, 2 * count, error);
    for (int32_t i = 0; i < count; i++) {
        int32_t first = start->degrees ? i : 0;
        while (first < i && pt_row_degree(graph, first) != pt_row_degree(graph, i))
            first++;
        search->groups[i] = first;
        search->values[i] = start->weights[i];
        search->values[count + i] = offsets ? start->offsets[i] : 0;
    }
    return PARITAS_OK;
}
