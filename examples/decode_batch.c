// Encodes random messages, adds noise and decodes them in one call.
#include <string.h>

#include "check.h"

enum { FRAMES = 16, K = 972, N = 1944 };

// Bits are packed, each frame padded to whole bytes.
static uint8_t messages[FRAMES][(K + 7) / 8], decoded[FRAMES][(K + 7) / 8];
static uint8_t codewords[FRAMES][N / 8];
static float llrs[FRAMES][N];

int main(void) {
    ParitasCode *code = NULL;
    ParitasEncoder *encoder = NULL;
    ParitasDecoder *decoder = NULL;
    check(paritas_code_open("wifi_1944_r1_2", NULL, &code, &error));
    check(paritas_encoder_create(code, &encoder, &error));
    check(paritas_decoder_create(code, NULL, &decoder, &error));

    const ParitasNoise noise = {.level = paritas_esn0_db(NULL, 2.5, (double)K / N), .seed = 1};
    paritas_random_bits(&noise, K, FRAMES, (uint8_t *)messages);
    paritas_encode(encoder, (uint8_t *)messages, FRAMES, (uint8_t *)codewords);
    check(paritas_transmit(NULL, &noise, (uint8_t *)codewords, N, FRAMES, (float *)llrs, &error));

    ParitasFrameResult results[FRAMES];
    const ParitasBatch batch = {
        .frames = FRAMES, .llrs = llrs, .output = decoded, .results = results};
    check(paritas_decode(decoder, &batch, &error));
    for (int i = 0; i < FRAMES; i++)
        printf("frame %d: %s after %d iterations\n", i,
               results[i].status == PARITAS_FRAME_DECODED ? "decoded" : "failed",
               results[i].iterations);

    paritas_decoder_destroy(decoder);
    paritas_encoder_destroy(encoder);
    paritas_code_destroy(code);
    return memcmp(decoded, messages, sizeof messages) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
