// Wi-Fi, WiMAX, DVB-S2 and CCSDS, and the list of all names.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "code/standards/standards.h"

typedef struct TableEntry {
    uint8_t row, column;
    uint16_t value;
} TableEntry;

typedef struct Ar4jaPermutation {
    uint8_t theta;
    uint16_t phi[7][4];
} Ar4jaPermutation;

#include "code/standards/ccsds_tables.inc"
#include "code/standards/dvbs2_tables.inc"
#include "code/standards/wifi_tables.inc"
#include "code/standards/wimax_tables.inc"

typedef enum Rule {
    SHIFTS,        // the values are shifts, modulo z
    SCALED_SHIFTS, // or shifts for the largest WiMAX size
    ACCUMULATOR,   // the table is the message part, and a staircase follows
    AR4JA,         // the values name permutations of 4 x 4 circulants
    C2,
    C2_SHORTENED,
} Rule;

typedef struct StandardTable {
    const char *name; // for WiMAX, what follows the length
    const TableEntry *entries;
    size_t count;
    CodeFamily family;
    Rule rule;
    int32_t z; // 0 for WiMAX
} StandardTable;

enum { WIMAX_COLUMNS = 24, WIMAX_MIN_Z = 24, WIMAX_MAX_Z = 96, WIMAX_Z_STEP = 4 };
enum { C2_ZEROS = 18, C2_PADDING = 2, C2_REDUNDANT_ROWS = 2 };

// clang-format off
#define ENTRIES(table) table, PT_COUNT(table)
#define WIFI(n, rate) {"wifi_" #n "_" #rate, ENTRIES(wifi_##n##_##rate), PT_FAMILY_WIFI, SHIFTS, (n) / 24}
#define WIFI_RATES(n) WIFI(n, r1_2), WIFI(n, r2_3), WIFI(n, r3_4), WIFI(n, r5_6)
#define WIMAX(rate, rule) {#rate, ENTRIES(wimax_##rate), PT_FAMILY_WIMAX, rule, 0}
#define DVBS2(n, rate) {"dvbs2_" #n "_" #rate, ENTRIES(dvbs2_##n##_##rate), PT_FAMILY_DVBS2, ACCUMULATOR, 360}
#define DVBS2_RATES(n) \
    DVBS2(n, r1_4), DVBS2(n, r1_3), DVBS2(n, r2_5), DVBS2(n, r1_2), DVBS2(n, r3_5), \
    DVBS2(n, r2_3), DVBS2(n, r3_4), DVBS2(n, r4_5), DVBS2(n, r5_6), DVBS2(n, r8_9)
#define AR4JA_CODE(k, rate, z) {"ar4ja_" #k "_" #rate, ENTRIES(ar4ja_##rate), PT_FAMILY_CCSDS, AR4JA, z}
#define AR4JA_RATES(k) AR4JA_CODE(k, r1_2, (k) / 8), AR4JA_CODE(k, r2_3, (k) / 16), AR4JA_CODE(k, r4_5, (k) / 32)
#define TELECOMMAND(n) {"ccsds_tc_" #n, ENTRIES(ccsds_tc_##n), PT_FAMILY_CCSDS, SHIFTS, (n) / 8}

static const StandardTable tables[] = {
    WIFI_RATES(648), WIFI_RATES(1296), WIFI_RATES(1944),
    WIMAX(r1_2, SCALED_SHIFTS), WIMAX(r2_3A, SHIFTS), WIMAX(r2_3B, SCALED_SHIFTS),
    WIMAX(r3_4A, SCALED_SHIFTS), WIMAX(r3_4B, SCALED_SHIFTS),
    WIMAX(r5_6, SCALED_SHIFTS), WIMAX(r5_6alt, SCALED_SHIFTS),
    DVBS2_RATES(64800), DVBS2(64800, r9_10), DVBS2_RATES(16200),
    AR4JA_RATES(1024), AR4JA_RATES(4096), AR4JA_RATES(16384),
    {"ccsds_c2", ENTRIES(ccsds_c2), PT_FAMILY_CCSDS, C2, 511},
    {"ccsds_c2_8160", ENTRIES(ccsds_c2), PT_FAMILY_CCSDS, C2_SHORTENED, 511},
    TELECOMMAND(128), TELECOMMAND(256), TELECOMMAND(512),
};
// clang-format on

static void write_name(StandardCode code, char name[PARITAS_CODE_NAME_SIZE]) {
    if (code.table->z)
        snprintf(name, PARITAS_CODE_NAME_SIZE, "%s", code.table->name);
    else
        snprintf(name, PARITAS_CODE_NAME_SIZE, "wimax_%d_%s", WIMAX_COLUMNS * code.z,
                 code.table->name);
}

bool pt_find_standard(const char *name, StandardCode *code) {
    const long length = strncmp(name, "wimax_", 6) == 0 ? strtol(name + 6, NULL, 10) : 0;
    const long z = length / WIMAX_COLUMNS;
    const bool wimax = z >= WIMAX_MIN_Z && z <= WIMAX_MAX_Z && z % WIMAX_Z_STEP == 0;
    for (const StandardTable *table = tables; table < tables + PT_COUNT(tables); table++) {
        if (wimax != (table->z == 0))
            continue;
        char candidate[PARITAS_CODE_NAME_SIZE];
        *code = (StandardCode){table, wimax ? (int32_t)z : table->z};
        write_name(*code, candidate);
        if (strcmp(candidate, name) == 0)
            return true;
    }
    return false;
}

bool paritas_builtin_code(size_t index, char name[PARITAS_CODE_NAME_SIZE]) {
    for (int graph = 1; graph <= 2; graph++) {
        for (int32_t z = 0; z <= PT_NR_MAX_LIFTING; z++) {
            if (pt_nr_shift_set(z) >= 0 && index-- == 0)
                return snprintf(name, PARITAS_CODE_NAME_SIZE, "nr_bg%d_z%d", graph, z) > 0;
        }
    }
    for (const StandardTable *table = tables; table < tables + PT_COUNT(tables); table++) {
        const int32_t last = table->z ? table->z : WIMAX_MAX_Z;
        for (int32_t z = table->z ? table->z : WIMAX_MIN_Z; z <= last; z += WIMAX_Z_STEP) {
            if (index-- == 0) {
                write_name((StandardCode){table, z}, name);
                return true;
            }
        }
    }
    return false;
}

static ParitasStatus add_permutation(EdgeList *edges, const TableEntry *entry,
                                     ParitasError *error) {
    static const Ar4jaPermutation identity = {0};
    const Ar4jaPermutation *permutation =
        entry->value ? &ar4ja_permutations[entry->value - 1] : &identity;
    const int size = __builtin_ctz((unsigned)edges->z / 32);
    for (int quarter = 0; quarter < 4; quarter++)
        PT_TRY(pt_edges_add(edges, 4 * entry->row + quarter,
                            4 * entry->column + (permutation->theta + quarter) % 4,
                            permutation->phi[size][quarter], error));
    return PARITAS_OK;
}

static ParitasStatus add_table(EdgeList *edges, const StandardTable *table, int32_t z,
                               ParitasError *error) {
    const TableEntry *end = table->entries + table->count;
    const int32_t rows = end[-1].row + 1;
    int32_t columns = 0;
    for (const TableEntry *entry = table->entries; entry < end; entry++)
        columns = PT_MAX(columns, entry->column + 1);
    const int64_t split = table->rule == AR4JA ? 4 : 1;
    PT_TRY(pt_edges_resize(edges, split * rows,
                           split * columns + (table->rule == ACCUMULATOR ? rows : 0), z, error));
    for (const TableEntry *entry = table->entries; entry < end; entry++) {
        const int32_t shift =
            table->rule == SCALED_SHIFTS ? entry->value * z / WIMAX_MAX_Z : entry->value;
        PT_TRY(table->rule == AR4JA ? add_permutation(edges, entry, error)
                                    : pt_edges_add(edges, entry->row, entry->column, shift, error));
    }
    return table->rule == ACCUMULATOR ? pt_edges_add_staircase(edges, error) : PARITAS_OK;
}

ParitasStatus pt_standard_build(ParitasCode *code, EdgeList *edges, const void *source,
                                ParitasError *error) {
    const StandardTable *table = ((const StandardCode *)source)->table;
    const int32_t z = ((const StandardCode *)source)->z;
    PT_TRY(add_table(edges, table, z, error));
    PT_TRY(pt_graph_from_edges(&code->graph, edges, &code->arena, error));
    const int32_t columns = edges->columns * z;
    code->family = table->family;
    code->rank = edges->rows * z;
    code->message_columns = columns - code->rank;
    if (table->rule == C2 || table->rule == C2_SHORTENED) {
        code->rank -= C2_REDUNDANT_ROWS;
        code->generator = (const uint64_t *)c2_generator;
    }
    switch (table->rule) {
    case ACCUMULATOR:
        return pt_graph_interleave(&code->graph, &code->arena, error);
    case AR4JA:
        return pt_code_send(code, &(ColumnRun){0, columns - 4 * z}, 1, error);
    case C2_SHORTENED:
        PT_TRY(pt_code_know(code, &(ColumnRun){0, C2_ZEROS}, 1, error));
        return pt_code_send(code,
                            (ColumnRun[]){{C2_ZEROS, columns - C2_ZEROS}, {PT_PADDING, C2_PADDING}},
                            2, error);
    default:
        return PARITAS_OK;
    }
}
