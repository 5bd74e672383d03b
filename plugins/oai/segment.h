// OpenAirInterface's segment interface, apart from the layout of its structs.
#pragma once

#include "host.h"

enum { OAI_SEGMENTS_OF_A_CALL = 8 };

typedef struct OaiSegment {
    int base_graph, lifting, rate_label, iterations;
    int bits, crc_type; // what `check_crc` is given
    int output_mode;
    OaiCheckCrc *check_crc; // may be NULL
    const int8_t *llrs;
    uint8_t *output;
    OaiAbort *abort;
} OaiSegment;

// A bad parameter is a block that did not pass. Either sets the abort flag.
ParitasNrBlockResult oai_decode_segment(const OaiSegment *segment);

// Writes the bits that are sent, one a byte, to `output`, which has room for PARITAS_NR_MAX_BUFFER.
// Returns their number, or -1 for a bad parameter.
int oai_encode_segment(int base_graph, uint32_t lifting, uint32_t bits, const uint8_t *input,
                       uint8_t *output);
