// Times the encoder beside ten iterations of the default decoder, on one core.
// Usage: bench_encode [CODE...]; with no code, all built-in ones.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "paritas/paritas.h"

enum { FRAMES = 64, ROUNDS = 5 };

typedef struct Job {
    const char *name;
    ParitasEncoder *encoder;
    ParitasDecoder *decoder;
    size_t frames;
    uint8_t *input, *output;
} Job;

static ParitasError error;

static void check(ParitasStatus status) {
    if (status != PARITAS_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void open_once(const Job *job) {
    ParitasCode *code = NULL;
    check(paritas_code_open(job->name, NULL, &code, &error));
    paritas_code_destroy(code);
}

static void encode(const Job *job) {
    paritas_encode(job->encoder, job->input, job->frames, job->output);
}

static void decode(const Job *job) {
    const ParitasBatch batch = {.frames = job->frames, .llrs = job->input, .output = job->output};
    check(paritas_decode(job->decoder, &batch, &error));
}

// The best of several rounds of a millisecond or more.
static double microseconds_a_frame(void (*work)(const Job *), Job job, size_t frames) {
    job.frames = frames;
    double best = 1e30;
    for (int round = 0, repeats = 1; round < ROUNDS;) {
        const double start = seconds_now();
        for (int i = 0; i < repeats; i++)
            work(&job);
        const double seconds = seconds_now() - start;
        if (seconds / repeats < best)
            best = seconds / repeats;
        if (seconds < 1e-3)
            repeats *= 4;
        else
            round++;
    }
    return 1e6 * best / (double)frames;
}

static void measure(const char *name) {
    ParitasCode *code = NULL;
    Job job = {.name = name};
    ParitasDecoderSettings settings;
    paritas_decoder_default_settings(&settings);
    settings.device = "cpu";
    settings.threads = 1;
    settings.iterations = 10;
    settings.early_stop = false;
    settings.llr_type = PARITAS_LLR_INT8;
    check(paritas_code_open(name, NULL, &code, &error));
    check(paritas_encoder_create(code, &job.encoder, &error));
    check(paritas_decoder_create(code, &settings, &job.decoder, &error));
    const size_t bytes = FRAMES * ((size_t)paritas_code_info(code)->n + 8);
    job.input = malloc(2 * bytes);
    if (!job.input)
        exit(EXIT_FAILURE);
    job.output = job.input + bytes;
    // Neither side's time depends on the data.
    for (size_t i = 0; i < bytes; i++)
        job.input[i] = (uint8_t)(i * 2654435761U >> 13);
    const double opening = microseconds_a_frame(open_once, job, 1);
    const double single = microseconds_a_frame(encode, job, 1);
    const double batch = microseconds_a_frame(encode, job, FRAMES);
    const double decoding = microseconds_a_frame(decode, job, FRAMES);
    printf("%-20s %8.1f %9.3f %9.3f %9.3f %6.3f\n", name, opening, single, batch, decoding,
           batch / decoding);
    free(job.input);
    paritas_decoder_destroy(job.decoder);
    paritas_encoder_destroy(job.encoder);
    paritas_code_destroy(code);
}

int main(int count, char **arguments) {
    printf("%-20s %8s %9s %9s %9s %6s\n", "microseconds", "open", "1 frame", "in batch", "decode",
           "ratio");
    for (int i = 1; i < count; i++)
        measure(arguments[i]);
    char name[PARITAS_CODE_NAME_SIZE];
    for (size_t i = 0; count == 1 && paritas_builtin_code(i, name); i++)
        measure(name);
    return 0;
}
