#include "cli.h"
#include "frames/frames.h"
#include "frames/map_bits.h"
#include "nr_options.h"

static ParitasNrFormat format;

static void encode(void *encoder, const uint8_t *payloads, size_t frames, uint8_t *coded) {
    const size_t payload_bytes = (format.tbs + 7) / 8, coded_bytes = (format.coded_bits + 7) / 8;
    for (size_t i = 0; i < frames; i++)
        check(paritas_nr_encode(encoder, &format, payloads + i * payload_bytes,
                                coded + i * coded_bytes, &cli_error));
}

static ExitStatus run(char **operands) {
    (void)operands;
    ParitasNrGeometry geometry;
    format = nr_format(&geometry);
    ParitasNrEncoder *encoder = NULL;
    check(paritas_nr_encoder_create(&encoder, &cli_error));
    const ExitStatus status = map_bit_frames(format.tbs, format.coded_bits, encode, encoder);
    paritas_nr_encoder_destroy(encoder);
    return status;
}

const Command nr_encode_command = {
    .name = "nr encode",
    .summary = "Turn 5G transport blocks of A bits into G coded bits",
    .details = "CRC, segmentation, LDPC, rate matching and interleaving, as in TS 38.212.",
    .examples =
        "paritas nr encode --tbs 8456 --rate 0.55 --coded-bits 15280 --qm 4 -i payload.bin\n"
        "paritas nr encode --mcs 16 --prbs 51 --rv 2 -i payloads.npy -o coded.npy",
    .groups = {nr_options, frame_options},
    .run = run,
};
