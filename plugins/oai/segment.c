#include "segment.h"

#include <string.h>

enum { MAX_LIFTING = 384, MAX_WORD_BITS = 68 * MAX_LIFTING, PACKED_OUTPUT = 0, LAST_OUTPUT = 2 };

OAI_EXPORT int32_t LDPCinit(void) {
    return oai_start();
}

OAI_EXPORT int32_t LDPCshutdown(void) {
    return oai_stop();
}

static int message_columns(int base_graph) {
    return base_graph == 1 ? 22 : 10;
}

// 0 for a label that the graph does not have.
static int columns_read(int base_graph, int rate_label) {
    static const int LABELS[][3] = {{1, 13, 68}, {1, 23, 35}, {1, 89, 27},
                                    {2, 15, 52}, {2, 13, 32}, {2, 23, 17}};
    for (size_t i = 0; i < sizeof LABELS / sizeof *LABELS; i++)
        if (LABELS[i][0] == base_graph && LABELS[i][1] == rate_label)
            return LABELS[i][2];
    return 0;
}

static bool crc_is_good(void *context, uint8_t *bits) {
    const OaiSegment *segment = context;
    return segment->check_crc(bits, (uint32_t)segment->bits, (uint8_t)segment->crc_type) != 0;
}

static bool is_aborted(void *context) {
    const OaiSegment *segment = context;
    return oai_is_aborted(segment->abort);
}

// The host is owed the parity columns too, and they follow from the message.
static ParitasNrBlockResult decode(const OaiCodec *codec, const OaiSegment *segment, int columns) {
    const int z = segment->lifting, k = message_columns(segment->base_graph) * z;
    uint8_t bits[PARITAS_NR_MAX_BLOCK_BYTES], word[MAX_WORD_BITS / 8];
    // Only the callers that give a callback also say truly where the filler starts.
    ParitasNrBlockReception reception = {
        .block = {.base_graph = segment->base_graph,
                  .lifting = z,
                  .bits = segment->check_crc ? segment->bits : k,
                  .crc = PARITAS_NR_NO_CRC,
                  .buffer_bits = (columns - 2) * z,
                  .coded_bits = (columns - 2) * z},
        .llrs = segment->llrs + 2 * z,
        .llr_type = PARITAS_LLR_INT8,
        .in_buffer_order = true,
        .iterations = segment->iterations,
        .host = {segment->check_crc ? crc_is_good : NULL, is_aborted, (void *)segment},
        .bits = bits};
    if (paritas_nr_decode_blocks(codec->decoder, &reception, 1, NULL) != PARITAS_OK ||
        paritas_nr_encode_word(codec->encoder, &reception.block, bits, word, NULL) != PARITAS_OK)
        return (ParitasNrBlockResult){0};
    if (segment->output_mode == PACKED_OUTPUT)
        memcpy(segment->output, word, (size_t)(columns * z + 7) / 8);
    else
        paritas_unpack_bits(word, (size_t)columns * z, 1, segment->output);
    return reception.result;
}

ParitasNrBlockResult oai_decode_segment(const OaiSegment *segment) {
    const int columns = columns_read(segment->base_graph, segment->rate_label);
    ParitasNrBlockResult result = {0};
    OaiCodec codec;
    if (columns > 0 && segment->lifting <= MAX_LIFTING && segment->iterations > 0 &&
        (unsigned)segment->output_mode <= LAST_OUTPUT && segment->llrs && segment->output &&
        oai_borrow(&codec)) {
        result = decode(&codec, segment, columns);
        oai_return(&codec);
    }
    if (!result.passed)
        oai_abort(segment->abort);
    return result;
}

int oai_encode_segment(int base_graph, uint32_t lifting, uint32_t bits, const uint8_t *input,
                       uint8_t *output) {
    const ParitasNrBlock block = {base_graph, (int32_t)lifting, (int32_t)bits, 0, 0, 0, 0, 0};
    uint8_t word[MAX_WORD_BITS / 8], unpacked[MAX_WORD_BITS];
    OaiCodec codec;
    if (!output || !oai_borrow(&codec))
        return -1;
    const ParitasStatus status = paritas_nr_encode_word(codec.encoder, &block, input, word, NULL);
    oai_return(&codec);
    if (status != PARITAS_OK)
        return -1;

    // With fewer than K bits, the host expects the parity right behind them, and less of it.
    const size_t z = lifting, k = message_columns(base_graph) * z, systematic = bits - 2 * z;
    const size_t rows = base_graph == 1 ? 46 : 42, length = (base_graph == 1 ? 3 : 5) * bits;
    paritas_unpack_bits(word, k + rows * z, 1, unpacked);
    memcpy(output, unpacked + 2 * z, systematic);
    memcpy(output + systematic, unpacked + k, length - systematic);
    return (int)length;
}
