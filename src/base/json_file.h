// Reading the project's versioned JSON files.
#pragma once

#include <jansson.h>

#include "paritas/status.h"

typedef struct JsonFormat {
    const char *name; // the value of "format"
    const char *noun; // for messages, such as "tuning"
    int version;
    int max_mebibytes;
} JsonFormat;

// Parses the file, which may start with a byte-order mark, and checks its format and version.
// `root` starts as NULL. Release it after a failure too.
ParitasStatus pt_json_load(const char *path, const JsonFormat *format, json_t **root,
                           ParitasError *error);
