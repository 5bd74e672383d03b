// Mapper, channel and demapper on the host, in loops that the compiler vectorises.
#include "base/error.h"
#include "base/numbers.h"
#include "sim/channel.h"
#include "sim/philox.h"

enum { BLOCK_BITS = 4 * PT_DRAWS };

PORTABLE void block_llrs(Link link, int path, const Draws *draws, const uint8_t *restrict bits,
                         float *restrict llrs) {
    float zeros[BLOCK_BITS];
    for (size_t quad = 0; quad < PT_DRAWS; quad++)
        llrs_of_zeros(link, path, drawn(draws, quad), zeros + 4 * quad);
    for (size_t first = 0; first < BLOCK_BITS; first += 32) {
        const uint8_t *at = bits + first / 8;
        const uint32_t word = (uint32_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
        for (uint32_t i = 0; i < 32; i++)
            llrs[first + i] = llr_of_bit(zeros[first + i], word << i);
    }
}

VECTORISED static void send_block(const Link *link, int path, uint64_t frame, size_t first,
                                  const uint8_t *bits, float *llrs) {
    Draws draws;
    pt_draw_many(link, link->stream, frame, (uint32_t)first / 4, &draws);
    if (path == PATH_GAUSSIAN)
        block_llrs(*link, PATH_GAUSSIAN, &draws, bits, llrs);
    else
        block_llrs(*link, path == PATH_BSC ? PATH_BSC : PATH_BEC, &draws, bits, llrs);
}

static void send_bits(const Link *link, int path, uint64_t frame, const uint8_t *bits, size_t n,
                      float *llrs) {
    size_t first = 0;
    for (; first + BLOCK_BITS <= n; first += BLOCK_BITS)
        send_block(link, path, frame, first, bits + first / 8, llrs + first);
    if (first == n)
        return;
    uint8_t last_bits[BLOCK_BITS / 8] = {0};
    float last_llrs[BLOCK_BITS];
    memcpy(last_bits, bits + first / 8, pt_packed_bytes(n - first));
    send_block(link, path, frame, first, last_bits, last_llrs);
    memcpy(llrs + first, last_llrs, (n - first) * sizeof *llrs);
}

static void map_symbols(const ParitasChannel *channel, const uint8_t *bits, size_t first,
                        size_t count, float *symbols) {
    const size_t width = (size_t)paritas_channel_bits_per_symbol(channel);
    for (size_t i = 0, at = first * width; i < count; i++, at += width) {
        const size_t byte = at / 8, last = (at + width - 1) / 8;
        const uint32_t window =
            (uint32_t)bits[byte] << 24 | bits[PT_MIN(byte + 1, last)] << 16 | bits[last] << 8;
        map_symbol(channel->alphabet, channel->points, window << at % 8, &symbols[2 * i],
                   &symbols[2 * i + 1]);
    }
}

// These two work on LANES symbols.
VECTORISED static void receive_lanes(Link link, uint64_t frame, size_t first,
                                     float *restrict symbols, float *restrict gains) {
    _Static_assert(LANES <= PT_DRAWS, "one draw for each symbol");
    Draws draws;
    pt_draw_many(&link, link.stream, frame, (uint32_t)first, &draws);
    for (size_t lane = 0; lane < LANES; lane++) {
        float *symbol = symbols + 2 * lane;
        const Reception got = receive(link, drawn(&draws, lane), symbol[0], symbol[1]);
        symbol[0] = got.re;
        symbol[1] = got.im;
        gains[2 * lane] = got.gain_re;
        gains[2 * lane + 1] = got.gain_im;
    }
}

// Only the first `count` symbols' LLRs are stored.
VECTORISED static void demap_lanes(const ParitasChannel *channel, const float *symbols,
                                   const float *gains, float inverse_n0, size_t count,
                                   float *llrs) {
    const int bits = paritas_channel_bits_per_symbol(channel);
    Matched matched;
    for (size_t lane = 0; lane < LANES; lane++) {
        const Reception got = {symbols[2 * lane], symbols[2 * lane + 1], gains[2 * lane],
                               gains[2 * lane + 1]};
        match(got, inverse_n0, &matched, (int)lane);
    }
    for (int bit = 0; bit < bits; bit++) {
        float lanes[LANES];
        demap_bit(channel->alphabet, channel->points, &matched, bit, lanes);
        for (size_t lane = 0; lane < count; lane++)
            llrs[lane * bits + bit] = lanes[lane];
    }
}

static void send_symbols(const ParitasChannel *channel, const Link *link, uint64_t frame,
                         const uint8_t *codeword, size_t n, float *llrs) {
    const size_t bits = (size_t)paritas_channel_bits_per_symbol(channel), length = n / bits;
    float symbols[2 * LANES] = {0}, gains[2 * LANES];
    for (size_t first = 0; first < length; first += LANES) {
        const size_t count = PT_MIN(LANES, length - first);
        map_symbols(channel, codeword, first, count, symbols);
        receive_lanes(*link, frame, first, symbols, gains);
        demap_lanes(channel, symbols, gains, link->inverse_n0, count, llrs + first * bits);
    }
}

ParitasStatus paritas_transmit(const ParitasChannel *channel, const ParitasNoise *noise,
                               const uint8_t *codewords, size_t n, size_t frames, float *llrs,
                               ParitasError *error) {
    channel = pt_channel(channel);
    Link link;
    PT_TRY(pt_channel_check_length(channel, n, error));
    PT_TRY(pt_channel_link(channel, noise, &link, error));
    for (size_t i = 0; i < frames; i++, codewords += pt_packed_bytes(n), llrs += n) {
        if (channel->path == PATH_SYMBOLS)
            send_symbols(channel, &link, noise->first_frame + i, codewords, n, llrs);
        else
            send_bits(&link, channel->path, noise->first_frame + i, codewords, n, llrs);
    }
    return PARITAS_OK;
}

static ParitasStatus require_symbols(const ParitasChannel *channel, ParitasError *error) {
    PT_REQUIRE(!pt_channel_is_binary(channel->type), error,
               "the BSC and the BEC have no symbols; use paritas_transmit");
    return PARITAS_OK;
}

ParitasStatus paritas_map(const ParitasChannel *channel, const uint8_t *codewords, size_t n,
                          size_t frames, float *symbols, ParitasError *error) {
    channel = pt_channel(channel);
    PT_TRY(require_symbols(channel, error));
    PT_TRY(pt_channel_check_length(channel, n, error));
    const size_t length = n / (size_t)paritas_channel_bits_per_symbol(channel);
    for (size_t i = 0; i < frames; i++)
        map_symbols(channel, codewords + i * pt_packed_bytes(n), 0, length,
                    symbols + 2 * i * length);
    return PARITAS_OK;
}

ParitasStatus paritas_add_noise(const ParitasChannel *channel, const ParitasNoise *noise,
                                float *symbols, size_t symbols_per_frame, size_t frames,
                                float *gains, ParitasError *error) {
    channel = pt_channel(channel);
    Link link;
    PT_TRY(require_symbols(channel, error));
    PT_TRY(pt_channel_link(channel, noise, &link, error));
    PT_REQUIRE(gains || !link.fading, error, "a Rayleigh channel needs an array for its gains");
    link.deviation = sqrtf(0.5F / link.inverse_n0);
    float lane_symbols[2 * LANES] = {0}, lane_gains[2 * LANES];
    for (size_t frame = 0; frame < frames; frame++) {
        for (size_t first = 0; first < symbols_per_frame; first += LANES) {
            const size_t at = 2 * (frame * symbols_per_frame + first);
            const size_t bytes = 2 * sizeof(float) * PT_MIN(LANES, symbols_per_frame - first);
            memcpy(lane_symbols, symbols + at, bytes);
            receive_lanes(link, noise->first_frame + frame, first, lane_symbols, lane_gains);
            memcpy(symbols + at, lane_symbols, bytes);
            if (gains)
                memcpy(gains + at, lane_gains, bytes);
        }
    }
    return PARITAS_OK;
}

ParitasStatus paritas_demap(const ParitasChannel *channel, const float *symbols, const float *gains,
                            size_t count, double n0, float *llrs, ParitasError *error) {
    channel = pt_channel(channel);
    PT_TRY(require_symbols(channel, error));
    PT_REQUIRE(n0 >= 1e-30 && n0 <= 1e30, error,
               "the noise variance n0 must be from 1e-30 to 1e30, not %g", n0);
    const size_t bits = (size_t)paritas_channel_bits_per_symbol(channel);
    float lane_symbols[2 * LANES] = {0}, lane_gains[2 * LANES] = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        lane_gains[2 * lane] = 1;
    for (size_t first = 0; first < count; first += LANES) {
        const size_t lanes = PT_MIN(LANES, count - first), bytes = 2 * sizeof(float) * lanes;
        memcpy(lane_symbols, symbols + 2 * first, bytes);
        if (gains)
            memcpy(lane_gains, gains + 2 * first, bytes);
        demap_lanes(channel, lane_symbols, lane_gains, (float)(1 / n0), lanes, llrs + first * bits);
    }
    return PARITAS_OK;
}
