#include "base/numbers.h"
#include "sim/near.h"
#include "sim/statistics.h"
#include "support/test.h"

static void intervals_match_the_beta_distribution(void **state) {
    (void)state;
    // From scipy.stats.beta.ppf.
    static const struct {
        uint64_t errors, trials;
        double low, high;
    } cases[] = {
        {0, 1, 0, 0.975},
        {1, 2, 0.012579117, 0.98742088},
        {0, 1000, 0, 0.0036820839},
        {99, 100, 0.94554061, 0.99974685},
        {7, 7, 0.5903836, 1},
        {100, 1000000, 8.1364709e-05, 0.00012162548},
        {3, 1000000000000, 6.1867212e-13, 8.7672731e-12},
        {999999, 10000000, 0.099814027, 0.100186},
        {2000000, 10000000, 0.19975212, 0.20024805},
    };
    for (size_t i = 0; i < PT_COUNT(cases); i++) {
        double low, high;
        pt_binomial_interval(cases[i].errors, cases[i].trials, &low, &high);
        assert_near(low, cases[i].low, 1e-5 * low);
        assert_near(high, cases[i].high, 1e-5 * high);
    }
}

// Frames fail with chance 0.1 and then lose a geometric number of their 1000 bits, 20 on average.
static void ber_intervals_cover_bursts_of_errors(void **state) {
    (void)state;
    uint64_t seed = 1;
    int covered = 0;
    for (int trial = 0; trial < 1000; trial++) {
        ParitasPoint point = {0};
        for (; point.frame_errors < 100; point.frames++) {
            if (test_uniform(&seed) > 0.1)
                continue;
            const uint64_t bits = 1 + (uint64_t)(log(test_uniform(&seed)) / log(0.95));
            point.frame_errors++;
            point.bit_errors += bits;
            point.bit_error_squares += bits * bits;
        }
        pt_point_rates(&point, 1000);
        covered += point.ber_low <= 2e-3 && 2e-3 <= point.ber_high;
    }
    assert_in_range(covered, 925, 975);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_match_the_beta_distribution),
        cmocka_unit_test(ber_intervals_cover_bursts_of_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
