// Searches all weights and offsets at once, by simultaneous perturbation: each duel sets a random
// change against its opposite, and the tuning moves towards the winners.
#pragma once

#include "sim/tune_duel.h"
#include "sim/tune_random.h"

// What is searched besides the weights.
typedef struct Freedom {
    bool offsets, skew;
} Freedom;

// Arrays of `length` values hold the weights, the offsets and the skew.
typedef struct WeightSearch {
    ParitasTuning start;
    Freedom freedom;
    size_t length;
    int32_t *groups; // for each weight, the first one that serves rows of the same degree
    float *values;
    float *changes;    // one array a duel
    float *candidates; // two arrays a duel
    double *sums;      // of the values of the later steps
    int summed;
    double mean_square; // of the duels' differences in loss
    TuneRandom random;
} WeightSearch;

// The arrays of `start` must outlive the search.
ParitasStatus pt_weights_init(WeightSearch *search, Arena *arena, const ParitasTuning *start,
                              const Graph *graph, Freedom freedom, uint64_t seed,
                              ParitasError *error);
// `done` rises from 0 to 1 over the search.
ParitasStatus pt_weights_step(WeightSearch *search, Duels *duels, double done, ParitasError *error);
// Ends the search. The result is rounded to hundredths, and lives in the search's arena.
ParitasTuning pt_weights_result(WeightSearch *search);
