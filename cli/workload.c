#include "workload.h"

#include <stdlib.h>
#include <string.h>

#include "batch_memory.h"
#include "cli.h"

static void make_distinct_frames(Workload *workload, const ParitasCode *code,
                                 const ParitasDecoderSettings *settings, size_t input_bytes) {
    const size_t n = paritas_code_info(code)->n;
    const size_t k = message_bits(code);
    ParitasEncoder *encoder = NULL;
    check(paritas_encoder_create(code, &encoder, &cli_error));
    uint8_t *codeword = allocate(PACKED_BYTES(n), 1);
    float *llrs = allocate(n, sizeof *llrs);
    ParitasNoise noise = {.level = paritas_esn0_db(NULL, workload->ebn0_db, (double)k / (double)n),
                          .seed = workload->seed};
    for (size_t frame = 0; frame < workload->distinct; frame++) {
        uint8_t *message = workload->messages + frame * workload->message_bytes;
        noise.first_frame = frame;
        paritas_random_bits(&noise, k, 1, message);
        paritas_encode(encoder, message, 1, codeword);
        check(paritas_transmit(NULL, &noise, codeword, n, 1, llrs, &cli_error));
        for (size_t i = 0; settings->positive_is_one && i < n; i++)
            llrs[i] = -llrs[i];
        paritas_quantize_llrs(llrs, n, settings->llr_type, settings->llr_step,
                              workload->llrs + frame * input_bytes);
    }
    free(llrs);
    free(codeword);
    paritas_encoder_destroy(encoder);
}

void workload_make(Workload *workload, const ParitasCode *code,
                   const ParitasDecoderSettings *settings, size_t input_bytes) {
    workload->batches = (workload->distinct + workload->batch - 1) / workload->batch;
    const size_t frames = workload->batches * workload->batch;
    workload->message_bytes = PACKED_BYTES((size_t)message_bits(code));
    workload->messages = allocate(workload->distinct, workload->message_bytes);
    workload->llrs = batch_allocate(workload->pinned_for, frames, input_bytes);
    make_distinct_frames(workload, code, settings, input_bytes);
    for (size_t frame = workload->distinct; frame < frames; frame++)
        memcpy(workload->llrs + frame * input_bytes,
               workload->llrs + frame % workload->distinct * input_bytes, input_bytes);
}

void workload_free(Workload *workload) {
    free(workload->messages);
    batch_free(workload->pinned_for, workload->llrs);
}
