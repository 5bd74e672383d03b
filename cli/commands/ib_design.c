#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "frames/frames.h"

static const char *output_path;
static ParitasPicture picture = {.title = "Density evolution at the design Eb/N0"};
static ParitasSchedule schedule = PARITAS_FLOODING;
static int iterations = 25;

static const Option tables_options[] = {
    OPTION_TITLE("Tables"),
    OPTION_TEXT("-o --output-file", "FILE", &output_path, "the tables as JSON; default none"),
    OPTION_INT("--iterations", "N", &iterations, 1, 1000, "default 25"),
    OPTION_CHOICE("--schedule", "layered|flooding", &schedule, "default flooding"),
    OPTION_TEXT("--plot", "FILE", &picture.path,
                "mutual information by iteration, as .png, .svg, .pdf or .txt"),
    {0},
};

static void plot(const ParitasIbArrays *arrays) {
    double *counts = allocate((size_t)iterations, sizeof *counts);
    for (int i = 0; i < iterations; i++)
        counts[i] = i + 1;
    const ParitasSeries series = {
        .count = (size_t)iterations, .x = counts, .y = arrays->information};
    const ParitasPanel panel = {.x_label = "iteration",
                                .y_label = "information in a message, bits",
                                .series = &series,
                                .series_count = 1};
    check(paritas_plot_lines(&picture, &panel, 1, &cli_error));
    free(counts);
}

static void print_as_json(const ParitasIbArrays *arrays) {
    json_t *information = json_array();
    for (int i = 0; i < iterations; i++)
        json_array_append_new(information, json_finite(arrays->information[i]));
    print_json(json_pack("{so so si si so}", "design_ebn0_db", json_finite(arrays->design_ebn0_db),
                         "threshold_ebn0_db", json_finite(arrays->threshold_ebn0_db), "bits",
                         arrays->bits, "iterations", iterations, "information", information));
}

static void print_as_text(const ParitasIbArrays *arrays, FILE *stream) {
    if (isnan(arrays->threshold_ebn0_db))
        fprintf(stream, "threshold     none within %d iterations\n", iterations);
    else
        fprintf(stream, "threshold     %.2f dB, within %d iterations\n", arrays->threshold_ebn0_db,
                iterations);
    fprintf(stream, "design Eb/N0  %.2f dB\n", arrays->design_ebn0_db);
    fprintf(stream, "information   %.4f bits after the first iteration, %.4f after the last\n",
            arrays->information[0], arrays->information[iterations - 1]);
}

static ExitStatus run(char **operands) {
    const bool piped = output_path && is_standard_stream(output_path);
    if (piped && json_wanted)
        fail_input("--json and the tables cannot both go to standard output");
    if (picture.path)
        check(paritas_picture_check(&picture, &cli_error));
    refuse_overwriting(output_path, operands[0]);
    refuse_overwriting(picture.path, operands[0]);
    refuse_overwriting(picture.path, output_path);
    ParitasCode *code = open_code(operands[0]);
    FILE *output = output_path ? open_output(output_path) : NULL;
    ParitasIbTables *tables = design_tables(code, schedule, iterations);
    if (output) {
        check(paritas_ib_write(tables, output, &cli_error));
        close_output(output);
    }
    const ParitasIbArrays *arrays = paritas_ib_arrays(tables);
    if (picture.path)
        plot(arrays);
    if (json_wanted)
        print_as_json(arrays);
    else
        print_as_text(arrays, piped ? stderr : stdout);
    paritas_ib_destroy(tables);
    paritas_code_destroy(code);
    return EXIT_DONE;
}

const Command ib_design_command = {
    .name = "ib design",
    .operands = "CODE",
    .summary = "Design the tables of an information-bottleneck decoder",
    .details = "The threshold is the lowest Eb/N0 at which density evolution brings the messages'\n"
               "error rate to 1e-4. Other commands take the tables with --tables FILE.",
    .examples = "paritas ib design wifi_1296_r1_2 -o wifi.json --plot wifi.png\n"
                "paritas ib design H.alist --form lookup --bits 3 --iterations 50 -o H.json",
    .groups = {tables_options, ib_design_options, json_options, code_options},
    .run = run,
};
