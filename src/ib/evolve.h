// Discrete density evolution, which designs each iteration's tables as it goes.
#pragma once

#include "ib/ensemble.h"
#include "ib/quantiser.h"

// The state that both forms share. `arrays` has its sizes and its channel part filled.
typedef struct Evolution {
    const Ensemble *ensemble;
    ParitasIbArrays arrays;
    Quantiser quantiser;
    Pair channel[PT_IB_MAX_CLASSES];
    int32_t limit;        // of RCQ's thresholds and values
    int32_t least_degree; // of the variables that Progress counts
    void *form;           // the form's own state
} Evolution;

// Means over the variable-to-check messages after an iteration.
typedef struct Progress {
    double weight, information, errors;
} Progress;

typedef struct FormDesigner {
    // Allocates the form's state and its tables in `arrays`.
    ParitasStatus (*init)(Evolution *evolution, Arena *arena, ParitasError *error);
    // Goes back to before the first iteration, with the present channel.
    void (*restart)(Evolution *evolution);
    Progress (*iterate)(Evolution *evolution, int iteration);
} FormDesigner;

extern const FormDesigner pt_rcq_designer, pt_lookup_designer;

// Counts one socket's message.
static inline void pt_progress_add(const Evolution *evolution, Progress *progress,
                                   const Node *variable, const Pair *density, int count) {
    const double weight =
        variable->degree >= evolution->least_degree ? pt_socket_weight(variable) : 0;
    progress->weight += weight;
    progress->information += weight * pt_information(density, count);
    for (int k = 0; k < count; k++)
        progress->errors += weight * density[k].wrong;
}
