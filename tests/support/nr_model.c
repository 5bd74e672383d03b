#include "support/nr_model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

void model_append_crc(uint8_t *bits, int count, uint32_t polynomial, int width) {
    uint32_t remainder = 0;
    for (int i = 0; i < count + width; i++) {
        remainder = remainder << 1 | (i < count ? bits[i] : 0);
        if (remainder >> width)
            remainder ^= polynomial;
    }
    for (int i = 0; i < width; i++)
        bits[count + i] = remainder >> (width - 1 - i) & 1;
}

static int least_lifting(int columns, int bits) {
    static const int SETS[] = {2, 3, 5, 7, 9, 11, 13, 15};
    int best = 384;
    for (int set = 0; set < 8; set++)
        for (int z = SETS[set]; z <= 384; z *= 2)
            if (columns * z >= bits && z < best)
                best = z;
    return best;
}

bool model_sizes(const ParitasNrFormat *f, Model *m) {
    static const int K0[2][4] = {{0, 17, 33, 56}, {0, 13, 25, 43}};
    m->tb_crc_bits = f->tbs > 3824 ? 24 : 16;
    const int b = f->tbs + m->tb_crc_bits;
    const bool second = f->tbs <= 292 || (f->tbs <= 3824 && f->rate <= 0.67) || f->rate <= 0.25;
    const int largest = second ? 3840 : 8448;
    m->base_graph = second ? 2 : 1;
    m->blocks = b <= largest ? 1 : (b + largest - 25) / (largest - 24);
    m->bits = m->blocks == 1 ? b : b / m->blocks + 24;
    m->z = least_lifting(!second ? 22 : b > 640 ? 10 : b > 560 ? 9 : b > 192 ? 8 : 6, m->bits);
    m->k = (second ? 10 : 22) * m->z;
    m->n = (second ? 50 : 66) * m->z;
    const int reference = 3 * f->tbs_lbrm / (2 * m->blocks);
    m->buffer_bits = f->tbs_lbrm && reference < m->n ? reference : m->n;
    m->k0 = K0[second][f->rv] * m->buffer_bits / m->n * m->z;
    const int unit = f->layers * f->qm, units = f->coded_bits / unit;
    const int down = units / m->blocks, up = (units + m->blocks - 1) / m->blocks;
    for (int r = 0; r < m->blocks; r++)
        m->coded_bits[r] = unit * (r < m->blocks - units % m->blocks ? down : up);
    return b % m->blocks == 0 && units >= m->blocks && m->buffer_bits > 0;
}

void model_positions(const ParitasNrFormat *format, const Model *m, int *positions) {
    for (int r = 0; r < m->blocks; r++) {
        const int symbols = m->coded_bits[r] / format->qm;
        for (int k = 0, j = 0; k < m->coded_bits[r]; j++) {
            const int position = (m->k0 + j) % m->buffer_bits, column = position + 2 * m->z;
            if (column >= m->bits && column < m->k)
                continue;
            positions[k / symbols + k % symbols * format->qm] = r * m->n + position;
            k++;
        }
        positions += m->coded_bits[r];
    }
}

// Through the general encoder, which is tested against H and outside vectors.
static void encode_blocks(const Model *m, const uint8_t *whole, uint8_t *buffers) {
    char name[32];
    snprintf(name, sizeof name, "nr_bg%d_z%d", m->base_graph, m->z);
    ParitasCode *code = NULL;
    ParitasEncoder *encoder = NULL;
    assert_ok(paritas_code_open(name, NULL, &code, &test_error));
    assert_ok(paritas_encoder_create(code, &encoder, &test_error));
    const int share = m->blocks == 1 ? m->bits : m->bits - 24;
    for (int r = 0; r < m->blocks; r++, whole += share, buffers += m->n) {
        uint8_t block[8448] = {0}, message[8448 / 8], codeword[PARITAS_NR_MAX_BUFFER / 8];
        memcpy(block, whole, share);
        if (m->blocks > 1)
            model_append_crc(block, share, 0x1800063, 24);
        paritas_pack_bits(block, m->k, 1, message);
        paritas_encode(encoder, message, 1, codeword);
        paritas_unpack_bits(codeword, m->n, 1, buffers);
    }
    paritas_encoder_destroy(encoder);
    paritas_code_destroy(code);
}

void model_encode(const ParitasNrFormat *format, const uint8_t *payload, uint8_t *coded) {
    Model m;
    assert_true(model_sizes(format, &m));
    uint8_t *whole = malloc(format->tbs + 24), *buffers = malloc((size_t)m.blocks * m.n);
    int *positions = calloc(format->coded_bits, sizeof *positions);
    memcpy(whole, payload, format->tbs);
    model_append_crc(whole, format->tbs, m.tb_crc_bits == 24 ? 0x1864CFB : 0x11021, m.tb_crc_bits);
    encode_blocks(&m, whole, buffers);
    model_positions(format, &m, positions);
    for (int i = 0; i < format->coded_bits; i++)
        coded[i] = buffers[positions[i]];
    free(positions);
    free(buffers);
    free(whole);
}

static int below(uint64_t *seed, int limit) {
    return (int)(test_random(seed) % (uint64_t)limit);
}

ParitasNrFormat model_random_format(uint64_t *seed, int max_tbs) {
    static const int QM[] = {1, 2, 4, 6, 8};
    for (;;) {
        ParitasNrFormat f = {.tbs = 1 + below(seed, max_tbs >> below(seed, 6))};
        f.rate = test_uniform(seed);
        f.qm = QM[below(seed, 5)];
        f.layers = 1 + below(seed, 4);
        f.rv = below(seed, 4);
        f.coded_bits = f.qm * f.layers * (1 + below(seed, 50 + 7 * f.tbs / (f.qm * f.layers)));
        f.tbs_lbrm = below(seed, 2) ? below(seed, 100 + 3 * f.tbs) : 0;
        Model model;
        if (model_sizes(&f, &model))
            return f;
    }
}
