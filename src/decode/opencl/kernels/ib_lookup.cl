// An iteration of pure look-up tables: all checks, then all variables. The channel's symbols lie in
// the snapshot and in the leaves' words.

// The symbols of a word's two frames, the first in the low half.
#if SLOT_BYTES == 1
typedef uchar Slot;
#else
typedef ushort Slot;
#endif
#define SLOT_SHIFT (4 * SLOT_BYTES)
#define BOTH(symbol) ((symbol) * (1u + (1u << SLOT_SHIFT)))
#define SYMBOLS (1u << SHAPE(ib_bits))
#define WORD_OF_SLOT(slot) (SHAPE(ib_slots) + (slot) / (4 / SLOT_BYTES))
#define NEAR_SLOTS ((local Slot *)(group->near + SHAPE(ib_slots)))
#define FAR_SLOTS ((global Slot *)(group->far + (int)(SHAPE(ib_slots) - SHAPE(local_words))))

typedef int Registers;

INLINE void start_messages(const Group *group, Registers *registers) {}

INLINE uint read_slot(const Group *group, uint slot) {
    if (IS_NEAR(WORD_OF_SLOT(slot)))
        return NEAR_SLOTS[slot];
    return FAR_SLOTS[slot];
}

INLINE void write_slot(const Group *group, uint slot, uint symbols) {
    if (IS_NEAR(WORD_OF_SLOT(slot)))
        NEAR_SLOTS[slot] = symbols;
    else
        FAR_SLOTS[slot] = symbols;
}

// The edge that H lacks tells its check that the bit is 0, and its variable as little as it can.
INLINE uint receive(const Group *group, uint slot) {
    return HAS_GAP && slot & PT_GAP_SLOT ? BOTH(SYMBOLS / 2) : read_slot(group, slot);
}

INLINE void send(const Group *group, uint slot, uint symbols) {
    const bool gap = HAS_GAP && slot & PT_GAP_SLOT;
    write_slot(group, gap ? slot - PT_GAP_SLOT : slot, gap ? BOTH(SYMBOLS - 1) : symbols);
}

INLINE uint2 unpack(uint symbols) {
    return (uint2)(symbols & ((1u << SLOT_SHIFT) - 1), symbols >> SLOT_SHIFT);
}

INLINE uint pack(uint2 symbols) {
    return symbols.x + (symbols.y << SLOT_SHIFT);
}

INLINE uint2 look_up(const Group *group, global const uchar *table, uint2 first, uint2 second) {
    const uint2 entry = first * SYMBOLS + second;
    return (uint2)(table[entry.x], table[entry.y]);
}

// out[j] becomes the fold of all inputs but j, for j from `first` (0 or 1). Prefixes are shared.
INLINE void fold(const Group *group, global const uchar *chain, int count, int first,
                 const uint2 *in, uint2 *out) {
    out[0] = count > 1 ? in[1] : (uint2)(SYMBOLS - 1);
    out[1] = in[0];
    if (count <= 2) {
        out[0] = look_up(group, chain, out[0], out[0]);
        out[1] = look_up(group, chain, out[1], out[1]);
    }
    UNROLL for (int k = 2; k < count; k++, chain += SYMBOLS * SYMBOLS) {
        out[k] = look_up(group, chain, out[k - 1], in[k - 1]);
        UNROLL for (int j = 0; j < k; j++) {
            if (j >= first)
                out[j] = look_up(group, chain, out[j], in[k]);
        }
    }
}

INLINE void run_checks(const Group *group, NodeGroup nodes, global const uchar *tables, int count) {
    global const uint *entries = (global const uint *)group->shape + nodes.entries;
    const int leaf = SHAPE(column_words) > SHAPE(stored_words) && nodes.has_channel;
    FOR_OWN (i, nodes.count) {
        uint2 in[MAX_INPUTS], out[MAX_INPUTS];
        const uint odd =
            SYNDROMES ? negative_frames(read_word(group, entries[nodes.count + i])) : 0;
        const uint flip = pack((uint2)(odd & 1, odd >> 1) * (SYMBOLS - 1));
        const uint slot = nodes.first_slot + i - leaf * nodes.count;
        in[0] = unpack(leaf ? read_word(group, entries[i]) ^ flip : read_slot(group, slot));
        UNROLL for (int j = 1; j < count; j++) in[j] =
            unpack(read_slot(group, slot + j * nodes.count));
        fold(group, tables + nodes.chain, count, leaf, in, out);
        UNROLL for (int j = 0; j < count; j++) {
            if (j >= leaf)
                write_slot(group, slot + j * nodes.count, pack(out[j]) ^ (leaf ? 0 : flip));
        }
    }
}

INLINE void run_variables(const Group *group, NodeGroup nodes, global const uchar *tables,
                          int count) {
    global const uint *entries = (global const uint *)group->shape + nodes.entries;
    FOR_OWN (i, nodes.count) {
        uint places[MAX_INPUTS];
        uint2 in[MAX_INPUTS], out[MAX_INPUTS];
        UNROLL for (int j = 0; j < count; j++) places[j] = entries[j * nodes.count + i];
        in[0] = unpack(read_word(group, places[0] + SHAPE(snapshot)));
        UNROLL for (int j = 1; j < count; j++) in[j] = unpack(receive(group, places[j]));
        fold(group, tables + nodes.chain, count, 1, in, out);
        UNROLL for (int j = 1; j < count; j++) send(group, places[j], pack(out[j]));
        const uint2 posteriors = look_up(group, tables + nodes.decision,
                                         count > 1 ? out[count - 1] : in[0], in[count - 1]);
        write_word(group, places[0],
                   word_from_floats(convert_float2(as_char2(convert_uchar2(posteriors)))));
    }
}

// From 1 + the magnitude, with its sign. 0 takes a sign that depends on the position alone.
INLINE uint symbol_of(const Group *group, float value, uint position) {
    const uint spread = (position + 1) * 0x9E3779B1u;
    const bool negative = value == 0 ? (spread ^ spread >> 15) * 0x85EBCA6Bu >> 31 : value < 0;
    const uint size = clamp(convert_uint_sat(fabs(value)), 1u, SYMBOLS / 2);
    return negative ? SYMBOLS / 2 - size : SYMBOLS / 2 - 1 + size;
}

INLINE void send_channel_symbols(const Group *group, global const NodeGroup *variables) {
    FOR_OWN (i, SHAPE(column_words)) {
        const uint index = SHAPE(first_column) + i, position = i / SHAPE(interleave);
        const word values = read_word(group, index);
        write_word(group, index + (i < SHAPE(stored_words) ? SHAPE(snapshot) : 0),
                   pack((uint2)(symbol_of(group, word_to_float(values, 0), position),
                                symbol_of(group, word_to_float(values, 1), position))));
    }
    BARRIER();
    for (global const NodeGroup *nodes = variables; nodes->count; nodes++) {
        global const uint *entries = (global const uint *)group->shape + nodes->entries;
        FOR_OWN (i, nodes->count) {
            const uint symbols = read_word(group, entries[i] + SHAPE(snapshot));
            for (uint j = 1; j <= nodes->degree; j++)
                send(group, entries[j * nodes->count + i], symbols);
        }
    }
    BARRIER();
}

// A constant number of inputs keeps a node in registers.
#define INPUT_CASE(run, mask, n)            \
    if (((mask) >> (n)&1) && inputs == (n)) \
        run(group, *nodes, tables, n);      \
    else
#define INPUT_CASES(run, mask, n) \
    INPUT_CASE(run, mask, n)      \
    INPUT_CASE(run, mask, n + 1) INPUT_CASE(run, mask, n + 2) INPUT_CASE(run, mask, n + 3)
#define RUN_GROUPS(run, mask, list)                                                    \
    for (global const NodeGroup *nodes = list; nodes->count; nodes++) {                \
        const int inputs = nodes->degree + nodes->has_channel;                         \
        INPUT_CASES(run, mask, 1)                                                      \
        INPUT_CASES(run, mask, 5)                                                      \
        INPUT_CASES(run, mask, 9)                                                      \
        INPUT_CASES(run, mask, 13) if (inputs > 0) run(group, *nodes, tables, inputs); \
    }

INLINE uint iterate(const Group *group, Registers *registers, uint iteration) {
    global const uchar *tables = TABLE(uchar, ib_tables) + (iteration - 1) * SHAPE(ib_stride);
    global const NodeGroup *checks = TABLE(NodeGroup, ib_nodes), *variables = checks;
    while (variables++->count)
        ;
    if (iteration == 1)
        send_channel_symbols(group, variables);
    RUN_GROUPS(run_checks, CHECK_INPUTS, checks)
    BARRIER();
    RUN_GROUPS(run_variables, VARIABLE_INPUTS, variables)
    BARRIER();
    return 0; // no frame is known to fail
}

#define failing_at_gate failing_at_gate_by_table
#define failing_elsewhere failing_elsewhere_by_table
