// Files that are written whole or not at all, and the header of NumPy's .npy format.
#ifndef PARITAS_FILE_H
#define PARITAS_FILE_H

#include <stdio.h>

#include "paritas/status.h"

// An output file that takes the place of `path` only when it is committed. A pipe or device is
// written directly.
typedef struct ParitasOutputFile ParitasOutputFile;

PARITAS_API ParitasStatus paritas_output_file_open(const char *path, ParitasOutputFile **file,
                                                   ParitasError *error);
PARITAS_API FILE *paritas_output_file_stream(ParitasOutputFile *file);
// Reports any earlier write error on the stream. Frees `file` whether or not it succeeds.
PARITAS_API ParitasStatus paritas_output_file_commit(ParitasOutputFile *file, ParitasError *error);
// Frees `file`, which may be NULL, and leaves `path` as it was.
PARITAS_API void paritas_output_file_discard(ParitasOutputFile *file);

enum { PARITAS_NPY_MAX_DIMENSIONS = 8 };

typedef struct ParitasNpyHeader {
    char kind; // 'b' bool, 'i' signed, 'u' unsigned, 'f' float, 'c' complex, 'S' bytes, 'U' text
    int item_size; // bytes
    bool big_endian;
    bool fortran_order;
    int dimensions;
    uint64_t shape[PARITAS_NPY_MAX_DIMENSIONS]; // its product times item_size is below 2^63
} ParitasNpyHeader;

// Leaves `stream` at the first item. `name` is used in messages.
PARITAS_API ParitasStatus paritas_npy_read_header(FILE *stream, const char *name,
                                                  ParitasNpyHeader *header, ParitasError *error);
// The length written does not depend on the shape, so the header can be written again in place.
PARITAS_API void paritas_npy_write_header(FILE *stream, const ParitasNpyHeader *header);
// Converts `count` real items, as they lie in the file, to double.
PARITAS_API void paritas_npy_to_double(const ParitasNpyHeader *header, const void *items,
                                       size_t count, double *values);

#endif
