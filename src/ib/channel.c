#include "ib/channel.h"

#include <math.h>

// The probabilities of an LLR beyond `llr`, on the right and on the wrong side.
static Pair tail(double sigma, double llr) {
    const double sample = llr * sigma * sigma / 2;
    return (Pair){0.5 * erfc((sample - 1) / (sigma * M_SQRT2)),
                  0.5 * erfc((sample + 1) / (sigma * M_SQRT2))};
}

void pt_channel_density(double sigma, const double *thresholds, int classes, Pair *density) {
    Pair beyond = {0, 0};
    for (int k = classes - 1; k >= 0; k--) {
        const Pair from = tail(sigma, k > 0 ? thresholds[k - 1] : 0);
        density[k] = (Pair){from.right - beyond.right, from.wrong - beyond.wrong};
        beyond = from;
    }
}

void pt_channel_thresholds(Quantiser *quantiser, double sigma, int classes, double *thresholds) {
    // Past 6 deviations, or an LLR of 20, no threshold gains anything.
    const double range = fmin(2 * (1 + 6 * sigma) / (sigma * sigma), 20);
    double borders[PT_IB_CHANNEL_BINS - 1];
    for (int i = 0; i < PT_IB_CHANNEL_BINS - 1; i++)
        borders[i] = range * (i + 1) / PT_IB_CHANNEL_BINS;
    Pair bins[PT_IB_CHANNEL_BINS];
    pt_channel_density(sigma, borders, PT_IB_CHANNEL_BINS, bins);
    int starts[PT_IB_MAX_CLASSES + 1];
    pt_cut(quantiser, bins, PT_IB_CHANNEL_BINS, classes, PT_MOST_INFORMATION, starts);
    for (int k = 1; k < classes; k++)
        thresholds[k - 1] = borders[starts[k] - 1];
}
