// The built-in codes.
#pragma once

#include "code/build.h"

// Either a graph and its size, or, where `rate_matched`, a block of k bits sent as n.
typedef struct NrShape {
    int32_t graph, z, rows, filler;
    bool rate_matched;
    int32_t k, n;
} NrShape;

// Whether the name has one of NR's forms; the builder checks its numbers.
bool pt_nr_parse_name(const char *name, NrShape *shape);
CodeBuilder pt_nr_build; // from an NrShape

typedef struct StandardCode {
    const struct StandardTable *table;
    int32_t z;
} StandardCode;

bool pt_find_standard(const char *name, StandardCode *code);
CodeBuilder pt_standard_build; // from a StandardCode
