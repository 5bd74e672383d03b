#include "decode/plan_map.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"

static int by_position(const void *left, const void *right) {
    const PlanRun *a = left, *b = right;
    return a->first != b->first ? a->first - b->first : a->index - b->index;
}

// Both return the number of runs, and only count them if `out` is NULL.
static int32_t split_at_blocks(const ColumnRun *runs, int32_t run_count, int32_t z, PlanRun *out) {
    int32_t count = 0, index = 0;
    for (int32_t r = 0; r < run_count; index += runs[r++].length) {
        for (int32_t done = 0; runs[r].first != PT_PADDING && done < runs[r].length; count++) {
            const int32_t first = runs[r].first + done, left = runs[r].length - done;
            const int32_t length = z == 1 ? left : PT_MIN(left, z - first % z);
            if (out)
                out[count] = (PlanRun){first, length, index + done, 1};
            done += length;
        }
    }
    return count;
}

static int32_t follow_permutation(const int32_t *index_of, int32_t z, const int32_t *at,
                                  int32_t size, PlanRun *out) {
    int32_t count = 0;
    for (int32_t position = 0; position < size;) {
        PlanRun run = {position, 1, index_of[at[position]], 1};
        for (position++; run.index >= 0 && position % z != 0; position++, run.length++) {
            const int32_t index = index_of[at[position]];
            if (run.length == 1 && index > run.index)
                run.stride = index - run.index;
            if (index != run.index + run.length * run.stride)
                break;
        }
        if (run.index >= 0 && out)
            out[count] = run;
        count += run.index >= 0;
    }
    return count;
}

// Only NR repeats bits, and its columns are not permuted: each has at most one index here.
static ParitasStatus permuted_map(PlanMap *map, Arena *arena, const ColumnRun *runs,
                                  int32_t run_count, int32_t z, const int32_t *at, int32_t size,
                                  ParitasError *error) {
    int32_t *index_of = malloc((size_t)size * sizeof *index_of);
    if (!index_of)
        return PT_OUT_OF_MEMORY(error);
    for (int32_t i = 0; i < size; i++)
        index_of[i] = -1;
    for (int32_t r = 0, index = 0; r < run_count; index += runs[r++].length)
        for (int32_t i = 0; runs[r].first != PT_PADDING && i < runs[r].length; i++)
            index_of[runs[r].first + i] = index + i;
    map->run_count = follow_permutation(index_of, z, at, size, NULL);
    map->runs = pt_arena_alloc(arena, (size_t)map->run_count, sizeof *map->runs);
    if (map->runs)
        follow_permutation(index_of, z, at, size, map->runs);
    free(index_of);
    return map->runs ? PARITAS_OK : PT_OUT_OF_MEMORY(error);
}

ParitasStatus pt_map_init(PlanMap *map, Arena *arena, const ColumnRun *runs, int32_t run_count,
                          int32_t z, const int32_t *at, int32_t size, ParitasError *error) {
    *map = (PlanMap){0};
    for (int32_t r = 0; r < run_count; r++)
        map->length += runs[r].length;
    if (at && run_count > 0)
        return permuted_map(map, arena, runs, run_count, z, at, size, error);

    map->run_count = split_at_blocks(runs, run_count, z, NULL);
    PT_ALLOC(arena, map->runs, map->run_count, error);
    split_at_blocks(runs, run_count, z, map->runs);
    qsort(map->runs, (size_t)map->run_count, sizeof *map->runs, by_position);
    for (int32_t r = 1; r < map->run_count; r++)
        map->repeats |= map->runs[r].first < map->runs[r - 1].first + map->runs[r - 1].length;
    return PARITAS_OK;
}

void pt_map_count_by_column(const PlanMap *map, int32_t z, int32_t *counts) {
    for (const PlanRun *run = map->runs; run < map->runs + map->run_count; run++) {
        if (z > 1)
            counts[run->first / z] += run->length;
        for (int32_t i = 0; z == 1 && i < run->length; i++)
            counts[run->first + i]++;
    }
}
