// What a command's file includes. It defines a Command, which commands.h lists.
#pragma once

#include "options.h"
#include "output.h"
#include "shared_options.h"

typedef struct Command {
    const char *name;     // one word, or two such as "nr encode"
    const char *operands; // such as "CODE", or "FILE..." for one or more; NULL for none
    const char *summary;  // one line, with no full stop
    const char *details;  // may be NULL
    const char *examples; // one a line
    const Option *groups[12];
    // `operands` is as long as the field above asks, and ends with NULL.
    ExitStatus (*run)(char **operands);
} Command;

// As it could be typed again in a shell; cut short beyond 4095 bytes.
extern char command_line[];

#define COMMAND(name) extern const Command name##_command;
#include "commands.h"
#undef COMMAND
