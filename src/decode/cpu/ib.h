// What information-bottleneck decoders add to the CPU back end.
//
// Layered RCQ runs the rows of min-sum with other rules. Flooding takes all rows and then all
// columns. Each edge has a ring of messages in its row's turn; look-up tables add one of symbols in
// its column's turn.
#pragma once

#include "decode/cpu/layout.h"
#include "decode/ib_plan.h"

struct IbEdge {
    Offset to_variable, to_check;
    Offset home; // of its column
    Offset turn; // the column's lane that the row's first lane meets
    Offset gap;  // the row's lane that lacks the edge, or PT_NO_GAP
};

#define PT_NO_GAP UINT32_MAX

// Takes the rings of a flooding decoder from the layout's `work_bytes`, once the homes stand.
void pt_place_ib_rings(Layout *layout);

// Points the sweep at the rules of its iteration.
void pt_take_ib_rules(Sweep *sweep);
