#include <string.h>

#include "arrays/arrays.h"
#include "cli.h"

static ParitasDevice *device;

ParitasCompute *open_compute(void) {
    const char *selector = device_selector();
    if (selector && strcmp(selector, "auto") == 0)
        selector = NULL;
    ParitasCompute *compute = NULL;
    check(paritas_device_open(selector, &device, &cli_error));
    check(paritas_compute_create(device, &compute, &cli_error));
    return compute;
}

const ParitasDeviceInfo *compute_device_info(void) {
    return paritas_device_info(device);
}

void close_compute(ParitasCompute *compute) {
    paritas_compute_destroy(compute);
    paritas_device_destroy(device);
}
