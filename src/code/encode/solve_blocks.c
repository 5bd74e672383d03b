// Encoders that work on whole circulants, for codes whose last block columns can be the parity.
#include <string.h>

#include "code/encode/polynomial.h"
#include "code/encode/solve.h"

// Past these sizes of the dense part, in coefficients and in operations to invert it, single bits
// do better.
#define MAX_COEFFICIENTS 0x1p23
#define MAX_OPERATIONS 0x1p36

static ParitasStatus use_generator(Solver *solver, ParitasError *error) {
    const Graph *graph = &solver->graph;
    const int32_t blocks = graph->columns - graph->rows;
    PT_TRY(pt_program_start(solver, 0, (size_t)graph->rows * (size_t)blocks * (size_t)graph->z,
                            error));
    const uint64_t *first_row = solver->code->generator;
    for (int32_t parity = blocks; parity < graph->columns; parity++) {
        pt_program_step(solver, PT_STEP_SUM, parity);
        for (int32_t block = 0; block < blocks; block++, first_row += PT_CEIL_DIV(graph->z, 64)) {
            for (int32_t shift = 0; shift < graph->z; shift++) {
                const int32_t lane = (graph->z - shift) % graph->z;
                if (first_row[lane / 64] >> (63 - lane % 64) & 1)
                    pt_program_term(solver, block, shift);
            }
        }
    }
    return PARITAS_OK;
}

// Parity bit i is bit i - 1 plus the message's share of check i. Within a lane that is one step a
// block; the carry into each lane is the sum of all shares in the lanes below it.
static ParitasStatus use_accumulator(Solver *solver, ParitasError *error) {
    const Graph *graph = &solver->graph;
    const int32_t first_parity = graph->columns - graph->rows;
    const int32_t shares = graph->columns;
    const int32_t total = shares + graph->rows;
    const int32_t carry = total + 1;
    PT_TRY(pt_program_start(solver, graph->rows + 2, 0, error));
    for (int32_t row = 0; row < graph->rows; row++) {
        pt_program_step(solver, PT_STEP_SUM, shares + row);
        PT_FOR_EDGES (edge, graph, row)
            pt_program_term(solver, edge->column, edge->shift);
    }
    pt_program_step(solver, PT_STEP_SUM, total);
    for (int32_t row = 0; row < graph->rows; row++)
        pt_program_term(solver, shares + row, 0);
    pt_program_step(solver, PT_STEP_PREFIX, carry);
    pt_program_term(solver, total, 0);
    for (int32_t row = 0; row < graph->rows; row++) {
        pt_program_step(solver, PT_STEP_SUM, first_parity + row);
        pt_program_term(solver, row ? first_parity + row - 1 : carry, 0);
        pt_program_term(solver, shares + row, 0);
    }
    return PARITAS_OK;
}

// `responses` has one polynomial for each parity block.
static void sum_responses(const Graph *graph, const uint8_t *responses, int32_t row,
                          GraphEdge target, uint8_t *sum) {
    const int32_t z = graph->z;
    PT_FOR_EDGES (edge, graph, row) {
        const int32_t parity = edge->column - (graph->columns - graph->rows);
        if (parity >= 0 && edge->column != target.column)
            pt_add_shifted(sum, responses + (size_t)parity * (size_t)z,
                           (edge->shift + z - target.shift) % z, z);
    }
}

// Fills `matrix` with how each leftover row responds to each unknown block, beside an identity.
static ParitasStatus fill_dense_part(Solver *solver, const int32_t *unknown, uint8_t *matrix,
                                     ParitasError *error) {
    const Graph *graph = &solver->graph;
    const Triangle *triangle = &solver->triangle;
    const size_t z = (size_t)graph->z;
    const size_t size = (size_t)triangle->leftover_count;
    const int32_t first_parity = graph->columns - graph->rows;
    uint8_t *responses = NULL;
    PT_ALLOC(&solver->scratch, responses, (size_t)graph->rows * z, error);
    for (size_t j = 0; j < size; j++) {
        memset(responses, 0, (size_t)graph->rows * z);
        responses[(size_t)(unknown[j] - first_parity) * z] = 1;
        for (const Pivot *pivot = triangle->pivots;
             pivot < triangle->pivots + triangle->core_pivots; pivot++)
            sum_responses(graph, responses, pivot->row, pivot->edge,
                          responses + (size_t)(pivot->edge.column - first_parity) * z);
        for (size_t i = 0; i < size; i++)
            sum_responses(graph, responses, triangle->leftover_rows[i], (GraphEdge){-1, 0},
                          matrix + (2 * size * i + j) * z);
        matrix[(2 * size * j + size + j) * z] = 1;
    }
    return PARITAS_OK;
}

static ParitasStatus write_steps(Solver *solver, const int32_t *unknown, const uint8_t *matrix,
                                 ParitasError *error) {
    const int32_t z = solver->graph.z;
    const int32_t size = solver->triangle.leftover_count;
    PT_TRY(pt_program_start(solver, size, (size_t)size * (size_t)size * (size_t)z, error));
    if (size > 0)
        pt_program_leftover_sums(solver);
    for (int32_t i = 0; i < size; i++) {
        const uint8_t *inverse = matrix + (2 * (size_t)i + 1) * (size_t)size * (size_t)z;
        pt_program_step(solver, PT_STEP_SUM, unknown[i]);
        for (int32_t j = 0; j < size * z; j++) {
            if (inverse[j])
                pt_program_term(solver, solver->graph.columns + j / z, j % z);
        }
    }
    pt_program_pivots(solver, solver->triangle.pivot_count);
    return PARITAS_OK;
}

static ParitasStatus use_triangle(Solver *solver, ParitasError *error) {
    const Graph *graph = &solver->graph;
    const int32_t first_parity = graph->columns - graph->rows;
    bool *candidates = NULL;
    int32_t *unknown = NULL;
    PT_ALLOC(&solver->scratch, candidates, graph->columns, error);
    PT_ALLOC(&solver->scratch, unknown, graph->rows, error);
    memset(candidates + first_parity, true, (size_t)graph->rows);
    PT_TRY(pt_triangulate(&solver->triangle, graph, candidates, &solver->scratch, error));
    int32_t size = 0;
    for (int32_t column = first_parity; column < graph->columns; column++) {
        if (!solver->triangle.is_pivot[column])
            unknown[size++] = column;
    }
    const double coefficients = (double)size * size * graph->z;
    if (size != solver->triangle.leftover_count || coefficients > MAX_COEFFICIENTS ||
        coefficients * size * graph->z > MAX_OPERATIONS)
        return PARITAS_OK;
    uint8_t *matrix = NULL;
    bool invertible = false;
    PT_ALLOC(&solver->scratch, matrix, 2 * coefficients, error);
    PT_TRY(fill_dense_part(solver, unknown, matrix, error));
    PT_TRY(pt_reduce_polynomials(matrix, size, graph->z, &solver->scratch, &invertible, error));
    return invertible ? write_steps(solver, unknown, matrix, error) : PARITAS_OK;
}

ParitasStatus pt_solve_blocks(Solver *solver, ParitasError *error) {
    const ParitasCode *code = solver->code;
    const Graph *graph = &solver->graph;
    const int32_t message_columns = (graph->columns - graph->rows) * graph->z;
    const ColumnRun last_known =
        code->known_runs ? code->known[code->known_runs - 1] : (ColumnRun){0};
    if (last_known.first + last_known.length > message_columns)
        return PARITAS_OK;
    PT_TRY(pt_leading_message(code, message_columns, solver->arena, &solver->program->message,
                              &solver->program->message_runs, error));
    if (code->generator)
        return use_generator(solver, error);
    return graph->column_at ? use_accumulator(solver, error) : use_triangle(solver, error);
}
