#include <stdlib.h>

#include "cli.h"

static const char *selector;

const Option device_options[] = {
    OPTION_TITLE("Device"),
    OPTION_TEXT("--device", "auto|cpu|gpu|opencl|opencl:N|PART-OF-NAME|menu", &selector,
                "default $PARITAS_DEVICE, or auto: the faster one for the job"),
    {0},
};

const char *device_selector(void) {
    if (!selector)
        selector = getenv("PARITAS_DEVICE");
    return selector && *selector ? selector : NULL;
}
