#include "decode/cpu/ib.h"

#include <string.h>

#include "decode/cpu/kernels.h"

void pt_place_ib_rings(Layout *layout) {
    const Plan *plan = layout->plan;
    const Offset lane = (Offset)layout->frames, buffer = layout->buffer_bytes;
    // Without rotations, a node can overwrite what it has read.
    const bool two_rings = plan->ib->lookup && plan->z > 1;
    layout->ib_channel = pt_layout_reserve(layout, (size_t)plan->stored_columns * buffer);
    Offset next = pt_layout_reserve(layout, (size_t)plan->edge_count * buffer * (1 + two_rings));
    for (int32_t e = 0; e < plan->edge_count; e++, next += buffer * (1 + two_rings)) {
        const PlanEdge *edge = &plan->edges[e];
        layout->ib_edges[e] =
            (IbEdge){next, next + two_rings * buffer, layout->blocks[edge->column].ring.at,
                     (Offset)edge->shift * lane,
                     edge->gap_lane >= 0 ? (Offset)edge->gap_lane * lane : PT_NO_GAP};
    }
}

void pt_take_ib_rules(Sweep *sweep) {
    const IbPlan *ib = sweep->layout->plan->ib;
    const size_t classes = (size_t)ib->arrays.row_classes;
    Rule *rules = (Rule *)(sweep->memory + sweep->layout->ib_rules);
    for (size_t c = 0; c < classes; c++)
        memcpy(rules[c].table, ib->rules + ((size_t)sweep->iteration * classes + c) * PT_IB_LEVELS,
               PT_IB_LEVELS);
    sweep->rules = rules;
}
