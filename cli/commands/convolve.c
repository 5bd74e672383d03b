#include <stdlib.h>
#include <string.h>

#include "arrays/arrays.h"
#include "cli.h"
#include "frames/frames.h"

static const char *input_path, *output_path, *row_taps, *column_taps;
static double sigma;
static ParitasConvolution convolution;

static const Option options[] = {
    OPTION_TITLE("Convolution"),
    OPTION_TEXT("-i --input", "FILE", &input_path, ".npy, .png or text; default standard input"),
    OPTION_TEXT("-o --output", "FILE", &output_path,
                ".npy or .png; default .npy on standard output"),
    OPTION_TEXT("--row-filter", "TAPS", &row_taps,
                "along the last axis: numbers such as 1,2,1, or a file; default 1"),
    OPTION_TEXT("--column-filter", "TAPS", &column_taps, "along the axis before it; default 1"),
    OPTION_REAL("--gaussian", "SIGMA", &sigma, 0, 1e5, "a Gaussian blur as both filters"),
    OPTION_CHOICE("--mode", "same|full", &convolution.mode, "the output's size; default same"),
    OPTION_CHOICE("--edge", "zero|nearest|reflect|wrap", &convolution.edge,
                  "what lies outside the image; default zero"),
    {0},
};

static ParitasFilter filter_from_file(const char *path) {
    refuse_overwriting(output_path, path);
    const Array taps = read_array(path);
    if (taps.dimensions > 2 || (taps.dimensions == 2 && taps.shape[0] != 1 && taps.shape[1] != 1))
        fail_input("%s is no filter: it must be one row or one column", path);
    const ParitasTypeInfo *type = paritas_type_info(taps.items.type);
    const bool is_complex = type->kind == 'c';
    const ParitasNpyHeader part = {.kind = (char)(is_complex ? 'f' : type->kind),
                                   .item_size = type->size >> is_complex};
    double *values = allocate(taps.count << is_complex, sizeof *values);
    paritas_npy_to_double(&part, taps.items.host, taps.count << is_complex, values);
    free(taps.items.host);
    return (ParitasFilter){values, taps.count, is_complex};
}

static ParitasFilter make_filter(const char *text, const char *option) {
    if (option_given(&sigma)) {
        if (text)
            fail_input("give either --gaussian or %s", option);
        double *taps = NULL;
        size_t length = 0;
        check(paritas_gaussian_filter(sigma, &taps, &length, &cli_error));
        return (ParitasFilter){taps, length, false};
    }
    if (!text)
        return (ParitasFilter){0};
    if (has_extension(text, ".npy") || has_extension(text, ".txt") || has_extension(text, ".csv"))
        return filter_from_file(text);
    Array taps = {.count = 0};
    append_numbers(&taps, text, option);
    if (taps.count == 0)
        fail_input("%s has no taps", option);
    return (ParitasFilter){taps.items.host, taps.count, false};
}

// Otherwise a filter whose taps sum to 0 would make an opaque picture invisible.
static void keep_opaque(const Array *input, const Array *output) {
    if (!input->from_png || input->dimensions != 3 || input->shape[0] % 2)
        return;
    const size_t channels = input->shape[0];
    const size_t size = (size_t)paritas_type_info(input->items.type)->size;
    const unsigned char *bytes = input->items.host;
    for (size_t i = input->count / channels * (channels - 1) * size; i < input->count * size; i++)
        if (bytes[i] != 0xFF)
            return;
    const size_t plane = output->count / channels * size;
    memset((char *)output->items.host + plane * (channels - 1), 0xFF, plane);
}

// Fills in the sizes of `convolution`, and returns the output.
static Array size_up(const Array *input) {
    if (input->dimensions < 2)
        fail_input("the input has %d dimension%s; an image has 2, and a batch more",
                   input->dimensions, input->dimensions == 1 ? "" : "s");
    const int rows = input->dimensions - 2;
    convolution.height = input->shape[rows];
    convolution.width = input->shape[rows + 1];
    if (convolution.height == 0 || convolution.width == 0)
        fail_input("the image is empty");
    convolution.images = input->count / convolution.height / convolution.width;
    size_t height = 0;
    size_t width = 0;
    paritas_convolve_output_size(&convolution, &height, &width);
    Array output = *input;
    output.shape[rows] = height;
    output.shape[rows + 1] = width;
    check_array_output(output_path, &output);
    allocate_array(&output);
    return output;
}

static ExitStatus run(char **operands) {
    (void)operands;
    if (!row_taps && !column_taps && !option_given(&sigma))
        fail_input("give --row-filter, --column-filter or --gaussian");
    refuse_overwriting(output_path, input_path);
    convolution.row_filter = make_filter(row_taps, "--row-filter");
    convolution.column_filter = make_filter(column_taps, "--column-filter");
    const Array input = read_array(input_path);
    const Array output = size_up(&input);
    ParitasCompute *compute = open_compute();
    check(paritas_convolve(compute, &convolution, &input.items, &output.items, &cli_error));
    keep_opaque(&input, &output);
    write_array(output_path, &output);
    if (json_wanted)
        print_json(json_pack("{sI sI sI ss ss}", "images", (json_int_t)convolution.images, "height",
                             (json_int_t)output.shape[output.dimensions - 2], "width",
                             (json_int_t)output.shape[output.dimensions - 1], "type",
                             paritas_type_info(output.items.type)->name, "device",
                             compute_device_info()->name));
    close_compute(compute);
    free(input.items.host);
    free(output.items.host);
    free((void *)convolution.row_filter.taps);
    free((void *)convolution.column_filter.taps);
    return EXIT_DONE;
}

const Command convolve_command = {
    .name = "convolve",
    .summary = "Filter the columns and rows of images on an OpenCL device",
    .details = "The result is that of scipy.signal.convolve2d, in the input's type. Integers are\n"
               "rounded to nearest and saturate. Axes before the last two are a batch.",
    .examples = "paritas convolve -i photo.png -o soft.png --gaussian 2.5 --edge reflect\n"
                "paritas convolve -i x.npy -o y.npy --row-filter 1,2,1 --column-filter 1,0,-1",
    .groups = {options, device_options, json_options},
    .run = run,
};
