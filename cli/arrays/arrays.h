// Whole arrays in files, for the commands that compute on them.
#pragma once

#include "options.h"
#include "paritas/paritas.h"

// In C order and the machine's byte order. Release `items.host` with free().
typedef struct Array {
    ParitasArray items;
    size_t count;
    int dimensions;
    uint64_t shape[PARITAS_NPY_MAX_DIMENSIONS];
    bool from_png;
} Array;

// Counts the items of `array->shape` and gives them zeroed memory.
void allocate_array(Array *array);
// NULL and "-" are standard input.
Array read_array(const char *path);
// Adds the numbers in `text` to a float64 array of one dimension. `place` starts a message.
void append_numbers(Array *array, const char *text, const char *place);

// Fails unless write_array() could write such an array there.
void check_array_output(const char *path, const Array *array);
void write_array(const char *path, const Array *array);

// On the OpenCL device that --device names. There, "cpu" is an OpenCL device too.
ParitasCompute *open_compute(void);
const ParitasDeviceInfo *compute_device_info(void);
void close_compute(ParitasCompute *compute);

bool has_extension(const char *path, const char *extension);
