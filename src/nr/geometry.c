#include "nr/geometry.h"

#include "base/error.h"
#include "base/numbers.h"
#include "code/code.h"
#include "nr/crc.h"

enum { LARGEST_WITH_CRC16 = 3824 };

static ParitasStatus check_graph(int32_t base_graph, ParitasError *error) {
    PT_REQUIRE(base_graph == 1 || base_graph == 2, error, "the base graph must be 1 or 2, not %d",
               base_graph);
    return PARITAS_OK;
}

static ParitasStatus check_transmission(int32_t coded_bits, int32_t qm, int32_t rv,
                                        ParitasError *error) {
    PT_REQUIRE(qm == 1 || qm == 2 || qm == 4 || qm == 6 || qm == 8, error,
               "qm must be 1, 2, 4, 6 or 8, not %d", qm);
    PT_REQUIRE(rv >= 0 && rv <= 3, error, "rv must be from 0 to 3, not %d", rv);
    PT_REQUIRE(coded_bits >= 1 && coded_bits <= PARITAS_NR_MAX_CODED_BITS, error,
               "coded bits must be from 1 to %d, not %d", PARITAS_NR_MAX_CODED_BITS, coded_bits);
    return PARITAS_OK;
}

ParitasStatus pt_nr_check_code(const ParitasNrBlock *block, ParitasError *error) {
    const int32_t z = block->lifting;
    PT_TRY(check_graph(block->base_graph, error));
    PT_REQUIRE(pt_nr_shift_set(z) >= 0, error, "%d is not a lifting size of NR", z);
    PT_REQUIRE(block->bits > PT_NR_PUNCTURED_COLUMNS * z &&
                   block->bits <= pt_nr_message_bits(block),
               error, "a code block with lifting %d holds %d to %d bits, not %d", z,
               PT_NR_PUNCTURED_COLUMNS * z + 1, pt_nr_message_bits(block), block->bits);
    return PARITAS_OK;
}

ParitasStatus pt_nr_check_block(const ParitasNrBlock *block, ParitasError *error) {
    PT_TRY(pt_nr_check_code(block, error));
    PT_TRY(check_transmission(block->coded_bits, block->qm, block->rv, error));
    PT_REQUIRE(block->coded_bits % block->qm == 0, error,
               "coded bits (%d) must be a multiple of qm (%d)", block->coded_bits, block->qm);
    PT_REQUIRE((unsigned)block->crc <= PARITAS_NR_NO_CRC, error, "unknown CRC");
    PT_REQUIRE(block->buffer_bits >= 1 && block->buffer_bits <= pt_nr_full_buffer(block), error,
               "the circular buffer must hold 1 to %d bits, not %d", pt_nr_full_buffer(block),
               block->buffer_bits);
    return PARITAS_OK;
}

static ParitasStatus check_format(const ParitasNrFormat *f, ParitasError *error) {
    PT_REQUIRE(f->tbs >= 1 && f->tbs <= PARITAS_NR_MAX_TBS, error,
               "the transport block size must be from 1 to %d bits, not %d", PARITAS_NR_MAX_TBS,
               f->tbs);
    if (f->base_graph != 0)
        PT_TRY(check_graph(f->base_graph, error));
    else
        PT_REQUIRE(f->rate > 0 && f->rate <= 1, error,
                   "the rate must be above 0 and at most 1, not %g", f->rate);
    PT_TRY(check_transmission(f->coded_bits, f->qm, f->rv, error));
    PT_REQUIRE(f->layers >= 1 && f->layers <= 4, error, "layers must be from 1 to 4, not %d",
               f->layers);
    PT_REQUIRE(f->coded_bits % (f->qm * f->layers) == 0, error,
               "coded bits (%d) must be a multiple of qm times layers (%d)", f->coded_bits,
               f->qm * f->layers);
    PT_REQUIRE(f->tbs_lbrm >= 0, error, "tbs_lbrm must not be negative");
    return PARITAS_OK;
}

static ParitasStatus segment(int32_t tbs, ParitasNrGeometry *g, ParitasError *error) {
    ParitasNrBlock *block = &g->block;
    block->crc = tbs > LARGEST_WITH_CRC16 ? PARITAS_NR_CRC24A : PARITAS_NR_CRC16;
    g->tb_crc_bits = pt_crc_bits(block->crc);
    const int32_t total = tbs + g->tb_crc_bits;
    const int32_t largest = pt_nr_message_columns(block) * PT_NR_MAX_LIFTING;
    g->code_blocks = total <= largest ? 1 : PT_CEIL_DIV(total, largest - PT_NR_BLOCK_CRC_BITS);
    PT_REQUIRE(total % g->code_blocks == 0, error,
               "%d is not a transport block size: with its CRC it does not split into %d equal "
               "code blocks",
               tbs, g->code_blocks);
    block->bits = total / g->code_blocks;
    if (g->code_blocks > 1) {
        block->crc = PARITAS_NR_CRC24B;
        block->bits += PT_NR_BLOCK_CRC_BITS;
    }
    block->lifting = pt_nr_lifting(block->base_graph, total, block->bits);
    g->message_bits = pt_nr_message_bits(block);
    return PARITAS_OK;
}

// k0
static int32_t start_position(const ParitasNrBlock *block) {
    static const int32_t COLUMNS[2][4] = {{0, 17, 33, 56}, {0, 13, 25, 43}};
    const int32_t column = COLUMNS[block->base_graph - 1][block->rv];
    return column * block->buffer_bits / pt_nr_full_buffer(block) * block->lifting;
}

ParitasStatus paritas_nr_geometry(const ParitasNrFormat *format, ParitasNrGeometry *geometry,
                                  ParitasError *error) {
    PT_REQUIRE(format && geometry, error, "the format and the geometry must not be NULL");
    PT_TRY(check_format(format, error));
    ParitasNrGeometry g = {.block = {format->base_graph, .rv = format->rv, .qm = format->qm}};
    if (format->base_graph == 0)
        g.block.base_graph = pt_nr_base_graph(format->tbs, format->rate);
    PT_TRY(segment(format->tbs, &g, error));

    const int32_t unit = format->qm * format->layers, units = format->coded_bits / unit;
    PT_REQUIRE(units >= g.code_blocks, error,
               "%d coded bits leave some of the %d code blocks empty", format->coded_bits,
               g.code_blocks);
    g.block.coded_bits = units / g.code_blocks * unit;
    g.short_blocks = g.code_blocks - units % g.code_blocks;

    const int64_t limit = 3 * (int64_t)format->tbs_lbrm / 2 / g.code_blocks;
    const int32_t full = pt_nr_full_buffer(&g.block);
    g.block.buffer_bits = format->tbs_lbrm ? (int32_t)PT_MIN(limit, full) : full;
    PT_REQUIRE(g.block.buffer_bits > 0, error, "tbs_lbrm %d leaves no buffer for %d code blocks",
               format->tbs_lbrm, g.code_blocks);
    g.start = start_position(&g.block);
    *geometry = g;
    return PARITAS_OK;
}

ParitasNrBlock pt_nr_block_at(const ParitasNrGeometry *geometry, const ParitasNrFormat *format,
                              int32_t index) {
    ParitasNrBlock block = geometry->block;
    if (index >= geometry->short_blocks)
        block.coded_bits += format->qm * format->layers;
    return block;
}

int32_t pt_nr_rows_reached(const ParitasNrBlock *block, int32_t extent) {
    const int32_t columns = PT_NR_PUNCTURED_COLUMNS + PT_CEIL_DIV(extent, block->lifting);
    return PT_MAX(PT_NR_CORE_ROWS, columns - pt_nr_message_columns(block));
}

Circle pt_circle(const ParitasNrBlock *block) {
    const int32_t punctured = PT_NR_PUNCTURED_COLUMNS * block->lifting;
    const int32_t first = PT_MIN(block->bits - punctured, block->buffer_bits);
    const int32_t end = PT_MIN(pt_nr_message_bits(block) - punctured, block->buffer_bits);
    const int32_t k0 = start_position(block), length = block->buffer_bits - (end - first);
    const int32_t start = k0 < first ? k0 : PT_MAX(first, k0 - (end - first));
    return (Circle){length, start % length, first, end - first};
}

Span pt_circle_span(const Circle *circle, int32_t index, int32_t limit) {
    const int32_t item = (circle->start + index) % circle->length;
    if (item < circle->filler_at)
        return (Span){item, PT_MIN(limit, circle->filler_at - item)};
    return (Span){item + circle->filler, PT_MIN(limit, circle->length - item)};
}

int32_t pt_circle_extent(const Circle *circle, int32_t bits) {
    const int32_t end = PT_MIN(circle->start + bits, circle->length);
    return end > circle->filler_at ? end + circle->filler : end;
}
