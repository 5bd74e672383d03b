// The numbers of a .npy array, one after another, in constant memory.
#pragma once

#include "code/formats/formats.h"
#include "paritas/file.h"

enum { PT_NPY_CHUNK = 512 };

typedef struct NpyArray {
    FILE *stream;
    const char *name;
    ParitasNpyHeader header;
    uint64_t count, taken;
    double chunk[PT_NPY_CHUNK];
} NpyArray;

ParitasStatus pt_npy_open(Reader *reader, FILE *stream, const char *name, NpyArray *array);
ParitasStatus pt_npy_next(Reader *reader, NpyArray *array, double *value);
ParitasStatus pt_npy_next_integer(Reader *reader, NpyArray *array, int64_t *value);
// Refuses an array that was not read to its end, or whose stream is damaged or goes on.
ParitasStatus pt_npy_finish(Reader *reader, NpyArray *array);
ParitasStatus pt_npy_read_matrix(Reader *reader, NpyArray *array);
