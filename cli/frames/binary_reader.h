// Frames in a .npy or raw file.
#pragma once

#include "frames.h"
#include "source.h"

typedef struct BinaryReader {
    Source *source;
    FrameFormat format;
    FrameKind kind;
    size_t length;
    ParitasNpyHeader type;
    ParitasLlrType llr_type; // as delivered
    bool converted;          // the file's bytes are not those delivered
    size_t stored_bytes;     // of one frame in the file
    uint64_t total;          // frames; 0 for a raw pipe
    uint64_t delivered;

    uint8_t *partial; // the start of the next frame
    size_t partial_bytes;
    uint8_t *columns; // all of a Fortran-order array
    uint8_t *stored;  // one frame before its conversion
    double *values;
} BinaryReader;

void binary_reader_open(BinaryReader *reader, Source *source, FrameFormat format, FrameKind kind,
                        size_t length);
// As reader_borrow, reader_read and reader_close.
size_t binary_reader_borrow(BinaryReader *reader, const void **frames, size_t capacity);
size_t binary_reader_read(BinaryReader *reader, void *frames, size_t capacity);
bool binary_reader_close(BinaryReader *reader);
