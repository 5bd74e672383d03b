// Mapper, channel and demapper. Bits are packed as in code.h, and a positive LLR means 0. A symbol
// is two floats, real part first. Symbols have mean energy 1, so N0 = 10^(-Es/N0 / 10) and the
// noise has variance N0 / 2 in each part. Every call is safe from any thread.
#ifndef PARITAS_CHANNEL_H
#define PARITAS_CHANNEL_H

#include "paritas/decoder.h"

typedef enum ParitasChannelType {
    PARITAS_CHANNEL_AWGN,
    PARITAS_CHANNEL_RAYLEIGH, // an independent gain for each symbol, known to the demapper
    PARITAS_CHANNEL_BSC,
    PARITAS_CHANNEL_BEC, // LLRs are 0 or infinite
} ParitasChannelType;

typedef enum ParitasDemapping { PARITAS_DEMAP_EXACT, PARITAS_DEMAP_MAX_LOG } ParitasDemapping;

typedef struct ParitasChannelSettings {
    ParitasChannelType type; // default AWGN
    // "bpsk", "qpsk", "16qam", "64qam" or "256qam" as in TS 38.211, or the path of a constellation
    // file. Default NULL: BPSK.
    const char *modulation;
    ParitasDemapping demapping; // default exact
    uint64_t reserved[8];
} ParitasChannelSettings;

PARITAS_API void paritas_channel_default_settings(ParitasChannelSettings *settings);

// Wherever a call takes a channel, NULL stands for BPSK over AWGN.
typedef struct ParitasChannel ParitasChannel;

// `settings` may be NULL.
PARITAS_API ParitasStatus paritas_channel_create(const ParitasChannelSettings *settings,
                                                 ParitasChannel **channel, ParitasError *error);
PARITAS_API void paritas_channel_destroy(ParitasChannel *channel);
PARITAS_API int paritas_channel_bits_per_symbol(const ParitasChannel *channel);
// Es/N0 = Eb/N0 + 10 log10(rate * bits per symbol), where rate = k / n.
PARITAS_API double paritas_esn0_db(const ParitasChannel *channel, double ebn0_db, double rate);

// Names a run of random frames. Each frame depends on these values and its own number alone.
typedef struct ParitasNoise {
    double level; // Es/N0 in dB, from -100 to 100; or the crossover or erasure probability
    uint64_t seed;
    uint64_t first_frame;
    uint32_t transmission; // each value gives the same frames new noise and the same random bits
} ParitasNoise;

// Random frames of `length` bits, independent of the noise.
PARITAS_API void paritas_random_bits(const ParitasNoise *noise, size_t length, size_t frames,
                                     uint8_t *bits);

// The whole chain: `n` bits a frame in, `n` LLRs a frame out. For BPSK over AWGN:
//     ParitasNoise noise = {.level = paritas_esn0_db(NULL, ebn0_db, (double)k / n), .seed = 1};
//     paritas_transmit(NULL, &noise, codewords, n, frames, llrs, &error);
PARITAS_API ParitasStatus paritas_transmit(const ParitasChannel *channel, const ParitasNoise *noise,
                                           const uint8_t *codewords, size_t n, size_t frames,
                                           float *llrs, ParitasError *error);

// Rounds LLRs to the nearest value of `type`. Integers saturate and count in `step`; NaN gives 0.
PARITAS_API void paritas_quantize_llrs(const float *llrs, size_t count, ParitasLlrType type,
                                       double step, void *quantized);

// The three stages of AWGN and Rayleigh channels. `n` is a multiple of the bits per symbol.
PARITAS_API ParitasStatus paritas_map(const ParitasChannel *channel, const uint8_t *codewords,
                                      size_t n, size_t frames, float *symbols, ParitasError *error);
// Works in place. `gains` receives each symbol's complex gain, and may be NULL on AWGN.
PARITAS_API ParitasStatus paritas_add_noise(const ParitasChannel *channel,
                                            const ParitasNoise *noise, float *symbols,
                                            size_t symbols_per_frame, size_t frames, float *gains,
                                            ParitasError *error);
// `n0` is the variance of the complex noise. NULL `gains` are all 1.
PARITAS_API ParitasStatus paritas_demap(const ParitasChannel *channel, const float *symbols,
                                        const float *gains, size_t count, double n0, float *llrs,
                                        ParitasError *error);

#endif
