// Encoding as data, so that any processor can run it.
//
// A program works on rings of z bits, which all start at 0. The first rings are the block columns
// (with z = 1, the columns of H in their own order); the others are scratch. To encode, put the
// message into its columns, run the steps in order and read the sent columns. No step reads a ring
// that it writes, and none writes a message column.
#pragma once

#include "code/code.h"

typedef enum StepKind {
    // Lane r of `target` = the XOR over the terms of lane (r + shift) mod z of ring `column`.
    PT_STEP_SUM,
    // Lane r of `target` = the XOR of the lanes below r of the one term's ring.
    PT_STEP_PREFIX,
    // Only with z = 1, and at most once: for each i below `count`, the ring of term i = the XOR of
    // the rings target + j for which bit j % 64 of dense[i * dense_words + j / 64] is set.
    PT_STEP_DENSE,
} StepKind;

typedef struct EncoderStep {
    StepKind kind;
    int32_t target;
    int32_t first, count; // in `terms`
} EncoderStep;

typedef struct EncoderProgram {
    int32_t z; // that of the graph, or 1 where its structure does not help
    int32_t rings;
    const int32_t *column_at; // the column of H at ring * z + lane; NULL where that is itself
    ColumnRun *message;
    int32_t message_runs;
    EncoderStep *steps;
    GraphEdge *terms;
    int32_t step_count, term_count;
    uint64_t *dense;
    int32_t dense_words;
} EncoderProgram;

// Worked out at the first call; it belongs to the code.
ParitasStatus pt_code_program(const ParitasCode *code, const EncoderProgram **program,
                              ParitasError *error);
