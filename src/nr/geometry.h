// Sizes of code blocks, and where their bits lie in the circular buffer.
#pragma once

#include "paritas/nr.h"

enum { PT_NR_PUNCTURED_COLUMNS = 2, PT_NR_CORE_ROWS = 4, PT_NR_BLOCK_CRC_BITS = 24 };

static inline int32_t pt_nr_message_columns(const ParitasNrBlock *block) {
    return block->base_graph == 1 ? 22 : 10;
}

// K
static inline int32_t pt_nr_message_bits(const ParitasNrBlock *block) {
    return pt_nr_message_columns(block) * block->lifting;
}

// N
static inline int32_t pt_nr_full_buffer(const ParitasNrBlock *block) {
    return (block->base_graph == 1 ? 66 : 50) * block->lifting;
}

// The rows that the first `extent` positions of the buffer reach.
int32_t pt_nr_rows_reached(const ParitasNrBlock *block, int32_t extent);

// Checks the graph, lifting and bits; the second also checks the rest.
ParitasStatus pt_nr_check_code(const ParitasNrBlock *block, ParitasError *error);
ParitasStatus pt_nr_check_block(const ParitasNrBlock *block, ParitasError *error);

static inline ParitasNrCrc pt_nr_tb_crc(const ParitasNrGeometry *geometry) {
    return geometry->code_blocks > 1 ? PARITAS_NR_CRC24A : (ParitasNrCrc)geometry->block.crc;
}

// What each code block holds of the payload and its CRC.
static inline int32_t pt_nr_share(const ParitasNrGeometry *geometry) {
    return geometry->block.bits - (geometry->code_blocks > 1 ? PT_NR_BLOCK_CRC_BITS : 0);
}

ParitasNrBlock pt_nr_block_at(const ParitasNrGeometry *geometry, const ParitasNrFormat *format,
                              int32_t index);

// The circular buffer with its filler taken out. Bit i of a transmission, before interleaving, is
// item (start + i) mod length.
typedef struct Circle {
    int32_t length, start;
    int32_t filler_at, filler; // items from `filler_at` on lie `filler` positions later
} Circle;

Circle pt_circle(const ParitasNrBlock *block);

// Consecutive positions of the buffer.
typedef struct Span {
    int32_t position, length;
} Span;

// The longest span, of at most `limit`, that starts with bit `index` of a transmission.
Span pt_circle_span(const Circle *circle, int32_t index, int32_t limit);

// The position after the highest one that a transmission of `bits` reaches.
int32_t pt_circle_extent(const Circle *circle, int32_t bits);
