// The symmetric quantiser that keeps the most mutual information about a bit.
#pragma once

#include "base/arena.h"
#include "paritas/status.h"

enum { PT_IB_MAX_CLASSES = 32 };

// The probabilities of one magnitude with the right and with the wrong sign.
typedef struct Pair {
    double right, wrong;
} Pair;

// The pair of the XOR of two independent bits.
static inline Pair pt_pair_xor(Pair a, Pair b) {
    return (Pair){a.right * b.right + a.wrong * b.wrong, a.right * b.wrong + a.wrong * b.right};
}

static inline void pt_pair_add(Pair *sum, Pair pair, double weight) {
    sum->right += weight * pair.right;
    sum->wrong += weight * pair.wrong;
}

// Finite for any pair, and 0 for an empty one.
double pt_pair_llr(Pair pair);
// In bits, of a density that sums to 1.
double pt_information(const Pair *density, int count);

// Where an entry goes: a magnitude, and whether its sign turns.
typedef struct Assignment {
    uint8_t magnitude;
    bool flipped;
} Assignment;

// Scratch for lists of up to `capacity` entries.
typedef struct Quantiser {
    struct RankedEntry *ranked;
    Pair *groups, *tails;
    double *losses;
    int32_t *cuts;
} Quantiser;

ParitasStatus pt_quantiser_init(Quantiser *quantiser, Arena *arena, int capacity,
                                ParitasError *error);

typedef enum Criterion {
    PT_MOST_INFORMATION,
    // For messages that are added up. The first run loses its sign, and the loss is the
    // Bhattacharyya parameter: decoding converges as soon, with a lower error floor.
    PT_LEAST_OVERLAP,
} Criterion;

// Cuts a list of at least `classes` entries, by rising reliability, into runs with the least loss.
// Run k is starts[k] .. starts[k + 1] - 1.
void pt_cut(Quantiser *quantiser, const Pair *list, int count, int classes, Criterion criterion,
            int *starts);

// The same for entries in any order and of any number.
void pt_quantise(Quantiser *quantiser, const Pair *entries, int count, int classes,
                 Assignment *assignments);
