// From an MCS and an allocation to a transport block size: TS 38.214, clause 5.1.3.
#include <math.h>

#include "base/error.h"
#include "base/numbers.h"
#include "paritas/nr.h"

enum { MCS_TABLES = 3, MCS_ENTRIES = 32, MAX_PRBS = 275, RES_OF_A_PRB = 168, COUNTED_RES = 156 };

typedef struct Mcs {
    int32_t qm;
    float rate_1024; // 0 in the entries that are reserved for retransmissions
} Mcs;

static const Mcs MCS[MCS_TABLES][MCS_ENTRIES] = {
    {{2, 120}, {2, 157}, {2, 193}, {2, 251}, {2, 308}, {2, 379}, {2, 449}, {2, 526},
     {2, 602}, {2, 679}, {4, 340}, {4, 378}, {4, 434}, {4, 490}, {4, 553}, {4, 616},
     {4, 658}, {6, 438}, {6, 466}, {6, 517}, {6, 567}, {6, 616}, {6, 666}, {6, 719},
     {6, 772}, {6, 822}, {6, 873}, {6, 910}, {6, 948}},
    {{2, 120}, {2, 193}, {2, 308}, {2, 449}, {2, 602}, {4, 378},   {4, 434},
     {4, 490}, {4, 553}, {4, 616}, {4, 658}, {6, 466}, {6, 517},   {6, 567},
     {6, 616}, {6, 666}, {6, 719}, {6, 772}, {6, 822}, {6, 873},   {8, 682.5},
     {8, 711}, {8, 754}, {8, 797}, {8, 841}, {8, 885}, {8, 916.5}, {8, 948}},
    {{2, 30},  {2, 40},  {2, 50},  {2, 64},  {2, 78},  {2, 99},  {2, 120}, {2, 157},
     {2, 193}, {2, 251}, {2, 308}, {2, 379}, {2, 449}, {2, 526}, {2, 602}, {4, 340},
     {4, 378}, {4, 434}, {4, 490}, {4, 553}, {4, 616}, {6, 438}, {6, 466}, {6, 517},
     {6, 567}, {6, 616}, {6, 666}, {6, 719}, {6, 772}},
};

static const int16_t SMALL_SIZES[] = {
    24,   32,   40,   48,   56,   64,   72,   80,   88,   96,   104,  112,  120,  128,  136,  144,
    152,  160,  168,  176,  184,  192,  208,  224,  240,  256,  272,  288,  304,  320,  336,  352,
    368,  384,  408,  432,  456,  480,  504,  528,  552,  576,  608,  640,  672,  704,  736,  768,
    808,  848,  888,  928,  984,  1032, 1064, 1128, 1160, 1192, 1224, 1256, 1288, 1320, 1352, 1416,
    1480, 1544, 1608, 1672, 1736, 1800, 1864, 1928, 2024, 2088, 2152, 2216, 2280, 2408, 2472, 2536,
    2600, 2664, 2728, 2792, 2856, 2976, 3104, 3240, 3368, 3496, 3624, 3752, 3824};

static int32_t small_size(double bits) {
    const double step = ldexp(1, PT_MAX(3, ilogb(bits) - 6));
    const double rounded = step * floor(bits / step);
    const int16_t *size = SMALL_SIZES;
    while (*size < rounded)
        size++;
    return *size;
}

static int32_t large_size(double bits, double rate) {
    const double step = ldexp(1, ilogb(bits - 24) - 5);
    const int32_t with_crc = (int32_t)fmax(3840, step * round((bits - 24) / step)) + 24;
    int32_t blocks = 1;
    if (rate <= 0.25)
        blocks = PT_CEIL_DIV(with_crc, 3816);
    else if (with_crc - 24 > 8424)
        blocks = PT_CEIL_DIV(with_crc, 8424);
    return PT_ROUND_UP(with_crc, 8 * blocks) - 24;
}

ParitasStatus paritas_nr_allocate(const ParitasNrAllocation *allocation, ParitasNrFormat *format,
                                  ParitasError *error) {
    PT_REQUIRE(allocation && format, error, "the allocation and the format must not be NULL");
    const ParitasNrAllocation a = *allocation;
    PT_REQUIRE(a.mcs_table >= 1 && a.mcs_table <= MCS_TABLES, error,
               "the MCS table must be 1, 2 or 3, not %d", a.mcs_table);
    PT_REQUIRE(a.mcs >= 0 && a.mcs < MCS_ENTRIES, error, "the MCS must be from 0 to 31, not %d",
               a.mcs);
    PT_REQUIRE(a.prbs >= 1 && a.prbs <= MAX_PRBS, error, "PRBs must be from 1 to %d, not %d",
               MAX_PRBS, a.prbs);
    PT_REQUIRE(a.res_per_prb >= 1 && a.res_per_prb <= RES_OF_A_PRB, error,
               "resource elements a PRB must be from 1 to %d, not %d", RES_OF_A_PRB, a.res_per_prb);
    PT_REQUIRE(a.layers >= 1 && a.layers <= 4, error, "layers must be from 1 to 4, not %d",
               a.layers);
    const Mcs mcs = MCS[a.mcs_table - 1][a.mcs];
    PT_REQUIRE(mcs.rate_1024 > 0, error,
               "MCS %d of table %d is reserved for retransmissions, which keep the size and rate "
               "of the first transmission",
               a.mcs, a.mcs_table);

    const int32_t bits_per_re = a.prbs * mcs.qm * a.layers;
    const double rate = mcs.rate_1024 / 1024.0;
    const double bits = rate * PT_MIN(a.res_per_prb, COUNTED_RES) * bits_per_re; // exact
    *format = (ParitasNrFormat){.tbs = bits <= 3824 ? small_size(bits) : large_size(bits, rate),
                                .coded_bits = a.res_per_prb * bits_per_re,
                                .rate = rate,
                                .qm = mcs.qm,
                                .layers = a.layers};
    return PARITAS_OK;
}
