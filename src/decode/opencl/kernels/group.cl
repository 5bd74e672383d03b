// A work-group's state, and how its lanes find their words and agree on a result.

#define MAX_SET_FRAMES (PT_MAX_INTERLEAVE * FRAMES_PER_WORD)

#if STAGED_WORDS
#define DESCRIPTOR local const
#else
#define DESCRIPTOR global const
#endif

// Must be cleared with clear_board before the first set.
typedef struct Board {
    uint votes[2][MAX_SET_FRAMES]; // the last ballot in which each frame was named
    uint unsatisfied[MAX_SET_FRAMES], corrected[MAX_SET_FRAMES];
    uint zero;
} Board;

typedef struct Group {
    DESCRIPTOR Shape *shape;
    local word *near;
    global word *far;
    local Board *board;
    uint lane;
    uint ballot;         // counts the votes taken
    float2 offset_gains; // for the frames of this lane's words
    Shape fields;        // a copy, which the compiler knows that no store changes
} Group;

INLINE Group start_group(DESCRIPTOR Shape *shape, local word *near, global word *far,
                         local Board *board) {
    Group group = {shape, near, far, board, get_local_id(0), 0, (float2)1};
#define COPY_FIELD(name) group.fields.name = shape->name;
    PT_SHAPE_FIELDS(COPY_FIELD)
    return group;
}

// The specialised form has the descriptor's fields as constants.
#if SPECIALISED
#define SHAPE(field) SHAPE_##field
#define IN_LAYER(group) true
#else
#define SHAPE(field) (group->fields.field)
#define IN_LAYER(group) ((group)->lane < SHAPE(lanes))
#endif
#define TABLE(type, field) ((DESCRIPTOR type *)((DESCRIPTOR uint *)group->shape + SHAPE(field)))
#define SET_FRAMES (SHAPE(interleave) * FRAMES_PER_WORD)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
// Skips code with a barrier unless the condition holds. PoCL copies all that follows such a branch,
// and takes many times as long to build, so on a CPU the code runs in any case and does nothing.
#define ONLY_IF(condition) if (ON_CPU || (condition))

// Gives each lane the `i` below `count` that are its own. They all belong to the same frames.
#define FOR_OWN(i, count) \
    for (uint i = IN_LAYER(group) ? group->lane : (count); i < (count); i += SHAPE(lanes))

// Whether first + lane is below `end`. With constants, this mostly needs no look at the lane.
INLINE bool own_below(const Group *group, uint first, uint end) {
    if (!SPECIALISED)
        return first + group->lane < end;
    return first + SHAPE(lanes) <= end || (first < end && first + group->lane < end);
}

INLINE word read_from(const Group *group, bool near, uint first, uint offset) {
    return near ? (group->near + offset)[first]
                : (group->far + offset)[(int)(first - SHAPE(local_words))];
}

INLINE void write_to(const Group *group, bool near, uint first, uint offset, word value) {
    if (near)
        (group->near + offset)[first] = value;
    else
        (group->far + offset)[(int)(first - SHAPE(local_words))] = value;
}

// Any word but a message.
#define read_posterior(group, index) read_from(group, POSTERIORS_NEAR || IS_NEAR(index), index, 0)
#define write_posterior(group, index, value) \
    write_to(group, POSTERIORS_NEAR || IS_NEAR(index), index, 0, value)
#define IS_NEAR(index) (ALL_NEAR || (!ALL_FAR && (index) < SHAPE(local_words)))
#define read_word(group, index) read_from(group, IS_NEAR(index), index, 0)
#define write_word(group, index, value) write_to(group, IS_NEAR(index), index, 0, value)
// Word first + lane.
#define OWN_IS_NEAR(first) (!ALL_FAR && own_below(group, first, SHAPE(local_words)))
#define read_own(group, first) read_from(group, OWN_IS_NEAR(first), first, (group)->lane)
#define write_own(group, first, value) \
    write_to(group, OWN_IS_NEAR(first), first, (group)->lane, value)

// The first of the set's frames that this lane's words hold.
INLINE uint own_frame(const Group *group) {
    return group->lane % SHAPE(interleave) * FRAMES_PER_WORD;
}

// (lane + shift) mod ring: a sum that has not wrapped overflows when the ring is taken from it.
INLINE uint turned(uint lane, uint shift, uint ring) {
    return min(lane + shift, lane + shift - ring);
}

// The tabled edges of a layer differ only in their table, and those lie one behind the other.
INLINE Edge edge_of(const Group *group, DESCRIPTOR Edge *edges, uint j) {
    Edge edge = edges[TABLED ? 0 : j];
    edge.base += TABLED ? j * SHAPE(lanes) : 0;
    return edge;
}

// A lane that lacks an edge takes its own word of infinity, which no message can change.
INLINE uint edge_index(const Group *group, Edge edge) {
    if (TABLED)
        return ((DESCRIPTOR uint *)group->shape + group->lane)[edge.base];
    if (GAPS && edge.gap != PT_NO_GAP && group->lane - edge.gap < SHAPE(interleave))
        return group->lane;
    return edge.base + turned(group->lane, edge.shift, SHAPE(ring));
}

INLINE word read_edge(const Group *group, Edge edge) {
    const uint index = edge_index(group, edge);
    return read_word(group, index);
}

INLINE void clear_board(local Board *board) {
    for (uint i = get_local_id(0); i < MAX_SET_FRAMES; i += get_local_size(0))
        board->votes[0][i] = board->votes[1][i] = board->unsatisfied[i] = board->corrected[i] = 0;
    if (get_local_id(0) == 0)
        board->zero = 0;
}

// Each lane names some frames of its word; all get one bit for each frame of the set that any lane
// named. Ballots alternate between two rows, so one barrier is enough.
INLINE uint vote(Group *group, uint own_frames) {
    const uint ballot = ++group->ballot;
    local uint *votes = group->board->votes[ballot & 1];
#pragma unroll
    for (uint f = 0; f < FRAMES_PER_WORD; f++)
        if (own_frames >> f & 1)
            votes[own_frame(group) + f] = ballot;
    BARRIER();
    uint named = 0;
    for (uint f = 0; f < SET_FRAMES; f++)
        named |= (uint)(votes[f] == ballot) << f;
    return named;
}

// Reads that are under way at once. The specialised form has few registers to spare.
#define EDGE_BATCH (ON_CPU ? 1 : SPECIALISED ? 4 : MAX_DEGREE > 20 ? 16 : 10)
#define ALL_OWN_FRAMES ((1 << FRAMES_PER_WORD) - 1)

// The sign is that of the lane's check over the posteriors and its syndrome bit.
INLINE word layer_parity(const Group *group, Layer layer) {
    DESCRIPTOR Edge *edges = TABLE(Edge, edges) + layer.first_edge;
    word parity = SYNDROMES ? read_edge(group, edges[layer.degree + layer.has_leaf]) : 0;
    for (uint first = 0; first < layer.degree; first += EDGE_BATCH) {
        uint indices[EDGE_BATCH];
        word values[EDGE_BATCH];
        UNROLL for (uint b = 0; b < EDGE_BATCH; b++) indices[b] =
            edge_index(group, edge_of(group, edges, min(first + b, layer.degree - 1)));
        UNROLL for (uint b = 0; b < EDGE_BATCH; b++) values[b] = read_word(group, indices[b]);
        UNROLL for (uint b = 0; b < EDGE_BATCH; b++) parity =
            word_xor(parity, first + b < layer.degree ? values[b] : (word)0);
    }
    return parity;
}

// The frames of this lane's word that fail a check of the layers from `first` to before `end`.
INLINE uint failing_in_layers(const Group *group, uint first, uint end) {
    uint failing = 0;
    for (uint l = first; l < end && IN_LAYER(group) && failing != ALL_OWN_FRAMES; l++) {
        const Layer layer = TABLE(Layer, layers)[l];
        if (!layer.has_leaf)
            failing |= negative_frames(layer_parity(group, layer));
    }
    return failing;
}

INLINE uint undecided_frames(const Group *group) {
    word least = WORD_INFINITY;
    const uint lanes = SHAPE(lanes), end = IN_LAYER(group) ? SHAPE(stored_words) : 0;
    UNROLL_LOAD for (uint batch = 0; batch < end; batch += EDGE_BATCH * lanes) {
        word values[EDGE_BATCH];
        UNROLL for (uint b = 0; b < EDGE_BATCH; b++) {
            const uint first = batch + b * lanes;
            values[b] = own_below(group, first, end) ? read_own(group, SHAPE(first_column) + first)
                                                     : WORD_INFINITY;
        }
        UNROLL for (uint b = 0; b < EDGE_BATCH; b++) least = min_xorsign(least, values[b]);
    }
    return zero_frames(least);
}

INLINE uint failing_at_gate_by_table(const Group *group, uint iteration) {
    return failing_in_layers(group, SHAPE(gate_layer), SHAPE(gate_layer) + 1);
}

// Also those with a posterior of 0. For latency, the last layer was tested as it was written.
INLINE uint failing_elsewhere_by_table(const Group *group, uint iteration) {
    const uint failing =
        failing_in_layers(group, SHAPE(gate_layer) + 1, SHAPE(layer_count) - FOR_LATENCY);
    return failing == ALL_OWN_FRAMES ? failing : failing | undecided_frames(group);
}

// Flooding reads the posteriors as they were when the iteration began.
INLINE void take_snapshot(const Group *group) {
    FOR_OWN (i, SHAPE(first_column) + SHAPE(stored_words))
        write_word(group, i + SHAPE(snapshot), read_word(group, i));
    BARRIER();
}

// Cuts two messages to their high bytes. The first is then the word that holds both, and each keeps
// the other as its low byte, which rounds it at random instead of towards 0.
INLINE void round_pair(word *first, word *second) {
#if WORD_BITS == 16
    *first = high_bytes(*first, *second);
    *second = swap_bytes(*first);
#endif
}

#if !IB
INLINE word change_message(Rule rule, word posterior, word value, word before, word after) {
    return add_message(rule, remove_message(rule, posterior, before), after);
}
#endif

INLINE word leaf_posterior(const Group *group, Rule rule, word leaf, word message, word syndrome) {
    const word capped = min_xorsign(message, word_from_bits(SHAPE(cap)));
    return add_message(rule, leaf, word_xor(capped, syndrome));
}
