#include "sim/tune_weights.h"

#include <math.h>

#include "base/error.h"

// A change has a part for all rows, one for each degree and one for each row: most of the gain
// lies in the few shared directions, and this finds them first.
static const float SHARED_CHANGE = 0.012F, DEGREE_CHANGE = 0.02F, ROW_CHANGE = 0.03F;
static const float SKEW_CHANGE = 0.04F;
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
    if (search->freedom.skew)
        change[search->length - 1] = SKEW_CHANGE * pt_tune_sign(&search->random);
    if (!search->freedom.offsets)
        return;
    draw_direction(search, change + count);
    for (int32_t i = 0; i < count; i++) {
        change[count + i] *= OFFSET_STRIDE;
        change[i] += change[count + i] / TYPICAL_MINIMUM;
    }
}

// `moved` may be the search's values.
static void move(const WeightSearch *search, const float *change, float distance, float *moved) {
    const size_t count = (size_t)search->start.count;
    for (size_t i = 0; i < search->length; i++) {
        const float least = i < count ? LEAST_WEIGHT : 0;
        const float most = i >= count && i < 2 * count ? MOST_OFFSET : 1;
        moved[i] = fminf(fmaxf(search->values[i] + distance * change[i], least), most);
    }
}

static ParitasTuning as_tuning(const WeightSearch *search, const float *values) {
    ParitasTuning tuning = search->start;
    tuning.weights = values;
    tuning.offsets = search->freedom.offsets ? values + tuning.count : NULL;
    tuning.skew = values[search->length - 1];
    return tuning;
}

static void set_up_duels(WeightSearch *search, Duels *duels) {
    for (size_t d = 0; d < PT_DUELS; d++) {
        float *change = search->changes + d * search->length;
        draw_change(search, change);
        for (size_t side = 0; side < 2; side++) {
            float *candidate = search->candidates + (2 * d + side) * search->length;
            move(search, change, side ? -1 : 1, candidate);
            duels->duels[d].tunings[side] = as_tuning(search, candidate);
        }
    }
}

ParitasStatus pt_weights_step(WeightSearch *search, Duels *duels, double done,
                              ParitasError *error) {
    const size_t length = search->length;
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

ParitasTuning pt_weights_result(WeightSearch *search) {
    for (size_t i = 0; i < search->length; i++) {
        const double value = search->summed ? search->sums[i] / search->summed : search->values[i];
        search->values[i] = (float)(round(100 * value) / 100);
    }
    return as_tuning(search, search->values);
}

ParitasStatus pt_weights_init(WeightSearch *search, Arena *arena, const ParitasTuning *start,
                              const Graph *graph, Freedom freedom, uint64_t seed,
                              ParitasError *error) {
    const int32_t count = start->count;
    const size_t length = 2 * (size_t)count + 1;
    *search = (WeightSearch){
        .start = *start, .freedom = freedom, .length = length, .random = {.seed = seed}};
    PT_ALLOC(arena, search->groups, count, error);
    PT_ALLOC(arena, search->values, length, error);
    PT_ALLOC(arena, search->changes, length * PT_DUELS, error);
    PT_ALLOC(arena, search->candidates, length * 2 * PT_DUELS, error);
    PT_ALLOC(arena, search->sums, length, error);
    search->values[length - 1] = start->skew;
    for (int32_t i = 0; i < count; i++) {
        int32_t first = start->degrees ? i : 0;
        while (first < i && pt_row_degree(graph, first) != pt_row_degree(graph, i))
            first++;
        search->groups[i] = first;
        search->values[i] = start->weights[i];
        search->values[count + i] = freedom.offsets ? start->offsets[i] : 0;
    }
    return PARITAS_OK;
}
