#include "cli.h"

#define FORMATS "alist|mtx|qc|npy"

static const char *output;
static int format;

static const Option options[] = {
    OPTION_TITLE("Output"),
    OPTION_TEXT("-o --output", "FILE", &output, "where H goes (default: standard output)"),
    OPTION_CHOICE("--output-format", FORMATS, &format,
                  "default: by the extension, and alist for standard output"),
    {0},
};

static ExitStatus run(char **operands) {
    ParitasCode *code = open_code(operands[0]);
    const char *path = is_standard_stream(output) ? NULL : output;
    const bool by_extension = path && !option_given(&format);
    check(paritas_code_export(code, by_extension ? NULL : choice_word(FORMATS, format), path,
                              stdout, &cli_error));
    paritas_code_destroy(code);
    return EXIT_DONE;
}

const Command export_command = {
    .name = "export",
    .operands = "CODE",
    .summary = "Write a code's matrix H to a file",
    .details = "All columns are written, punctured and shortened ones too, in the order of the\n"
               "standard or of the source file.",
    .examples = "paritas export wifi_1944_r1_2 -o wifi.alist\nparitas export H.mat -o H.mtx",
    .groups = {options, code_options},
    .run = run,
};
