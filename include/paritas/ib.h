// Information-bottleneck decoding: tables that make messages of a few bits carry the most
// information. Design or load them, then give them to a decoder with the algorithm PARITAS_IB.
// docs/information-bottleneck.md defines the arithmetic.
#ifndef PARITAS_IB_H
#define PARITAS_IB_H

#include <stdio.h>

#include "paritas/decoder.h"

typedef enum ParitasIbForm {
    PARITAS_IB_RCQ,            // reconstruct, compute, quantise
    PARITAS_IB_LOOKUP,         // every node operation is a look-up; flooding only
    PARITAS_IB_OFFSET_MIN_SUM, // the fixed-point baseline: RCQ with uniform tables
} ParitasIbForm;

typedef struct ParitasIbSettings {
    ParitasIbForm form;       // default RCQ
    ParitasSchedule schedule; // default flooding
    int iterations;           // 1 to 1000; default 25
    int bits;                 // of a message, 2 to 5; default 0: 4. Offset min-sum: to 6, default 5
    // 2 to 6. Default 0: as `bits`, which look-up tables require; for offset min-sum one less.
    int channel_bits;
    double design_ebn0_db; // default NAN: chosen from the threshold
    // Only for offset min-sum.
    int posterior_bits; // up to 8; default 0: 8
    double step;        // the LLR of one integer step; default NAN: by the channel's width
    int offset;         // in steps; default -1: about 0.45 in LLR
    uint64_t reserved[8];
} ParitasIbSettings;

PARITAS_API void paritas_ib_default_settings(ParitasIbSettings *settings);

// Tables hold for one code, never change and are safe to share between threads. `settings` may be
// NULL. The same settings always give the same tables.
PARITAS_API ParitasStatus paritas_ib_design(const ParitasCode *code,
                                            const ParitasIbSettings *settings,
                                            ParitasIbTables **tables, ParitasError *error);
PARITAS_API void paritas_ib_destroy(ParitasIbTables *tables);

// Sets the algorithm, the tables, their schedule and their number of iterations, which may then be
// lowered. A decoder copies what it needs of the tables.
PARITAS_API void paritas_ib_use(const ParitasIbTables *tables, ParitasDecoderSettings *settings);

// Versioned JSON. Saving replaces the file only when all is written.
PARITAS_API ParitasStatus paritas_ib_save(const ParitasIbTables *tables, const char *path,
                                          ParitasError *error);
PARITAS_API ParitasStatus paritas_ib_write(const ParitasIbTables *tables, FILE *stream,
                                           ParitasError *error);
PARITAS_API ParitasStatus paritas_ib_load(const char *path, ParitasIbTables **tables,
                                          ParitasError *error);

// The plain form. M = 2^bits, K = M / 2, C = 2^(channel_bits - 1); arrays are row-major. Rows and
// columns are those of the code's base graph: H's divided by its lifting size.
typedef struct ParitasIbArrays {
    ParitasIbForm form;
    ParitasSchedule schedule;
    int32_t iterations, bits, channel_bits, posterior_bits;
    double step; // the LLR of one unit of a value or a posterior

    // An LLR's level is |LLR| / channel_step, rounded, at most 127. Its symbol's magnitude is the
    // number of thresholds that the level reaches.
    double channel_step;
    const uint8_t *channel_thresholds; // [C - 1], rising
    const uint8_t *channel_values;     // [C]

    int32_t rows, row_classes;
    const int32_t *row_class; // [rows]; NULL: all 0
    const int32_t *row_order; // [rows], the order of decoding; NULL: natural

    // RCQ and offset min-sum.
    const uint8_t *thresholds; // [iterations][row_classes][K - 1], rising, 1 to 64
    const uint8_t *values;     // [iterations][row_classes][K], at most 63, the first 0

    // Look-up tables. Each class has its chain of tables, after those of the classes before it.
    int32_t columns, column_classes;
    int32_t check_table_count, variable_table_count; // the sums of the chains' lengths
    const int32_t *column_class;                     // [columns]; NULL: all 0
    const int32_t *check_chains;                     // [row_classes], lengths
    const int32_t *variable_chains;                  // [column_classes], lengths
    const uint8_t *check_tables;                     // [iterations][check_table_count][M][M]
    const uint8_t *variable_tables;                  // [iterations][variable_table_count][M][M]
    const int8_t *decision_tables;                   // [iterations][column_classes][M][M]

    // What the design found; decoders do not read it. NAN or NULL where unknown.
    double design_ebn0_db, threshold_ebn0_db;
    const double *information; // [iterations], bits in a variable-to-check message
    uint64_t reserved[8];
} ParitasIbArrays;

// Checks and copies the caller's own tables for `code`.
PARITAS_API ParitasStatus paritas_ib_from_arrays(const ParitasCode *code,
                                                 const ParitasIbArrays *arrays,
                                                 ParitasIbTables **tables, ParitasError *error);
// The arrays belong to the tables.
PARITAS_API const ParitasIbArrays *paritas_ib_arrays(const ParitasIbTables *tables);

#endif
