// Rank and encoder of any matrix: sparse elimination, and a dense one for the rows left over.
#include <string.h>

#include "code/encode/sliced.h"
#include "code/encode/solve.h"

// Dense elimination takes cubic time. Past the first size the message gives up its place in the
// first columns, which leaves far fewer rows; past the second the matrix is refused.
enum { PREFERRED_DENSE_ROWS = 8192, MAX_DENSE_ROWS = 49152 };

// The dense part is worked in strips of this many words, so that its tables stay in the cache.
enum { STRIP = 8 };
typedef uint64_t Strip __attribute__((vector_size(8 * STRIP), may_alias));

typedef struct Elimination {
    const Graph *graph;
    const bool *known; // by column
    Arena arena;
    Triangle triangle;
    // Row i of `transform` is a combination of leftover rows. Below `dense_rank` it determines
    // columns[i]; the other rows are 0 in every column tried so far.
    uint64_t *transform;
    size_t words, stride;
    int32_t *columns;
    int32_t dense_rank;
    // One bit for each of 64 columns under trial.
    uint64_t *values, *sums, *combined;
    uint64_t *additions; // by row: the batch's pivot rows that are yet to be added to it
    Strip *tables;
    bool *ruled_out; // by column: it cannot become a dense pivot
} Elimination;

static uint64_t row_sum(const Graph *graph, int32_t row, const uint64_t *values) {
    return pt_sum_columns(graph->edges + graph->row_start[row], pt_row_degree(graph, row), values);
}

// How the leftover rows respond to each column of the batch.
static void probe(Elimination *e, const int32_t *batch, int count) {
    const Triangle *triangle = &e->triangle;
    for (int i = 0; i < count; i++)
        e->values[batch[i]] = (uint64_t)1 << i;
    for (const Pivot *pivot = triangle->pivots; pivot < triangle->pivots + triangle->core_pivots;
         pivot++)
        e->values[pivot->edge.column] ^= row_sum(e->graph, pivot->row, e->values);
    for (int32_t i = 0; i < triangle->leftover_count; i++)
        e->sums[i] = row_sum(e->graph, triangle->leftover_rows[i], e->values);
    for (int i = 0; i < count; i++)
        e->values[batch[i]] = 0;
}

static uint64_t *transform_row(const Elimination *e, int32_t row) {
    return e->transform + (size_t)row * e->stride;
}

// Applies some rows of the transform to the sums; returns whether any result is not 0.
static bool combine(Elimination *e, int32_t first, int32_t end) {
    memset(e->combined + first, 0, (size_t)(end - first) * sizeof *e->combined);
    for (size_t word = 0; word < e->stride; word += STRIP) {
        uint64_t(*tables)[256] = (uint64_t(*)[256])e->tables;
        pt_subset_sums(e->sums + 64 * word, 8 * STRIP, tables);
        for (int32_t row = first; row < end; row++) {
            const uint64_t *weights = transform_row(e, row) + word;
            for (size_t i = 0; i < STRIP; i++) {
                if (weights[i])
                    e->combined[row] ^= pt_subset_sum(tables + 8 * i, weights[i]);
            }
        }
    }
    uint64_t any = 0;
    for (int32_t row = first; row < end; row++)
        any |= e->combined[row];
    return any != 0;
}

static void swap_words(uint64_t *a, uint64_t *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = a[i];
        a[i] = b[i];
        b[i] = word;
    }
}

// Adds to each row of the transform the pivot rows, from `first`, that `additions` names.
static void add_pivot_rows(Elimination *e, int32_t first) {
    for (size_t word = 0; word < e->stride; word += STRIP) {
        Strip(*tables)[256] = (Strip(*)[256])e->tables;
        Strip any = {0};
        for (int32_t i = 0; i < 64; i++) {
            const Strip pivot = first + i < e->dense_rank
                                    ? *(Strip *)(transform_row(e, first + i) + word)
                                    : (Strip){0};
            any |= pivot;
            tables[i / 8][0] = (Strip){0};
            for (int subset = 0; subset < 1 << i % 8; subset++)
                tables[i / 8][subset | 1 << i % 8] = tables[i / 8][subset] ^ pivot;
        }
        for (int i = 1; i < STRIP; i++)
            any[0] |= any[i];
        if (any[0] == 0)
            continue;
        for (int32_t row = 0; row < e->triangle.leftover_count; row++) {
#pragma GCC unroll 8
            for (int byte = 0; byte < 8; byte++)
                *(Strip *)(transform_row(e, row) + word) ^=
                    tables[byte][e->additions[row] >> 8 * byte & 255];
        }
    }
}

static void spread(const Graph *graph, int32_t row, uint64_t value, uint64_t *values) {
    PT_FOR_EDGES (edge, graph, row)
        values[edge->column] ^= value;
}

// Runs the sparse elimination backwards, to find the columns that the rows without a pivot still
// depend on. Redundant rows depend on none, which would otherwise take a trial of every column.
static void rule_out_columns(Elimination *e) {
    const Triangle *triangle = &e->triangle;
    const int32_t rows = triangle->leftover_count;
    memset(e->values, 0, (size_t)e->graph->columns * sizeof *e->values);
    memset(e->ruled_out, true, (size_t)e->graph->columns);
    for (int32_t first = e->dense_rank; first < rows; first += 64) {
        for (int32_t i = 0; i < rows; i++) {
            uint64_t weights = 0;
            for (int32_t row = first; row < PT_MIN(first + 64, rows); row++)
                weights |= (transform_row(e, row)[i / 64] >> i % 64 & 1) << (row - first);
            spread(e->graph, triangle->leftover_rows[i], weights, e->values);
        }
        for (int32_t i = triangle->core_pivots - 1; i >= 0; i--)
            spread(e->graph, triangle->pivots[i].row, e->values[triangle->pivots[i].edge.column],
                   e->values);
        for (int32_t column = 0; column < e->graph->columns; column++) {
            e->ruled_out[column] &= e->values[column] == 0;
            e->values[column] = 0;
        }
    }
}

// Makes a dense pivot of each column of the batch that is independent of the earlier ones.
static void eliminate_batch(Elimination *e, const int32_t *batch, int count) {
    const int32_t rows = e->triangle.leftover_count;
    const int32_t first = e->dense_rank;
    probe(e, batch, count);
    if (!combine(e, first, rows)) {
        rule_out_columns(e);
        return;
    }
    combine(e, 0, first);
    memset(e->additions, 0, (size_t)rows * sizeof *e->additions);
    for (int i = 0; i < count; i++) {
        const int32_t pivot = e->dense_rank;
        int32_t found = pivot;
        while (found < rows && !(e->combined[found] >> i & 1))
            found++;
        if (found == rows)
            continue;
        swap_words(transform_row(e, pivot), transform_row(e, found), e->words);
        swap_words(e->combined + pivot, e->combined + found, 1);
        swap_words(e->additions + pivot, e->additions + found, 1);
        const uint64_t combined = e->combined[pivot];
        const uint64_t additions = e->additions[pivot] | (uint64_t)1 << (pivot - first);
        for (int32_t row = 0; row < rows; row++) {
            const uint64_t mask = -(e->combined[row] >> i & (row != pivot));
            e->combined[row] ^= combined & mask;
            e->additions[row] ^= additions & mask;
        }
        e->columns[e->dense_rank++] = batch[i];
    }
    add_pivot_rows(e, first);
}

static ParitasStatus eliminate_dense(Elimination *e, ParitasError *error) {
    const int32_t rows = e->triangle.leftover_count;
    PT_REQUIRE(rows <= MAX_DENSE_ROWS, error,
               "the rank and encoder of this matrix need a dense elimination of %d rows, past the "
               "limit of %d; decoding to a codeword or a syndrome needs neither",
               rows, MAX_DENSE_ROWS);
    e->words = PT_CEIL_DIV((size_t)rows, 64);
    e->stride = PT_ROUND_UP(e->words, STRIP);
    e->dense_rank = 0;
    PT_ALLOC(&e->arena, e->transform, (size_t)rows * e->stride, error);
    PT_ALLOC(&e->arena, e->columns, rows, error);
    PT_ALLOC(&e->arena, e->values, e->graph->columns, error);
    PT_ALLOC(&e->arena, e->sums, 64 * e->stride, error);
    PT_ALLOC(&e->arena, e->combined, rows, error);
    PT_ALLOC(&e->arena, e->additions, rows, error);
    PT_ALLOC(&e->arena, e->tables, 8 * 256, error);
    PT_ALLOC(&e->arena, e->ruled_out, e->graph->columns, error);
    for (int32_t row = 0; row < rows; row++)
        transform_row(e, row)[row / 64] = (uint64_t)1 << row % 64;
    for (int32_t column = e->graph->columns - 1; column >= 0 && e->dense_rank < rows;) {
        int32_t batch[64];
        int count = 0;
        for (; column >= 0 && count < 64; column--) {
            if (!e->known[column] && !e->triangle.is_pivot[column] && !e->ruled_out[column])
                batch[count++] = column;
        }
        if (count > 0)
            eliminate_batch(e, batch, count);
    }
    return PARITAS_OK;
}

// Looks for sparse pivots among the last `count` columns that are not known.
static ParitasStatus triangulate(Elimination *e, int32_t count, ParitasError *error) {
    bool *candidates = NULL;
    pt_arena_free(&e->arena);
    PT_ALLOC(&e->arena, candidates, e->graph->columns, error);
    for (int32_t column = e->graph->columns - 1; column >= 0 && count > 0; column--) {
        candidates[column] = !e->known[column];
        count -= candidates[column];
    }
    return pt_triangulate(&e->triangle, e->graph, candidates, &e->arena, error);
}

// The parity is the last `count` columns if they can be, and if that is affordable.
static ParitasStatus eliminate(Elimination *e, int32_t count, ParitasError *error) {
    PT_TRY(triangulate(e, count, error));
    if (e->triangle.leftover_count > PREFERRED_DENSE_ROWS && count < e->graph->columns)
        PT_TRY(triangulate(e, e->graph->columns, error));
    return eliminate_dense(e, error);
}

static int32_t rank_of(const Elimination *e) {
    return e->triangle.pivot_count + e->dense_rank;
}

ParitasStatus pt_graph_rank(const Graph *graph, int32_t *rank, Arena *scratch,
                            ParitasError *error) {
    Graph plain;
    Elimination e = {.graph = &plain};
    PT_TRY(pt_graph_expand(&plain, graph, scratch, error));
    PT_ALLOC(scratch, e.known, plain.columns, error);
    const ParitasStatus status = eliminate(&e, plain.rows, error);
    *rank = rank_of(&e);
    pt_arena_free(&e.arena);
    return status;
}

static ParitasStatus write_program(Solver *solver, const Elimination *e, ParitasError *error) {
    const int32_t columns = solver->graph.columns;
    EncoderProgram *program = solver->program;
    bool *message = NULL;
    PT_ALLOC(&solver->scratch, message, columns, error);
    for (int32_t column = 0; column < columns; column++)
        message[column] = !e->known[column] && !e->triangle.is_pivot[column];
    for (int32_t i = 0; i < e->dense_rank; i++)
        message[e->columns[i]] = false;
    PT_TRY(pt_runs_from_flags(message, columns, solver->arena, &program->message,
                              &program->message_runs, error));
    solver->triangle = e->triangle;
    PT_TRY(pt_program_start(solver, 64 * (int32_t)e->words, (size_t)e->dense_rank, error));
    if (e->dense_rank > 0) {
        PT_ALLOC(solver->arena, program->dense, (size_t)e->dense_rank * e->words, error);
        for (int32_t i = 0; i < e->dense_rank; i++)
            memcpy(program->dense + (size_t)i * e->words, transform_row(e, i), 8 * e->words);
        program->dense_words = (int32_t)e->words;
        pt_program_leftover_sums(solver);
        pt_program_step(solver, PT_STEP_DENSE, columns);
        for (int32_t i = 0; i < e->dense_rank; i++) {
            solver->live[e->columns[i]] = true;
            pt_program_term(solver, e->columns[i], 0);
        }
    }
    pt_program_pivots(solver, e->triangle.pivot_count);
    return PARITAS_OK;
}

static ParitasStatus solve(Solver *solver, Elimination *e, ParitasError *error) {
    const int32_t rows = solver->graph.rows;
    PT_TRY(eliminate(e, rows, error));
    // With redundant rows, fewer columns are needed.
    if (rank_of(e) < rows && e->triangle.leftover_count <= PREFERRED_DENSE_ROWS)
        PT_TRY(eliminate(e, rank_of(e), error));
    return write_program(solver, e, error);
}

ParitasStatus pt_solve_bits(Solver *solver, ParitasError *error) {
    const ParitasCode *code = solver->code;
    bool *known = NULL;
    PT_TRY(pt_graph_expand(&solver->graph, &code->graph, &solver->scratch, error));
    PT_ALLOC(&solver->scratch, known, solver->graph.columns, error);
    pt_flags_from_runs(code->known, code->known_runs, known);
    Elimination e = {.graph = &solver->graph, .known = known};
    const ParitasStatus status = solve(solver, &e, error);
    pt_arena_free(&e.arena);
    return status;
}
