#include "code/cache.h"

#include "code/build.h"
#include "code/encode/solve.h"

static ParitasStatus set_message(CodeCache *cache, ColumnRun *runs, int32_t count) {
    cache->k = 0;
    for (int32_t i = 0; i < count; i++)
        cache->k += runs[i].length;
    cache->message = runs;
    cache->message_runs = count;
    return PARITAS_OK;
}

static ParitasStatus find_program(const ParitasCode *code, ParitasError *error) {
    CodeCache *cache = code->cache;
    if (cache->program)
        return PARITAS_OK;
    EncoderProgram *program = NULL;
    PT_ALLOC(&cache->arena, program, 1, error);
    PT_TRY(pt_solve(code, program, &cache->arena, error));
    cache->program = program;
    return PARITAS_OK;
}

static ParitasStatus find_message(const ParitasCode *code, ParitasError *error) {
    CodeCache *cache = code->cache;
    if (cache->message)
        return PARITAS_OK;
    if (code->message_columns == 0) {
        PT_TRY(find_program(code, error));
        return set_message(cache, cache->program->message, cache->program->message_runs);
    }
    ColumnRun *runs = NULL;
    int32_t count = 0;
    PT_TRY(pt_leading_message(code, code->message_columns, &cache->arena, &runs, &count, error));
    return set_message(cache, runs, count);
}

static ParitasStatus find_positions(const ParitasCode *code, ParitasError *error) {
    CodeCache *cache = code->cache;
    PT_TRY(find_message(code, error));
    if (cache->positions)
        return PARITAS_OK;
    PT_ALLOC(&cache->arena, cache->positions, cache->k, error);
    pt_list_runs(cache->message, cache->message_runs, cache->positions);
    return PARITAS_OK;
}

static ParitasStatus locked(ParitasStatus (*find)(const ParitasCode *, ParitasError *),
                            const ParitasCode *code, ParitasError *error) {
    PT_REQUIRE(code, error, "the code is NULL");
    pthread_mutex_lock(&code->cache->lock);
    const ParitasStatus status = find(code, error);
    pthread_mutex_unlock(&code->cache->lock);
    return status;
}

ParitasStatus pt_code_program(const ParitasCode *code, const EncoderProgram **program,
                              ParitasError *error) {
    PT_TRY(locked(find_program, code, error));
    *program = code->cache->program;
    return PARITAS_OK;
}

ParitasStatus pt_code_message_runs(const ParitasCode *code, const ColumnRun **runs, int32_t *count,
                                   ParitasError *error) {
    PT_TRY(locked(find_message, code, error));
    *runs = code->cache->message;
    *count = code->cache->message_runs;
    return PARITAS_OK;
}

ParitasStatus paritas_code_message(const ParitasCode *code, int32_t *k, const int32_t **positions,
                                   ParitasError *error) {
    PT_TRY(locked(positions ? find_positions : find_message, code, error));
    if (k)
        *k = code->cache->k;
    if (positions)
        *positions = code->cache->positions;
    return PARITAS_OK;
}
