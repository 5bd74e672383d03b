// Counts wrong blocks that pass, with our rule for stopping and with OpenAirInterface's callback.
// Small blocks show them soonest: their CRC has 16 bits.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "paritas/paritas.h"

enum { FRAMES = 2000000, ITERATIONS = 8, MOST_BITS = 1024 };

static ParitasNrEncoder *encoder;
static ParitasNrDecoder *decoder;

static bool crc16_holds(void *block, uint8_t *bits) {
    uint16_t remainder = 0;
    for (int32_t i = 0; i < ((const ParitasNrBlock *)block)->bits / 8; i++) {
        remainder ^= bits[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder << 1 ^ (remainder >> 15 ? 0x1021 : 0);
    }
    return remainder == 0;
}

// At -100 dB only noise is left. `step` suits the size of the LLRs.
static bool measure(int32_t tbs, double esn0_db, double step) {
    const ParitasNrFormat format = {tbs, 3 * (tbs + 16), 0.33, .qm = 2, .layers = 1};
    ParitasNrGeometry geometry;
    long lost[2] = {0}, wrong[2] = {0};
    bool failed = paritas_nr_geometry(&format, &geometry, NULL);
    for (uint64_t frame = 0; frame < FRAMES && !failed; frame++) {
        const ParitasNoise noise = {esn0_db, 1, .first_frame = frame};
        uint8_t sent[MOST_BITS / 8], coded[MOST_BITS / 8], bits[MOST_BITS / 8];
        float floats[MOST_BITS];
        int8_t llrs[MOST_BITS];
        paritas_random_bits(&noise, tbs, 1, sent);
        failed = paritas_nr_encode(encoder, &format, sent, coded, NULL) ||
                 paritas_transmit(NULL, &noise, coded, format.coded_bits, 1, floats, NULL);
        paritas_quantize_llrs(floats, format.coded_bits, PARITAS_LLR_INT8, step, llrs);
        for (int rule = 0; rule < 2; rule++) {
            ParitasNrBlockReception block = {
                geometry.block,
                llrs,
                PARITAS_LLR_INT8,
                .iterations = ITERATIONS,
                .host = {rule ? crc16_holds : NULL, NULL, &geometry.block},
                .bits = bits};
            failed = failed || paritas_nr_decode_blocks(decoder, &block, 1, NULL);
            lost[rule] += !block.result.passed;
            wrong[rule] += block.result.passed && memcmp(bits, sent, tbs / 8) != 0;
        }
    }
    printf(
        "%3d bits, Es/N0 %6.1f dB, %d blocks: parity and CRC lose %ld and pass %ld wrong; the CRC "
        "alone loses %ld and passes %ld wrong\n",
        tbs, esn0_db, FRAMES, lost[0], wrong[0], lost[1], wrong[1]);
    return !failed;
}

int main(void) {
    ParitasNrSettings settings;
    paritas_nr_default_settings(&settings);
    settings.decoder.threads = 1;
    const bool done = !paritas_nr_encoder_create(&encoder, NULL) &&
                      !paritas_nr_decoder_create(&settings, &decoder, NULL) &&
                      measure(24, -100, 2e-6) && measure(24, -3, 0.125) &&
                      measure(288, -100, 2e-6) && measure(288, -3.5, 0.125);
    paritas_nr_decoder_destroy(decoder);
    paritas_nr_encoder_destroy(encoder);
    return !done;
}
