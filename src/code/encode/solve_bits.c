// Rank and encoder of any matrix: sparse elimination, and a dense one for the rows left over.
#include <string.h>

#include "code/encode/sliced.h"
#include "code/encode/solve.h"

// Dense elimination takes cubic time. Past the first size the message gives up its place in the
// first columns, which leaves far fewer rows; past the second the matrix is refused.
enum { PREFERRED_DENSE_ROWS = 8192, MAX_DENSE_ROWS = 49152 };

typedef struct Elimination {
    const Graph *graph;
    const bool *known; // by column
    Arena arena;
    Triangle triangle;
    // Row i of `transform` is a combination of leftover rows. Below `dense_rank` it determines
    // columns[i]; the other rows are 0 in every column tried so far.
    uint64_t *transform;
    size_t words;
    int32_t *columns;
    int32_t dense_rank;
    // One bit for each of 64 columns under trial.
    uint64_t *values, *sums, *combined;
    uint64_t *additions;        // by row: the batch's pivot rows that are yet to be added to it
    uint64_t (*byte_sums)[256]; // of each subset of eight rows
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
    pt_subset_sums(e->sums, 8 * e->words, e->byte_sums);
}

static uint64_t *transform_row(const Elimination *e, int32_t row) {
    return e->transform + (size_t)row * e->words;
}

// Applies some rows of the transform to the sums; returns whether any result is not 0.
static bool combine(Elimination *e, int32_t first, int32_t end) {
    bool any = false;
    for (int32_t row = first; row < end; row++) {
        const uint64_t *weights = transform_row(e, row);
        uint64_t sum = 0;
        for (size_t word = 0; word < e->words; word++) {
            if (weights[word])
                sum ^= pt_subset_sum(e->byte_sums + 8 * word, weights[word]);
        }
        e->combined[row] = sum;
        any |= sum != 0;
    }
    return any;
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
    enum { WIDTH = 16 }; // words at a time, so that the tables stay in the cache
    for (size_t word = 0; word < e->words; word += WIDTH) {
        const size_t width = PT_MIN(WIDTH, e->words - word);
        for (size_t i = 0; i < width; i++) {
            uint64_t pivots[64] = {0};
            for (int32_t row = first; row < e->dense_rank; row++)
                pivots[row - first] = transform_row(e, row)[word + i];
            pt_subset_sums(pivots, 8, e->byte_sums + 8 * i);
        }
        for (int32_t row = 0; row < e->triangle.leftover_count; row++) {
            const uint64_t additions = e->additions[row];
            uint64_t *words = transform_row(e, row) + word;
            for (size_t i = 0; additions && i < width; i++)
                words[i] ^= pt_subset_sum(e->byte_sums + 8 * i, additions);
        }
    }
}

// Makes a dense pivot of each column of the batch that is independent of the earlier ones.
static void eliminate_batch(Elimination *e, const int32_t *batch, int count) {
    const int32_t rows = e->triangle.leftover_count;
    const int32_t first = e->dense_rank;
    probe(e, batch, count);
    if (!combine(e, first, rows))
        return;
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
    e->dense_rank = 0;
    PT_ALLOC(&e->arena, e->transform, (size_t)rows * e->words, error);
    PT_ALLOC(&e->arena, e->columns, rows, error);
    PT_ALLOC(&e->arena, e->values, e->graph->columns, error);
    PT_ALLOC(&e->arena, e->sums, 64 * e->words, error);
    PT_ALLOC(&e->arena, e->combined, rows, error);
    PT_ALLOC(&e->arena, e->additions, rows, error);
    PT_ALLOC(&e->arena, e->byte_sums, 8 * e->words, error);
    for (int32_t row = 0; row < rows; row++)
        transform_row(e, row)[row / 64] = (uint64_t)1 << row % 64;
    for (int32_t column = e->graph->columns - 1; column >= 0 && e->dense_rank < rows;) {
        int32_t batch[64];
        int count = 0;
        for (; column >= 0 && count < 64; column--) {
            if (!e->known[column] && !e->triangle.is_pivot[column])
                batch[count++] = column;
        }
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
        const size_t words = (size_t)e->dense_rank * e->words;
        PT_ALLOC(solver->arena, program->dense, words, error);
        memcpy(program->dense, e->transform, 8 * words);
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
