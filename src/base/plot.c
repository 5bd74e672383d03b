// Gnuplot scripts for lines and images.
#include <math.h>

#include "base/error.h"
#include "base/gnuplot.h"
#include "base/numbers.h"

enum { MAX_PIXELS = 1 << 22, TEXT_WIDTH = 79 };

// Okabe and Ito's colours, which colour-blind readers can tell apart.
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000", "#888888"};
static const int marks[] = {7, 5, 13, 9, 6, 4, 12};
static const char text_marks[] = "ox*#@%&";

typedef struct Range {
    double low, high;
} Range;

static void widen(Range *range, double value) {
    *range = (Range){fmin(range->low, value), fmax(range->high, value)};
}

static bool shows(const ParitasPanel *panel, double y) {
    return isfinite(y) && (!panel->log_y || y > 0);
}

static bool shows_point(const ParitasPanel *panel, const ParitasSeries *series, size_t i) {
    return isfinite(series->x[i]) &&
           (series->style == PARITAS_SERIES_VERTICAL || shows(panel, series->y[i]));
}

// One end of the interval of point i, or else the point itself.
static double interval_end(const ParitasPanel *panel, const ParitasSeries *series,
                           const double *ends, size_t i) {
    return ends && shows(panel, ends[i]) ? ends[i] : series->y[i];
}

static Range padded(Range range) {
    if (range.low > range.high)
        return (Range){0, 1};
    const double margin = range.high > range.low ? 0.04 * (range.high - range.low)
                          : range.low != 0       ? 0.1 * fabs(range.low)
                                                 : 1;
    return (Range){range.low - margin, range.high + margin};
}

static Range whole_decades(Range range) {
    if (range.low > range.high)
        return (Range){0.1, 1};
    const double top = ceil(log10(range.high));
    return (Range){pow(10, fmin(floor(log10(range.low)), top - 1)), pow(10, top)};
}

// Returns the range of y.
static Range write_axes(FILE *script, const ParitasPanel *panel) {
    Range x = {INFINITY, -INFINITY}, y = x;
    for (size_t s = 0; s < panel->series_count; s++) {
        const ParitasSeries *series = &panel->series[s];
        for (size_t i = 0; i < series->count; i++) {
            if (!shows_point(panel, series, i))
                continue;
            widen(&x, series->x[i]);
            if (series->style == PARITAS_SERIES_VERTICAL)
                continue;
            widen(&y, interval_end(panel, series, series->low, i));
            widen(&y, interval_end(panel, series, series->high, i));
        }
    }
    x = padded(x);
    y = panel->log_y ? whole_decades(y) : padded(y);
    fputs(panel->log_y ? "set logscale y\nset format y '1e%T'\n"
                       : "unset logscale y\nset format y '%g'\n",
          script);
    fprintf(script, "set xrange [%.17g:%.17g]\nset yrange [%.17g:%.17g]\n", x.low, x.high, y.low,
            y.high);
    pt_gnuplot_quote(script, "set xlabel ", panel->x_label, "\n");
    pt_gnuplot_quote(script, "set ylabel ", panel->y_label, "\n");
    return y;
}

static void write_points(FILE *script, const ParitasPanel *panel, size_t s, Range y) {
    const ParitasSeries *series = &panel->series[s];
    fprintf(script, "$s%zu << END\n", s);
    for (size_t i = 0; i < series->count; i++) {
        if (!shows_point(panel, series, i))
            continue;
        const double x = series->x[i];
        if (series->style == PARITAS_SERIES_VERTICAL)
            fprintf(script, "%.17g %.17g\n%.17g %.17g\n\n", x, y.low, x, y.high);
        else
            fprintf(script, "%.17g %.17g %.17g %.17g\n", x, series->y[i],
                    interval_end(panel, series, series->low, i),
                    interval_end(panel, series, series->high, i));
    }
    fputs("END\n", script);
}

static void write_style(FILE *script, const ParitasSeries *series, size_t s, bool as_text) {
    static const char *const styles[] = {"linespoints", "lines", "steps", "points",
                                         "lines dashtype 2"};
    const size_t look = series->colour > 0 ? (size_t)series->colour - 1 : s;
    const char *colour = colours[look % PT_COUNT(colours)];
    const bool bound = series->style == PARITAS_SERIES_UPPER_BOUND;
    if (series->low && series->high && !as_text)
        fprintf(script, ", $s%zu using 1:2:3:4 with yerrorbars pt -1 lc rgb '%s' notitle", s,
                colour);
    fprintf(script, ", $s%zu using 1:2 with %s", s, styles[series->style]);
    if (as_text)
        fprintf(script, " lt %zu", series->style == PARITAS_SERIES_MARKED ? 0 : look + 1);
    else
        fprintf(script, " lw 1.6 lc rgb '%s'", colour);
    if (as_text && (bound || series->style == PARITAS_SERIES_MARKED))
        fprintf(script, " pt '%c'", bound ? 'v' : text_marks[look % PT_COUNT(marks)]);
    else if (bound || series->style == PARITAS_SERIES_MARKED)
        fprintf(script, " pt %d ps %g", bound ? 10 : marks[look % PT_COUNT(marks)],
                bound ? 1.4 : 0.8);
    pt_gnuplot_quote(script, " title ", series->label, "");
}

static size_t legend_lines(const ParitasPanel *panels, size_t count) {
    size_t most = 0;
    for (size_t p = 0; p < count; p++) {
        size_t lines = 0;
        for (size_t s = 0; s < panels[p].series_count; s++)
            lines += panels[p].series[s].label != NULL;
        most = PT_MAX(most, lines);
    }
    return PT_MIN(most, 40);
}

static void write_lines(FILE *script, const GnuplotJob *job, bool as_text) {
    const ParitasPanel *panels = job->content;
    const size_t legend = legend_lines(panels, job->count);
    // The legend lies in a margin of its own, where it hides no curve.
    fprintf(script,
            "set bmargin %zu\nset lmargin 10\nset tics nomirror\n"
            "set key bmargin left vertical Left reverse samplen 2\n",
            legend + 5);
    if (!as_text)
        fputs("set grid xtics ytics mytics lt 1 lc rgb '#d8d8d8', lt 1 lc rgb '#f2f2f2'\n", script);
    fprintf(script, "set multiplot layout %zu,%zu", as_text ? job->count : 1,
            as_text ? 1 : job->count);
    if (job->picture->title)
        pt_gnuplot_quote(script, " title ", job->picture->title, " noenhanced");
    fputc('\n', script);
    for (const ParitasPanel *panel = panels; panel < panels + job->count; panel++) {
        const Range y = write_axes(script, panel);
        for (size_t s = 0; s < panel->series_count; s++)
            write_points(script, panel, s, y);
        fputs("plot NaN notitle", script);
        for (size_t s = 0; s < panel->series_count; s++)
            write_style(script, &panel->series[s], s, as_text);
        fputc('\n', script);
    }
    fputs("unset multiplot\n", script);
}

ParitasStatus paritas_plot_lines(const ParitasPicture *picture, const ParitasPanel *panels,
                                 size_t panel_count, ParitasError *error) {
    PT_REQUIRE(panel_count >= 1 && panel_count <= 8, error, "a picture has 1 to 8 panels");
    for (size_t p = 0; p < panel_count; p++)
        for (size_t s = 0; s < panels[p].series_count; s++)
            PT_REQUIRE((unsigned)panels[p].series[s].style <= PARITAS_SERIES_VERTICAL, error,
                       "unknown style of series");
    const int count = (int)panel_count, legend = (int)legend_lines(panels, panel_count);
    const GnuplotJob job = {.picture = picture,
                            .width = 200 + 520 * count,
                            .height = 520 + 19 * legend,
                            .text_width = TEXT_WIDTH,
                            .text_height = count * (24 + legend),
                            .write = write_lines,
                            .content = panels,
                            .count = panel_count};
    return pt_gnuplot_draw(&job, error);
}

static double or_default(double extent, size_t cells) {
    return extent > 0 ? extent : (double)cells;
}

// Text has no colours, so each cell becomes a character of about its darkness.
static void write_text_image(FILE *script, const ParitasImage *image, Range range, double x_extent,
                             double y_extent) {
    static const char shades[] = " .:-=+*#%@";
    const size_t top = sizeof shades - 2, across = TEXT_WIDTH, down = 40;
    fputs("plot '-' using 1:2:3 with labels notitle\n", script);
    for (size_t cell = 0; cell < across * down; cell++) {
        const size_t row = cell / across, column = cell % across;
        const size_t left = column * image->columns / across, first = row * image->rows / down;
        const size_t width = PT_MAX((column + 1) * image->columns / across - left, 1);
        const size_t height = PT_MAX((row + 1) * image->rows / down - first, 1);
        double value = range.low;
        for (size_t i = 0; i < width * height; i++)
            value =
                fmax(value, image->values[(first + i / width) * image->columns + left + i % width]);
        const double shade = ceil((value - range.low) / (range.high - range.low) * (double)top);
        fprintf(script, "%g %g \"%c\"\n", ((double)column + 0.5) / (double)across * x_extent,
                ((double)row + 0.5) / (double)down * y_extent,
                shades[(size_t)fmin(shade, (double)top)]);
    }
    fputs("e\n", script);
}

static void write_image(FILE *script, const GnuplotJob *job, bool as_text) {
    const ParitasImage *image = job->content;
    const double x_extent = or_default(image->x_extent, image->columns);
    const double y_extent = or_default(image->y_extent, image->rows);
    Range range = {image->ink ? 0 : INFINITY, -INFINITY};
    for (size_t i = 0; i < job->count; i++)
        if (isfinite(image->values[i]))
            widen(&range, image->values[i]);
    if (!(range.high > range.low))
        range = image->ink ? (Range){0, 1} : padded(range);
    pt_gnuplot_quote(script, "set title ", job->picture->title, "\n");
    pt_gnuplot_quote(script, "set xlabel ", image->x_label, "\n");
    pt_gnuplot_quote(script, "set ylabel ", image->y_label, "\n");
    fprintf(script, "set xrange [0:%.17g]\nset yrange [%.17g:0]\nset tics out nomirror\n", x_extent,
            y_extent);
    if (as_text) {
        write_text_image(script, image, range, x_extent, y_extent);
        return;
    }
    fputs(image->ink ? "set palette defined (0 'white', 1 'black')\nunset colorbox\n"
                     : "set palette defined (0 '#440154', 1 '#3b528b', 2 '#21918c', 3 '#5ec962', "
                       "4 '#fde725')\n",
          script);
    // Gnuplot needs two cells each way, so a single one is drawn as two.
    const size_t columns = PT_MAX(image->columns, 2), rows = PT_MAX(image->rows, 2);
    fputs("$cells << END\n", script);
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            fprintf(script, "%.7g%c",
                    image->values[row % image->rows * image->columns + column % image->columns],
                    column + 1 < columns ? ' ' : '\n');
    fprintf(script,
            "END\nset cbrange [%.17g:%.17g]\n"
            "plot $cells matrix using (($1+0.5)*%.17g):(($2+0.5)*%.17g):3 with image notitle\n",
            range.low, range.high, x_extent / (double)columns, y_extent / (double)rows);
}

ParitasStatus paritas_plot_image(const ParitasPicture *picture, const ParitasImage *image,
                                 ParitasError *error) {
    PT_REQUIRE(image->rows && image->columns && image->columns <= MAX_PIXELS / image->rows, error,
               "an image has 1 to %d cells, not %zu x %zu", MAX_PIXELS, image->rows,
               image->columns);
    const double aspect =
        or_default(image->y_extent, image->rows) / or_default(image->x_extent, image->columns);
    const double shown = fmin(fmax(aspect, 0.2), 1.2);
    const GnuplotJob job = {.picture = picture,
                            .width = 1000,
                            .height = 120 + (int)(800 * shown),
                            .text_width = TEXT_WIDTH,
                            .text_height = 7 + (int)(28 * shown),
                            .write = write_image,
                            .content = image,
                            .count = image->rows * image->columns};
    return pt_gnuplot_draw(&job, error);
}
