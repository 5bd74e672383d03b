// For edge e the generated code has the address a<e>, the posterior p<e> and the last message m<e>.
// Reads are issued as early as their data allows, so that they overlap the arithmetic of the layer
// before, and a barrier is written only where two lanes would meet in one column.
#include "decode/opencl/unroll.h"

#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/opencl/uses.h"

enum {
    MIXED = NONE - 1,
    LAYERS_AHEAD = 3, // for reads from global memory
};

// The accesses to a column since the last barrier.
typedef struct Pending {
    int turn; // or NONE, or MIXED
    bool written;
} Pending;

typedef struct Writer {
    const Layout *layout;
    const Descriptor *descriptor;
    FILE *out;
    Use *uses;
    Pending *pending;
    bool *table_row_read;
    int column_count;
    int tested_layer; // the last one, if the posteriors that it writes can be tested at no cost; or
                      // NONE
    bool flooding;
} Writer;

#define EMIT(...) fprintf(w->out, __VA_ARGS__)

static uint32_t bytes(const Writer *w, uint32_t words) {
    return words * (uint32_t)w->layout->word_bytes;
}

static void forget_accesses(Writer *w) {
    for (int c = 0; c < w->column_count; c++)
        w->pending[c] = (Pending){NONE, false};
}

static bool needs_barrier(const Writer *w, const Use *use, bool write) {
    const Pending *pending = &w->pending[use->column];
    return pending->turn != NONE && pending->turn != use->turn && (write || pending->written);
}

static void note_access(Writer *w, const Use *use, bool write) {
    if (needs_barrier(w, use, write)) {
        EMIT("BARRIER();\n");
        forget_accesses(w);
    }
    Pending *pending = &w->pending[use->column];
    pending->turn = pending->turn == NONE || pending->turn == use->turn ? use->turn : MIXED;
    pending->written |= write;
}

static void emit_table_row(Writer *w, int row) {
    if (!w->table_row_read[row])
        EMIT("const uint t%d = TABLE_ENTRY(%uu);\n", row,
             w->descriptor->short_addresses + (uint32_t)row * w->layout->shape.lanes);
    w->table_row_read[row] = true;
}

static void emit_address(Writer *w, int e) {
    const Layout *layout = w->layout;
    Use *use = &w->uses[e];
    if (use->addressed)
        return;
    use->addressed = true;
    if (layout->shape.tabled) {
        emit_table_row(w, use->table_row);
        const bool high = ((uint32_t)e - layout->layers[use->layer].first_edge) % 2;
        EMIT("const Address a%d = (t%d %s) * %uu;\n", e, use->table_row,
             high ? ">> 16" : "& 0xFFFF", bytes(w, 1) / pt_short_address_scale(layout));
    } else if (layout->edges[e].shift == 0) {
        EMIT("const Address a%d = OWN;\n", e);
    } else {
        EMIT("const Address a%d = TURNED(%s, %uu);\n", e, use->kept ? "fixed_lane" : "lane",
             bytes(w, layout->edges[e].shift));
    }
}

static bool is_far(const Writer *w, int e, uint32_t distance) {
    return !w->layout->shape.tabled &&
           w->layout->edges[e].base + distance >= w->layout->homes.local_words;
}

// The word at `distance` from the edge's own, as an lvalue.
static const char *word_at(const Writer *w, int e, uint32_t distance, char text[static 48]) {
    const uint32_t index = (w->layout->shape.tabled ? 0 : w->layout->edges[e].base) + distance;
    const bool far = is_far(w, e, distance);
    snprintf(text, 48, "%s(%uu, a%d)", far ? "FAR" : "NEAR",
             bytes(w, far ? index - w->layout->homes.local_words : index), e);
    return text;
}
#define WORD_AT(e, distance) word_at(w, e, distance, (char[48]){0})

// Writes the condition that the lane has the edge, with `suffix`, unless all lanes have it.
static void emit_presence(Writer *w, int e, const char *prefix, const char *suffix) {
    if (w->layout->edges[e].gap != PT_NO_GAP)
        EMIT("%sgroup->lane - %uu >= SHAPE_interleave%s", prefix, w->layout->edges[e].gap, suffix);
}

static void emit_read(Writer *w, int e, uint32_t distance) {
    emit_address(w, e);
    EMIT("p%d = WORD_INFINITY; ", e);
    emit_presence(w, e, "if (", ") ");
    EMIT("p%d = %s;\n", e, WORD_AT(e, distance));
}

static bool is_posterior(const Writer *w, int e) {
    return w->uses[e].column != NONE;
}

static void fetch(Writer *w, int e) {
    Use *use = &w->uses[e];
    if (use->fetched)
        return;
    use->fetched = true;
    const bool posterior = is_posterior(w, e);
    emit_address(w, e);
    if (posterior && !w->flooding)
        note_access(w, use, false);
    emit_read(w, e, posterior && w->flooding ? w->layout->shape.snapshot : 0);
}

// The home of a message, as an lvalue.
static void emit_home(Writer *w, const Use *use) {
    const Layout *layout = w->layout;
    const uint32_t slot_words = (uint32_t)use->slot * layout->shape.lanes;
    if (use->home == IN_REGISTER)
        EMIT("registers->messages[%d]", use->slot);
    else if (use->home == IN_LOCAL)
        EMIT("NEAR(%uu, OWN)", bytes(w, layout->homes.local_words + slot_words));
    else
        EMIT("FAR_MESSAGE(%d)", use->slot);
}

static void recall(Writer *w, int e) {
    Use *use = &w->uses[e];
    if (use->recalled || !is_posterior(w, e))
        return;
    use->recalled = true;
    EMIT("const word m%d = ", e);
    if (use->home == IN_PARTNER) {
        EMIT("swap_bytes(m%d)", e - 1);
    } else {
        EMIT("%s(", use->home == IN_GLOBAL ? "iteration == 1 ? 0 : READ_STREAMING" : "");
        emit_home(w, use);
        EMIT(")");
    }
    EMIT(";\n");
}

// Whether the edge's word can be read before layer `now` writes, and with no barrier.
static bool is_ready(const Writer *w, int e, int now) {
    const Use *use = &w->uses[e];
    if (use->fetched)
        return false;
    if (!is_posterior(w, e) || w->flooding)
        return true;
    return (use->previous == NONE || w->uses[use->previous].layer < now) &&
           !needs_barrier(w, use, false);
}

static void read_ahead(Writer *w, int now) {
    const Layout *layout = w->layout;
    const int last = PT_MIN(now + LAYERS_AHEAD, (int)layout->shape.layer_count - 1);
    // Each early read holds two registers, which the widest layer needs for itself.
    int room = (int)(layout->max_degree - layout->layers[now].degree) + 2;
    for (int l = now + 1; l <= last; l++) {
        FOR_EDGES (e, w->layout, &layout->layers[l]) {
            if (layout->shape.tabled && l == now + 1)
                emit_table_row(w, w->uses[e].table_row);
            if (w->uses[e].home == IN_GLOBAL)
                recall(w, e);
            if (is_far(w, e, 0) ? is_ready(w, e, now)
                                : l == now + 1 && is_ready(w, e, now) && room-- > 0)
                fetch(w, e);
        }
    }
}

static void emit_update(Writer *w, int e, int j) {
    const Use *use = &w->uses[e];
    if (use->heir != NONE) {
        EMIT("p%d = add_message(rule%d, in[%d], out[%d]);\n", use->heir, j, j, j);
        return;
    }
    note_access(w, use, true);
    emit_presence(w, e, "if (", ") ");
    if (w->flooding || w->layout->edges[e].repeat)
        EMIT("%s = change_message(rule%d, %s, in[%d], m%d, out[%d]);\n", WORD_AT(e, 0), j,
             WORD_AT(e, 0), j, e, j);
    else
        EMIT("%s = add_message(rule%d, in[%d], out[%d]);\n", WORD_AT(e, 0), j, j, j);
}

static void emit_check(Writer *w, const Layer *layer) {
    const ParitasDecoderSettings *settings = &w->layout->plan->settings;
    const int first = (int)layer->first_edge, degree = (int)layer->degree, leaf = first + degree;
    uint32_t offset_bits = 0;
    memcpy(&offset_bits, &layer->offset, sizeof offset_bits);
    EMIT("const Rule rule = make_rule(%uu, as_float(%uu), group->offset_gains);\n", layer->weight,
         offset_bits);
    EMIT("word in[%d], out[%d], leaf = word_from_bits(SHAPE_cap), syndrome = 0;\n", degree, degree);
    for (int j = 0; j < degree; j++) {
        EMIT("const Rule rule%d = at_edge(rule, %uu);\n", j, w->layout->edges[first + j].weight);
        EMIT("in[%d] = remove_message(rule%d, p%d, m%d);\n", j, j, first + j, first + j);
    }
    if (layer->has_leaf)
        EMIT("leaf = p%d;\n", leaf);
    if (settings->syndromes)
        EMIT("syndrome = p%d;\n", leaf + (int)layer->has_leaf);
    EMIT("const word to_leaf = check_node(rule, %d, in, word_xor(leaf, syndrome), out);\n", degree);
    if (layer->has_leaf && pt_output_is_soft(settings->output))
        EMIT("%s = leaf_posterior(group, rule, leaf, to_leaf, syndrome);\n",
             WORD_AT(leaf, w->layout->shape.leaf_posteriors));
    for (int j = 0; j < (int)layer->rounded; j += 2)
        EMIT("round_pair(&out[%d], &out[%d]);\n", j, j + 1);
}

static void emit_layer(Writer *w, int l) {
    const Layer *layer = &w->layout->layers[l];
    if (layer->degree == 0)
        return;
    FOR_EDGES (e, w->layout, layer)
        emit_address(w, e);
    FOR_EDGES (e, w->layout, layer)
        recall(w, e);
    FOR_EDGES (e, w->layout, layer) {
        if (is_ready(w, e, l))
            fetch(w, e);
    }
    FOR_EDGES (e, w->layout, layer)
        fetch(w, e);
    read_ahead(w, l);

    const int first = (int)layer->first_edge;
    EMIT("{\n");
    emit_check(w, layer);
    if (l == w->tested_layer) {
        EMIT("parity = syndrome;\n");
        for (int j = 0; j < (int)layer->degree; j++)
            EMIT("parity = word_xor(parity, add_message(rule%d, in[%d], out[%d]));\n", j, j, j);
    }
    for (uint32_t round = 0; round < layer->rounds; round++)
        for (int j = 0; j < (int)layer->degree; j++)
            if (w->layout->edges[first + j].repeat == round)
                emit_update(w, first + j, j);
    for (int j = 0; j < (int)layer->degree; j++) {
        if (w->uses[first + j].home == IN_PARTNER)
            continue;
        EMIT("%s(", w->uses[first + j].home == IN_GLOBAL ? "WRITE_STREAMING" : "WRITE");
        emit_home(w, &w->uses[first + j]);
        EMIT(", out[%d]);\n", j);
    }
    EMIT("}\n");
}

static void start_function(Writer *w, const char *head, int number) {
    EMIT("INLINE %s {\nconst uint lane = lane_offset(group, iteration >> %d);\n"
         "const uint fixed_lane = lane_offset(group, 0);\n",
         head, number);
    for (uint32_t e = 0; e < w->layout->edge_count; e++)
        w->uses[e].addressed = w->table_row_read[e] = false;
}

static void emit_iterate(Writer *w) {
    const Layout *layout = w->layout;
    start_function(w, "uint iterate(const Group *group, Registers *registers, uint iteration)", 0);
    for (uint32_t e = 0; e < layout->edge_count; e++)
        EMIT("word p%u;%c", e, e % 8 == 7 ? '\n' : ' ');
    EMIT("word parity = 0;\n");
    if (w->flooding)
        EMIT("take_snapshot(group);\n");
    for (int l = 0; l < (int)layout->shape.layer_count; l++)
        emit_layer(w, l);
    EMIT("return negative_frames(parity);\n}\n");
}

// The layers from `first` to before `end`. With `seen`, the columns that they read are marked there
// and go into the least magnitude.
static void emit_parities(Writer *w, uint32_t first, uint32_t end, bool *seen) {
    const Layout *layout = w->layout;
    EMIT("uint failing = 0;\nword least = WORD_INFINITY;\n");
    for (const Layer *layer = layout->layers + first; layer < layout->layers + end; layer++) {
        if (layer->has_leaf || layer - layout->layers == w->tested_layer)
            continue;
        EMIT("{\nword parity = 0;\n");
        FOR_EDGES (e, layout, layer) {
            EMIT("word p%d;\n", e);
            emit_read(w, e, 0);
            EMIT("parity = word_xor(parity, p%d);\n", e);
            if (!seen || !is_posterior(w, e) || layout->edges[e].gap != PT_NO_GAP ||
                seen[w->uses[e].column])
                continue;
            seen[w->uses[e].column] = true;
            EMIT("least = min_xorsign(least, p%d);\n", e);
        }
        EMIT("failing |= negative_frames(parity);\n}\n");
    }
}

// `seen` is zeroed scratch, one entry a column.
static void emit_tests(Writer *w, bool *seen) {
    const Shape *shape = &w->layout->shape;
    start_function(w, "uint failing_at_gate(const Group *group, uint iteration)", 1);
    emit_parities(w, shape->gate_layer, shape->gate_layer + 1, NULL);
    EMIT("return failing;\n}\n");

    const bool whole_columns = !shape->tabled && shape->lanes == shape->ring;
    start_function(w, "uint failing_elsewhere(const Group *group, uint iteration)", 1);
    emit_parities(w, shape->gate_layer + 1, shape->layer_count, whole_columns ? seen : NULL);
    for (int c = 0; c < w->column_count && whole_columns; c++)
        if (!seen[c])
            EMIT("least = min_xorsign(least, read_own(group, %uu));\n",
                 shape->first_column + (uint32_t)c * shape->ring);
    EMIT("return failing | %s;\n}\n",
         whole_columns ? "zero_frames(least)" : "undecided_frames(group)");
}

static ParitasStatus write_all(Writer *w, Arena *arena, ParitasError *error) {
    const Layout *layout = w->layout;
    bool *seen = NULL;
    PT_ALLOC(arena, seen, w->column_count, error);
    PT_TRY(pt_trace_uses(layout, arena, &w->uses, error));
    PT_ALLOC(arena, w->table_row_read, layout->edge_count, error);
    PT_ALLOC(arena, w->pending, w->column_count, error);
    forget_accesses(w);
    emit_iterate(w);
    emit_tests(w, seen);
    return PARITAS_OK;
}

ParitasStatus pt_unroll(const Layout *layout, const Descriptor *descriptor, FILE *out,
                        ParitasError *error) {
    Writer writer = {.layout = layout,
                     .descriptor = descriptor,
                     .out = out,
                     .column_count = layout->shape.tabled ? 1 : layout->plan->stored_columns,
                     .flooding = layout->plan->settings.schedule == PARITAS_FLOODING};
    const int last = (int)layout->shape.layer_count - 1;
    const Layer *layer = &layout->layers[last];
    const bool final =
        !writer.flooding && !layer->has_leaf && layer->rounds == 1 && layer->degree > 0;
    writer.tested_layer = final ? last : NONE;
    Arena arena = {0};
    const ParitasStatus status = write_all(&writer, &arena, error);
    pt_arena_free(&arena);
    return status;
}
