#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "device_list.h"

static const char *selector;

const Option device_options[] = {
    OPTION_TITLE("Device"),
    OPTION_TEXT("--device", "auto|cpu|gpu|opencl|opencl:N|PART-OF-NAME|menu", &selector,
                "default $PARITAS_DEVICE, or auto: the faster one for the job"),
    {0},
};

// Asks on the terminal, since the standard streams may carry frames.
static const char *ask_for_device(void) {
    static char id[32];
    FILE *terminal = fopen("/dev/tty", "r");
    if (!terminal)
        fail_input("--device menu needs a terminal; 'paritas devices' lists the names to give");
    json_t *devices = list_devices();
    print_devices(stderr, devices, true);
    const json_t *chosen = NULL;
    while (!chosen) {
        fprintf(stderr, "Device (1 to %zu): ", json_array_size(devices));
        char answer[64];
        if (!fgets(answer, sizeof answer, terminal))
            fail_input("no device was chosen");
        chosen = json_array_get(devices, strtoul(answer, NULL, 10) - 1);
    }
    snprintf(id, sizeof id, "%s", json_string_value(json_object_get(chosen, "id")));
    json_decref(devices);
    fclose(terminal);
    return id;
}

const char *device_selector(void) {
    if (!selector)
        selector = getenv("PARITAS_DEVICE");
    if (selector && !strcmp(selector, "menu"))
        selector = ask_for_device();
    return selector && *selector ? selector : NULL;
}
