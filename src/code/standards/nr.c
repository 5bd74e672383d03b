// 5G NR: 3GPP TS 38.212.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "code/standards/standards.h"

typedef struct NrEntry {
    uint8_t row, column;
    uint16_t shifts[8];
} NrEntry;

#include "code/standards/nr_tables.inc"

enum { CORE_ROWS = 4, UNSENT_BLOCKS = 2 };

static const struct {
    const NrEntry *entries;
    size_t count;
    int32_t rows, message_blocks;
    CodeFamily family;
} graphs[] = {{graph1, PT_COUNT(graph1), 46, 22, PT_FAMILY_NR_BG1},
              {graph2, PT_COUNT(graph2), 42, 10, PT_FAMILY_NR_BG2}};

// A size is 1, 3, ... or 15 times a power of two, and that factor names its set.
int pt_nr_shift_set(int32_t z) {
    if (z < 2 || z > PT_NR_MAX_LIFTING)
        return -1;
    const int32_t odd = z >> __builtin_ctz((unsigned)z);
    return odd <= 15 ? odd / 2 : -1;
}

int pt_nr_base_graph(int64_t payload_bits, double rate) {
    return payload_bits <= 292 || (payload_bits <= 3824 && rate <= 0.67) || rate <= 0.25 ? 2 : 1;
}

static int32_t next_lifting(int64_t z) {
    while (z <= PT_NR_MAX_LIFTING && pt_nr_shift_set((int32_t)z) < 0)
        z++;
    return z <= PT_NR_MAX_LIFTING ? (int32_t)z : 0;
}

int32_t pt_nr_lifting(int graph, int64_t total_bits, int32_t block_bits) {
    const int64_t blocks = graph == 1         ? 22
                           : total_bits > 640 ? 10
                           : total_bits > 560 ? 9
                           : total_bits > 192 ? 8
                                              : 6;
    return next_lifting(PT_CEIL_DIV(block_bits, blocks));
}

void pt_nr_fill_graph(NrGraph *filled, int graph, int32_t z, int32_t rows) {
    const __auto_type table = &graphs[graph - 1];
    const int set = pt_nr_shift_set(z);
    filled->graph = (Graph){
        z, rows, table->message_blocks + rows, filled->row_start, filled->edges, .gap_edge = -1};
    filled->row_start[0] = 0;
    for (size_t i = 0; i < table->count && table->entries[i].row < rows; i++) {
        const NrEntry *entry = &table->entries[i];
        filled->edges[i] = (GraphEdge){entry->column, entry->shifts[set] % z};
        filled->row_start[entry->row + 1] = (int32_t)i + 1;
    }
}

// Reads `prefix` and a number, or leaves `text` as it was.
static bool read_field(const char **text, const char *prefix, int32_t *value) {
    const size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0 || !isdigit((unsigned char)(*text)[length]))
        return false;
    char *end = NULL;
    const long long number = strtoll(*text + length, &end, 10);
    *value = (int32_t)PT_MIN(number, INT32_MAX);
    *text = end;
    return true;
}

bool pt_nr_parse_name(const char *name, NrShape *shape) {
    *shape = (NrShape){0};
    shape->rate_matched = read_field(&name, "nr_k", &shape->k);
    if (shape->rate_matched)
        return read_field(&name, "_n", &shape->n) && !*name;
    if (!read_field(&name, "nr_bg", &shape->graph) || !read_field(&name, "_z", &shape->z))
        return false;
    if (!read_field(&name, "_rows", &shape->rows))
        shape->rows = graphs[shape->graph == 2].rows;
    return !*name;
}

static ParitasStatus choose_shape(NrShape *shape, const char *name, ParitasError *error) {
    const int32_t k = shape->k;
    PT_REQUIRE(k > 0 && k < shape->n, error, "%s: K must be at least 1, and N more than K", name);
    PT_REQUIRE(shape->n <= PARITAS_MAX_COLUMNS, error, "%s: N is past the limit of %d", name,
               PARITAS_MAX_COLUMNS);
    shape->graph = pt_nr_base_graph(k, (double)k / shape->n);
    shape->z = pt_nr_lifting(shape->graph, k, k);
    const int32_t blocks = graphs[shape->graph - 1].message_blocks;
    PT_REQUIRE(shape->z, error,
               "%s: at this rate NR uses base graph %d, whose blocks hold at most %d bits; a "
               "transport block can hold more",
               name, shape->graph, blocks * PT_NR_MAX_LIFTING);
    shape->filler = blocks * shape->z - k;
    const int32_t parity = shape->n - PT_MAX(k - UNSENT_BLOCKS * shape->z, 0);
    shape->rows =
        PT_MIN(PT_MAX(PT_CEIL_DIV(parity, shape->z), CORE_ROWS), graphs[shape->graph - 1].rows);
    return PARITAS_OK;
}

static ParitasStatus check_shape(const NrShape *shape, const char *name, ParitasError *error) {
    PT_REQUIRE(shape->graph == 1 || shape->graph == 2, error, "%s: NR has base graphs 1 and 2",
               name);
    const int32_t next = next_lifting(shape->z);
    PT_REQUIRE(
        pt_nr_shift_set(shape->z) >= 0, error,
        "%s: %d is no lifting size of NR; the nearest that is no smaller, or the largest, is %d",
        name, shape->z, next ? next : PT_NR_MAX_LIFTING);
    const int32_t rows = graphs[shape->graph - 1].rows;
    PT_REQUIRE(shape->rows >= CORE_ROWS && shape->rows <= rows, error,
               "%s: base graph %d takes %d to %d rows", name, shape->graph, CORE_ROWS, rows);
    return PARITAS_OK;
}

// Reads n bits from the circular buffer, or once round it if n is 0.
static ParitasStatus send_buffer(ParitasCode *code, int32_t k, int32_t n, ParitasError *error) {
    const int32_t unsent = UNSENT_BLOCKS * code->graph.z;
    const ColumnRun buffer[] = {{unsent, PT_MAX(k - unsent, 0)},
                                {code->message_columns, code->rank}};
    const int32_t length = buffer[0].length + buffer[1].length;
    int32_t left = n ? n : length;
    PT_ALLOC(&code->arena, code->sent, 2 * PT_CEIL_DIV(left, length), error);
    for (int part = 0; left > 0; part ^= 1) {
        const ColumnRun run = {buffer[part].first, PT_MIN(buffer[part].length, left)};
        ColumnRun *last = code->sent_runs ? &code->sent[code->sent_runs - 1] : NULL;
        if (last && last->first + last->length == run.first)
            last->length += run.length;
        else if (run.length > 0)
            code->sent[code->sent_runs++] = run;
        left -= run.length;
    }
    return PARITAS_OK;
}

ParitasStatus pt_nr_build(ParitasCode *code, EdgeList *edges, const void *source,
                          ParitasError *error) {
    (void)edges;
    NrShape shape = *(const NrShape *)source;
    if (shape.rate_matched)
        PT_TRY(choose_shape(&shape, code->info.name, error));
    PT_TRY(check_shape(&shape, code->info.name, error));
    const __auto_type graph = &graphs[shape.graph - 1];
    NrGraph *filled = NULL;
    PT_ALLOC(&code->arena, filled, 1, error);
    pt_nr_fill_graph(filled, shape.graph, shape.z, shape.rows);
    code->graph = filled->graph;
    code->family = graph->family;
    code->message_columns = graph->message_blocks * shape.z;
    code->rank = shape.rows * shape.z;
    const int32_t k = code->message_columns - shape.filler;
    PT_REQUIRE(shape.filler >= 0 && k > 0, error, "%s: %d filler bits do not fit", code->info.name,
               shape.filler);
    PT_TRY(pt_code_know(code, &(ColumnRun){k, shape.filler}, 1, error));
    return send_buffer(code, k, shape.n, error);
}

ParitasStatus pt_nr_code_create(int graph, int32_t z, int32_t rows, int32_t filler,
                                ParitasCode **code, ParitasError *error) {
    char name[64];
    snprintf(name, sizeof name, "nr_bg%d_z%d_rows%d", graph, z, rows);
    const NrShape shape = {.graph = graph, .z = z, .rows = rows, .filler = filler};
    return pt_code_create(name, pt_nr_build, &shape, NULL, code, error);
}
