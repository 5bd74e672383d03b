#include "cli.h"
#include "frames/frames.h"
#include "frames/map_bits.h"

static enum { OUTPUT_CODEWORD, OUTPUT_WORD } output;

static const Option encode_options[] = {
    OPTION_TITLE("Options"),
    OPTION_CHOICE("--output", "codeword|word", &output,
                  "the n bits sent (default), or all columns of H"),
    {0},
};

static void encode(void *encoder, const uint8_t *messages, size_t frames, uint8_t *encoded) {
    (output == OUTPUT_WORD ? paritas_encode_words : paritas_encode)(encoder, messages, frames,
                                                                    encoded);
}

static ExitStatus run(char **operands) {
    ParitasCode *code = open_code(operands[0]);
    refuse_overwriting(output_file.path, operands[0]);
    const ParitasCodeInfo *info = paritas_code_info(code);
    ParitasEncoder *encoder = NULL;
    check(paritas_encoder_create(code, &encoder, &cli_error));
    const ExitStatus status = map_bit_frames(
        message_bits(code), output == OUTPUT_WORD ? info->columns : info->n, encode, encoder);
    paritas_encoder_destroy(encoder);
    paritas_code_destroy(code);
    return status;
}

const Command encode_command = {
    .name = "encode",
    .operands = "CODE",
    .summary = "Turn messages of k bits into codewords of n bits",
    .examples = "echo 01101001011010010110 | paritas encode nr_bg2_z2\n"
                "paritas encode wifi_1944_r1_2 -i messages.npy -o codewords.npy",
    .groups = {encode_options, frame_options, code_options},
    .run = run,
};
