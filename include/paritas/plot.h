// Pictures, drawn by the program gnuplot. All text is shown as it is, never as markup or commands.
#ifndef PARITAS_PLOT_H
#define PARITAS_PLOT_H

#include <stdio.h>

#include "paritas/status.h"

// Fields that are left 0 take their defaults, here and in the structs below.
typedef struct ParitasPicture {
    // Ends in .png, .svg, .pdf or .txt, and is replaced only by a complete picture.
    const char *path;
    FILE *terminal; // with no path, receives the picture as text
    const char *title;
    int width, height; // in pixels, or in characters for text; the default suits the content
    uint64_t reserved[4];
} ParitasPicture;

// Finds what would stop the picture from being drawn, before the work that it will show.
PARITAS_API ParitasStatus paritas_picture_check(const ParitasPicture *picture, ParitasError *error);

typedef enum ParitasSeriesStyle {
    PARITAS_SERIES_MARKED,      // a line with a mark at each point
    PARITAS_SERIES_LINE,        // a plain line
    PARITAS_SERIES_STEPS,       // each y holds until the next x
    PARITAS_SERIES_UPPER_BOUND, // triangles that point down
    PARITAS_SERIES_VERTICAL,    // a dashed line across the panel at each x; y is not read
} ParitasSeriesStyle;

// Points that the axes cannot show, such as NaN, are left out.
typedef struct ParitasSeries {
    const char *label; // NULL keeps it out of the legend
    size_t count;
    const double *x, *y;
    const double *low, *high; // an interval around each y; may be NULL
    ParitasSeriesStyle style;
    int colour; // from 1; default: the series' place in its panel
} ParitasSeries;

typedef struct ParitasPanel {
    const char *x_label, *y_label;
    bool log_y;
    const ParitasSeries *series;
    size_t series_count;
} ParitasPanel;

// The panels stand side by side, or one above the other as text.
PARITAS_API ParitasStatus paritas_plot_lines(const ParitasPicture *picture,
                                             const ParitasPanel *panels, size_t panel_count,
                                             ParitasError *error);

typedef struct ParitasImage {
    const float *values; // row after row, the first at the top; at most 2^22 in all
    size_t rows, columns;
    const char *x_label, *y_label;
    double x_extent, y_extent; // the axes run from 0 to these; default: columns and rows
    bool ink;                  // white for 0 to black for the largest; default: a heat map
} ParitasImage;

PARITAS_API ParitasStatus paritas_plot_image(const ParitasPicture *picture,
                                             const ParitasImage *image, ParitasError *error);

#endif
