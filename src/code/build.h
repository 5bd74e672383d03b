// What standards, file readers and constructors share to make a code.
#pragma once

#include "base/error.h"
#include "base/numbers.h"
#include "code/code.h"

typedef struct Circulant {
    int32_t row, column, shift;
    int32_t line;
} Circulant;

// A matrix while it is collected, in any order. Starts as {0}; its owner frees `items`.
typedef struct EdgeList {
    int32_t rows, columns, z; // as in Graph
    Circulant *items;
    size_t count, capacity;
    int32_t line; // of a text file, for messages; each new item takes it
} EdgeList;

// Sets the size, in blocks, or refuses it.
ParitasStatus pt_edges_resize(EdgeList *list, int64_t rows, int64_t columns, int64_t z,
                              ParitasError *error);
// Refuses a place outside the matrix, and reduces the shift.
ParitasStatus pt_edges_add(EdgeList *list, int64_t row, int64_t column, int64_t shift,
                           ParitasError *error);
// Refuses an edge that occurs twice, and then sets the list's line to the second.
ParitasStatus pt_graph_from_edges(Graph *graph, EdgeList *list, Arena *arena, ParitasError *error);
// The same matrix with z = 1.
ParitasStatus pt_graph_expand(Graph *plain, const Graph *graph, Arena *arena, ParitasError *error);
// Columns become rows. Shifts are copied as they are.
ParitasStatus pt_graph_transpose(Graph *transposed, const Graph *graph, Arena *arena,
                                 ParitasError *error);
// Adds the row order, the column order and the gap to a graph whose last `rows` block columns are
// an accumulator's staircase.
ParitasStatus pt_graph_interleave(Graph *graph, Arena *arena, ParitasError *error);
// Replaces a graph with z = 1 by the same matrix in the largest circulants that it has.
ParitasStatus pt_graph_find_structure(Graph *graph, Arena *arena, ParitasError *error);
// Adds the staircase that pt_graph_interleave expects.
ParitasStatus pt_edges_add_staircase(EdgeList *list, ParitasError *error);
int64_t pt_graph_edges(const Graph *graph);

static inline int32_t pt_row_degree(const Graph *graph, int32_t row) {
    return graph->row_start[row + 1] - graph->row_start[row];
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PT_FOR_EDGES(edge, graph, row)                                                 \
    for (const GraphEdge *edge = (graph)->edges + (graph)->row_start[row],             \
                         *edge##_end = (graph)->edges + (graph)->row_start[(row) + 1]; \
         edge < edge##_end; edge++)
// NOLINTEND(bugprone-macro-parentheses)

// Fills the graph of `code`, with `edges` as work space. It may also set what is sent and known;
// by default every column is sent.
typedef ParitasStatus CodeBuilder(ParitasCode *code, EdgeList *edges, const void *source,
                                  ParitasError *error);

ParitasStatus pt_code_create(const char *name, CodeBuilder *build, const void *source,
                             const ParitasCodeSettings *settings, ParitasCode **code,
                             ParitasError *error);
// Each copies the runs, but for empty ones.
ParitasStatus pt_code_send(ParitasCode *code, const ColumnRun *runs, int32_t count,
                           ParitasError *error);
ParitasStatus pt_code_know(ParitasCode *code, const ColumnRun *runs, int32_t count,
                           ParitasError *error);
// Applies the user's puncturing and shortening.
ParitasStatus pt_code_omit_columns(ParitasCode *code, const ParitasCodeSettings *settings,
                                   ParitasError *error);
// The runs of the first `length` flags that are set.
ParitasStatus pt_runs_from_flags(const bool *flags, int32_t length, Arena *arena, ColumnRun **runs,
                                 int32_t *count, ParitasError *error);
void pt_flags_from_runs(const ColumnRun *runs, int32_t count, bool *flags);
void pt_list_runs(const ColumnRun *runs, int32_t count, int32_t *columns);
