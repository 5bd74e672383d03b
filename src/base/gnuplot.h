// Running gnuplot on a script.
#pragma once

#include "paritas/plot.h"

typedef struct GnuplotJob {
    const ParitasPicture *picture;
    int width, height;           // defaults in pixels
    int text_width, text_height; // and in characters
    // Writes the commands that follow the choice of terminal.
    void (*write)(FILE *script, const struct GnuplotJob *job, bool as_text);
    const void *content;
    size_t count;
} GnuplotJob;

ParitasStatus pt_gnuplot_draw(const GnuplotJob *job, ParitasError *error);

// Writes `before`, then `text`, which may be NULL, as a string of gnuplot's, then `after`.
void pt_gnuplot_quote(FILE *script, const char *before, const char *text, const char *after);
