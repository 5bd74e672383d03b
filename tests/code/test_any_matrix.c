// Random matrices of every shape, against plain algorithms.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "code/check_encoder.h"

static int32_t below(uint64_t *random, int32_t limit) {
    return (int32_t)(test_random(random) % (uint64_t)limit);
}

// Of the columns from `first` on that are not known.
static int32_t plain_rank(const Definition *d, int32_t first, const bool *known) {
    const size_t columns = (size_t)d->code->info.columns;
    const size_t words = PT_CEIL_DIV(columns, 64);
    uint64_t *basis = calloc((columns + 1) * words, sizeof *basis);
    uint64_t *row = basis + columns * words;
    int32_t rank = 0;
    for (int32_t r = 0; r < d->code->info.rows; r++) {
        memset(row, 0, words * sizeof *row);
        for (int32_t i = d->row_start[r]; i < d->row_start[r + 1]; i++) {
            const int32_t column = d->columns[i];
            row[column / 64] |= (uint64_t)(column >= first && !(known && known[column]))
                                << column % 64;
        }
        for (size_t column = 0; column < columns; column++) {
            uint64_t *pivot = basis + column * words;
            if (!(row[column / 64] >> column % 64 & 1))
                continue;
            if (!(pivot[column / 64] >> column % 64 & 1)) {
                memcpy(pivot, row, words * sizeof *row);
                rank++;
            }
            for (size_t i = 0; i < words; i++)
                row[i] ^= pivot[i];
        }
    }
    free(basis);
    return rank;
}

// For each edge, the shortest way round it, by relaxing all others.
static int32_t plain_girth(const Definition *d) {
    enum { FAR = 1000 };
    const int32_t rows = d->code->info.rows;
    int32_t *distance = malloc((size_t)(rows + d->code->info.columns) * sizeof *distance);
    int32_t girth = FAR;
    for (int32_t cut = 0, cut_row = 0; cut < d->row_start[rows] && girth > 4; cut++) {
        while (d->row_start[cut_row + 1] <= cut)
            cut_row++;
        for (int32_t node = 0; node < rows + d->code->info.columns; node++)
            distance[node] = node == cut_row ? 0 : FAR;
        for (bool changed = true; changed;) {
            changed = false;
            for (int32_t i = 0, row = 0; i < d->row_start[rows]; i++) {
                while (d->row_start[row + 1] <= i)
                    row++;
                int32_t *a = &distance[row];
                int32_t *b = &distance[rows + d->columns[i]];
                if (i != cut && abs(*a - *b) > 1) {
                    *(*a > *b ? a : b) = PT_MIN(*a, *b) + 1;
                    changed = true;
                }
            }
        }
        girth = PT_MIN(girth, distance[rows + d->columns[cut]] + 1);
    }
    free(distance);
    return girth == FAR ? 0 : girth;
}

static void check_syndromes(const Definition *d, Arena *arena, uint64_t *random) {
    const int32_t frames = 1 + below(random, 70);
    const int32_t word_bytes = PT_CEIL_DIV(d->code->info.columns, 8);
    const int32_t rows = d->code->info.rows;
    uint8_t *words = test_array(arena, frames, (size_t)word_bytes);
    uint8_t *syndromes = test_array(arena, frames, pt_packed_bytes((size_t)rows));
    for (int32_t i = 0; i < frames * word_bytes; i++)
        words[i] = (uint8_t)test_random(random);
    assert_ok(paritas_syndrome(d->code, words, (size_t)frames, syndromes, &test_error));
    for (int32_t i = 0; i < frames * PT_ROUND_UP(rows, 8); i++) {
        const int32_t row = i % PT_ROUND_UP(rows, 8);
        const uint8_t *word = words + i / PT_ROUND_UP(rows, 8) * word_bytes;
        assert_int_equal(bit_at(syndromes, i), row < rows && check_sum(d, row, word));
    }
}

static void check_code(const ParitasCode *code, uint64_t *random) {
    Arena arena = {0};
    const Definition d = define(code, &arena);
    const int32_t columns = code->info.columns;
    bool *known = test_array(&arena, columns, 1);
    for (int32_t i = 0; i < code->known_runs; i++)
        memset(known + code->known[i].first, true, (size_t)code->known[i].length);
    int32_t rank = 0;
    assert_ok(paritas_code_rank(code, &rank, &test_error));
    assert_int_equal(rank, plain_rank(&d, 0, NULL));
    assert_int_equal(d.k, columns - code->info.shortened - plain_rank(&d, 0, known));
    if (d.k > 0 && code->known_runs == 0 && plain_rank(&d, d.k, NULL) == rank)
        assert_int_equal(d.message[d.k - 1], d.k - 1);
    if (code->info.edges < 300) {
        int32_t girth = 0;
        assert_ok(paritas_code_girth(code, &girth, &test_error));
        assert_int_equal(girth, plain_girth(&d));
    }
    check_syndromes(&d, &arena, random);
    check_encoder(code, (size_t)below(random, 75) + 1, random);
    pt_arena_free(&arena);
}

static ParitasCode *random_code(uint64_t *random, int32_t z) {
    const int32_t rows = 1 + below(random, z > 1 ? 5 : 1 + below(random, 200));
    const int32_t columns = 3 + below(random, 3 * rows);
    const double density = (1 + below(random, 5)) / (double)PT_MAX(rows, 5);
    int32_t *shifts = malloc((size_t)(rows * columns) * sizeof *shifts);
    for (int32_t i = 0; i < rows * columns; i++)
        shifts[i] = test_uniform(random) < density ? below(random, z) : -1;
    char shorten[40];
    const int32_t first = 2 + below(random, columns * z - 2);
    snprintf(shorten, sizeof shorten, "%d,%d-%d", first / 2 + 1, first,
             PT_MIN(first + z, columns * z - 1));
    const ParitasCodeSettings settings = {.puncture = below(random, 2) ? "1" : NULL,
                                          .shorten = below(random, 3) ? NULL : shorten,
                                          .find_structure = true};
    ParitasCode *code = NULL;
    assert_ok(paritas_code_from_base(rows, columns, z, shifts, &settings, &code, &test_error));
    free(shifts);
    return code;
}

static void whatever_loads_encodes(void **state) {
    (void)state;
    static const int32_t liftings[] = {1, 1, 1, 2, 3, 7, 12, 21, 63, 64, 65, 128};
    uint64_t random = 1;
    for (size_t i = 0; i < (getenv("PARITAS_LONG_TESTS") ? 20000 : 600); i++) {
        ParitasCode *code = random_code(&random, liftings[i % PT_COUNT(liftings)]);
        check_code(code, &random);
        paritas_code_destroy(code);
    }
}

// Each column has three ones, one in each band of rows. If `z` is not 1 they form circulants
// in DVB-S2's order, and a staircase follows.
static ParitasCode *regular_code(uint64_t *random, int32_t rows, int32_t columns, int32_t z) {
    enum { DEGREE = 3 };
    Arena arena = {0};
    int32_t *edge_rows = test_array(&arena, DEGREE * columns, sizeof(int32_t));
    int32_t *edge_columns = test_array(&arena, DEGREE * columns, sizeof(int32_t));
    const int32_t free_columns = z > 1 ? columns - rows : columns;
    int32_t count = 0;
    for (; count < DEGREE * free_columns; count++) {
        edge_columns[count] = count / DEGREE;
        edge_rows[count] = count / DEGREE % z
                               ? (edge_rows[count - DEGREE] + rows / z) % rows
                               : count % DEGREE * (rows / DEGREE) + below(random, rows / DEGREE);
    }
    for (int32_t i = 1; z > 1 && i < 2 * rows; i++, count++) {
        edge_rows[count] = i / 2;
        edge_columns[count] = free_columns + (i - 1) / 2;
    }
    ParitasCode *code = NULL;
    assert_ok(paritas_code_from_edges(rows, columns, (size_t)count, edge_rows, edge_columns, NULL,
                                      &code, &test_error));
    pt_arena_free(&arena);
    return code;
}

static void accumulators_of_any_size_are_found(void **state) {
    (void)state;
    static const int32_t shapes[][2] = {{2, 3}, {5, 6}, {64, 3}, {130, 6}, {3, 66}, {9, 129}};
    uint64_t random = 2;
    for (size_t i = 0; i < PT_COUNT(shapes); i++) {
        const int32_t z = shapes[i][0];
        ParitasCode *code = regular_code(&random, z * shapes[i][1], z * (shapes[i][1] + 5), z);
        assert_int_equal(code->info.lifting, z);
        assert_true(code->info.interleaved);
        check_code(code, &random);
        paritas_code_destroy(code);
    }
}

static void *ask_for_message(void *code) {
    const int32_t *positions = NULL;
    paritas_code_message(code, NULL, &positions, NULL);
    return (void *)positions;
}

static void threads_share_one_elimination(void **state) {
    (void)state;
    uint64_t random = 3;
    const int32_t rows = getenv("PARITAS_LONG_TESTS") ? 499998 : 9999;
    ParitasCode *code = regular_code(&random, rows, 2 * rows, 1);
    pthread_t threads[3];
    for (size_t i = 0; i < PT_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, ask_for_message, code);
    for (size_t i = 0; i < PT_COUNT(threads); i++) {
        void *positions = NULL;
        pthread_join(threads[i], &positions);
        assert_non_null(positions);
        assert_ptr_equal(positions, ask_for_message(code));
    }
    check_encoder(code, 2, &random);
    paritas_code_destroy(code);
}

static void bits_pack_and_unpack(void **state) {
    (void)state;
    uint64_t random = 4;
    for (int32_t length = 1; length <= 40; length++) {
        uint8_t bits[80];
        uint8_t packed[10];
        uint8_t back[80];
        for (int32_t i = 0; i < 2 * length; i++)
            bits[i] = (uint8_t)(below(&random, 2) << below(&random, 8));
        paritas_pack_bits(bits, (size_t)length, 2, packed);
        paritas_unpack_bits(packed, (size_t)length, 2, back);
        for (int32_t i = 0; i < 2 * length; i++)
            assert_int_equal(back[i], bits[i] != 0);
        for (int32_t i = 0; i < PT_ROUND_UP(length, 8); i++)
            assert_int_equal(bit_at(packed, i), i < length && bits[i]);
    }
}

#define assert_bad(call, words) assert_refused(call, PARITAS_ERROR_INPUT, words)

static void bad_arrays_are_refused(void **state) {
    (void)state;
    ParitasCode *code = NULL;
    const int32_t zeros[] = {0, 0};
    const int32_t mixed[] = {0, 2, -2};
    assert_bad(paritas_code_from_edges(2, 2, 2, zeros, zeros, NULL, &code, &test_error), "twice");
    assert_bad(paritas_code_from_edges(2, 2, 2, zeros, mixed, NULL, &code, &test_error), "outside");
    assert_bad(paritas_code_from_edges(0, 2, 0, NULL, NULL, NULL, &code, &test_error), "empty");
    assert_bad(paritas_code_from_edges(2, 2, 1, NULL, NULL, NULL, &code, &test_error), "NULL");
    assert_bad(paritas_code_from_rows(2, 2, mixed, zeros, NULL, &code, &test_error), "falls");
    assert_bad(paritas_code_from_base(1, 3, 4, mixed, NULL, &code, &test_error), "-2");
    assert_bad(paritas_code_from_base(1, 2, 1 << 24, zeros, NULL, &code, &test_error), "limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_loads_encodes),
        cmocka_unit_test(accumulators_of_any_size_are_found),
        cmocka_unit_test(threads_share_one_elimination),
        cmocka_unit_test(bits_pack_and_unpack),
        cmocka_unit_test(bad_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
