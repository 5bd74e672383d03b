#include "support/nr_link.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "paritas/channel.h"
#include "support/test.h"

Transfer transfer_start(ParitasNrFormat format, uint64_t *seed) {
    const size_t bytes = pt_packed_bytes(format.tbs);
    const Transfer transfer = {format, malloc(bytes), malloc(bytes), NULL};
    paritas_random_bits(&(ParitasNoise){.seed = test_random(seed)}, format.tbs, 1, transfer.sent);
    return transfer;
}

Transfer transfer_allocate(int mcs_table, int mcs, int prbs, uint64_t *seed) {
    ParitasNrFormat format;
    const ParitasNrAllocation allocation = {mcs_table, mcs, prbs, 144, .layers = 1};
    assert_ok(paritas_nr_allocate(&allocation, &format, &test_error));
    return transfer_start(format, seed);
}

void transfer_free(Transfer *transfer) {
    free(transfer->sent);
    free(transfer->received);
    free(transfer->llrs);
}

void transfer_send(Transfer *transfer, double esn0_db, double amplitude, ParitasLlrType type,
                   uint64_t *seed) {
    const size_t count = transfer->format.coded_bits;
    uint8_t *coded = malloc(pt_packed_bytes(count));
    float *llrs = malloc(count * sizeof *llrs);
    static ParitasNrEncoder *encoder;
    if (!encoder)
        assert_ok(paritas_nr_encoder_create(&encoder, &test_error));
    assert_ok(paritas_nr_encode(encoder, &transfer->format, transfer->sent, coded, &test_error));
    const ParitasNoise noise = {.level = esn0_db, .seed = test_random(seed)};
    assert_ok(paritas_transmit(NULL, &noise, coded, count, 1, llrs, &test_error));
    const float factor = (float)(amplitude / (4 * pow(10, esn0_db / 10)));
    for (size_t i = 0; i < count; i++)
        llrs[i] *= factor;
    free(transfer->llrs);
    transfer->llrs = calloc(count, type == PARITAS_LLR_FLOAT32 ? 4
                                   : type == PARITAS_LLR_INT8  ? 1
                                                               : 2);
    paritas_quantize_llrs(llrs, count, type, 1, transfer->llrs);
    free(llrs);
    free(coded);
}

ParitasNrReception transfer_reception(const Transfer *transfer, ParitasNrHarq *harq) {
    return (ParitasNrReception){transfer->format, transfer->llrs, harq,
                                .payload = transfer->received};
}

bool transfer_arrived(const Transfer *transfer) {
    return memcmp(transfer->sent, transfer->received, pt_packed_bytes(transfer->format.tbs)) == 0;
}

double transfer_safe_esn0(const Transfer *transfer) {
    const double bits = transfer->format.tbs + 24.0, rate = bits / transfer->format.coded_bits;
    return 10 * log10(rate) + 1.5 + 5.5 * rate * rate + 45 / sqrt(bits);
}
