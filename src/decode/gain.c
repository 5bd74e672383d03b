#include "decode/gain.h"

// Short runs of iterations need about this much more information than the rate, times R (1 - R).
static const float GAP_TO_CAPACITY = 0.42F;

static float positions_in(const PlanMap *map) {
    int64_t count = 0;
    for (int32_t i = 0; i < map->run_count; i++)
        count += map->runs[i].length;
    return (float)count;
}

float pt_weak_share(const Plan *plan) {
    const float positions = (float)plan->columns * (float)plan->z;
    const float k =
        positions - (float)plan->row_count * (float)plan->z - positions_in(&plan->known);
    const float length = plan->input.repeats ? positions : (float)plan->input.length;
    const float rate = PT_MIN(PT_MAX(k / length, 0.1F), 0.95F);
    return (1 - rate) * (1 - GAP_TO_CAPACITY * rate);
}
