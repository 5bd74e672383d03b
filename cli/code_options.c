#include "cli.h"

static const char *puncture, *shorten, *variable;
static ParitasAlistOrder alist_order;
static bool find_structure = true;

const Option code_options[] = {
    OPTION_TITLE("Code (CODE is a name from 'paritas codes', or a matrix file)"),
    OPTION_TEXT("--puncture", "POSITIONS", &puncture, "columns that are not sent, such as 0-15,40"),
    OPTION_TEXT("--shorten", "POSITIONS", &shorten, "columns that are 0 and not sent"),
    OPTION_CHOICE("--alist-order", "auto|columns|rows", &alist_order,
                  "which come first in an alist; auto: rows if the first number is the smaller"),
    OPTION_TEXT("--variable", "NAME", &variable,
                "the matrix in a .mat or .npz file (default H, or the only one)"),
    OPTION_NEGATED_FLAG("--no-structure", &find_structure, "do not look for circulants in a file"),
    {0},
};

ParitasCode *open_code(const char *name) {
    ParitasCodeSettings settings;
    paritas_code_default_settings(&settings);
    settings.puncture = puncture;
    settings.shorten = shorten;
    settings.alist_order = alist_order;
    settings.variable = variable;
    settings.find_structure = find_structure;
    ParitasCode *code = NULL;
    check(paritas_code_open(name, &settings, &code, &cli_error));
    if (paritas_code_info(code)->notice)
        notice("%s", paritas_code_info(code)->notice);
    return code;
}

int32_t message_bits(const ParitasCode *code) {
    int32_t k = 0;
    check(paritas_code_message(code, &k, NULL, &cli_error));
    return k;
}
