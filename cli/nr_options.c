#include "nr_options.h"

#include "output.h"

static ParitasNrFormat given = {.qm = 2, .layers = 1};
static ParitasNrAllocation allocation = {.mcs_table = 1, .res_per_prb = 144};

const Option nr_options[] = {
    OPTION_TITLE("Transport block"),
    OPTION_INT("--tbs", "A", &given.tbs, 1, PARITAS_NR_MAX_TBS, "payload bits"),
    OPTION_REAL("--rate", "R", &given.rate, 0, 1,
                "the target rate, which chooses the graph; default A / G"),
    OPTION_INT("--coded-bits", "G", &given.coded_bits, 1, PARITAS_NR_MAX_CODED_BITS, "bits sent"),
    OPTION_INT("--qm", "Qm", &given.qm, 1, 8, "bits a symbol: 1, 2, 4, 6 or 8; default 2"),
    OPTION_INT("--layers", "L", &given.layers, 1, 4, "default 1"),
    OPTION_INT("--rv", "V", &given.rv, 0, 3, "the redundancy version; default 0"),
    OPTION_INT("--tbs-lbrm", "N", &given.tbs_lbrm, 0, INT32_MAX,
               "limits the circular buffer; default 0: no limit"),
    OPTION_INT("--mcs", "M", &allocation.mcs, 0, 31,
               "with --prbs, gives whichever of A, R, G and Qm is not set"),
    OPTION_INT("--mcs-table", "T", &allocation.mcs_table, 1, 3,
               "1: 64QAM (default), 2: 256QAM, 3: low spectral efficiency"),
    OPTION_INT("--prbs", "N", &allocation.prbs, 1, 275, "resource blocks"),
    OPTION_INT("--res-per-prb", "N", &allocation.res_per_prb, 1, 168,
               "resource elements that carry data; default 144"),
    {0},
};

#define FILL(field) format.field = option_given(&given.field) ? given.field : allocated.field

ParitasNrFormat nr_format(ParitasNrGeometry *geometry) {
    ParitasNrFormat format = given;
    if (option_given(&allocation.mcs) || option_given(&allocation.mcs_table) ||
        option_given(&allocation.prbs) || option_given(&allocation.res_per_prb)) {
        if (!option_given(&allocation.mcs) || !option_given(&allocation.prbs))
            fail_input("an allocation needs both --mcs and --prbs");
        ParitasNrFormat allocated;
        allocation.layers = given.layers;
        check(paritas_nr_allocate(&allocation, &allocated, &cli_error));
        FILL(tbs);
        FILL(rate);
        FILL(coded_bits);
        FILL(qm);
    } else if (!given.tbs || !given.coded_bits) {
        fail_input("a transport block needs --tbs and --coded-bits, or --mcs and --prbs");
    } else if (!option_given(&given.rate)) {
        format.rate = given.tbs < given.coded_bits ? (double)given.tbs / given.coded_bits : 1;
    }
    check(paritas_nr_geometry(&format, geometry, &cli_error));
    return format;
}
