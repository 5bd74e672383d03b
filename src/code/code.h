// The code object as the rest of the library sees it.
#pragma once

#include "base/arena.h"
#include "paritas/code.h"

// A circulant: lane r of its block row checks lane (r + shift) mod z of block column `column`.
typedef struct GraphEdge {
    int32_t column;
    int32_t shift;
} GraphEdge;

// H as a quasi-cyclic matrix; without structure z is 1 and this is compressed rows. A "position" is
// block * z + lane.
typedef struct Graph {
    int32_t z;
    int32_t rows, columns; // in blocks
    int32_t *row_start;    // rows + 1 indices into `edges`
    GraphEdge *edges;      // by rising column within a row; a column can occur more than once
    // One lane of one circulant may be absent, as in DVB-S2. Its column occurs once in that row.
    int32_t gap_edge; // -1 for none
    int32_t gap_lane; // the row's lane
    // The row and column of H at each position; NULL where that is the position itself.
    int32_t *row_at, *column_at;
} Graph;

// `length` consecutive columns of H.
typedef struct ColumnRun {
    int32_t first;
    int32_t length;
} ColumnRun;

// In place of ColumnRun.first: zeros that are sent but are no column of H.
enum { PT_PADDING = -1 };

typedef enum CodeFamily {
    PT_FAMILY_OTHER,
    PT_FAMILY_NR_BG1,
    PT_FAMILY_NR_BG2,
    PT_FAMILY_WIFI,
    PT_FAMILY_WIMAX,
    PT_FAMILY_DVBS2,
    PT_FAMILY_CCSDS,
} CodeFamily;

struct ParitasCode {
    Arena arena;
    ParitasCodeInfo info;
    CodeFamily family;
    Graph graph;
    // The n bits of a frame, in order. A column that is left out is punctured or known; one that
    // occurs again is repeated.
    ColumnRun *sent;
    int32_t sent_runs;
    // Filler and shortened columns, which are 0. Rising.
    ColumnRun *known;
    int32_t known_runs;
};
