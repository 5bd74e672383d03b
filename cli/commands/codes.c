#include "cli.h"

static ExitStatus run(char **operands) {
    (void)operands;
    json_t *codes = json_array();
    if (!json_wanted)
        printf("%-20s %6s %6s %6s %7s\n", "name", "n", "k", "rate", "lifting");
    char name[PARITAS_CODE_NAME_SIZE];
    for (size_t i = 0; paritas_builtin_code(i, name); i++) {
        ParitasCode *code = open_code(name);
        const ParitasCodeInfo *info = paritas_code_info(code);
        const int32_t k = message_bits(code);
        if (json_wanted)
            json_array_append_new(codes, json_pack("{ss si si si}", "name", name, "n", info->n, "k",
                                                   k, "lifting", info->lifting));
        else
            printf("%-20s %6d %6d %6.3f %7d\n", name, info->n, k, (double)k / info->n,
                   info->lifting);
        paritas_code_destroy(code);
    }
    if (json_wanted)
        print_json(json_pack("{sO}", "codes", codes));
    else
        notice("also nr_bgB_zZ_rowsR, nr_kK_nN and matrix files: see 'paritas codes --help'");
    json_decref(codes);
    return EXIT_DONE;
}

const Command codes_command = {
    .name = "codes",
    .summary = "List the built-in codes",
    .details = "Besides these names, a CODE can be\n"
               "  nr_bgB_zZ_rowsR  the first R block rows of an NR graph, 4 or more\n"
               "  nr_kK_nN         one NR block of K bits, rate-matched to N\n"
               "  a file           alist, .qc, .mtx, dense text, .npy, .npz or .mat",
    .examples = "paritas codes | grep wifi\nparitas codes --json",
    .groups = {json_options},
    .run = run,
};
