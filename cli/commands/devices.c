#include "cli.h"
#include "device_list.h"

static ExitStatus run(char **operands) {
    (void)operands;
    json_t *devices = list_devices();
    if (json_wanted)
        print_json(json_pack("{sO}", "devices", devices));
    else
        print_devices(stdout, devices, false);
    json_decref(devices);
    return EXIT_DONE;
}

const Command devices_command = {
    .name = "devices",
    .summary = "List the CPU and every OpenCL device",
    .details = "Other commands take an id or part of a name as --device.",
    .examples = "paritas devices\nparitas devices --json",
    .groups = {json_options},
    .run = run,
};
