#include "cli.h"
#include "frames/frames.h"
#include "frames/map_bits.h"

static void multiply(void *code, const uint8_t *words, size_t frames, uint8_t *syndromes) {
    check(paritas_syndrome(code, words, frames, syndromes, &cli_error));
}

static ExitStatus run(char **operands) {
    ParitasCode *code = open_code(operands[0]);
    refuse_overwriting(output_file.path, operands[0]);
    const ParitasCodeInfo *info = paritas_code_info(code);
    const ExitStatus status = map_bit_frames(info->columns, info->rows, multiply, code);
    paritas_code_destroy(code);
    return status;
}

const Command syndrome_command = {
    .name = "syndrome",
    .operands = "CODE",
    .summary = "Multiply H by each word",
    .details = "A word has a bit for every column of H, punctured ones too.",
    .examples =
        "paritas syndrome H.alist -i keys.txt -o syndromes.txt\n"
        "paritas encode nr_bg2_z2 --output word -i messages.txt | paritas syndrome nr_bg2_z2",
    .groups = {frame_options, code_options},
    .run = run,
};
