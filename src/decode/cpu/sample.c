#include "decode/cpu/sample.h"

static uint32_t fine_place(int32_t item) {
    return pt_gain_sample_place(INT32_MAX, item);
}

// By the three-distance theorem, the items that lie lowest and highest lead from each to the next.
static void list_places(Sample *sample) {
    int32_t lowest = 1, highest = 1;
    for (int32_t item = 2; item < sample->size; item++) {
        lowest = fine_place(item) < fine_place(lowest) ? item : lowest;
        highest = fine_place(item) > fine_place(highest) ? item : highest;
    }
    for (int32_t i = 0, item = 0; i < sample->size; i++) {
        const uint32_t place = pt_gain_sample_place(sample->length, item);
        sample->places[i] = place;
        sample->windows[i] = (uint8_t)(place / PT_WINDOW);
        sample->in_window[i] =
            (uint8_t)(place - pt_window_start(sample->length, place / PT_WINDOW));
        item += item + lowest < sample->size ? lowest
                : item >= highest            ? -highest
                                             : lowest - highest;
    }
}

void pt_choose_sample(const Plan *plan, Sample *sample) {
    sample->length = plan->input.repeats ? plan->columns * plan->z : plan->input.length;
    sample->weak_share = pt_weak_share(plan);
    sample->size = pt_gain_sample_size(sample->length, sample->weak_share);
    if (sample->size < sample->length)
        list_places(sample);
}
