// Matrix Market: coordinates or a dense array, general or symmetric.
#include <string.h>

#include "code/formats/text.h"

typedef struct Banner {
    bool coordinates, pattern, symmetric;
} Banner;

static bool take_word(Reader *reader, const char *word) {
    const size_t length = strlen(word);
    const bool found = (size_t)pt_text_word_length(reader) == length &&
                       strncasecmp(reader->next, word, length) == 0;
    if (found)
        pt_text_skip_word(reader);
    return found;
}

static ParitasStatus read_banner(Reader *reader, Banner *banner) {
    PT_REQUIRE(take_word(reader, PT_MATRIX_MARKET_BANNER) && take_word(reader, "matrix"),
               reader->error, "a Matrix Market file starts with '%s matrix'",
               PT_MATRIX_MARKET_BANNER);
    banner->coordinates = take_word(reader, "coordinate");
    PT_REQUIRE(banner->coordinates || take_word(reader, "array"), reader->error,
               "the banner must say 'coordinate' or 'array'");
    banner->pattern = banner->coordinates && take_word(reader, "pattern");
    PT_REQUIRE(banner->pattern || take_word(reader, "integer") ||
                   take_word(reader, "unsigned-integer") || take_word(reader, "real") ||
                   take_word(reader, "double"),
               reader->error, "the entries of H must be 'integer', 'real' or 'pattern'");
    banner->symmetric = take_word(reader, "symmetric");
    PT_REQUIRE(banner->symmetric || take_word(reader, "general"), reader->error,
               "H must be 'general' or 'symmetric'");
    return pt_text_next_line(reader);
}

static ParitasStatus read_value(Reader *reader, Banner banner, int64_t row, int64_t column) {
    double value = 1;
    if (!banner.pattern)
        PT_TRY(pt_text_number(reader, "0 or 1", &value));
    PT_TRY(pt_reader_add(reader, row, column, value));
    return banner.symmetric && row != column ? pt_reader_add(reader, column, row, value)
                                             : PARITAS_OK;
}

static ParitasStatus read_coordinates(Reader *reader, Banner banner) {
    int64_t count = 0;
    PT_TRY(pt_text_integer(reader, "the number of entries", 0, PARITAS_MAX_EDGES, &count));
    for (int64_t i = 0; i < count; i++) {
        int64_t row = 0;
        int64_t column = 0;
        PT_TRY(pt_text_end_line(reader));
        PT_REQUIRE(!reader->ended, reader->error, "the file ends after %lld of %lld entries",
                   (long long)i, (long long)count);
        PT_TRY(pt_text_integer(reader, "the row", 1, reader->edges->rows, &row));
        PT_TRY(pt_text_integer(reader, "the column", 1, reader->edges->columns, &column));
        PT_TRY(read_value(reader, banner, row - 1, column - 1));
    }
    return PARITAS_OK;
}

static ParitasStatus read_array(Reader *reader, Banner banner) {
    PT_TRY(pt_text_end_line(reader));
    for (int64_t column = 0; column < reader->edges->columns; column++) {
        for (int64_t row = banner.symmetric ? column : 0; row < reader->edges->rows; row++) {
            PT_TRY(pt_text_seek_word(reader));
            PT_TRY(read_value(reader, banner, row, column));
        }
    }
    return PARITAS_OK;
}

ParitasStatus pt_read_mtx(Reader *reader) {
    Banner banner;
    int64_t rows = 0;
    int64_t columns = 0;
    PT_TRY(read_banner(reader, &banner));
    PT_TRY(pt_text_integer(reader, "the number of rows", 1, PARITAS_MAX_ROWS, &rows));
    PT_TRY(pt_text_integer(reader, "the number of columns", 1, PARITAS_MAX_COLUMNS, &columns));
    PT_REQUIRE(!banner.symmetric || rows == columns, reader->error,
               "a symmetric matrix must be square");
    PT_TRY(pt_edges_resize(reader->edges, rows, columns, 1, reader->error));
    PT_TRY(banner.coordinates ? read_coordinates(reader, banner) : read_array(reader, banner));
    return pt_text_end_file(reader);
}
