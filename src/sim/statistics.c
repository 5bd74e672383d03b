#include "sim/statistics.h"

#include <math.h>

static const double TAIL = 0.025, NORMAL_QUANTILE = 1.959963984540054;
// From this many errors on, the normal approximation is as good and far quicker.
static const double MANY = 1e6;

// The chances of j + 1, j + 2 and so on successes in n trials, in units of the chance of j.
static double sum_above(double j, double n, double odds) {
    double term = 1, sum = 0;
    while (j < n && term > 1e-17 * sum) {
        term *= (n - j) / (j + 1) * odds;
        sum += term;
        j++;
    }
    return sum;
}

// The p at which seeing at least k errors, or at most k, has the chance TAIL. Working with ratios
// of terms stays exact for 10^12 trials, where differences of log-gamma do not.
static double solve(double k, double n, bool at_least) {
    const double reach = 4 * sqrt(k + 1) + 4;
    double low = at_least ? fmax(0, k - reach) / n : k / n;
    double high = at_least ? k / n : fmin(1, (k + reach) / n);
    for (int step = 0; step < 50; step++) {
        const double p = (low + high) / 2;
        const double above = sum_above(k, n, p / (1 - p)), below = sum_above(n - k, n, (1 - p) / p);
        const double chance = (1 + (at_least ? above : below)) / (1 + above + below);
        if ((chance < TAIL) == at_least)
            low = p;
        else
            high = p;
    }
    return (low + high) / 2;
}

void pt_binomial_interval(uint64_t errors, uint64_t trials, double *low, double *high) {
    const double n = (double)trials, k = fmin((double)errors, n - (double)errors);
    const double spread = NORMAL_QUANTILE * sqrt(k * (1 - k / n));
    const double least = k >= MANY ? (k - spread) / n : k > 0 ? solve(k, n, true) : 0;
    const double most = k >= MANY ? (k + spread) / n : solve(k, n, false);
    const bool mirrored = k < (double)errors;
    *low = mirrored ? 1 - most : least;
    *high = mirrored ? 1 - least : most;
}

// Bit errors come in bursts, so the sample is the frames, not the bits. The interval is normal in
// the logarithm of the rate.
static void set_ber_interval(ParitasPoint *point) {
    const double errors = (double)point->bit_errors;
    point->ber_low = 0;
    point->ber_high = point->fer_high;
    if (!point->bit_errors || point->frames < 2)
        return;
    const double variance =
        (double)point->bit_error_squares / (errors * errors) - 1 / (double)point->frames;
    const double factor = exp(NORMAL_QUANTILE * sqrt(fmax(variance, 0)));
    point->ber_low = point->ber / factor;
    point->ber_high = fmin(point->ber * factor, point->fer_high);
}

void pt_point_rates(ParitasPoint *point, size_t k) {
    const double frames = (double)point->frames;
    point->fer = (double)point->frame_errors / frames;
    point->ber = (double)point->bit_errors / frames / (double)k;
    pt_binomial_interval(point->frame_errors, point->frames, &point->fer_low, &point->fer_high);
    set_ber_interval(point);
    double iterations = 0;
    for (size_t i = 0; i < point->histogram_length; i++)
        iterations += (double)i * (double)point->iteration_histogram[i];
    point->mean_iterations = iterations / frames;
}
