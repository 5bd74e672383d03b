// PNG pictures as arrays. libpng is opened on first use.
#ifndef PARITAS_PNG_H
#define PARITAS_PNG_H

#include <stdio.h>

#include "paritas/status.h"

// The samples as they are stored, with no gamma correction.
typedef struct ParitasPng {
    size_t channels; // grey, grey and alpha, RGB, or RGB and alpha
    size_t height, width;
    int sample_size; // 1 or 2 bytes, unsigned
    void *samples;   // channel after channel, each row after row
} ParitasPng;

// A palette becomes RGB, and fewer than 8 bits become 8. Release `samples` with free(). `name` is
// used in messages.
PARITAS_API ParitasStatus paritas_png_read(FILE *stream, const char *name, ParitasPng *png,
                                           ParitasError *error);
PARITAS_API ParitasStatus paritas_png_write(FILE *stream, const ParitasPng *png,
                                            ParitasError *error);

#endif
