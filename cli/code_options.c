#include "cli.h"

static const char *puncture, *shorten;

const Option code_options[] = {
    OPTION_TITLE("Code (CODE is a name from 'paritas codes', or a matrix file)"),
    OPTION_TEXT("--puncture", "POSITIONS", &puncture, "columns that are not sent, such as 0-15,40"),
    OPTION_TEXT("--shorten", "POSITIONS", &shorten, "columns that are 0 and not sent"),
    {0},
};

ParitasCode *open_code(const char *name) {
    ParitasCodeSettings settings;
    paritas_code_default_settings(&settings);
    settings.puncture = puncture;
    settings.shorten = shorten;
    ParitasCode *code = NULL;
    check(paritas_code_open(name, &settings, &code, &cli_error));
    return code;
}

int32_t message_bits(const ParitasCode *code) {
    int32_t k = 0;
    check(paritas_code_message(code, &k, NULL, &cli_error));
    return k;
}
