// Mapper, channel and demapper on the host, in loops that the compiler vectorises.
#include "base/error.h"
#include "base/numbers.h"
#include "sim/channel.h"
#include "sim/philox.h"

// Each stage is a short loop over several blocks, so that the processor can overlap its passes.
enum { BLOCK_BITS = 4 * PT_DRAWS, BLOCKS = 8 };

// As llrs_of_zeros on PATH_GAUSSIAN.
PORTABLE void gaussian_llrs(Link link, const Draws *restrict draws, size_t blocks,
                            float *restrict llrs) {
    _Alignas(64) float squares[BLOCKS][2][PT_DRAWS];
    for (size_t b = 0; b < blocks; b++)
        for (size_t pair = 0; pair < 2; pair++)
            for (size_t i = 0; i < PT_DRAWS; i++)
                squares[b][pair][i] =
                    squared_radius(draws[b].word[2 * pair][i], draws[b].word[2 * pair + 1][i]);
    for (size_t b = 0; b < blocks; b++, llrs += BLOCK_BITS) {
        for (size_t i = 0; i < PT_DRAWS; i++) {
            float normal[4];
            turn_radius(squares[b][0][i], draws[b].word[0][i], draws[b].word[1][i], normal,
                        normal + 1);
            turn_radius(squares[b][1][i], draws[b].word[2][i], draws[b].word[3][i], normal + 2,
                        normal + 3);
            for (size_t j = 0; j < 4; j++)
                llrs[4 * i + j] = link.mean + link.deviation * normal[j];
        }
    }
}

PT_VECTORISED static void send_blocks(Link link, int path, uint64_t frame, size_t first,
                                      size_t blocks, const uint8_t *restrict bits,
                                      float *restrict llrs) {
    Draws draws[BLOCKS];
    _Alignas(64) float zeros[BLOCKS * BLOCK_BITS];
    for (size_t b = 0; b < blocks; b++)
        pt_draw_many(&link, link.stream, frame, (uint32_t)(first / 4 + b * PT_DRAWS), &draws[b]);
    if (path == PATH_GAUSSIAN)
        gaussian_llrs(link, draws, blocks, zeros);
    else
        for (size_t b = 0; b < blocks; b++)
            for (size_t i = 0; i < PT_DRAWS; i++)
                llrs_of_zeros(link, path, drawn(&draws[b], i), zeros + b * BLOCK_BITS + 4 * i);
    for (size_t at = 0; at < blocks * BLOCK_BITS; at += 32) {
        const uint8_t *four = bits + at / 8;
        const uint32_t word = (uint32_t)four[0] << 24 | four[1] << 16 | four[2] << 8 | four[3];
        for (uint32_t i = 0; i < 32; i++)
            llrs[at + i] = llr_of_bit(zeros[at + i], word << i);
    }
}

static void send_bits(const Link *link, int path, uint64_t frame, const uint8_t *bits, size_t n,
                      float *llrs) {
    size_t first = 0;
    for (size_t blocks; (blocks = PT_MIN((n - first) / BLOCK_BITS, BLOCKS));
         first += blocks * BLOCK_BITS)
        send_blocks(*link, path, frame, first, blocks, bits + first / 8, llrs + first);
    if (first == n)
        return;
    uint8_t last_bits[BLOCK_BITS / 8] = {0};
    float last_llrs[BLOCK_BITS];
    memcpy(last_bits, bits + first / 8, pt_packed_bytes(n - first));
    send_blocks(*link, path, frame, first, 1, last_bits, last_llrs);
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
PT_VECTORISED static void receive_lanes(Link link, uint64_t frame, size_t first,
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
PT_VECTORISED static void demap_lanes(const ParitasChannel *channel, const float *symbols,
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
