// The life of a code object.
#include <stdlib.h>
#include <string.h>

#include "code/build.h"
#include "code/cache.h"

void paritas_code_default_settings(ParitasCodeSettings *settings) {
    *settings = (ParitasCodeSettings){.find_structure = true};
}

const ParitasCodeInfo *paritas_code_info(const ParitasCode *code) {
    return &code->info;
}

void paritas_code_destroy(ParitasCode *code) {
    if (!code)
        return;
    if (code->cache) {
        pthread_mutex_destroy(&code->cache->lock);
        pt_arena_free(&code->cache->arena);
    }
    pt_arena_free(&code->arena);
    free(code);
}

static ParitasStatus describe(ParitasCode *code, ParitasError *error) {
    const Graph *graph = &code->graph;
    ParitasCodeInfo *info = &code->info;
    info->rows = graph->rows * graph->z;
    info->columns = graph->columns * graph->z;
    info->edges = pt_graph_edges(graph);
    info->lifting = graph->z;
    info->interleaved = graph->row_at != NULL;
    for (int32_t i = 0; i < code->known_runs; i++)
        info->shortened += code->known[i].length;
    // Runs rise until repetition starts, and that adds no new column.
    int32_t distinct = 0;
    int32_t reached = 0;
    for (int32_t i = 0; i < code->sent_runs; i++) {
        const ColumnRun run = code->sent[i];
        info->n += run.length;
        if (run.first >= reached) {
            distinct += run.length;
            reached = run.first + run.length;
        }
    }
    info->punctured = info->columns - info->shortened - distinct;
    PT_REQUIRE(distinct > 0, error, "every column is punctured or shortened: nothing is sent");
    return PARITAS_OK;
}

static ParitasStatus fill(ParitasCode *code, const char *name, CodeBuilder *build,
                          const void *source, const ParitasCodeSettings *settings,
                          ParitasError *error) {
    char *copy = NULL;
    PT_ALLOC(&code->arena, copy, strlen(name) + 1, error);
    code->info.name = memcpy(copy, name, strlen(name) + 1);
    PT_ALLOC(&code->arena, code->cache, 1, error);
    pthread_mutex_init(&code->cache->lock, NULL);

    EdgeList edges = {0};
    const ParitasStatus status = build(code, &edges, source, error);
    free(edges.items);
    PT_TRY(status);
    if (code->graph.z == 1 && settings->find_structure)
        PT_TRY(pt_graph_find_structure(&code->graph, &code->arena, error));
    if (!code->sent)
        PT_TRY(pt_code_send(code, &(ColumnRun){0, code->graph.columns * code->graph.z}, 1, error));
    PT_TRY(pt_code_omit_columns(code, settings, error));
    return describe(code, error);
}

ParitasStatus pt_code_create(const char *name, CodeBuilder *build, const void *source,
                             const ParitasCodeSettings *settings, ParitasCode **code,
                             ParitasError *error) {
    PT_REQUIRE(code, error, "the place for the code is NULL");
    ParitasCodeSettings defaults;
    paritas_code_default_settings(&defaults);
    *code = calloc(1, sizeof **code);
    if (!*code)
        return PT_OUT_OF_MEMORY(error);
    const ParitasStatus status =
        fill(*code, name, build, source, settings ? settings : &defaults, error);
    if (status != PARITAS_OK) {
        paritas_code_destroy(*code);
        *code = NULL;
    }
    return status;
}
