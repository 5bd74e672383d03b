// Choosing a solver, and writing its steps.
#include "code/encode/solve.h"

ParitasStatus pt_leading_message(const ParitasCode *code, int32_t columns, Arena *arena,
                                 ColumnRun **runs, int32_t *count, ParitasError *error) {
    PT_ALLOC(arena, *runs, code->known_runs + 1, error);
    *count = 0;
    int32_t first = 0;
    for (int32_t i = 0; i <= code->known_runs; i++) {
        const ColumnRun known = i < code->known_runs ? code->known[i] : (ColumnRun){columns, 0};
        if (known.first > first)
            (*runs)[(*count)++] = (ColumnRun){first, known.first - first};
        first = known.first + known.length;
    }
    return PARITAS_OK;
}

ParitasStatus pt_program_start(Solver *solver, int32_t scratch_rings, size_t dense_terms,
                               ParitasError *error) {
    const Graph *graph = &solver->graph;
    EncoderProgram *program = solver->program;
    program->z = graph->z;
    program->rings = graph->columns + scratch_rings;
    program->column_at = graph->column_at;
    // Every row is summed at most twice.
    PT_ALLOC(solver->arena, program->steps, 2 * graph->rows + scratch_rings + 1, error);
    PT_ALLOC(solver->arena, program->terms, 2 * (size_t)graph->row_start[graph->rows] + dense_terms,
             error);
    PT_ALLOC(&solver->scratch, solver->live, program->rings, error);
    for (int32_t i = 0; i < program->message_runs; i++) {
        const ColumnRun run = program->message[i];
        for (int32_t ring = run.first / graph->z; ring * graph->z < run.first + run.length; ring++)
            solver->live[ring] = true;
    }
    return PARITAS_OK;
}

void pt_program_step(Solver *solver, StepKind kind, int32_t target) {
    EncoderProgram *program = solver->program;
    program->steps[program->step_count++] = (EncoderStep){kind, target, program->term_count, 0};
    solver->live[target] = true;
}

void pt_program_term(Solver *solver, int32_t ring, int32_t shift) {
    EncoderProgram *program = solver->program;
    if (!solver->live[ring])
        return;
    program->terms[program->term_count++] = (GraphEdge){ring, shift};
    program->steps[program->step_count - 1].count++;
}

// The target, turned by its shift, becomes the sum of the row's other edges.
static void sum_row(Solver *solver, int32_t row, GraphEdge target) {
    const int32_t z = solver->graph.z;
    pt_program_step(solver, PT_STEP_SUM, target.column);
    PT_FOR_EDGES (edge, &solver->graph, row) {
        if (edge->column != target.column)
            pt_program_term(solver, edge->column, (edge->shift + z - target.shift) % z);
    }
}

void pt_program_pivots(Solver *solver, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        sum_row(solver, solver->triangle.pivots[i].row, solver->triangle.pivots[i].edge);
}

void pt_program_leftover_sums(Solver *solver) {
    const Triangle *triangle = &solver->triangle;
    pt_program_pivots(solver, triangle->core_pivots);
    for (int32_t i = 0; i < triangle->leftover_count; i++)
        sum_row(solver, triangle->leftover_rows[i], (GraphEdge){solver->graph.columns + i, 0});
}

ParitasStatus pt_solve(const ParitasCode *code, EncoderProgram *program, Arena *arena,
                       ParitasError *error) {
    Solver solver = {.code = code, .program = program, .arena = arena, .graph = code->graph};
    ParitasStatus status = code->graph.z > 1 ? pt_solve_blocks(&solver, error) : PARITAS_OK;
    if (status == PARITAS_OK && !program->steps)
        status = pt_solve_bits(&solver, error);
    pt_arena_free(&solver.scratch);
    return status;
}
