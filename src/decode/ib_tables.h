// Information-bottleneck tables in their plain form: their shape, their checks, and the small rules
// that the design and every back end must agree on.
#pragma once

#include "base/arena.h"
#include "code/code.h"
#include "paritas/ib.h"

enum {
    PT_IB_MAX_ITERATIONS = 1000,
    PT_IB_MAX_LOOKUP_DEGREE = 64,
    PT_IB_LEVELS = 64,          // an RCQ check reads magnitudes up to 63
    PT_IB_CHANNEL_LEVELS = 128, // and the channel's quantiser up to 127
};

struct ParitasIbTables {
    Arena arena;
    ParitasIbArrays arrays;
    char code_name[128];
    uint64_t code_hash; // of the graph, and of which bits are sent and known
};

typedef enum IbItem { PT_IB_UINT8, PT_IB_INT8, PT_IB_INT32, PT_IB_DOUBLE } IbItem;

// One array of the plain form.
typedef struct IbField {
    const char *name;
    size_t offset; // of its pointer in ParitasIbArrays
    IbItem item;
    bool optional;
    int32_t shape[4]; // ends at the first -1
} IbField;

enum { PT_IB_MAX_FIELDS = 12 };

// Lists the arrays that tables of this form and these sizes have, and returns their number.
int pt_ib_fields(const ParitasIbArrays *arrays, IbField *fields);
size_t pt_ib_field_items(const IbField *field);
size_t pt_ib_item_bytes(IbItem item);

static inline const void **pt_ib_field_slot(ParitasIbArrays *arrays, const IbField *field) {
    return (const void **)((char *)arrays + field->offset);
}

// The first checks all but the arrays; the second those, once the first has passed.
ParitasStatus pt_ib_check_sizes(const ParitasIbArrays *arrays, ParitasError *error);
ParitasStatus pt_ib_check_contents(const ParitasIbArrays *arrays, ParitasError *error);

// Replaces each array by a copy in the arena.
ParitasStatus pt_ib_own_arrays(ParitasIbArrays *arrays, Arena *arena, ParitasError *error);

// By ParitasIbForm; ends with NULL.
extern const char *const pt_ib_forms[];

// Of everything that decoding depends on.
uint64_t pt_ib_checksum(const ParitasIbArrays *arrays);
uint64_t pt_ib_code_hash(const ParitasCode *code);

// The tables that fold this many inputs. A single input still passes one, which aligns it.
static inline int32_t pt_ib_chain_length(int32_t inputs) {
    return inputs > 2 ? inputs - 1 : 1;
}

// rule[level] is the value of the class that the level's thresholds give.
static inline void pt_ib_expand(const uint8_t *thresholds, const uint8_t *values, int classes,
                                uint8_t *rule, int levels) {
    for (int level = 0, k = 0; level < levels; level++) {
        while (k + 1 < classes && level >= thresholds[k])
            k++;
        rule[level] = values[k];
    }
}
