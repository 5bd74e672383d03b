#pragma once

#include <math.h>

// Unlike assert_float_equal, this fails on NaN and infinity.
#define assert_near(got, wanted, tolerance)                                        \
    do {                                                                           \
        if (!(fabs((double)(got) - (wanted)) <= (tolerance)))                      \
            fail_msg("got %.9g instead of %.9g", (double)(got), (double)(wanted)); \
    } while (0)
