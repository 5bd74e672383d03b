// BPSK over Gaussian noise of deviation `sigma`, seen through a symmetric quantiser.
#pragma once

#include "ib/quantiser.h"

enum { PT_IB_CHANNEL_BINS = 2000 };

// The classes - 1 positive thresholds, in LLR, that keep the most information.
void pt_channel_thresholds(Quantiser *quantiser, double sigma, int classes, double *thresholds);

// The density of the symbols that any rising thresholds give.
void pt_channel_density(double sigma, const double *thresholds, int classes, Pair *density);
