#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "arrays/arrays.h"
#include "cli.h"

#define OPERATIONS "sum|min|max|argmin|argmax|dot|norm|custom"

static const char *input_path, *second_path;
static ParitasReduction reduction;

static const Option options[] = {
    OPTION_TITLE("Reduction"),
    OPTION_TEXT("-i --input", "FILE", &input_path,
                ".npy, .png, text, or raw .f32 .i16 .i8 .u8; default standard input"),
    OPTION_TEXT("--with", "FILE", &second_path, "the second array, for dot or --map"),
    OPTION_CHOICE("--accumulator",
                  "default|int8|uint8|int16|uint16|int32|uint32|int64|uint64|float16|float32|"
                  "float64|complex64|complex128",
                  &reduction.accumulator, "default: 64 bits for integers, else the array's type"),
    OPTION_TEXT("--combine", "EXPRESSION", &reduction.combine, "for custom: OpenCL C, of a and b"),
    OPTION_TEXT("--initial", "EXPRESSION", &reduction.initial, "for custom: the starting value"),
    OPTION_TEXT("--map", "EXPRESSION", &reduction.map,
                "for custom: of the items x and y at position i; default x"),
    {0},
};

// JSON has no word for NaN or infinity, so they are null there, and `text` tells which.
static void print_result(const ParitasReduced *result, size_t count) {
    const ParitasTypeInfo *type = paritas_type_info(result->type);
    const bool is_float = type->kind == 'f' || type->kind == 'c';
    const bool has_position = reduction.operation == PARITAS_REDUCE_ARGMIN ||
                              reduction.operation == PARITAS_REDUCE_ARGMAX;
    const int digits = type->size / (type->kind == 'c' ? 2 : 1) == 4 ? 9 : 17;
    char text[64];
    if (is_float)
        snprintf(text, sizeof text, type->kind == 'c' ? "%.*g%+.*gj" : "%.*g", digits,
                 isnan(result->real) ? NAN : result->real, digits, result->imaginary);
    else
        snprintf(text, sizeof text, type->kind == 'i' ? "%" PRId64 : "%" PRIu64, result->integer);
    if (!json_wanted) {
        if (has_position)
            snprintf(text, sizeof text, "%" PRIu64, result->position);
        puts(text);
        return;
    }
    const bool fits_integer = type->kind == 'i' || (!is_float && result->integer >= 0);
    json_t *object = json_pack(
        "{so ss ss sI ss}", "value",
        fits_integer ? json_integer(result->integer) : json_finite(result->real), "text", text,
        "type", type->name, "count", (json_int_t)count, "device", compute_device_info()->name);
    if (type->kind == 'c')
        json_object_set_new(object, "imaginary", json_finite(result->imaginary));
    if (has_position)
        json_object_set_new(object, "position", json_integer((json_int_t)result->position));
    print_json(object);
}

static ExitStatus run(char **operands) {
    const int operation = choice_index(OPERATIONS, operands[0]);
    if (operation < 0)
        fail_input("there is no reduction '%s'; choose from " OPERATIONS, operands[0]);
    reduction.operation = (ParitasReduceOperation)operation;
    const bool custom = operation == PARITAS_REDUCE_CUSTOM;
    if (custom ? !reduction.combine || !reduction.initial
               : reduction.combine || reduction.initial || reduction.map)
        fail_input(
            "'custom' needs --combine and --initial; no other reduction takes them or --map");
    if (!custom && (operation == PARITAS_REDUCE_DOT) != (second_path != NULL))
        fail_input("'dot' needs --with, and only 'custom' takes it too");
    const Array x = read_array(input_path);
    const Array y = second_path ? read_array(second_path) : (Array){.count = x.count};
    if (y.count != x.count)
        fail_input("the arrays differ in length: %zu and %zu", x.count, y.count);
    ParitasCompute *compute = open_compute();
    ParitasReduced result;
    check(paritas_reduce(compute, &reduction, &x.items, second_path ? &y.items : NULL, x.count,
                         &result, &cli_error));
    print_result(&result, x.count);
    close_compute(compute);
    free(x.items.host);
    free(y.items.host);
    return EXIT_DONE;
}

const Command reduce_command = {
    .name = "reduce",
    .operands = "OPERATION",
    .summary = "Reduce an array to one value on an OpenCL device",
    .details = "OPERATION is one of " OPERATIONS ".",
    .examples = "paritas reduce sum -i samples.npy\n"
                "paritas reduce dot -i x.npy --with y.npy --accumulator float64\n"
                "paritas reduce custom -i x.npy --map 'fabs(x)' --combine 'fmax(a, b)' --initial 0",
    .groups = {options, device_options, json_options},
    .run = run,
};
