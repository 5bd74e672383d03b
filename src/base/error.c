#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void pt_set_error(ParitasError *error, ParitasStatus status, const char *format, ...) {
    if (!error)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
