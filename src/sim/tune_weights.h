// Searches all weights and offsets at once, by simultaneous perturbation: each duel sets a random
// change against its opposite, and the tuning moves towards the winners.
#pragma once

#include "sim/tune_duel.h"
#include "sim/tune_random.h"

// Arrays of `2 * count` values hold the weights, then the offsets.
typedef struct WeightSearch {
    ParitasTuning start;
    bool offsets;
    int32_t *groups; // for each weight, the first one that serves rows of the same degree
    float *values;
    float *changes;    // one array a duel
    float *candidates; // two arrays a duel
    double *sums;      // of the values of the later steps
    int summed;
    double mean_square; // of the duels' differences in loss
    TuneRandom random;
} WeightSearch;

// Offsets stay at 0 unless `offsets` is set. `start` must outlive the search.
ParitasStatus pt_weights_init(WeightSearch *search, Arena *arena, const ParitasTuning *start,
                              const Graph *graph, bool offsets, uint64_t seed, ParitasError *error);
// `done` rises from 0 to 1 over the search.
ParitasStatus pt_weights_step(WeightSearch *search, Duels *duels, double done, ParitasError *error);
// `2 * count` values, rounded to hundredths.
void pt_weights_result(const WeightSearch *search, float *values);
