// MacKay's alist: sizes, largest degrees and degrees, then every one twice: by column and by row.
#include "code/formats/text.h"

// The columns or the rows, as they come in the file.
typedef struct Side {
    const char *name;
    int64_t count, max_degree, edges;
    int32_t *degrees;
} Side;

typedef struct Alist {
    Reader *reader;
    Side sides[2];
    bool by_lines;      // each list ends its line, as in all files but those with no line structure
    int32_t *listed_by; // for each index, the last list (from 1) that had it
    Graph expected;     // the second side's lists, as the first side implies them
} Alist;

static ParitasStatus read_integer(Reader *reader, const char *what, int64_t minimum,
                                  int64_t maximum, int64_t *value) {
    PT_TRY(pt_text_seek_word(reader));
    return pt_text_integer(reader, what, minimum, maximum, value);
}

static ParitasStatus read_degrees(Alist *alist, Side *side, const Side *other) {
    Reader *reader = alist->reader;
    PT_ALLOC(&reader->scratch, side->degrees, side->count, reader->error);
    for (int64_t i = 0; i < side->count; i++) {
        int64_t degree = 0;
        PT_TRY(read_integer(reader, "a degree", 0, PARITAS_MAX_COLUMNS, &degree));
        PT_REQUIRE(degree <= PT_MIN(side->max_degree, other->count), reader->error,
                   "%s %lld has degree %lld, but the header allows at most %lld", side->name,
                   (long long)i + 1, (long long)degree,
                   (long long)PT_MIN(side->max_degree, other->count));
        side->degrees[i] = (int32_t)degree;
        side->edges += degree;
    }
    PT_REQUIRE(!alist->by_lines || !*reader->next, reader->error,
               "the header promises %lld %s degrees, but they do not end with a line",
               (long long)side->count, side->name);
    PT_REQUIRE(side->edges <= PARITAS_MAX_EDGES, reader->error,
               "%lld edges are past the limit of %d", (long long)side->edges, PARITAS_MAX_EDGES);
    return PARITAS_OK;
}

static bool reads_rows_first(const Alist *alist) {
    const Reader *reader = alist->reader;
    if (reader->settings.alist_order != PARITAS_ALIST_AUTO)
        return reader->settings.alist_order == PARITAS_ALIST_ROWS_FIRST;
    return alist->sides[0].count < alist->sides[1].count && !reader->columns_first;
}

static ParitasStatus read_header(Alist *alist) {
    Reader *reader = alist->reader;
    Side *sides = alist->sides;
    for (int i = 0; i < 2; i++)
        PT_TRY(read_integer(reader, "the number of columns or rows", 1, PARITAS_MAX_COLUMNS,
                            &sides[i].count));
    alist->by_lines = !*reader->next;
    const bool rows_first = reads_rows_first(alist);
    sides[rows_first].name = "column";
    sides[!rows_first].name = "row";
    for (int i = 0; i < 2; i++)
        PT_TRY(
            read_integer(reader, "a largest degree", 0, PARITAS_MAX_COLUMNS, &sides[i].max_degree));
    for (int i = 0; i < 2; i++)
        PT_TRY(read_degrees(alist, &sides[i], &sides[!i]));
    PT_REQUIRE(sides[0].edges == sides[1].edges, reader->error,
               "the %s degrees add up to %lld, but the %s degrees to %lld", sides[0].name,
               (long long)sides[0].edges, sides[1].name, (long long)sides[1].edges);
    return pt_edges_resize(reader->edges, sides[1].count, sides[0].count, 1, reader->error);
}

static ParitasStatus take_index(Alist *alist, int side, int32_t list, int64_t index) {
    Reader *reader = alist->reader;
    const char *name = alist->sides[side].name;
    const Side *other = &alist->sides[!side];
    PT_REQUIRE(index <= other->count, reader->error, "%s %d lists %s %lld, but there are only %lld",
               name, list + 1, other->name, (long long)index, (long long)other->count);
    // The second side marks with negative numbers what it has yet to find.
    int32_t *mark = &alist->listed_by[index - 1];
    PT_REQUIRE(*mark != list + 1, reader->error, "%s %d lists %s %lld twice", name, list + 1,
               other->name, (long long)index);
    PT_REQUIRE(side == 0 || *mark == -(list + 1), reader->error,
               "%s %d lists %s %lld, which does not list it", name, list + 1, other->name,
               (long long)index);
    *mark = list + 1;
    return side == 0 ? pt_edges_add(reader->edges, index - 1, list, 0, reader->error) : PARITAS_OK;
}

// Zeros are padding, wherever they stand. A long list may go on over several lines.
static ParitasStatus read_list(Alist *alist, int side, int32_t list) {
    Reader *reader = alist->reader;
    const int32_t degree = alist->sides[side].degrees[list];
    int32_t first_line = 0;
    for (int32_t found = 0; found < degree || (alist->by_lines && *reader->next);) {
        int64_t index = 0;
        PT_TRY(read_integer(reader, "an index, counted from 1", 0, INT32_MAX, &index));
        if (index == 0)
            continue;
        first_line = found ? first_line : reader->edges->line;
        if (found++ == degree) {
            reader->edges->line = first_line;
            return PT_FAIL(
                reader->error, PARITAS_ERROR_INPUT,
                "%s %d has degree %d, but its list has another length (indices count from 1)",
                alist->sides[side].name, list + 1, degree);
        }
        PT_TRY(take_index(alist, side, list, index));
    }
    return PARITAS_OK;
}

static ParitasStatus read_lists(Alist *alist, int side) {
    Reader *reader = alist->reader;
    PT_ALLOC(&reader->scratch, alist->listed_by, alist->sides[!side].count, reader->error);
    for (int32_t list = 0; list < alist->sides[side].count; list++) {
        if (side == 1) {
            PT_FOR_EDGES (edge, &alist->expected, list)
                alist->listed_by[edge->column] = -(list + 1);
        }
        PT_TRY(read_list(alist, side, list));
    }
    return PARITAS_OK;
}

static ParitasStatus transpose(Reader *reader) {
    EdgeList *edges = reader->edges;
    for (Circulant *item = edges->items; item && item < edges->items + edges->count; item++)
        *item = (Circulant){.row = item->column, .column = item->row};
    if (reader->settings.alist_order == PARITAS_ALIST_AUTO)
        PT_TRY(pt_reader_notice(reader, "read as transposed (rows first), since its first number "
                                        "is the smaller; --alist-order overrides this"));
    return pt_edges_resize(edges, edges->columns, edges->rows, 1, reader->error);
}

ParitasStatus pt_read_alist(Reader *reader) {
    Alist alist = {.reader = reader};
    PT_TRY(read_header(&alist));
    PT_TRY(read_lists(&alist, 0));
    PT_TRY(pt_graph_from_edges(&alist.expected, reader->edges, &reader->scratch, reader->error));
    PT_TRY(read_lists(&alist, 1));
    PT_TRY(pt_text_seek_word(reader));
    while (*reader->next == '0' && pt_text_word_length(reader) == 1) {
        pt_text_skip_word(reader);
        PT_TRY(pt_text_seek_word(reader));
    }
    PT_TRY(pt_text_end_file(reader));
    return reads_rows_first(&alist) ? transpose(reader) : PARITAS_OK;
}
