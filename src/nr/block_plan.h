// The plan of one code block, made in place in about a microsecond. NR has too many shapes to keep
// them all.
#pragma once

#include "decode/plan.h"
#include "nr/geometry.h"

typedef struct BlockShape {
    int32_t base_graph, lifting, rows;
    int32_t bits;         // K'
    uint64_t silent_rows; // those whose leaf has received nothing
} BlockShape;

// It points into itself, so it cannot be copied. Its input is the circular buffer as far as its
// rows reach, in int16; its output is the K' bits.
typedef struct BlockPlan {
    Plan plan;
    ParitasCode code; // only its graph is set
    NrGraph graph;
    PlanRow rows[46];
    PlanEdge edges[316];
    PlanRun input[66], known[22], output[22];
} BlockPlan;

void pt_block_plan_init(BlockPlan *made, const BlockShape *shape, Arithmetic arithmetic);

// The shape with the most rows.
BlockShape pt_largest_shape(int32_t base_graph, int32_t lifting);
