#include "cli.h"

static ExitStatus run(char **operands) {
    (void)operands;
    if (json_wanted)
        print_json(json_pack("{ss}", "version", paritas_version()));
    else
        printf("paritas %s\n", paritas_version());
    return EXIT_DONE;
}

const Command version_command = {
    .name = "version",
    .summary = "Print the version",
    .examples = "paritas version --json",
    .groups = {json_options},
    .run = run,
};
