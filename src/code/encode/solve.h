// Finding an encoder: H is made triangular but for a few rows, and those are solved as a dense
// system.
#pragma once

#include "code/build.h"
#include "code/encode/program.h"

typedef struct Pivot {
    int32_t row;
    GraphEdge edge; // the one that the row determines
} Pivot;

typedef struct Triangle {
    // Each pivot follows from earlier ones and from columns that are no pivot. Those from
    // `core_pivots` on do not matter to the leftover rows.
    Pivot *pivots;
    int32_t pivot_count, core_pivots;
    int32_t *leftover_rows;
    int32_t leftover_count;
    bool *is_pivot; // by column
} Triangle;

// Pivots come from the columns flagged in `candidates`.
ParitasStatus pt_triangulate(Triangle *triangle, const Graph *graph, const bool *candidates,
                             Arena *arena, ParitasError *error);

// The work space of one attempt.
typedef struct Solver {
    const ParitasCode *code;
    EncoderProgram *program;
    Arena *arena; // for the program
    Arena scratch;
    Graph graph;
    Triangle triangle;
    bool *live; // by ring: it holds the message or was written, so terms must read it
} Solver;

ParitasStatus pt_solve(const ParitasCode *code, EncoderProgram *program, Arena *arena,
                       ParitasError *error);
// Works on circulants. Leaves `program->steps` NULL if the last block columns cannot be the parity.
ParitasStatus pt_solve_blocks(Solver *solver, ParitasError *error);
// Works on single bits, whatever the matrix.
ParitasStatus pt_solve_bits(Solver *solver, ParitasError *error);
ParitasStatus pt_graph_rank(const Graph *graph, int32_t *rank, Arena *scratch, ParitasError *error);

// The first `columns` columns, less the known ones.
ParitasStatus pt_leading_message(const ParitasCode *code, int32_t columns, Arena *arena,
                                 ColumnRun **runs, int32_t *count, ParitasError *error);

// Makes room for the steps that the triangle needs and for `dense_terms` more terms.
ParitasStatus pt_program_start(Solver *solver, int32_t scratch_rings, size_t dense_terms,
                               ParitasError *error);
void pt_program_step(Solver *solver, StepKind kind, int32_t target);
// Adds a term to the last step.
void pt_program_term(Solver *solver, int32_t ring, int32_t shift);
// Leaves the sum of each leftover row in the scratch rings, with 0 in the columns still unknown.
void pt_program_leftover_sums(Solver *solver);
void pt_program_pivots(Solver *solver, int32_t count);
