#include "code/formats/npy.h"

#include <math.h>
#include <string.h>

ParitasStatus pt_npy_open(Reader *reader, FILE *stream, const char *name, NpyArray *array) {
    *array = (NpyArray){.stream = stream, .name = name, .count = 1};
    PT_TRY(paritas_npy_read_header(stream, name, &array->header, reader->error));
    for (int axis = 0; axis < array->header.dimensions; axis++)
        array->count *= array->header.shape[axis];
    return PARITAS_OK;
}

ParitasStatus pt_npy_next(Reader *reader, NpyArray *array, double *value) {
    PT_REQUIRE(array->taken < array->count, reader->error, "%s has too few items", array->name);
    if (array->taken % PT_NPY_CHUNK == 0) {
        uint64_t items[PT_NPY_CHUNK];
        const size_t count = PT_MIN(array->count - array->taken, PT_NPY_CHUNK);
        PT_REQUIRE(strchr("biuf", array->header.kind), reader->error, "%s must hold real numbers",
                   array->name);
        PT_REQUIRE(fread(items, (size_t)array->header.item_size, count, array->stream) == count,
                   reader->error, "%s is cut short or damaged", array->name);
        paritas_npy_to_double(&array->header, items, count, array->chunk);
    }
    *value = array->chunk[array->taken++ % PT_NPY_CHUNK];
    return PARITAS_OK;
}

ParitasStatus pt_npy_next_integer(Reader *reader, NpyArray *array, int64_t *value) {
    double number = 0;
    PT_TRY(pt_npy_next(reader, array, &number));
    PT_REQUIRE(number == floor(number) && fabs(number) <= INT32_MAX, reader->error,
               "%s holds %g, which is no index or is past the limits", array->name, number);
    *value = (int64_t)number;
    return PARITAS_OK;
}

ParitasStatus pt_npy_finish(Reader *reader, NpyArray *array) {
    PT_REQUIRE(array->taken == array->count && getc(array->stream) == EOF, reader->error,
               "%s has too many items", array->name);
    PT_REQUIRE(!ferror(array->stream), reader->error, "%s is damaged", array->name);
    return PARITAS_OK;
}

ParitasStatus pt_npy_read_matrix(Reader *reader, NpyArray *array) {
    const ParitasNpyHeader *header = &array->header;
    PT_REQUIRE(header->dimensions == 2, reader->error, "H must have 2 dimensions, but %s has %d",
               array->name, header->dimensions);
    const int64_t rows = (int64_t)header->shape[0];
    const int64_t columns = (int64_t)header->shape[1];
    const bool by_column = header->fortran_order;
    PT_TRY(pt_edges_resize(reader->edges, rows, columns, 1, reader->error));
    for (int64_t outer = 0; outer < (by_column ? columns : rows); outer++) {
        for (int64_t inner = 0; inner < (by_column ? rows : columns); inner++) {
            double value = 0;
            PT_TRY(pt_npy_next(reader, array, &value));
            if (value != 0)
                PT_TRY(pt_reader_add(reader, by_column ? inner : outer, by_column ? outer : inner,
                                     value));
        }
    }
    return pt_npy_finish(reader, array);
}

ParitasStatus pt_read_npy(Reader *reader) {
    NpyArray array;
    PT_TRY(pt_npy_open(reader, reader->stream, "the array", &array));
    return pt_npy_read_matrix(reader, &array);
}
