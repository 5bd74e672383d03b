// The structs of OpenAirInterface 2023.w48 to 2024.w49, as far as a software codec reads them.
#pragma once

#include "host.h"

typedef struct OaiDecoding2024 {
    uint8_t base_graph;
    uint16_t lifting;
    uint8_t rate_label;
    uint8_t for_hardware[5];
    uint8_t iterations;
    int32_t bits;
    int32_t output_mode;
    int32_t crc_type;
    OaiCheckCrc *check_crc;
} OaiDecoding2024;
OAI_AT(OaiDecoding2024, iterations, 10);
OAI_AT(OaiDecoding2024, check_crc, 24);

typedef struct OaiEncoding2024 {
    uint32_t segments;
    uint32_t group; // of eight segments
    uint8_t unused_1[48];
    uint32_t lifting;
    uint8_t unused_2[12];
    uint8_t base_graph;
    uint8_t unused_3[15];
    uint32_t bits;
} OaiEncoding2024;
OAI_AT(OaiEncoding2024, lifting, 56);
OAI_AT(OaiEncoding2024, base_graph, 72);
OAI_AT(OaiEncoding2024, bits, 88);

// At most `iterations` means success.
typedef int32_t OaiDecoder2024(const OaiDecoding2024 *parameters, uint8_t harq_id, uint8_t ulsch_id,
                               uint8_t segments, const int8_t *llrs, uint8_t *output,
                               void *statistics, OaiAbort *abort);
typedef int32_t OaiEncoder2024(uint8_t **inputs, uint8_t **outputs,
                               const OaiEncoding2024 *parameters);
