// A literal model of TS 38.212, one bit a byte, and random formats to try against it.
#pragma once

#include "paritas/nr.h"

typedef struct Model {
    int base_graph, blocks, z, k, bits, n, buffer_bits, k0, tb_crc_bits;
    int coded_bits[600];
} Model;

// Appends the CRC to `count` bits. The polynomial includes its leading term.
void model_append_crc(uint8_t *bits, int count, uint32_t polynomial, int width);

// False if the standard does not define the format.
bool model_sizes(const ParitasNrFormat *format, Model *model);

// The buffer position of each of the G bits, counted over all code blocks' N positions.
void model_positions(const ParitasNrFormat *format, const Model *model, int *positions);

// A bits in, G bits out.
void model_encode(const ParitasNrFormat *format, const uint8_t *payload, uint8_t *coded);

// Any defined format of up to `max_tbs` bits, however unlikely to decode.
ParitasNrFormat model_random_format(uint64_t *seed, int max_tbs);
