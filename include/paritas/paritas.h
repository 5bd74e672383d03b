// The whole public API.
#ifndef PARITAS_H
#define PARITAS_H

#include "paritas/channel.h"
#include "paritas/code.h"
#include "paritas/compute.h"
#include "paritas/curve.h"
#include "paritas/decoder.h"
#include "paritas/file.h"
#include "paritas/ib.h"
#include "paritas/nr.h"
#include "paritas/opencl.h"
#include "paritas/plot.h"
#include "paritas/png.h"
#include "paritas/simulation.h"
#include "paritas/status.h"
#include "paritas/tuning.h"

#endif
