#include "paritas/status.h"

const char *paritas_version(void) {
    return PARITAS_VERSION;
}
