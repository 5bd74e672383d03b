// The general form of an iteration: it follows the descriptor. Messages lie in global memory, but
// for latency in local memory as far as they fit.

typedef int Registers;

INLINE void start_messages(const Group *group, Registers *registers) {}

typedef struct Work {
    uint index[MAX_DEGREE], weight[MAX_DEGREE];
    word before[MAX_DEGREE], in[MAX_DEGREE], after[MAX_DEGREE];
} Work;

// For latency, each warp has a block of a layer's messages, which so lie at constant distances.
#if FOR_LATENCY
#define MESSAGE_STEP 32
#define MESSAGE_LANES PT_ROUND_UP(SHAPE(lanes), MESSAGE_STEP)
#define OWN_MESSAGES(degree) ((group->lane & -MESSAGE_STEP) * (degree) + group->lane % MESSAGE_STEP)
#else
#define MESSAGE_STEP SHAPE(lanes)
#define MESSAGE_LANES SHAPE(lanes)
#define OWN_MESSAGES(degree) group->lane
#endif

// Runs `access` with `own` at this lane's messages of a layer, which start at word `first`.
#define FOR_MESSAGES(j, first, degree, access)                                               \
    if (FOR_LATENCY && (first) < SHAPE(local_words)) {                                       \
        local word *own = group->near + (first) + OWN_MESSAGES(degree);                      \
        FOR_UP (j, 0, degree)                                                                \
            access;                                                                          \
    } else {                                                                                 \
        global word *own = group->far + ((first)-SHAPE(local_words) + OWN_MESSAGES(degree)); \
        FOR_UP (j, 0, degree)                                                                \
            access;                                                                          \
    }

// With `deferred`, the posteriors are left for write_round. Else the sign of the result is that of
// the lane's check over the new posteriors and its syndrome bit.
INLINE word compute_layer(const Group *group, Layer layer, int degree, Rule rule, uint messages,
                          bool first, bool deferred, Work *work) {
    DESCRIPTOR Edge *edges = TABLE(Edge, edges) + layer.first_edge;
    FOR_UP (j, 0, degree)
        work->before[j] = 0;
    if (!first) {
        FOR_MESSAGES(j, messages, degree, work->before[j] = own[j * MESSAGE_STEP]);
    }
    FOR_UP (j, 0, degree) {
        const Edge edge = edge_of(group, edges, j);
        work->index[j] = edge_index(group, edge);
        work->weight[j] = edge.weight;
    }
    const uint leaf_index = layer.has_leaf ? edge_index(group, edges[degree]) : 0;
    // All reads are under way before the first is used.
    FOR_UP (j, 0, degree)
        work->in[j] = FLOODING ? read_word(group, work->index[j] + SHAPE(snapshot))
                               : read_posterior(group, work->index[j]);
    FOR_UP (j, 0, degree)
        work->in[j] = remove_message(at_edge(rule, work->weight[j]), work->in[j], work->before[j]);
    const word leaf = layer.has_leaf ? read_word(group, leaf_index) : word_from_bits(SHAPE(cap));
    const word syndrome = SYNDROMES ? read_edge(group, edges[degree + layer.has_leaf]) : 0;
    const word to_leaf = check_node(rule, degree, work->in, word_xor(leaf, syndrome), work->after);
    if (SOFT_OUTPUT && layer.has_leaf)
        write_word(group, leaf_index + SHAPE(leaf_posteriors),
                   leaf_posterior(group, rule, leaf, to_leaf, syndrome));
    FOR_UP (j, 1, degree) {
        if (!FOR_LATENCY && j % 2 && j < layer.rounded)
            round_pair(&work->after[j - 1], &work->after[j]);
    }
    word parity = syndrome;
    FOR_UP (j, 0, degree) {
        const word posterior =
            add_message(at_edge(rule, work->weight[j]), work->in[j], work->after[j]);
        if (!deferred)
            write_posterior(group, work->index[j], posterior);
        parity = word_xor(parity, posterior);
    }
    FOR_MESSAGES(j, messages, degree, own[j * MESSAGE_STEP] = work->after[j]);
    return parity;
}

INLINE void write_round(const Group *group, Layer layer, int degree, Rule rule, uint round,
                        const Work *work) {
    DESCRIPTOR Edge *edges = TABLE(Edge, edges) + layer.first_edge;
    FOR_UP (j, 0, degree) {
        const uint index = work->index[j];
        if (edges[j].repeat == round)
            write_posterior(
                group, index,
                FLOODING || round > 0
                    ? change_message(at_edge(rule, work->weight[j]), read_posterior(group, index),
                                     work->in[j], work->before[j], work->after[j])
                    : add_message(at_edge(rule, work->weight[j]), work->in[j], work->after[j]));
    }
}

// Returns frames of this lane's word that fail its check, as far as that is known.
INLINE uint run_layer(const Group *group, Layer layer, int degree, uint messages, uint iteration) {
    const Rule rule = make_rule(layer.weight, FOR_LATENCY ? 0 : layer.offset, group->offset_gains);
    const bool deferred = FLOODING || (REPEATS && layer.rounds > 1);
    const bool busy = IN_LAYER(group) && degree > 0;
    Work work;
    word parity = 0;
    if (busy)
        parity =
            compute_layer(group, layer, degree, rule, messages, iteration == 1, deferred, &work);
    BARRIER();
#if FLOODING || REPEATS
    ONLY_IF (deferred) {
        uint round = 0;
        do {
            if (busy && deferred)
                write_round(group, layer, degree, rule, round, &work);
            BARRIER();
        } while (++round < layer.rounds);
    }
#endif
    return deferred || layer.has_leaf ? 0 : negative_frames(parity);
}

// Returns frames of this lane's word that are already known to fail a check. A barrier must follow.
INLINE uint iterate(const Group *group, Registers *registers, uint iteration) {
    if (FLOODING)
        take_snapshot(group);
    uint messages = SHAPE(first_message), l = 0, failing = 0;
    Layer next = TABLE(Layer, layers)[0];
    do {
        const Layer layer = next;
        next = TABLE(Layer, layers)[min(l + 1, SHAPE(layer_count) - 1)];
        // A constant degree keeps a layer in registers. EACH_DEGREE lists all that occur.
#ifdef EACH_DEGREE
#define DEGREE_CASE(d)                                             \
    case d:                                                        \
        failing = run_layer(group, layer, d, messages, iteration); \
        break;
        switch (layer.degree) { EACH_DEGREE(DEGREE_CASE) }
#else
        failing = run_layer(group, layer, layer.degree, messages, iteration);
#endif
        messages += layer.degree * MESSAGE_LANES;
    } while (++l < SHAPE(layer_count));
    return failing;
}

#define failing_at_gate failing_at_gate_by_table
#define failing_elsewhere failing_elsewhere_by_table
