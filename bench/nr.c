// Times transport blocks, from the caller's arrays to the caller's arrays.
//     bench_nr sizes DEVICE    a small, a middling and the largest one, on one core or a GPU
//     bench_nr slots DEVICE    10,000 random slots
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "paritas/paritas.h"

enum { SLOTS = 10000, KINDS = 3000, MOST_OF_A_SLOT = 16, PRBS = 273, NOISES = 16 };

static ParitasError error;
static ParitasNrEncoder *encoder;
static ParitasNrDecoder *decoder;
static uint64_t seed = 1;

static void check(ParitasStatus status) {
    if (status == PARITAS_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static int below(int limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)limit);
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile_us(double *seconds, size_t count, double share) {
    qsort(seconds, count, sizeof *seconds, rising);
    return 1e6 * seconds[(size_t)ceil(share * (double)count) - 1];
}

typedef struct Sample {
    ParitasNrReception reception;
    uint8_t *sent, *coded;
} Sample;

// Each coded bit goes as BPSK. Its int8 LLR is written to `llrs`.
static Sample make_sample(ParitasNrFormat format, double ebn0_db, int8_t *llrs) {
    const ParitasNoise noise = {
        paritas_esn0_db(NULL, ebn0_db, (double)format.tbs / format.coded_bits),
        .seed = (uint64_t)below(1 << 30)};
    const Sample sample = {{format, llrs, .payload = malloc(format.tbs / 8)},
                           malloc(format.tbs / 8),
                           malloc(pt_packed_bytes(format.coded_bits))};
    float *floats = malloc(format.coded_bits * sizeof *floats);
    paritas_random_bits(&noise, format.tbs, 1, sample.sent);
    check(paritas_nr_encode(encoder, &format, sample.sent, sample.coded, &error));
    check(paritas_transmit(NULL, &noise, sample.coded, format.coded_bits, 1, floats, &error));
    paritas_quantize_llrs(floats, format.coded_bits, PARITAS_LLR_INT8, 0.25, llrs);
    free(floats);
    return sample;
}

static bool arrived(const Sample *sample, const ParitasNrReception *reception) {
    return reception->result.status == PARITAS_NR_DECODED &&
           memcmp(sample->sent, reception->payload, reception->format.tbs / 8) == 0;
}

static void free_samples(Sample *samples, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(samples[i].sent), free(samples[i].coded), free(samples[i].reception.payload);
}

// Pinned, if the decoder has a device.
static int8_t *llr_memory(size_t bytes) {
    ParitasDevice *device = paritas_nr_decoder_info(decoder)->opencl_device;
    void *memory = device ? NULL : malloc(bytes);
    if (device)
        check(paritas_pinned_create(device, bytes, &memory, &error));
    return memory;
}

static void time_size(ParitasNrAllocation allocation, double ebn0_db, int8_t *llrs) {
    enum { RUNS = 20 * NOISES };
    ParitasNrFormat format;
    check(paritas_nr_allocate(&allocation, &format, &error));
    Sample samples[NOISES];
    for (size_t i = 0; i < NOISES; i++)
        samples[i] = make_sample(format, ebn0_db, llrs + i * format.coded_bits);
    ParitasNrHarq *harq = NULL;
    check(paritas_nr_harq_create(decoder, 152, NULL, &harq, &error));
    double seconds[3][RUNS], iterations = 0;
    int lost = 0;
    for (int run = 0; run < 3 * RUNS; run++) {
        Sample *sample = &samples[run % NOISES];
        ParitasNrReception *reception = &sample->reception;
        reception->harq = run < 2 * RUNS ? NULL : harq;
        reception->new_data = true;
        const double start = pt_seconds();
        check(run < RUNS ? paritas_nr_encode(encoder, &format, sample->sent, sample->coded, &error)
                         : paritas_nr_decode(decoder, reception, 1, &error));
        seconds[run / RUNS][run % RUNS] = pt_seconds() - start;
        if (run >= RUNS) {
            lost += !arrived(sample, reception);
            iterations += (double)reception->result.iterations / reception->result.code_blocks;
        }
    }
    printf(
        "%7d bits at %.1f dB: encode %.2f us, decode %.1f us, with HARQ %.1f us; %.1f iterations, "
        "%d of %d lost\n",
        format.tbs, ebn0_db, quantile_us(seconds[0], RUNS, 0.5), quantile_us(seconds[1], RUNS, 0.5),
        quantile_us(seconds[2], RUNS, 0.5), iterations / (2 * RUNS), lost, 2 * RUNS);
    paritas_nr_harq_destroy(harq);
    free_samples(samples, NOISES);
}

// Each is 1 dB above the Eb/N0 at which one transport block in ten is lost.
static void time_sizes(void) {
    int8_t *llrs = llr_memory((size_t)NOISES * PRBS * 156 * 32);
    time_size((ParitasNrAllocation){1, 5, 10, 144, .layers = 1}, 1.8, llrs);
    time_size((ParitasNrAllocation){1, 20, 106, 144, .layers = 1}, 2.2, llrs);
    time_size((ParitasNrAllocation){2, 27, PRBS, 156, .layers = 4}, 5.9, llrs);
}

// Users of any MCS, size and layers, each about 1 to 2 dB above its waterfall.
static void make_users(Sample *samples, int *prbs) {
    ParitasNrFormat *formats = calloc(KINDS, sizeof *formats);
    size_t bytes = 0;
    for (int i = 0; i < KINDS; i++) {
        prbs[i] = 1 + below(PRBS >> below(6));
        const ParitasNrAllocation allocation = {1 + below(3), below(28), prbs[i],
                                                12 * (3 + below(11)), .layers = 1 + below(4)};
        check(paritas_nr_allocate(&allocation, &formats[i], &error));
        bytes += formats[i].coded_bits;
    }
    int8_t *llrs = llr_memory(bytes);
    for (int i = 0; i < KINDS; llrs += formats[i++].coded_bits) {
        const double rate = formats[i].rate;
        samples[i] =
            make_sample(formats[i], 1.5 + 4.7 * rate * rate + 30 / sqrt(formats[i].tbs), llrs);
    }
    free(formats);
}

static void time_slots(void) {
    static Sample samples[KINDS];
    static int prbs[KINDS];
    static double seconds[SLOTS];
    make_users(samples, prbs);
    int users = 0;
    double lost = 0, bits = 0;
    for (int s = 0; s < SLOTS; s++) {
        ParitasNrReception slot[MOST_OF_A_SLOT];
        const int first = below(KINDS - MOST_OF_A_SLOT);
        int count = 0;
        for (int left = PRBS; count < MOST_OF_A_SLOT && (left -= prbs[first + count]) >= 0; count++)
            slot[count] = samples[first + count].reception;
        const double start = pt_seconds();
        check(paritas_nr_decode(decoder, slot, count, &error));
        seconds[s] = pt_seconds() - start;
        for (int i = 0; i < count; i++, users++) {
            lost += !arrived(&samples[first + i], &slot[i]);
            bits += slot[i].format.tbs;
        }
    }
    printf(
        "%d slots of %.1f transport blocks and %.0f bits, %.2g lost: median %.0f us, 99%% %.0f us, "
        "99.9%% %.0f us, longest %.0f us\n",
        SLOTS, (double)users / SLOTS, bits / SLOTS, lost / users, quantile_us(seconds, SLOTS, 0.5),
        quantile_us(seconds, SLOTS, 0.99), quantile_us(seconds, SLOTS, 0.999),
        quantile_us(seconds, SLOTS, 1));
    free_samples(samples, KINDS);
}

int main(int count, char **arguments) {
    const bool sizes = count == 3 && strcmp(arguments[1], "sizes") == 0;
    if (!sizes && (count != 3 || strcmp(arguments[1], "slots") != 0)) {
        fputs("usage: bench_nr sizes|slots DEVICE\n", stderr);
        return 2;
    }
    ParitasNrSettings settings;
    paritas_nr_default_settings(&settings);
    settings.decoder.device = arguments[2];
    settings.decoder.threads = 1;
    settings.decoder.llr_type = PARITAS_LLR_INT8;
    check(paritas_nr_encoder_create(&encoder, &error));
    const double start = pt_seconds();
    check(paritas_nr_decoder_create(&settings, &decoder, &error));
    printf("%s, ready in %.3f s\n", paritas_nr_decoder_info(decoder)->device, pt_seconds() - start);
    (sizes ? time_sizes : time_slots)();
    paritas_nr_decoder_destroy(decoder);
    paritas_nr_encoder_destroy(encoder);
    return 0;
}
