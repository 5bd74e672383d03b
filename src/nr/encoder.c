// The transmit chain.
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "code/code.h"
#include "nr/bits.h"
#include "nr/crc.h"
#include "nr/rate_match.h"

enum { KEPT_SHAPES = 64, MAX_WORD_BYTES = 68 * PT_NR_MAX_LIFTING / 8 };

typedef struct ShapeEncoder {
    int32_t base_graph, lifting, rows;
    uint64_t last_use;
    ParitasCode *code;
    ParitasEncoder *encoder;
} ShapeEncoder;

struct ParitasNrEncoder {
    Crcs crcs;
    RateMatcher matcher;
    ShapeEncoder shapes[KEPT_SHAPES];
    uint64_t uses;
    uint8_t message[PARITAS_NR_MAX_BLOCK_BYTES], word[MAX_WORD_BYTES];
};

ParitasStatus paritas_nr_encoder_create(ParitasNrEncoder **encoder, ParitasError *error) {
    PT_REQUIRE(encoder, error, "the place for the encoder must not be NULL");
    *encoder = calloc(1, sizeof **encoder);
    if (!*encoder)
        return PT_OUT_OF_MEMORY(error);
    pt_crcs_init(&(*encoder)->crcs);
    pt_rate_matcher_init(&(*encoder)->matcher);
    return PARITAS_OK;
}

static void forget(ShapeEncoder *shape) {
    paritas_encoder_destroy(shape->encoder);
    paritas_code_destroy(shape->code);
    *shape = (ShapeEncoder){0};
}

void paritas_nr_encoder_destroy(ParitasNrEncoder *encoder) {
    for (int i = 0; encoder && i < KEPT_SHAPES; i++)
        forget(&encoder->shapes[i]);
    free(encoder);
}

// Turns the block's bits in `message` into the first `rows` rows' columns in `word`.
static ParitasStatus encode_message(ParitasNrEncoder *encoder, const ParitasNrBlock *block,
                                    int32_t rows, uint8_t *word, ParitasError *error) {
    ShapeEncoder *shape = NULL, *oldest = encoder->shapes;
    for (ShapeEncoder *s = encoder->shapes; s < encoder->shapes + KEPT_SHAPES && !shape; s++) {
        if (s->encoder && s->base_graph == block->base_graph && s->lifting == block->lifting &&
            s->rows == rows)
            shape = s;
        oldest = s->last_use < oldest->last_use ? s : oldest;
    }
    if (!shape) {
        shape = oldest;
        forget(shape);
        *shape = (ShapeEncoder){.base_graph = block->base_graph, block->lifting, rows};
        PT_TRY(pt_nr_code_create(block->base_graph, block->lifting, rows, 0, &shape->code, error));
        PT_TRY(paritas_encoder_create(shape->code, &shape->encoder, error));
    }
    shape->last_use = ++encoder->uses;
    const size_t used = pt_packed_bytes(block->bits);
    memset(encoder->message + used, 0, pt_packed_bytes(pt_nr_message_bits(block)) - used);
    paritas_encode_words(shape->encoder, encoder->message, 1, word);
    return PARITAS_OK;
}

static ParitasStatus send_message(ParitasNrEncoder *encoder, const ParitasNrBlock *block,
                                  uint8_t *coded, size_t offset, ParitasError *error) {
    const Circle circle = pt_circle(block);
    const int32_t rows = pt_nr_rows_reached(block, pt_circle_extent(&circle, block->coded_bits));
    PT_TRY(encode_message(encoder, block, rows, encoder->word, error));
    pt_rate_match(&encoder->matcher, block, encoder->word, coded, offset);
    return PARITAS_OK;
}

static void append_crc(uint8_t *bits, size_t offset, uint32_t crc, int32_t width) {
    const uint32_t bytes = htobe32(crc);
    pt_append_bits(bits, offset, (const uint8_t *)&bytes, 0, width);
}

ParitasStatus paritas_nr_encode(ParitasNrEncoder *encoder, const ParitasNrFormat *format,
                                const uint8_t *payload, uint8_t *coded, ParitasError *error) {
    PT_REQUIRE(encoder && payload && coded, error, "the encoder and the arrays must not be NULL");
    ParitasNrGeometry g;
    PT_TRY(paritas_nr_geometry(format, &g, error));
    const Crc *crcs = encoder->crcs.of;
    const uint32_t tb_crc = pt_crc(&crcs[pt_nr_tb_crc(&g)], payload, format->tbs);
    const size_t share = pt_nr_share(&g);
    size_t offset = 0;
    for (int32_t r = 0; r < g.code_blocks; r++) {
        const size_t own = PT_MIN(share, format->tbs - r * share);
        pt_append_bits(encoder->message, 0, payload, r * share, own);
        if (own < share)
            append_crc(encoder->message, own, tb_crc, g.tb_crc_bits);
        if (g.code_blocks > 1)
            append_crc(encoder->message, share, pt_crc(&crcs[g.block.crc], encoder->message, share),
                       pt_crc_bits(g.block.crc));
        const ParitasNrBlock block = pt_nr_block_at(&g, format, r);
        PT_TRY(send_message(encoder, &block, coded, offset, error));
        offset += block.coded_bits;
    }
    return PARITAS_OK;
}

ParitasStatus paritas_nr_encode_block(ParitasNrEncoder *encoder, const ParitasNrBlock *block,
                                      const uint8_t *bits, uint8_t *coded, size_t offset,
                                      ParitasError *error) {
    PT_REQUIRE(encoder && block && bits && coded, error, "no argument may be NULL");
    PT_TRY(pt_nr_check_block(block, error));
    pt_append_bits(encoder->message, 0, bits, 0, block->bits);
    return send_message(encoder, block, coded, offset, error);
}

ParitasStatus paritas_nr_encode_word(ParitasNrEncoder *encoder, const ParitasNrBlock *block,
                                     const uint8_t *bits, uint8_t *word, ParitasError *error) {
    PT_REQUIRE(encoder && block && bits && word, error, "no argument may be NULL");
    PT_TRY(pt_nr_check_code(block, error));
    pt_append_bits(encoder->message, 0, bits, 0, block->bits);
    return encode_message(encoder, block, pt_nr_rows_reached(block, pt_nr_full_buffer(block)), word,
                          error);
}
