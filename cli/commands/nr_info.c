#include "cli.h"
#include "nr_options.h"

static ExitStatus run(char **operands) {
    (void)operands;
    ParitasNrGeometry g;
    const ParitasNrFormat format = nr_format(&g);
    json_t *sizes = json_pack(
        "{si sf si si si si si si si si si si si}", "tbs", format.tbs, "rate", format.rate,
        "coded_bits", format.coded_bits, "qm", format.qm, "base_graph", g.block.base_graph,
        "code_blocks", g.code_blocks, "lifting", g.block.lifting, "block_bits", g.block.bits,
        "filler_bits", g.message_bits - g.block.bits, "buffer_bits", g.block.buffer_bits, "start",
        g.start, "short_blocks", g.short_blocks, "short_block_coded_bits", g.block.coded_bits);
    if (json_wanted) {
        print_json(sizes);
        return EXIT_DONE;
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(sizes, name, value) printf("%-24s%.10g\n", name, json_number_value(value));
    json_decref(sizes);
    return EXIT_DONE;
}

const Command nr_info_command = {
    .name = "nr info",
    .summary = "Print the sizes of a 5G transport block",
    .examples = "paritas nr info --mcs-table 2 --mcs 27 --prbs 273 --res-per-prb 156 --layers 4",
    .groups = {nr_options, json_options},
    .run = run,
};
