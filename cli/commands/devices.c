#include <stdlib.h>

#include "cli.h"
#include "device_list.h"

static json_t *list_platforms(void) {
    int capacity = 0, count = 0;
    check(paritas_list_platforms(NULL, 0, &capacity, &cli_error));
    ParitasPlatformInfo *infos = allocate(capacity, sizeof *infos);
    check(paritas_list_platforms(infos, capacity, &count, &cli_error));
    json_t *platforms = json_array();
    for (const ParitasPlatformInfo *info = infos; info < infos + MIN(count, capacity); info++) {
        json_array_append_new(platforms,
                              json_pack("{ss ss ss si}", "name", info->name, "vendor", info->vendor,
                                        "version", info->version, "devices", info->device_count));
        if (info->device_count == 0)
            notice("the OpenCL platform %s has no usable device", info->name);
    }
    if (count == 0)
        notice("no OpenCL platform found: a GPU needs its driver and ocl-icd-libopencl1");
    free(infos);
    return platforms;
}

static ExitStatus run(char **operands) {
    (void)operands;
    json_t *devices = list_devices();
    json_t *platforms = list_platforms();
    if (json_wanted)
        print_json(json_pack("{sO sO}", "devices", devices, "platforms", platforms));
    else
        print_devices(stdout, devices, false);
    json_decref(devices);
    json_decref(platforms);
    return EXIT_DONE;
}

const Command devices_command = {
    .name = "devices",
    .summary = "List the CPU and every OpenCL platform and device",
    .details = "Other commands take an id or part of a name as --device.",
    .examples = "paritas devices\nparitas devices --json",
    .groups = {json_options},
    .run = run,
};
