// The structs of OpenAirInterface 2025.w33 to 2026.w11, as far as a software codec reads them.
#pragma once

#include "host.h"

// The segment interface

typedef struct OaiDecoding2025 {
    uint8_t base_graph;
    uint16_t lifting;
    uint8_t rate_label;
    uint8_t iterations;
    int32_t bits;
    int32_t output_mode;
    int32_t crc_type;
    OaiCheckCrc *check_crc;
} OaiDecoding2025;
OAI_AT(OaiDecoding2025, iterations, 5);
OAI_AT(OaiDecoding2025, check_crc, 24);

typedef struct OaiEncoding2025 {
    uint32_t segments;
    uint32_t first_segment;
    uint8_t unused_1[40];
    uint32_t bits;
    uint32_t unused_2;
    uint32_t lifting;
    uint32_t unused_3;
    uint8_t base_graph;
} OaiEncoding2025;
OAI_AT(OaiEncoding2025, bits, 48);
OAI_AT(OaiEncoding2025, base_graph, 64);

// Less than `iterations` means success.
typedef int32_t OaiDecoder2025(const OaiDecoding2025 *parameters, const int8_t *llrs,
                               uint8_t *output, void *statistics, OaiAbort *abort);
// Bit j of each output byte belongs to segment `first_segment` + j.
typedef int32_t OaiEncoder2025(uint8_t **inputs, uint8_t *output,
                               const OaiEncoding2025 *parameters);

// The slot interface

typedef struct OaiReceivedSegment {
    int32_t coded_bits;
    uint8_t rate_label;
    const int16_t *llrs;
    int16_t *soft;
    bool *clear_soft;
    uint8_t *bits;
    bool passed;
    uint64_t timers[30];
} OaiReceivedSegment;
OAI_AT(OaiReceivedSegment, passed, 40);
OAI_SIZE(OaiReceivedSegment, 288);

typedef struct OaiReceivedBlock {
    uint32_t harq_id;
    uint32_t *segments_passed;
    uint16_t prbs;
    uint8_t qm, mcs, layers, base_graph, rv, iterations;
    OaiAbort *abort;
    uint32_t coded_bits, tbs_lbrm, tbs, message_bits, lifting, filler, segment_count;
    OaiReceivedSegment *segments;
} OaiReceivedBlock;
OAI_AT(OaiReceivedBlock, abort, 24);
OAI_SIZE(OaiReceivedBlock, 72);

typedef struct OaiReceivedSlot {
    int32_t frame, slot, block_count;
    void *thread_pool;
    OaiReceivedBlock *blocks;
} OaiReceivedSlot;
OAI_SIZE(OaiReceivedSlot, 32);

typedef struct OaiSentSegment {
    int32_t coded_bits;
    const uint8_t *bits;
    uint64_t timers[30];
} OaiSentSegment;
OAI_SIZE(OaiSentSegment, 256);

typedef struct OaiSentBlock {
    uint32_t harq_id;
    uint16_t prbs;
    uint8_t qm, mcs, layers, base_graph, rv;
    uint32_t coded_bits, tbs_lbrm, tbs, lifting_columns, message_bits, lifting, filler,
        segment_count;
    OaiSentSegment *segments;
    uint8_t *output; // first bit lowest
} OaiSentBlock;
OAI_AT(OaiSentBlock, coded_bits, 12);
OAI_SIZE(OaiSentBlock, 64);

typedef struct OaiSentSlot {
    int32_t frame, slot, block_count;
    void *thread_pool;
    void *timers[4];
    OaiSentBlock *blocks;
} OaiSentSlot;
OAI_SIZE(OaiSentSlot, 64);

typedef struct OaiTask {
    void *argument;
    void (*function)(void *argument);
} OaiTask;

typedef int32_t OaiSlotDecoder(const OaiReceivedSlot *slot);
typedef int32_t OaiSlotEncoder(const OaiSentSlot *slot);
