#pragma once

#include "ib/ensemble.h"
#include "paritas/ib.h"

// paritas_ib_design, with a say in how closely density evolution follows the code.
ParitasStatus pt_ib_design(const ParitasCode *code, const ParitasIbSettings *settings,
                           Sharing sharing, ParitasIbTables **tables, ParitasError *error);
