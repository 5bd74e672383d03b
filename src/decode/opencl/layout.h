// How a plan is laid out on one OpenCL device: its layers, their lanes, and the home of each word.
#pragma once

#include "decode/opencl/shape.h"
#include "decode/plan.h"

// Where the specialised form keeps a lane's messages, counted in words.
typedef struct Homes {
    bool possible;       // whether the code suits the specialised form at all
    int groups_per_unit; // that can be resident at once
    int registers;       // the limit for a lane
    int in_registers, in_local, in_global;
    int cached_quads; // of every eight quads of messages in global memory
    int spare_registers;
    uint32_t local_words; // as Shape.local_words
} Homes;

typedef struct Layout {
    Arena arena;
    const Plan *plan;
    Shape shape; // for the general form; the places of tables are set by pt_descriptor
    Layer *layers;
    Edge *edges;
    uint32_t edge_count;
    uint32_t *addresses;           // if tabled: `lanes` word indices for each edge
    int32_t *check_rows;           // if tabled: the plan's row of each check of each layer
    uint32_t max_degree, messages; // of a lane
    uint32_t parts;                // layers to a block row; 1 if tabled
    bool repeats;
    int word_bytes, frames_per_word;
    Homes homes;
    // Kernels in place of batch.cl, or NULL. They define outer_check, and run the general form for
    // latency: one word of frames takes all of a compute unit's local memory, for messages too.
    const char *entry;
    uint32_t staged_words; // of local memory, for their copy of the descriptor; 0 if they make none
} Layout;

// `layout` starts zeroed, but for `entry` and `staged_words`. Free its arena after a failure too.
ParitasStatus pt_gpu_layout_init(Layout *layout, const Plan *plan, const ParitasDeviceInfo *device,
                                 ParitasError *error);

// The local memory that a group may get, which can be more than the device admits to.
size_t pt_hoped_local_bytes(const ParitasDeviceInfo *device);

// Into how many layers the specialised form is best to cut each block row. Results stay the same.
uint32_t pt_specialised_parts(const Layout *layout, const ParitasDeviceInfo *device);
// Lays the plan out again with that many.
ParitasStatus pt_layout_cut(Layout *layout, uint32_t parts, const ParitasDeviceInfo *device,
                            ParitasError *error);

// The steps of pt_gpu_layout_init.

// Sets the lanes and the interleave, and from them the regions of the state before the messages.
void pt_layout_regions(Layout *layout, uint32_t lanes, uint32_t interleave, bool tabled);
// The number of frames to interleave so that `width` checks fill whole warps.
uint32_t pt_layout_interleave(const Plan *plan, uint32_t width, uint32_t max_lanes);
// Starts the next layer and returns its edges.
Edge *pt_layout_add_layer(Layout *layout, uint32_t degree, bool has_leaf, float weight,
                          float offset);
// One layer for each block row, or for each of its `parts`.
ParitasStatus pt_layout_rotations(Layout *layout, uint32_t parts, uint32_t max_lanes,
                                  ParitasError *error);
// Layers of single checks that have no bit in common.
ParitasStatus pt_layout_tables(Layout *layout, uint32_t max_lanes, ParitasError *error);
// Also chooses the messages that are rounded, which holds for both forms.
void pt_layout_homes(Layout *layout, const ParitasDeviceInfo *device);

enum {
    PT_WARP = 32,
    PT_SCHEDULERS = 4,
    PT_QUAD = 4,          // messages in global memory that are read or written at once
    PT_USUALLY_FAR = 400, // a lane with more messages has some there
};

// The fewest groups of `warps` that keep all schedulers of a compute unit about equally busy.
int pt_balanced_groups(int warps);

// The edges of a layer, with those to its leaf and its syndrome bit.
static inline uint32_t pt_layer_edges(const Layout *layout, const Layer *layer) {
    return layer->degree + layer->has_leaf + layout->plan->settings.syndromes;
}

// The Shape and all its tables, for the device.
typedef struct Descriptor {
    uint32_t *words;
    size_t count;
    uint32_t short_addresses; // the table of Layout.addresses, two edges of a layer to an entry
} Descriptor;

ParitasStatus pt_descriptor(Layout *layout, Descriptor *descriptor, ParitasError *error);

// Entries of the short table are word indices times this, which saves the kernel a shift.
static inline uint32_t pt_short_address_scale(const Layout *layout) {
    const uint32_t bytes = (uint32_t)layout->word_bytes;
    return layout->shape.first_message * bytes <= 1 << 16 ? bytes : 1;
}

// A word that holds `value`, which is not negative, for each of its frames.
uint32_t pt_word_bits(const Plan *plan, float value);
