// Information-bottleneck tables, checked against a plan and expanded for the back ends.
//
// RCQ is min-sum on whole numbers, with a table in place of weight and offset. Layered decoding
// follows plan.h and saturates v and P, and keeps of m the part that was added; flooding adds all
// messages to the channel's value exactly. Look-up tables keep a symbol on each edge, and give P
// from a table of their own. In every form, the posterior of a leaf is the least of its row's, with
// the sign that satisfies the row.
#pragma once

#include "decode/ib_tables.h"
#include "decode/plan.h"

enum { PT_IB_KNOWN = 127 };

struct IbPlan {
    ParitasIbArrays arrays;
    bool lookup;
    int32_t top; // posteriors saturate at -top - 1 and top
    int32_t cap; // a check reads a larger magnitude as this one
    // From a number of the input to a level, and from a posterior to an LLR; with their signs.
    float input_gain, output_gain;
    // By level: the value, or for look-up tables 1 + the symbol's magnitude. Level 0 gives 0.
    uint8_t input[PT_IB_CHANNEL_LEVELS];

    const uint8_t *rules; // RCQ: [iteration][row class][PT_IB_LEVELS]

    // Look-up tables: the first table of each class, and the sign, 1 or -1, that a level of 0 takes
    // at each position.
    const int32_t *check_start, *variable_start;
    const int8_t *erasures;

    // The edges of each stored column, in the order of the plan's.
    const int32_t *column_start, *column_edges;
};

// Whether the settings and their tables suit each other and the code.
ParitasStatus pt_ib_check_settings(const ParitasCode *code, const ParitasDecoderSettings *settings,
                                   ParitasError *error);
// In place of pt_tune_rows.
void pt_ib_order_rows(Plan *plan);
// Sets plan->ib, once the plan has its edges.
ParitasStatus pt_ib_plan_init(Plan *plan, ParitasError *error);

static inline int32_t pt_ib_row_class(const IbPlan *ib, const PlanRow *row) {
    return ib->arrays.row_class ? ib->arrays.row_class[row->block_row] : 0;
}

static inline int32_t pt_ib_column_class(const IbPlan *ib, int32_t column) {
    return ib->arrays.column_class ? ib->arrays.column_class[column] : 0;
}

// Flooding IB decoders take all checks and then all variables.
static inline bool pt_ib_floods(const Plan *plan) {
    return plan->ib && plan->settings.schedule == PARITAS_FLOODING;
}
