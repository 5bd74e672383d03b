#include "ib/quantiser.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"

static const double TINY = 1e-200;
// Entries whose likelihood ratios differ by less than this share of their distance from 1 are
// never parted, which shortens long lists at no measurable loss.
static const double MERGE_TOLERANCE = 0.01;

typedef struct RankedEntry {
    double ratio; // at least 1
    int32_t entry, group;
} RankedEntry;

double pt_pair_llr(Pair pair) {
    return log((pair.right + TINY) / (pair.wrong + TINY));
}

// The pair's share of the bit's conditional entropy, in nats.
static double loss(Pair pair) {
    if (pair.right < TINY || pair.wrong < TINY)
        return 0;
    const double sum = pair.right + pair.wrong;
    return -pair.right * log(pair.right / sum) - pair.wrong * log(pair.wrong / sum);
}

static double overlap(Pair pair) {
    return 2 * sqrt(fmax(pair.right * pair.wrong, 0));
}

double pt_information(const Pair *density, int count) {
    double lost = 0;
    for (int k = 0; k < count; k++)
        lost += loss(density[k]);
    return 1 - lost / M_LN2;
}

ParitasStatus pt_quantiser_init(Quantiser *quantiser, Arena *arena, int capacity,
                                ParitasError *error) {
    PT_ALLOC(arena, quantiser->ranked, capacity, error);
    PT_ALLOC(arena, quantiser->groups, capacity, error);
    PT_ALLOC(arena, quantiser->tails, capacity + 1, error);
    PT_ALLOC(arena, quantiser->losses, 2 * (capacity + 1), error);
    PT_ALLOC(arena, quantiser->cuts, PT_IB_MAX_CLASSES * (capacity + 1), error);
    return PARITAS_OK;
}

// One step of the dynamic programme: from the best k runs over each prefix to the best k + 1.
typedef struct Stage {
    double (*loss)(Pair);
    const Pair *tails;
    const double *before;
    double *after;
    int32_t *cuts;
} Stage;

static Pair run_sum(const Pair *tails, int begin, int end) {
    return (Pair){tails[begin].right - tails[end].right, tails[begin].wrong - tails[end].wrong};
}

// The best last cut does not fall as the prefix grows, so each solved prefix bounds the others.
// NOLINTNEXTLINE(misc-no-recursion): the depth is logarithmic
static void solve(const Stage *stage, int first_end, int last_end, int first_cut, int last_cut) {
    if (first_end > last_end)
        return;
    const int end = (first_end + last_end) / 2;
    int best = first_cut;
    double least = INFINITY;
    for (int cut = first_cut; cut <= PT_MIN(last_cut, end - 1); cut++) {
        const double total = stage->before[cut] + stage->loss(run_sum(stage->tails, cut, end));
        if (total < least) {
            least = total;
            best = cut;
        }
    }
    stage->after[end] = least;
    stage->cuts[end] = best;
    solve(stage, first_end, end - 1, first_cut, best);
    solve(stage, end + 1, last_end, best, last_cut);
}

void pt_cut(Quantiser *quantiser, const Pair *list, int count, int classes, Criterion criterion,
            int *starts) {
    const ptrdiff_t stride = count + 1;
    // Sums run from the reliable end, where small masses would otherwise vanish.
    Pair *tails = quantiser->tails;
    tails[count] = (Pair){0, 0};
    for (int i = count - 1; i >= 0; i--)
        tails[i] = (Pair){tails[i + 1].right + list[i].right, tails[i + 1].wrong + list[i].wrong};
    for (int end = 1; end <= count; end++) {
        const Pair run = run_sum(tails, 0, end);
        quantiser->losses[end] = criterion == PT_LEAST_OVERLAP ? run.right + run.wrong : loss(run);
    }
    for (int k = 1; k < classes; k++) {
        const Stage stage = {criterion == PT_LEAST_OVERLAP ? overlap : loss, tails,
                             quantiser->losses + (k - 1) % 2 * stride,
                             quantiser->losses + k % 2 * stride, quantiser->cuts + k * stride};
        solve(&stage, k == classes - 1 ? count : k + 1, count - (classes - 1 - k), k, count - 1);
    }
    starts[0] = 0;
    starts[classes] = count;
    for (int k = classes - 1; k > 0; k--)
        starts[k] = quantiser->cuts[k * stride + starts[k + 1]];
}

static int by_ratio(const void *left, const void *right) {
    const RankedEntry *a = left, *b = right;
    return a->ratio != b->ratio ? (a->ratio > b->ratio) - (a->ratio < b->ratio)
                                : a->entry - b->entry;
}

static Pair upright(Pair pair) {
    return pair.right < pair.wrong ? (Pair){pair.wrong, pair.right} : pair;
}

// Sorts the entries and merges near-equal ones. Returns the number of groups.
static int group_entries(Quantiser *quantiser, const Pair *entries, int count) {
    RankedEntry *ranked = quantiser->ranked;
    for (int i = 0; i < count; i++) {
        const Pair pair = upright(entries[i]);
        ranked[i] = (RankedEntry){(pair.right + TINY) / (pair.wrong + TINY), i, 0};
    }
    qsort(ranked, (size_t)count, sizeof *ranked, by_ratio);
    int groups = 0;
    double limit = 0;
    for (int i = 0; i < count; i++) {
        if (ranked[i].ratio > limit) {
            limit = ranked[i].ratio + MERGE_TOLERANCE * (ranked[i].ratio - 1) + 1e-9;
            quantiser->groups[groups++] = (Pair){0, 0};
        }
        ranked[i].group = groups - 1;
        pt_pair_add(&quantiser->groups[groups - 1], upright(entries[ranked[i].entry]), 1);
    }
    return groups;
}

void pt_quantise(Quantiser *quantiser, const Pair *entries, int count, int classes,
                 Assignment *assignments) {
    const int groups = group_entries(quantiser, entries, count);
    int starts[PT_IB_MAX_CLASSES + 1];
    pt_cut(quantiser, quantiser->groups, groups, PT_MIN(classes, groups), PT_MOST_INFORMATION,
           starts);
    uint8_t magnitude = 0;
    for (const RankedEntry *at = quantiser->ranked; at < quantiser->ranked + count; at++) {
        if (at->group == starts[magnitude + 1])
            magnitude++;
        const Pair pair = entries[at->entry];
        assignments[at->entry] = (Assignment){magnitude, pair.right < pair.wrong};
    }
}
