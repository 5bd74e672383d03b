// Text with one row a line: a base matrix of shifts (.qc), or H itself.
#include <string.h>

#include "code/formats/text.h"

// Since words are read whatever separates them, an empty cell would move its neighbours, and a
// decimal comma would split a number.
static ParitasStatus check_cells(const Reader *reader) {
    bool seen[2] = {false, false}; // a comma and a semicolon between words
    int pending = 0;
    char separator = 0;
    bool started = false;
    for (const char *at = reader->line; *at; at++) {
        if (*at == ',' || *at == ';' || (*at == '\t' && started)) {
            pending += *at != '\t' || !separator || separator == '\t';
            separator = (char)(*at == '\t' && separator ? separator : *at);
        } else if (!strchr(" \t\"[]", *at)) {
            PT_REQUIRE(pending <= started, reader->error,
                       "the row has an empty cell; write its value out");
            seen[0] |= separator == ',';
            seen[1] |= separator == ';';
            pending = 0;
            separator = 0;
            started = true;
        }
    }
    PT_REQUIRE(!seen[0] || !seen[1], reader->error,
               "the row has both commas and semicolons; write one row a line, in whole numbers");
    return PARITAS_OK;
}

static ParitasStatus check_length(const Reader *reader, int64_t length) {
    PT_REQUIRE(length == reader->edges->columns, reader->error,
               "the row has %lld entries, but the matrix has %d columns", (long long)length,
               reader->edges->columns);
    return PARITAS_OK;
}

static ParitasStatus read_dense_row(Reader *reader, int64_t row) {
    int64_t numbers = 0;
    const int64_t words = pt_text_count_words(reader, &numbers);
    const int digits = pt_text_word_length(reader);
    const bool joined = words == 1 && strspn(reader->next, "01") == (size_t)digits;
    const int64_t length = joined ? digits : words;
    PT_TRY(check_cells(reader));
    PT_TRY(pt_edges_resize(reader->edges, row + 1, row ? reader->edges->columns : length, 1,
                           reader->error));
    if (words == numbers)
        PT_TRY(check_length(reader, length));
    for (int64_t column = 0; column < length; column++) {
        double value = joined && reader->next[column] == '1';
        if (!joined)
            PT_TRY(pt_text_number(reader, "0 or 1", &value));
        PT_TRY(pt_reader_add(reader, row, column, value));
    }
    return pt_text_next_line(reader);
}

ParitasStatus pt_read_dense(Reader *reader) {
    for (int64_t row = 0; !reader->ended; row++)
        PT_TRY(read_dense_row(reader, row));
    return PARITAS_OK;
}

static ParitasStatus read_puncturing(Reader *reader) {
    const EdgeList *edges = reader->edges;
    ColumnRun *runs = NULL;
    int32_t count = 0;
    bool *sent = NULL;
    PT_ALLOC(&reader->scratch, sent, edges->columns, reader->error);
    for (int32_t column = 0; column < edges->columns; column++) {
        int64_t flag = 0;
        PT_TRY(pt_text_integer(reader, "a puncturing flag after the last row", 0, 1, &flag));
        sent[column] = flag;
    }
    PT_TRY(
        pt_runs_from_flags(sent, edges->columns, &reader->scratch, &runs, &count, reader->error));
    for (int32_t i = 0; i < count; i++)
        runs[i] = (ColumnRun){runs[i].first * edges->z, runs[i].length * edges->z};
    return pt_code_send(reader->code, runs, count, reader->error);
}

ParitasStatus pt_read_qc(Reader *reader) {
    int64_t columns = 0;
    int64_t rows = 0;
    int64_t z = 0;
    PT_TRY(
        pt_text_integer(reader, "the number of block columns", 1, PARITAS_MAX_COLUMNS, &columns));
    PT_TRY(pt_text_integer(reader, "the number of block rows", 1, PARITAS_MAX_ROWS, &rows));
    PT_TRY(pt_text_integer(reader, "the lifting size", 1, PARITAS_MAX_COLUMNS, &z));
    PT_TRY(pt_edges_resize(reader->edges, rows, columns, z, reader->error));
    PT_TRY(pt_text_end_line(reader));
    for (int64_t row = 0; row < rows; row++) {
        int64_t numbers = 0;
        PT_REQUIRE(!reader->ended, reader->error, "the file ends after %lld of %lld rows",
                   (long long)row, (long long)rows);
        PT_TRY(check_length(reader, pt_text_count_words(reader, &numbers)));
        for (int64_t column = 0; column < columns; column++) {
            int64_t shift = 0;
            PT_TRY(pt_text_integer(reader, "a shift", -1, INT32_MAX, &shift));
            if (shift >= z && !reader->code->info.notice)
                PT_TRY(pt_reader_notice(
                    reader, "some shifts reach the lifting size, and are taken modulo it"));
            if (shift >= 0)
                PT_TRY(pt_edges_add(reader->edges, row, column, shift, reader->error));
        }
        PT_TRY(pt_text_end_line(reader));
    }
    if (!reader->ended)
        PT_TRY(read_puncturing(reader));
    return pt_text_end_file(reader);
}
