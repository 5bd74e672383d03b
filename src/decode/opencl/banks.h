// Local memory has 32 banks, and a warp's access takes as long as its busiest bank.
#pragma once

#include <stdint.h>

enum { PT_MAX_SPREAD_DEGREE = 64 };

// `table` holds `edges` rows of `lanes` word indices, a multiple of 32. Exchanges checks between
// lanes, and reorders the first `degree` edges of each, so that warps meet few conflicts. An index
// below `lanes` is a lane's own word, and stays that.
void pt_spread_over_banks(uint32_t *table, uint32_t lanes, uint32_t edges, uint32_t degree);
