#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "frames/frames.h"
#include "simulation_options.h"

static const char *output_path, *label_list;

static const Option options[] = {
    OPTION_TITLE("Options"),
    OPTION_TEXT("-o --output", "PICTURE", &output_path,
                ".png, .svg, .pdf or .txt; default the terminal"),
    OPTION_TEXT("--labels", "A;B", &label_list, "one for each file; default its name"),
    {0},
};

// The labels point into `list` or `paths`.
static void choose_labels(char *list, char **paths, size_t count, const char **labels) {
    for (size_t i = 0; i < count; i++) {
        labels[i] = label_list ? strsep(&list, ";") : basename(paths[i]);
        if (label_list && (!labels[i] || (i + 1 == count && list)))
            fail_input("--labels needs %zu texts with ';' between them, one for each file", count);
        for (size_t other = 0; !label_list && other < count; other++)
            if (other != i && !strcmp(basename(paths[other]), basename(paths[i])))
                labels[i] = paths[i];
    }
}

static ExitStatus run(char **paths) {
    size_t count = 0;
    while (paths[count])
        count++;
    char *list = strdupa(label_list ? label_list : "");
    const char **labels = allocate(count, sizeof *labels);
    ParitasCurve **curves = allocate(count, sizeof(ParitasCurve *));
    choose_labels(list, paths, count, labels);
    for (size_t i = 0; i < count; i++) {
        refuse_overwriting(output_path, paths[i]);
        check(paritas_curve_load(paths[i], &curves[i], &cli_error));
        size_t points;
        paritas_curve_points(curves[i], &points);
        if (!points)
            fail_input("%s has no points yet", paths[i]);
    }
    const ParitasPicture picture = open_picture(output_path);
    ParitasCurvePlot plot = curve_plot();
    plot.labels = labels;
    check(paritas_plot_curves(&picture, (const ParitasCurve *const *)curves, count, &plot,
                              &cli_error));
    for (size_t i = 0; i < count; i++)
        paritas_curve_destroy(curves[i]);
    free(curves);
    free(labels);
    return EXIT_DONE;
}

const Command plot_command = {
    .name = "plot",
    .operands = "FILE...",
    .summary = "Draw saved error-rate curves in one picture",
    .details = "A file is from simulate, or a table with columns such as ebn0_db, fer and ber.",
    .examples = "paritas plot nr.csv\n"
                "paritas plot ours.csv published.tsv --capacity -o curves.png",
    .groups = {options, curve_plot_options},
    .run = run,
};
