// The options that describe a 5G transport block.
#pragma once

#include "options.h"
#include "paritas/paritas.h"

extern const Option nr_options[];

// As those options ask. Fails unless they describe a transport block.
ParitasNrFormat nr_format(ParitasNrGeometry *geometry);
