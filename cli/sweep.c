#include <math.h>
#include <stdlib.h>

#include "output.h"
#include "simulation_options.h"

static double read_number(const char *option, const char *text, const char **at) {
    char *end;
    const double value = strtod(*at, &end);
    if (end == *at || !isfinite(value) || (*end && *end != ',' && *end != ':'))
        fail_input("%s takes numbers as in 1.0,1.5 or 0:2:0.25 (start:stop:step), not '%s'", option,
                   text);
    *at = end;
    return value;
}

double *parse_sweep(const char *option, const char *text, size_t *count) {
    double *values = allocate(PARITAS_MAX_POINTS, sizeof *values);
    const char *at = text;
    *count = 0;
    do {
        double numbers[3];
        int parts = 0;
        do
            numbers[parts++] = read_number(option, text, &at);
        while (parts < 3 && *at == ':' && at++);
        if (parts == 2 || *at == ':')
            fail_input("%s %s: a range is start:stop:step, as in 0:2:0.25", option, text);
        const double start = numbers[0], step = parts == 3 ? numbers[2] : 1;
        const double steps = parts == 3 ? (numbers[1] - start) / step : 0;
        if (step == 0 || steps < 0)
            fail_input("%s %s: steps of %g never lead from %g to %g (a range is start:stop:step)",
                       option, text, step, start, numbers[1]);
        // MATLAB's start:step:stop would quietly give one point.
        if (steps > 0 && steps < 1 - 1e-9)
            fail_input("%s %s: the step %g is longer than the range (a range is start:stop:step)",
                       option, text, step);
        if ((double)*count + steps + 1 > PARITAS_MAX_POINTS)
            fail_input("%s %s is beyond the limit of %d points", option, text, PARITAS_MAX_POINTS);
        for (int i = 0; i <= steps + 1e-9; i++) {
            const double value = start + i * step;
            values[(*count)++] = i && fabs(value) < 1e-9 * fabs(step) ? 0 : value;
        }
    } while (*at++);
    return values;
}
