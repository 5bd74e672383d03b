// What a back end must compute for one code and one set of settings, with no trace of a standard.
//
// One iteration takes the rows in order. For each lane of a row, with P the posterior of an edge's
// bit and m the message that the edge sent last time (0 at first):
//     v = P - m;   m = rule(v of the other edges, leaf);   P = v + m
// All lanes of a row read before any writes. An edge that repeats an earlier edge's column adds its
// change of m to P afterwards. Flooding reads P as it was at the start of the iteration.
//
// A leaf is a degree-1 block column. It is not stored: its channel LLR enters its row directly, its
// posterior is that LLR plus the rule over the row's v, and its bit is whatever satisfies the row.
// A syndrome bit of 1 flips the sign of all messages of its check.
//
// A frame is decoded when, after an iteration, every row without a leaf is satisfied and no stored
// posterior is 0.
#pragma once

#include "base/arena.h"
#include "code/code.h"
#include "paritas/decoder.h"

typedef enum Arithmetic { PT_INT8, PT_FP16, PT_FLOAT32, PT_FLOAT64 } Arithmetic;

typedef struct PlanEdge {
    int32_t column; // below Plan.stored_columns
    int32_t shift;
    int32_t repeat;   // how many earlier edges of the row have this column
    int32_t gap_lane; // the row's lane that lacks this edge, or -1
    float share;      // min-sum's message is multiplied by this, except in int8; about 1
} PlanEdge;

typedef struct PlanRow {
    int32_t block_row;
    int32_t first_edge;
    int32_t degree;      // without the leaf; may be 0
    int32_t leaf_column; // -1 for none
    int32_t leaf_shift;
    // Min-sum sends max(weight * minimum - offset, 0).
    float weight, offset;
} PlanRow;

// Positions first .. first + length - 1 are items index, index + stride, ... of a frame. A run
// stays inside one block column unless z is 1.
typedef struct PlanRun {
    int32_t first, length;
    int32_t index, stride;
} PlanRun;

// Where the items of a frame lie among the positions (block * z + lane), by rising position.
typedef struct PlanMap {
    PlanRun *runs;
    int32_t run_count;
    int32_t length; // items a frame; those in no run are padding, a known 0
    bool repeats;   // some position is in more than one run
} PlanMap;

typedef struct IbPlan IbPlan;

typedef struct Plan {
    Arena arena;
    const ParitasCode *code;
    ParitasDecoderSettings settings; // checked; its pointers are valid only while creating
    Arithmetic arithmetic;
    // Textbook min-sum: offsets are in the caller's LLR units. Otherwise they are in the units
    // that the frame's gain leads to (gain.h).
    bool textbook;
    float skew;       // how steeply an edge's share falls with the degree of its column (tuning.h)
    const IbPlan *ib; // NULL unless the algorithm is IB

    int32_t first_test; // no frame stops before this iteration, counted from 1

    int32_t z;
    int32_t columns;        // block columns
    int32_t stored_columns; // the first ones; the others are leaves
    int32_t row_count, edge_count, max_degree, max_column_degree;
    bool no_lone_columns; // no column has degree 1
    PlanRow *rows;        // in the order of decoding; a row whose leaf is never sent still appears
    PlanEdge *edges;

    PlanMap input;    // LLRs of one position add up; a position in no run starts at 0
    PlanMap known;    // positions that are a certain 0; the indices mean nothing
    PlanMap output;   // bits or LLRs, as the settings ask
    PlanMap syndrome; // row positions, if the settings ask for syndromes
} Plan;

// `plan` starts zeroed. Free it after a failure too.
ParitasStatus pt_plan_init(Plan *plan, const ParitasCode *code,
                           const ParitasDecoderSettings *settings, Arithmetic arithmetic,
                           ParitasError *error);
void pt_plan_free(Plan *plan);
// The last step of pt_plan_init: gives each row, whose block_row is set, its edges and its leaf.
void pt_plan_fill_rows(Plan *plan);
const Plan *pt_decoder_plan(const ParitasDecoder *decoder);

static inline bool pt_output_is_soft(ParitasOutput output) {
    return output == PARITAS_OUTPUT_LLR || output == PARITAS_OUTPUT_WORD_LLR;
}

static inline size_t pt_llr_bytes(ParitasLlrType type) {
    return type == PARITAS_LLR_FLOAT32 ? 4 : type == PARITAS_LLR_INT8 ? 1 : 2;
}
