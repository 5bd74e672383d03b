// The transmit chain.
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "code/encode/rings.h"
#include "nr/bits.h"
#include "nr/crc.h"
#include "nr/rate_match.h"

enum { MAX_WORD_BYTES = 68 * PT_NR_MAX_LIFTING / 8 };

struct ParitasNrEncoder {
    Arena arena;
    Crcs crcs;
    RateMatcher matcher;
    RingEncoder *codes[2][PT_NR_MAX_LIFTING + 1]; // by graph and lifting
    uint8_t message[PARITAS_NR_MAX_BLOCK_BYTES], word[MAX_WORD_BYTES];
};

static int32_t all_rows(const ParitasNrBlock *block) {
    return pt_nr_rows_reached(block, pt_nr_full_buffer(block));
}

static ParitasStatus add_code(ParitasNrEncoder *encoder, int32_t graph, int32_t z,
                              ParitasError *error) {
    ParitasCode *code = NULL;
    const EncoderProgram *program = NULL;
    const int32_t rows = all_rows(&(ParitasNrBlock){.base_graph = graph, .lifting = z});
    PT_TRY(pt_nr_code_create(graph, z, rows, 0, &code, error));
    ParitasStatus status = pt_code_program(code, &program, error);
    if (status == PARITAS_OK)
        status = pt_ring_encoder_create(code, program, 1, pt_best_isa(), &encoder->arena,
                                        &encoder->codes[graph - 1][z], error);
    paritas_code_destroy(code);
    return status;
}

ParitasStatus paritas_nr_encoder_create(ParitasNrEncoder **encoder, ParitasError *error) {
    PT_REQUIRE(encoder, error, "the place for the encoder must not be NULL");
    ParitasNrEncoder *created = calloc(1, sizeof *created);
    *encoder = NULL;
    if (!created)
        return PT_OUT_OF_MEMORY(error);
    pt_crcs_init(&created->crcs);
    pt_rate_matcher_init(&created->matcher);
    ParitasStatus status = PARITAS_OK;
    for (int32_t graph = 1; graph <= 2; graph++)
        for (int32_t z = 1; z <= PT_NR_MAX_LIFTING && status == PARITAS_OK; z++)
            if (pt_nr_shift_set(z) >= 0)
                status = add_code(created, graph, z, error);
    if (status == PARITAS_OK)
        *encoder = created;
    else
        paritas_nr_encoder_destroy(created);
    return status;
}

void paritas_nr_encoder_destroy(ParitasNrEncoder *encoder) {
    if (encoder)
        pt_arena_free(&encoder->arena);
    free(encoder);
}

// Turns the block's bits in `message` into the columns of the first `rows` rows.
static void encode_message(ParitasNrEncoder *encoder, const ParitasNrBlock *block, int32_t rows,
                           uint8_t *word) {
    const size_t used = pt_packed_bytes(block->bits);
    memset(encoder->message + used, 0, pt_packed_bytes(pt_nr_message_bits(block)) - used);
    pt_ring_encode_start(encoder->codes[block->base_graph - 1][block->lifting], encoder->message,
                         pt_nr_message_columns(block) + rows, block->lifting, word);
}

static void send_message(ParitasNrEncoder *encoder, const ParitasNrBlock *block, uint8_t *coded,
                         size_t offset) {
    const Circle circle = pt_circle(block);
    const int32_t rows = pt_nr_rows_reached(block, pt_circle_extent(&circle, block->coded_bits));
    encode_message(encoder, block, rows, encoder->word);
    pt_rate_match(&encoder->matcher, block, encoder->word, coded, offset);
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
        send_message(encoder, &block, coded, offset);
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
    send_message(encoder, block, coded, offset);
    return PARITAS_OK;
}

ParitasStatus paritas_nr_encode_word(ParitasNrEncoder *encoder, const ParitasNrBlock *block,
                                     const uint8_t *bits, uint8_t *word, ParitasError *error) {
    PT_REQUIRE(encoder && block && bits && word, error, "no argument may be NULL");
    PT_TRY(pt_nr_check_code(block, error));
    pt_append_bits(encoder->message, 0, bits, 0, block->bits);
    encode_message(encoder, block, all_rows(block), word);
    return PARITAS_OK;
}
