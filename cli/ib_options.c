#include "cli.h"

static ParitasIbSettings given;

const Option ib_design_options[] = {
    OPTION_TITLE("Information-bottleneck design"),
    OPTION_CHOICE("--form", "rcq|lookup|offset-min-sum", &given.form,
                  "default rcq: reconstruct, compute, quantise"),
    OPTION_INT("--bits", "B", &given.bits, 2, 6,
               "of a message, up to 5 (offset-min-sum: 6); default 4, or 5 for offset-min-sum"),
    OPTION_INT("--channel-bits", "B", &given.channel_bits, 2, 6,
               "default as --bits; offset-min-sum: one less"),
    OPTION_REAL("--design-ebn0", "X", &given.design_ebn0_db, -2, 20,
                "in dB; default: by the threshold"),
    OPTION_INT("--posterior-bits", "B", &given.posterior_bits, 2, 8, "offset-min-sum; default 8"),
    OPTION_REAL("--uniform-step", "X", &given.step, 1e-6, 1e6,
                "offset-min-sum: the LLR of one step; default 0.5 at 4 bits"),
    OPTION_INT("--uniform-offset", "N", &given.offset, 0, 63,
               "offset-min-sum: in steps; default about 0.45 in LLR"),
    {0},
};

#define OVERRIDE(field) settings.field = option_given(&given.field) ? given.field : settings.field

ParitasIbTables *design_tables(const ParitasCode *code, ParitasSchedule schedule, int iterations) {
    ParitasIbSettings settings;
    paritas_ib_default_settings(&settings);
    settings.schedule = schedule;
    settings.iterations = iterations;
    OVERRIDE(form);
    OVERRIDE(bits);
    OVERRIDE(channel_bits);
    OVERRIDE(design_ebn0_db);
    OVERRIDE(posterior_bits);
    OVERRIDE(step);
    OVERRIDE(offset);
    ParitasIbTables *tables = NULL;
    check(paritas_ib_design(code, &settings, &tables, &cli_error));
    return tables;
}
