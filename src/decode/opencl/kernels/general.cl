// The general form of an iteration: it follows the descriptor, and keeps messages in global memory.

typedef int Registers;

INLINE void start_messages(const Group *group, Registers *registers) {}

typedef struct Work {
    uint index[MAX_DEGREE];
    word before[MAX_DEGREE], in[MAX_DEGREE], after[MAX_DEGREE];
} Work;

// With `deferred`, the posteriors are left for write_round.
INLINE void compute_layer(const Group *group, Layer layer, int degree, Rule rule,
                          global word *messages, bool first, bool deferred, Work *work) {
    global const Edge *edges = TABLE(Edge, edges) + layer.first_edge;
    UNROLL for (int j = 0; j < degree; j++) {
        work->index[j] = edge_index(group, edges[j]);
        work->before[j] = first ? 0 : messages[j * SHAPE(lanes)];
    }
    UNROLL for (int j = 0; j < degree; j++) {
        const word posterior = read_word(group, work->index[j] + (FLOODING ? SHAPE(snapshot) : 0));
        work->in[j] = remove_message(rule, posterior, work->before[j]);
    }
    const uint leaf_index = layer.has_leaf ? edge_index(group, edges[degree]) : 0;
    const word leaf = layer.has_leaf ? read_word(group, leaf_index) : word_from_bits(SHAPE(cap));
    const word syndrome = SYNDROMES ? read_edge(group, edges[degree + layer.has_leaf]) : 0;
    const word to_leaf = check_node(rule, degree, work->in, word_xor(leaf, syndrome), work->after);
    if (SOFT_OUTPUT && layer.has_leaf)
        write_word(group, leaf_index + SHAPE(leaf_posteriors),
                   leaf_posterior(group, rule, leaf, to_leaf, syndrome));
    UNROLL for (int j = 0; j + 1 < degree; j += 2) {
        if (j < layer.rounded)
            round_pair(&work->after[j], &work->after[j + 1]);
    }
    UNROLL for (int j = 0; j < degree; j++) {
        messages[j * SHAPE(lanes)] = work->after[j];
        if (!deferred)
            write_word(group, work->index[j], add_message(rule, work->in[j], work->after[j]));
    }
}

INLINE void write_round(const Group *group, Layer layer, Rule rule, uint round, const Work *work) {
    global const Edge *edges = TABLE(Edge, edges) + layer.first_edge;
    for (uint j = 0; j < layer.degree; j++) {
        if (edges[j].repeat != round)
            continue;
        const uint index = work->index[j];
        write_word(group, index,
                   FLOODING || round > 0
                       ? change_message(rule, read_word(group, index), work->in[j], work->before[j],
                                        work->after[j])
                       : add_message(rule, work->in[j], work->after[j]));
    }
}

// A constant degree keeps a layer in registers. DEGREES has a bit for each that is worth a copy.
#define DEGREE_CASE(d) \
    if ((DEGREES >> (d)&1) && (d) <= MAX_DEGREE && layer.degree == (d)) { \
        Work work; \
        compute_layer(group, layer, (d), rule, messages, first, false, &work); \
        return true; \
    }
#define DEGREE_CASES(d) DEGREE_CASE(d) DEGREE_CASE(d + 1) DEGREE_CASE(d + 2) DEGREE_CASE(d + 3)

INLINE bool run_in_registers(const Group *group, Layer layer, Rule rule, global word *messages,
                             bool first) {
    // clang-format off
    DEGREE_CASES(1) DEGREE_CASES(5) DEGREE_CASES(9) DEGREE_CASES(13)
    DEGREE_CASES(17) DEGREE_CASES(21) DEGREE_CASES(25) DEGREE_CASES(29)
    return false;
    // clang-format on
}

INLINE void iterate(const Group *group, Registers *registers, uint iteration) {
    if (FLOODING)
        take_snapshot(group);
    global word *messages = group->far + (SHAPE(first_message) - SHAPE(local_words)) + group->lane;
    const bool first = iteration == 1;
    uint l = 0;
    do {
        const Layer layer = TABLE(Layer, layers)[l];
        const Rule rule = make_rule(layer.weight, layer.offset, group->offset_gains);
        const bool deferred = FLOODING || (REPEATS && layer.rounds > 1);
        const bool busy = IN_LAYER(group) && layer.degree > 0;
        Work work;
        if (busy && (deferred || !run_in_registers(group, layer, rule, messages, first)))
            compute_layer(group, layer, layer.degree, rule, messages, first, deferred, &work);
        BARRIER();
#if FLOODING || REPEATS
        ONLY_IF(deferred) {
            uint round = 0;
            do {
                if (busy && deferred)
                    write_round(group, layer, rule, round, &work);
                BARRIER();
            } while (++round < layer.rounds);
        }
#endif
        messages += layer.degree * SHAPE(lanes);
    } while (++l < SHAPE(layer_count));
}

INLINE uint failing_at_gate(const Group *group, uint iteration) {
    return failing_in_layers(group, SHAPE(gate_layer), SHAPE(gate_layer) + 1);
}

INLINE uint failing_elsewhere(const Group *group, uint iteration) {
    return failing_in_layers(group, SHAPE(gate_layer) + 1, SHAPE(layer_count));
}
