// The public encoder, and syndromes.
#include <stdlib.h>

#include "code/build.h"
#include "code/encode/sliced.h"

struct ParitasEncoder {
    Arena arena;
    SlicedEncoder sliced;
};

ParitasStatus paritas_encoder_create(const ParitasCode *code, ParitasEncoder **encoder,
                                     ParitasError *error) {
    PT_REQUIRE(encoder, error, "the place for the encoder is NULL");
    *encoder = NULL;
    const EncoderProgram *program = NULL;
    PT_TRY(pt_code_program(code, &program, error));
    ParitasEncoder *made = calloc(1, sizeof *made);
    if (!made)
        return PT_OUT_OF_MEMORY(error);
    const ParitasStatus status = pt_sliced_init(&made->sliced, code, program, &made->arena, error);
    if (status == PARITAS_OK)
        *encoder = made;
    else
        paritas_encoder_destroy(made);
    return status;
}

void paritas_encoder_destroy(ParitasEncoder *encoder) {
    if (encoder)
        pt_arena_free(&encoder->arena);
    free(encoder);
}

static void encode(ParitasEncoder *encoder, const uint8_t *messages, size_t frames,
                   bool whole_words, uint8_t *output) {
    pt_sliced_encode(&encoder->sliced, messages, frames, whole_words, output);
}

void paritas_encode(ParitasEncoder *encoder, const uint8_t *messages, size_t frames,
                    uint8_t *codewords) {
    encode(encoder, messages, frames, false, codewords);
}

void paritas_encode_words(ParitasEncoder *encoder, const uint8_t *messages, size_t frames,
                          uint8_t *words) {
    encode(encoder, messages, frames, true, words);
}

ParitasStatus paritas_syndrome(const ParitasCode *code, const uint8_t *words, size_t frames,
                               uint8_t *syndromes, ParitasError *error) {
    PT_REQUIRE(code && (frames == 0 || (words && syndromes)), error,
               "the code or an array is NULL");
    const Graph *graph = &code->graph;
    const size_t rows = (size_t)code->info.rows;
    const size_t columns = (size_t)code->info.columns;
    uint64_t *bits = malloc((columns + rows) * sizeof *bits + columns * sizeof(int32_t));
    if (!bits)
        return PT_OUT_OF_MEMORY(error);
    uint64_t *checks = bits + columns;
    int32_t *row_columns = (int32_t *)(checks + rows);
    for (size_t first = 0; first < frames; first += PT_SLICE_FRAMES) {
        const size_t count = PT_MIN(frames - first, PT_SLICE_FRAMES);
        pt_slice(words + first * pt_packed_bytes(columns), columns, count, NULL, bits);
        for (size_t row = 0; row < rows; row++) {
            uint64_t sum = 0;
            for (int32_t i = pt_graph_row(graph, (int32_t)row, row_columns); i > 0; i--)
                sum ^= bits[row_columns[i - 1]];
            checks[row] = sum;
        }
        pt_unslice(checks, NULL, rows, count, syndromes + first * pt_packed_bytes(rows));
    }
    free(bits);
    return PARITAS_OK;
}
