// Writing H, in the order of its standard or its source.
#include <string.h>

#include "code/formats/formats.h"
#include "paritas/file.h"

#define MAX_DENSE_ENTRIES ((int64_t)1 << 32)

typedef struct Writer {
    const ParitasCode *code;
    FILE *stream;
    Arena scratch;
    ParitasError *error;
} Writer;

static int32_t max_degree(const Graph *graph) {
    int32_t most = 0;
    for (int32_t row = 0; row < graph->rows; row++)
        most = PT_MAX(most, pt_row_degree(graph, row));
    return most;
}

static void write_item(FILE *stream, int32_t value, int32_t index, int32_t count) {
    fprintf(stream, "%d%c", value, index + 1 < count ? ' ' : '\n');
}

static ParitasStatus check_size(const Writer *writer, int64_t entries, const char *format) {
    PT_REQUIRE(entries <= MAX_DENSE_ENTRIES, writer->error,
               "as %s this matrix has %lld entries, past the limit of %lld; use .mtx", format,
               (long long)entries, (long long)MAX_DENSE_ENTRIES);
    return PARITAS_OK;
}

static ParitasStatus write_alist(Writer *writer) {
    Graph sides[2];
    PT_TRY(pt_graph_expand(&sides[1], &writer->code->graph, &writer->scratch, writer->error));
    PT_TRY(pt_graph_transpose(&sides[0], &sides[1], &writer->scratch, writer->error));
    const int32_t widths[] = {max_degree(&sides[0]), max_degree(&sides[1])};
    PT_TRY(check_size(writer,
                      (int64_t)widths[0] * sides[0].rows + (int64_t)widths[1] * sides[1].rows,
                      "a padded alist"));
    fprintf(writer->stream, "%d %d\n%d %d\n", sides[0].rows, sides[1].rows, widths[0], widths[1]);
    for (const Graph *side = sides; side < sides + 2; side++) {
        for (int32_t list = 0; list < side->rows; list++)
            write_item(writer->stream, pt_row_degree(side, list), list, side->rows);
    }
    for (const Graph *side = sides; side < sides + 2; side++) {
        const int32_t width = widths[side - sides];
        for (int32_t list = 0; list < side->rows; list++) {
            const GraphEdge *edges = side->edges + side->row_start[list];
            for (int32_t i = 0; i < width; i++)
                write_item(writer->stream, i < pt_row_degree(side, list) ? edges[i].column + 1 : 0,
                           i, width);
        }
    }
    if (sides[0].rows < sides[1].rows)
        fputs(PT_COLUMNS_FIRST_COMMENT "\n", writer->stream);
    return PARITAS_OK;
}

static ParitasStatus write_mtx(Writer *writer) {
    Graph graph;
    PT_TRY(pt_graph_expand(&graph, &writer->code->graph, &writer->scratch, writer->error));
    fprintf(writer->stream, "%s matrix coordinate integer general\n%d %d %d\n",
            PT_MATRIX_MARKET_BANNER, graph.rows, graph.columns, graph.row_start[graph.rows]);
    for (int32_t row = 0; row < graph.rows; row++) {
        PT_FOR_EDGES (edge, &graph, row)
            fprintf(writer->stream, "%d %d 1\n", row + 1, edge->column + 1);
    }
    return PARITAS_OK;
}

static ParitasStatus write_npy(Writer *writer) {
    const ParitasCodeInfo *info = &writer->code->info;
    PT_TRY(check_size(writer, (int64_t)info->rows * info->columns, ".npy"));
    uint8_t *bits = NULL;
    int32_t *columns = NULL;
    PT_ALLOC(&writer->scratch, bits, info->columns, writer->error);
    PT_ALLOC(&writer->scratch, columns, info->columns, writer->error);
    paritas_npy_write_header(
        writer->stream,
        &(ParitasNpyHeader){.kind = 'u',
                            .item_size = 1,
                            .dimensions = 2,
                            .shape = {(uint64_t)info->rows, (uint64_t)info->columns}});
    for (int32_t row = 0; row < info->rows && !ferror(writer->stream); row++) {
        memset(bits, 0, (size_t)info->columns);
        for (int32_t i = pt_graph_row(&writer->code->graph, row, columns); i > 0; i--)
            bits[columns[i - 1]] = 1;
        fwrite(bits, 1, (size_t)info->columns, writer->stream);
    }
    return PARITAS_OK;
}

// The format can say that whole blocks are punctured, and nothing else of what is sent.
static ParitasStatus write_puncturing(Writer *writer) {
    const ParitasCode *code = writer->code;
    const int32_t z = code->graph.z;
    bool whole = code->info.punctured > 0 &&
                 code->info.n + code->info.punctured == code->info.columns &&
                 code->info.shortened == 0;
    for (int32_t i = 0; i < code->sent_runs; i++)
        whole &= code->sent[i].first % z == 0 && code->sent[i].length % z == 0;
    if (!whole)
        return PARITAS_OK;
    bool *sent = NULL;
    PT_ALLOC(&writer->scratch, sent, code->info.columns, writer->error);
    pt_flags_from_runs(code->sent, code->sent_runs, sent);
    fputc('\n', writer->stream);
    for (int32_t column = 0; column < code->graph.columns; column++)
        write_item(writer->stream, sent[column * z], column, code->graph.columns);
    return PARITAS_OK;
}

static ParitasStatus write_qc(Writer *writer) {
    const Graph *graph = &writer->code->graph;
    PT_REQUIRE(!graph->row_at, writer->error,
               "a .qc file cannot hold this code, which has circulants only after reordering; use "
               ".alist or .mtx");
    for (int32_t row = 0; row < graph->rows; row++) {
        for (int32_t i = graph->row_start[row] + 1; i < graph->row_start[row + 1]; i++)
            PT_REQUIRE(graph->edges[i].column != graph->edges[i - 1].column, writer->error,
                       "a .qc file cannot hold this code, which has several circulants in one "
                       "block; use .alist or .mtx");
    }
    PT_TRY(check_size(writer, (int64_t)graph->rows * graph->columns, ".qc"));
    fprintf(writer->stream, "%d %d %d\n\n", graph->columns, graph->rows, graph->z);
    for (int32_t row = 0; row < graph->rows; row++) {
        int32_t next = graph->row_start[row];
        for (int32_t column = 0; column < graph->columns; column++) {
            const bool present =
                next < graph->row_start[row + 1] && graph->edges[next].column == column;
            write_item(writer->stream, present ? graph->edges[next++].shift : -1, column,
                       graph->columns);
        }
    }
    return write_puncturing(writer);
}

typedef ParitasStatus WriteFunction(Writer *writer);

static WriteFunction *find_format(const char *name) {
    static const struct {
        const char *name;
        WriteFunction *write;
    } formats[] = {
        {"alist", write_alist}, {"mtx", write_mtx}, {"qc", write_qc}, {"npy", write_npy}};
    for (size_t i = 0; i < PT_COUNT(formats); i++) {
        if (strcasecmp(name, formats[i].name) == 0)
            return formats[i].write;
    }
    return NULL;
}

ParitasStatus paritas_code_export(const ParitasCode *code, const char *format, const char *path,
                                  FILE *stream, ParitasError *error) {
    PT_REQUIRE(code && (path || (stream && format)), error,
               "export needs a code, and a path or a stream with a format");
    WriteFunction *write = find_format(format ? format : pt_extension(path));
    PT_REQUIRE(write, error, "%s: a matrix is written as .alist, .mtx, .qc or .npy",
               format ? format : path);
    ParitasOutputFile *file = NULL;
    if (path)
        PT_TRY(paritas_output_file_open(path, &file, error));
    Writer writer = {code, path ? paritas_output_file_stream(file) : stream, .error = error};
    const ParitasStatus status = write(&writer);
    pt_arena_free(&writer.scratch);
    if (status != PARITAS_OK) {
        paritas_output_file_discard(file);
        return status;
    }
    if (file)
        return paritas_output_file_commit(file, error);
    return fflush(stream) == 0 && !ferror(stream)
               ? PARITAS_OK
               : PT_FAIL(error, PARITAS_ERROR_SYSTEM, "cannot write the matrix: %m");
}
