// The processors that --device can name.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

// An array of objects: first the CPU, then each OpenCL device.
json_t *list_devices(void);
void print_devices(FILE *stream, const json_t *devices, bool numbered);
