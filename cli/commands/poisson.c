#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "arrays/arrays.h"
#include "cli.h"
#include "frames/frames.h"

static const char *input_path, *output_path, *boundary_path, *guess_path, *plot_path;
static double spacing = 1, rtol;
static int max_cycles, pre_sweeps, post_sweeps, demo_points, demo_is_single;
static bool full_multigrid = true;

static const Option options[] = {
    OPTION_TITLE("Problem"),
    OPTION_TEXT("-i --input", "FILE", &input_path, "f, in 2 or 3 dimensions, float32 or float64"),
    OPTION_TEXT("-o --output", "FILE", &output_path, "u, as .npy; default standard output"),
    OPTION_REAL("--spacing", "H", &spacing, 0, INFINITY, "between points; default 1"),
    OPTION_TEXT("--boundary", "FILE", &boundary_path,
                "an array like f, whose outer points are used; default 0"),
    OPTION_INT("--demo", "POINTS", &demo_points, 3, 4097,
               "solve a known problem on [-1, 1]^3, and on coarser grids"),
    OPTION_CHOICE("--precision", "float64|float32", &demo_is_single,
                  "of the demo; default float64"),
    OPTION_TEXT("--plot", "FILE", &plot_path, "the middle slice of u, as .png, .svg, .pdf or .txt"),
    OPTION_TITLE("Solver"),
    OPTION_REAL("--rtol", "X", &rtol, 0, INFINITY,
                "relative residual; default 1e-10 (float32: 1e-5), or the rounding floor"),
    OPTION_INT("--max-cycles", "N", &max_cycles, 1, PARITAS_POISSON_MAX_CYCLES, "default 30"),
    OPTION_INT("--pre-sweeps", "N", &pre_sweeps, 0, 100, "default 2"),
    OPTION_INT("--post-sweeps", "N", &post_sweeps, 0, 100, "default 2"),
    OPTION_TEXT("--guess", "FILE", &guess_path,
                "an array like f, whose inner points are the start"),
    OPTION_NEGATED_FLAG("--no-full-multigrid", &full_multigrid, "start with a V-cycle from 0"),
    {0},
};

static double item(const Array *array, size_t i) {
    const void *items = array->items.host;
    return array->items.type == PARITAS_TYPE_FLOAT32 ? ((const float *)items)[i]
                                                     : ((const double *)items)[i];
}

static void set_item(const Array *array, size_t i, double value) {
    if (array->items.type == PARITAS_TYPE_FLOAT32)
        ((float *)array->items.host)[i] = (float)value;
    else
        ((double *)array->items.host)[i] = value;
}

static bool is_on_boundary(const Array *array, size_t i) {
    for (int axis = array->dimensions - 1; axis >= 0; i /= array->shape[axis--])
        if (i % array->shape[axis] == 0 || i % array->shape[axis] == array->shape[axis] - 1)
            return true;
    return false;
}

static Array read_grid(const char *path) {
    refuse_overwriting(output_path, path);
    const Array array = read_array(path);
    const char *name = is_standard_stream(path) ? "the input" : path;
    if (array.items.type != PARITAS_TYPE_FLOAT32 && array.items.type != PARITAS_TYPE_FLOAT64)
        fail_input("%s is %s; it must be float32 or float64", name,
                   paritas_type_info(array.items.type)->name);
    if (array.dimensions != 2 && array.dimensions != 3)
        fail_input("%s must have 2 or 3 dimensions, not %d", name, array.dimensions);
    return array;
}

static double finite_item(const Array *array, size_t i, const char *name) {
    if (!isfinite(item(array, i)))
        fail_input("%s is not finite at the flat index %zu", name, i);
    return item(array, i);
}

// Copies the file's boundary points, or its inner ones.
static void take_points(const char *path, bool boundary, const Array *u) {
    if (!path)
        return;
    const Array from = read_grid(path);
    if (from.dimensions != u->dimensions || memcmp(from.shape, u->shape, sizeof u->shape) != 0)
        fail_input("%s must have the shape of the right-hand side", path);
    for (size_t i = 0; i < u->count; i++)
        if (is_on_boundary(u, i) == boundary)
            set_item(u, i, finite_item(&from, i, path));
    free(from.items.host);
}

static ParitasPoissonReport solve(ParitasCompute *compute, const Array *f, const Array *u,
                                  double h) {
    ParitasPoissonSettings settings = paritas_poisson_defaults();
    settings.dimensions = f->dimensions;
    for (int axis = 0; axis < f->dimensions; axis++) {
        settings.shape[axis] = f->shape[axis];
        settings.spacing[axis] = h;
    }
    settings.rtol = rtol;
    settings.max_cycles = option_given(&max_cycles) ? max_cycles : settings.max_cycles;
    settings.pre_sweeps = option_given(&pre_sweeps) ? pre_sweeps : settings.pre_sweeps;
    settings.post_sweeps = option_given(&post_sweeps) ? post_sweeps : settings.post_sweeps;
    settings.full_multigrid = full_multigrid;
    settings.has_guess = guess_path != NULL;
    ParitasPoissonReport report;
    check(paritas_poisson(compute, &settings, &f->items, &u->items, &report, &cli_error));
    return report;
}

// The demo's solution is the product of these over the three axes, so f = (4 + 9 + 16) u.
static double demo_factor(int axis, size_t i, size_t points) {
    return sin((2 + axis) * (2.0 * (double)i / (double)(points - 1) - 1) + 1);
}

// Leaves the solution in `u`, and returns its largest error.
static double solve_demo(ParitasCompute *compute, size_t points, Array *u,
                         ParitasPoissonReport *report) {
    *u = (Array){.items.type = demo_is_single ? PARITAS_TYPE_FLOAT32 : PARITAS_TYPE_FLOAT64,
                 .dimensions = 3,
                 .shape = {points, points, points}};
    Array f = *u;
    allocate_array(u);
    allocate_array(&f);
    double *along_row = allocate(points, sizeof *along_row);
    for (size_t x = 0; x < points; x++)
        along_row[x] = demo_factor(2, x, points);
    for (size_t row = 0; row < points * points; row++) {
        const double factor =
            demo_factor(0, row / points, points) * demo_factor(1, row % points, points);
        for (size_t x = 0; x < points; x++) {
            set_item(u, row * points + x, factor * along_row[x]); // only the boundary is read
            set_item(&f, row * points + x, 29 * factor * along_row[x]);
        }
    }
    *report = solve(compute, &f, u, 2 / (double)(points - 1));
    double largest = 0;
    for (size_t i = 0; i < u->count; i++)
        largest = fmax(largest, fabs(item(u, i) - item(&f, i) / 29));
    free(along_row);
    free(f.items.host);
    return largest;
}

static void check_demo_fits(size_t points) {
    const double bytes = pow((double)points, 3) * (demo_is_single ? 4 : 8);
    const ParitasDeviceInfo *info = compute_device_info();
    if (bytes > (double)info->max_buffer_bytes || 3.5 * bytes > (double)info->global_bytes)
        fail_system("the demo needs %.1f GB, more than the memory of %s allows", 3.5e-9 * bytes,
                    info->name);
}

static json_t *run_demo(ParitasCompute *compute, Array *u, ParitasPoissonReport *report) {
    check_demo_fits((size_t)demo_points);
    json_t *grids = json_array();
    double coarser_cells = 0;
    double coarser_error = 0;
    if (!json_wanted)
        puts("points  largest error  order");
    for (int halvings = 2; halvings >= 0; halvings--) {
        const int cells = (demo_points - 1) >> halvings;
        if (cells < 4 && halvings > 0)
            continue;
        free(u->items.host);
        const double error = solve_demo(compute, (size_t)cells + 1, u, report);
        const double order =
            coarser_cells > 0 ? log(coarser_error / error) / log(cells / coarser_cells) : NAN;
        json_array_append_new(grids, json_pack("{si so so}", "points", cells + 1, "max_error",
                                               json_finite(error), "order", json_finite(order)));
        if (!json_wanted)
            printf(isnan(order) ? "%6d  %13.3e\n" : "%6d  %13.3e  %5.2f\n", cells + 1, error,
                   order);
        coarser_cells = cells;
        coarser_error = error;
    }
    return grids;
}

static void run_files(ParitasCompute **compute, Array *u, ParitasPoissonReport *report) {
    const Array f = read_grid(input_path);
    for (size_t i = 0; i < f.count; i++)
        finite_item(&f, i, "the right-hand side");
    *u = f;
    check_array_output(output_path, u);
    allocate_array(u);
    take_points(boundary_path, true, u);
    take_points(guess_path, false, u);
    *compute = open_compute();
    *report = solve(*compute, &f, u, spacing);
    free(f.items.host);
}

static void plot_slice(const ParitasPicture *picture, const Array *u) {
    enum { MOST = 1024 };
    const size_t height = u->shape[u->dimensions - 2];
    const size_t width = u->shape[u->dimensions - 1];
    const size_t first = u->count / height / width / 2 * height * width;
    const size_t rows = height < MOST ? height : MOST;
    const size_t columns = width < MOST ? width : MOST;
    float *values = allocate(rows * columns, sizeof *values);
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < columns; x++)
            values[y * columns + x] =
                (float)item(u, first + y * height / rows * width + x * width / columns);
    const ParitasImage image = {values, rows,          columns,        "column",
                                "row",  (double)width, (double)height, false};
    check(paritas_plot_image(picture, &image, &cli_error));
    free(values);
}

static void print_report(const ParitasPoissonReport *report, json_t *demo) {
    if (!json_wanted) {
        json_decref(demo);
        // Standard output may carry the solution.
        FILE *out = demo_points || !is_standard_stream(output_path) ? stdout : stderr;
        for (int cycle = 0; cycle < report->cycles; cycle++)
            fprintf(out, "cycle %2d  relative residual %.3e\n", cycle + 1,
                    report->residuals[cycle]);
        fprintf(out, "%.3g ms, %.3g cells/s, %.3g GB/s on %s\n", 1e3 * report->seconds,
                report->cells_per_second, 1e-9 * report->bytes_per_second,
                compute_device_info()->name);
        return;
    }
    json_t *residuals = json_array();
    for (int cycle = 0; cycle < report->cycles; cycle++)
        json_array_append_new(residuals, json_finite(report->residuals[cycle]));
    print_json(json_pack("{sb si sf so so sf sf sf ss so*}", "converged", report->converged,
                         "cycles", report->cycles, "relative_residual", report->relative_residual,
                         "rtol", json_finite(report->rtol), "residuals", residuals, "seconds",
                         report->seconds, "cells_per_second", report->cells_per_second,
                         "bytes_per_second", report->bytes_per_second, "device",
                         compute_device_info()->name, "demo", demo));
}

static ExitStatus run(char **operands) {
    (void)operands;
    if (demo_points && (input_path || boundary_path || guess_path || option_given(&spacing)))
        fail_input(
            "--demo makes its own problem: it takes no -i, --boundary, --guess or --spacing");
    if (!demo_points && option_given(&demo_is_single))
        fail_input("--precision is for --demo; otherwise the type of f decides");
    if (option_given(&rtol) && rtol == 0)
        fail_input("--rtol must be above 0");
    const ParitasPicture picture = {.path = plot_path, .title = "u"};
    if (plot_path)
        check(paritas_picture_check(&picture, &cli_error));
    ParitasCompute *compute = NULL;
    ParitasPoissonReport report = {0};
    Array u = {.items.type = PARITAS_TYPE_FLOAT64};
    json_t *demo = NULL;
    if (demo_points) {
        if (output_path)
            check_array_output(output_path, &u);
        compute = open_compute();
        demo = run_demo(compute, &u, &report);
    } else {
        run_files(&compute, &u, &report);
    }
    if (output_path || !demo_points)
        write_array(output_path, &u);
    if (plot_path)
        plot_slice(&picture, &u);
    print_report(&report, demo);
    if (!report.converged)
        notice("the tolerance %.3g was not reached: the relative residual is %.3g after %d cycles",
               report.rtol, report.relative_residual, report.cycles);
    close_compute(compute);
    free(u.items.host);
    return report.converged ? EXIT_DONE : EXIT_FRAME_FAILED;
}

const Command poisson_command = {
    .name = "poisson",
    .summary = "Solve -laplace(u) = f by multigrid on an OpenCL device",
    .details = "Both arrays include the boundary points. If the tolerance is not reached, u is\n"
               "written all the same and the exit status is 1.",
    .examples = "paritas poisson -i f.npy -o u.npy --spacing 0.01 --boundary walls.npy\n"
                "paritas poisson --demo 129 --plot slice.png",
    .groups = {options, device_options, json_options},
    .run = run,
};
