// Any bytes as a curve and as a constellation. A curve that loads must survive being saved.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "paritas/simulation.h"

static void fill(int file, const void *data, size_t size) {
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int file = memfd_create("input", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    fill(file, data, size);

    ParitasChannel *channel = NULL;
    paritas_channel_create(&(ParitasChannelSettings){.modulation = path}, &channel, NULL);
    paritas_channel_destroy(channel);

    ParitasCurve *curve = NULL;
    char *text;
    if (paritas_curve_load(path, &curve, NULL) == PARITAS_OK) {
        if (paritas_curve_text(curve, (ParitasCurveFormat)(size % 2), &text, NULL) != PARITAS_OK)
            abort();
        free(text);
    }
    paritas_curve_destroy(curve);
    close(file);
    return 0;
}
