#include <stdlib.h>

#include "base/numbers.h"
#include "sim/channel.h"
#include "sim/near.h"
#include "sim/philox.h"
#include "support/test.h"

enum { N = 2400, FRAMES = 100, TOTAL = N * FRAMES };
static uint8_t packed[TOTAL / 8], bits[TOTAL];
static float llrs[TOTAL], other[TOTAL], symbols[2 * TOTAL], gains[2 * TOTAL];
static const char *const modulations[] = {"bpsk", "qpsk", "16qam", "64qam", "256qam"};

static double upper_tail(double x) {
    return erfc(x / M_SQRT2) / 2;
}

static void assert_count(double count, double expected) {
    if (fabs(count - expected) > 4.5 * sqrt(expected))
        fail_msg("counted %g where %g were expected", count, expected);
}

static ParitasChannel *open_channel(ParitasChannelType type, const char *modulation,
                                    ParitasDemapping demapping) {
    const ParitasChannelSettings settings = {type, modulation, demapping, {0}};
    ParitasChannel *channel;
    assert_ok(paritas_channel_create(&settings, &channel, &test_error));
    return channel;
}

// Sends random frames and returns how many LLRs have the wrong sign.
static double send(const ParitasChannel *channel, double level) {
    const ParitasNoise noise = {.level = level, .seed = 5};
    paritas_random_bits(&noise, N, FRAMES, packed);
    paritas_unpack_bits(packed, N, FRAMES, bits);
    assert_ok(paritas_transmit(channel, &noise, packed, N, FRAMES, llrs, &test_error));
    double wrong = 0;
    for (size_t i = 0; i < TOTAL; i++)
        wrong += bits[i] ? llrs[i] > 0 : llrs[i] < 0;
    return wrong;
}

static void vector_philox_equals_random123(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 100; trial++) {
        const Link link = {.key = {(uint32_t)test_random(&seed), (uint32_t)test_random(&seed)}};
        const uint64_t frame = test_random(&seed);
        const uint32_t first = (uint32_t)test_random(&seed), stream = (uint32_t)trial;
        Draws draws;
        const Isa isa = (Isa)(trial % PT_ISA_COUNT);
        (pt_isa_available(isa) ? pt_draw_many_on(isa) : pt_draw_many)(&link, stream, frame, first,
                                                                      &draws);
        for (uint32_t i = 0; i < PT_DRAWS; i++)
            assert_memory_equal(drawn(&draws, i).v, draw(link, stream, frame, first + i).v, 16);
    }
}

// Sampling cannot reach these tails, so this integrates the generator over its random bits: all
// radii that reach the threshold, in strides, by a grid of angles.
static void tails_are_gaussian_to_seven_sigma(void **state) {
    (void)state;
    for (int halves = 2; halves <= 14; halves++) {
        const double threshold = halves / 2.0, radii = exp(-threshold * threshold / 2) * 0x1p40;
        const uint64_t stride = (uint64_t)(radii / 2000) + 1, angles = 512;
        double beyond[4] = {0};
        for (uint64_t radius = stride / 2; (double)radius < 1.01 * radii; radius += stride) {
            for (uint32_t angle = 0; angle < angles; angle++) {
                const uint32_t jitter = (uint32_t)radius * 2654435761U >> 8 & ~511U;
                float x, y;
                gaussian_pair((uint32_t)(radius >> 9) | angle << 31,
                              angle >> 1 << 24 | jitter | (uint32_t)(radius & 511), &x, &y);
                beyond[0] += x > threshold;
                beyond[1] += x < -threshold;
                beyond[2] += y > threshold;
                beyond[3] += y < -threshold;
            }
        }
        for (int side = 0; side < 4; side++)
            assert_near(beyond[side] * (double)stride * 0x1p-40 / (double)angles /
                            upper_tail(threshold),
                        1, 0.02);
    }
}

static void noise_is_white_and_gaussian(void **state) {
    (void)state;
    const size_t rounds = getenv("PARITAS_LONG_TESTS") ? 100000 : 40;
    double beyond[7] = {0}, products[5] = {0};
    memset(packed, 0, sizeof packed);
    for (size_t round = 0; round < rounds; round++) {
        const ParitasNoise noise = {.level = 10 * log10(2), .first_frame = round * FRAMES};
        assert_ok(paritas_transmit(NULL, &noise, packed, N, FRAMES, llrs, &test_error));
        for (size_t i = 0; i < TOTAL; i++) {
            const double x = (llrs[i] - 8) / 4;
            beyond[(int)fmin(fabs(x), 6)]++;
            for (size_t lag = 1; !round && lag <= 5; lag++)
                products[lag - 1] += x * (llrs[(i + (lag < 5 ? lag : N)) % TOTAL] - 8) / 4;
        }
    }
    for (int i = 0; i < 6; i++)
        assert_count(beyond[i], 2 * (upper_tail(i) - upper_tail(i + 1)) * TOTAL * (double)rounds);
    for (int i = 0; i < 5; i++)
        assert_true(fabs(products[i]) < 4.5 * sqrt(TOTAL));
}

static void uncoded_error_rates_match_theory(void **state) {
    (void)state;
    const double snr = pow(10, 0.4), step = sqrt(snr / 5);
    const struct {
        ParitasChannelType type;
        const char *modulation;
        double level, rate;
    } cases[] = {
        {PARITAS_CHANNEL_AWGN, "bpsk", 4, upper_tail(sqrt(2 * snr))},
        {PARITAS_CHANNEL_AWGN, "qpsk", 4, upper_tail(sqrt(snr))},
        {PARITAS_CHANNEL_AWGN, "16qam", 4,
         (3 * upper_tail(step) + 2 * upper_tail(3 * step) - upper_tail(5 * step)) / 4},
        {PARITAS_CHANNEL_RAYLEIGH, "bpsk", 4, (1 - sqrt(snr / (1 + snr))) / 2},
        {PARITAS_CHANNEL_BSC, NULL, 0.07, 0.07},
        {PARITAS_CHANNEL_BEC, NULL, 0.3, 0},
    };
    for (size_t i = 0; i < PT_COUNT(cases); i++) {
        ParitasChannel *channel =
            open_channel(cases[i].type, cases[i].modulation, PARITAS_DEMAP_MAX_LOG);
        assert_count(send(channel, cases[i].level), cases[i].rate * TOTAL);
        paritas_channel_destroy(channel);
    }
    double erased = 0, ones = 0;
    for (size_t i = 0; i < TOTAL; i++) {
        erased += llrs[i] == 0;
        ones += bits[i];
    }
    assert_count(erased, 0.3 * TOTAL);
    assert_count(ones, 0.5 * TOTAL);
}

// TS 38.211, 5.1.2 to 5.1.6, for the label whose first bit is highest.
static double standard_part(int width, int label, int part) {
    double s[8];
    for (int i = 0; i < width; i++)
        s[i] = 1 - 2 * (label >> (width - 1 - i) & 1);
    const double *b = s + (width > 1 ? part : 0);
    return width <= 2   ? b[0] / sqrt(2)
           : width == 4 ? b[0] * (2 - b[2]) / sqrt(10)
           : width == 6 ? b[0] * (4 - b[2] * (2 - b[4])) / sqrt(42)
                        : b[0] * (8 - b[2] * (4 - b[4] * (2 - b[6]))) / sqrt(170);
}

static double brute_force_llr(int width, int bit, const float *y, const float *h, double n0,
                              bool exact) {
    double total[2] = {-INFINITY, -INFINITY};
    for (int label = 0; label < 1 << width; label++) {
        const double re = standard_part(width, label, 0), im = standard_part(width, label, 1);
        const double metric =
            -(pow(y[0] - h[0] * re + h[1] * im, 2) + pow(y[1] - h[0] * im - h[1] * re, 2)) / n0;
        double *sum = &total[label >> (width - 1 - bit) & 1];
        *sum = fmax(*sum, metric) + (exact ? log1p(exp(-fabs(*sum - metric))) : 0);
    }
    return total[0] - total[1];
}

static void check_stages(const char *modulation, ParitasDemapping demapping, double esn0_db) {
    ParitasChannel *channel = open_channel(PARITAS_CHANNEL_RAYLEIGH, modulation, demapping);
    const int width = paritas_channel_bits_per_symbol(channel);
    const size_t length = N / (size_t)width;
    const double n0 = pow(10, -esn0_db / 10);
    const ParitasNoise noise = {.level = esn0_db, .seed = 3};
    paritas_random_bits(&noise, N, 2, packed);
    paritas_unpack_bits(packed, N, 2, bits);
    assert_ok(paritas_map(channel, packed, N, 2, symbols, &test_error));
    for (size_t s = 0; s < 4 * length; s++) {
        int label = 0;
        for (int i = 0; i < width; i++)
            label = 2 * label + bits[s / 2 * width + i];
        assert_near(symbols[s], standard_part(width, label, s % 2), 1e-6);
    }
    assert_ok(paritas_add_noise(channel, &noise, symbols, length, 2, gains, &test_error));
    assert_ok(paritas_demap(channel, symbols, gains, 2 * length, n0, llrs, &test_error));
    assert_ok(paritas_transmit(channel, &noise, packed, N, 2, other, &test_error));
    for (int i = 0; i < 2 * N; i++)
        assert_near(llrs[i], other[i], 1e-4 + 1e-5 / n0);
    for (int i = 0; i < 400; i++)
        assert_near(llrs[i],
                    brute_force_llr(width, i % width, symbols + i / width * 2,
                                    gains + i / width * 2, n0, demapping == PARITAS_DEMAP_EXACT),
                    1e-4 + 1e-5 / n0);
    paritas_channel_destroy(channel);
}

static void stages_follow_the_standard_and_bayes(void **state) {
    (void)state;
    for (size_t m = 0; m < PT_COUNT(modulations); m++) {
        for (int esn0_db = -10; esn0_db <= 35; esn0_db += 15) {
            check_stages(modulations[m], PARITAS_DEMAP_EXACT, esn0_db);
            check_stages(modulations[m], PARITAS_DEMAP_MAX_LOG, esn0_db);
        }
    }
}

static void frames_depend_only_on_their_names(void **state) {
    (void)state;
    const size_t n = 1001, bytes = pt_packed_bytes(n);
    const ParitasNoise first = {.level = 1, .seed = 9, .first_frame = UINT32_MAX - 1};
    paritas_random_bits(&first, n, 4, packed);
    assert_int_equal(packed[bytes - 1] & 0x7f, 0);
    assert_ok(paritas_transmit(NULL, &first, packed, n, 4, llrs, &test_error));
    ParitasNoise last[] = {first, first, first, first, first};
    last[1].seed += 1ULL << 32;
    last[2].level += 1e-3;
    last[3].transmission++;
    last[4].first_frame -= 1ULL << 32;
    for (size_t i = 0; i < PT_COUNT(last); i++) {
        last[i].first_frame += 3;
        paritas_random_bits(&last[i], n, 1, bits);
        assert_int_equal(!memcmp(bits, packed + 3 * bytes, bytes), i == 0 || i == 3);
        assert_ok(paritas_transmit(NULL, &last[i], packed + 3 * bytes, n, 1, other, &test_error));
        double distance = 0;
        for (size_t j = 0; j < n; j++)
            distance += fabsf(other[j] - llrs[3 * n + j]);
        assert_true(i == 0 ? distance == 0 : distance > (double)n);
    }
}

static void quantizing_rounds_and_saturates(void **state) {
    (void)state;
    const float values[] = {0.1F, -0.375F, 1.0F, 1e-7F, 65519, 65520, -INFINITY, NAN};
    const int8_t bytes[] = {0, -2, 4, 0, 127, 127, -127, 0};
    const int16_t shorts[] = {0, -2, 4, 0, 32767, 32767, -32767, 0};
    const uint16_t halves[] = {0x2e66, 0xb600, 0x3c00, 0x0002, 0x7bff, 0x7c00, 0xfc00, 0x7e00};
    paritas_quantize_llrs(values, 8, PARITAS_LLR_INT8, 0.25, bits);
    assert_memory_equal(bits, bytes, sizeof bytes);
    paritas_quantize_llrs(values, 8, PARITAS_LLR_INT16, 0.25, bits + 1);
    assert_memory_equal(bits + 1, shorts, sizeof shorts);
    paritas_quantize_llrs(values, 8, PARITAS_LLR_FLOAT16, 0.25, bits);
    assert_memory_equal(bits, halves, sizeof halves);
}

static void impossible_calls_are_refused(void **state) {
    (void)state;
    ParitasChannel *qam = open_channel(PARITAS_CHANNEL_RAYLEIGH, "64QAM", PARITAS_DEMAP_EXACT);
    const ParitasNoise noise = {0}, unknown = {.level = NAN};
    assert_refused(paritas_transmit(qam, &noise, packed, 100, 1, llrs, &test_error),
                   PARITAS_ERROR_INPUT, "does not divide n = 100");
    assert_refused(paritas_transmit(NULL, &unknown, packed, 100, 1, llrs, &test_error),
                   PARITAS_ERROR_INPUT, "Es/N0");
    assert_refused(paritas_add_noise(qam, &noise, symbols, 4, 1, NULL, &test_error),
                   PARITAS_ERROR_INPUT, "gains");
    assert_refused(paritas_demap(qam, symbols, NULL, 4, 0, llrs, &test_error), PARITAS_ERROR_INPUT,
                   "variance");
    paritas_channel_destroy(qam);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_philox_equals_random123),
        cmocka_unit_test(tails_are_gaussian_to_seven_sigma),
        cmocka_unit_test(noise_is_white_and_gaussian),
        cmocka_unit_test(uncoded_error_rates_match_theory),
        cmocka_unit_test(stages_follow_the_standard_and_bayes),
        cmocka_unit_test(frames_depend_only_on_their_names),
        cmocka_unit_test(quantizing_rounds_and_saturates),
        cmocka_unit_test(impossible_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
