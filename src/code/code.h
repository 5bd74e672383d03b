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
    // What a standard says of the code. Both are 0 where elimination must find out.
    int32_t message_columns; // the first ones, less those that are known
    int32_t rank;
    // Or NULL: the first row of each circulant of a standard's generator, by parity block and then
    // message block, in whole words, from lane 0 in the highest bit.
    const uint64_t *generator;
    struct CodeCache *cache;
};

// The message columns, rising. Like paritas_code_message, but builds no list of single positions.
ParitasStatus pt_code_message_runs(const ParitasCode *code, const ColumnRun **runs, int32_t *count,
                                   ParitasError *error);

// The columns of one row of H, in no order; returns their number, at most the block row's degree.
int32_t pt_graph_row(const Graph *graph, int32_t row, int32_t *columns);

// With row_at and column_at, lane t of block row j is row t * rows + j of H, and the last `rows`
// block columns are interleaved in the same way. No other order occurs.
static inline int32_t pt_column_at(const Graph *graph, int32_t position) {
    return graph->column_at ? graph->column_at[position] : position;
}

// The first `rows` block rows of NR base graph 1 or 2, whose last `filler` message bits are known.
// All other columns but the first 2z are sent.
ParitasStatus pt_nr_code_create(int graph, int32_t z, int32_t rows, int32_t filler,
                                ParitasCode **code, ParitasError *error);
// TS 38.212, 7.2.2: the base graph for a payload and a code rate.
int pt_nr_base_graph(int64_t payload_bits, double rate);
// TS 38.212, 5.2.2: Z for code blocks of K' bits out of B; 0 if they are too long.
int32_t pt_nr_lifting(int graph, int64_t total_bits, int32_t block_bits);
// The set of shifts for a lifting size, or -1 if NR has no such size.
int pt_nr_shift_set(int32_t z);

enum { PT_NR_MAX_LIFTING = 384 };

// A graph with its own storage, so it cannot be copied.
typedef struct NrGraph {
    Graph graph;
    int32_t row_start[47];
    GraphEdge edges[316];
} NrGraph;

// The arguments must be valid.
void pt_nr_fill_graph(NrGraph *filled, int graph, int32_t z, int32_t rows);
