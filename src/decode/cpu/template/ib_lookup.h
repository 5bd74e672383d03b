// Pure look-up tables, and the iteration of every flooding IB form.
#pragma once

#include "decode/cpu/template/ib_rcq.h"

enum { MAX_INPUTS = PT_IB_MAX_LOOKUP_DEGREE + 1 };

// A shuffle reads 64 entries, so the first symbol's high bits choose among the table's parts.
INLINE Bytes look_up_pair(const uint8_t *table, Bytes first, Bytes second, int bits) {
    const Bytes entry = ((Bytes)((UnsignedBytes)first << bits) | second) & 63;
    const Bytes part = (Bytes)((UnsignedBytes)first >> (6 - bits));
    Bytes found = look_up(load_table((const int8_t *)table), entry);
    const ptrdiff_t parts = (1 << 2 * bits) / 64;
#pragma GCC unroll 4
    for (ptrdiff_t p = 1; p < parts; p++)
        found = choose_if_equal(part, ALL_BYTES(p),
                                look_up(load_table((const int8_t *)table + 64 * p), entry), found);
    return found;
}

// out[j] becomes the fold of all inputs but j, for j from `first` (0 or 1). Prefixes are shared.
INLINE void fold_with(const uint8_t *chain, int32_t count, int32_t first, const Bytes *in,
                      Bytes *restrict out, int bits) {
    out[0] = count > 1 ? in[1] : ALL_BYTES((1 << bits) - 1);
    out[1] = in[0];
    for (int32_t j = first; j < count && count <= 2; j++)
        out[j] = look_up_pair(chain, out[j], out[j], bits);
    for (int32_t k = 2; k < count; k++, chain += 1 << 2 * bits) {
        out[k] = look_up_pair(chain, out[k - 1], in[k - 1], bits);
        for (int32_t j = first; j < k; j++)
            out[j] = look_up_pair(chain, out[j], in[k], bits);
    }
}

static void fold(const uint8_t *chain, int32_t count, int32_t first, const Bytes *in, Bytes *out,
                 int bits) {
    if (bits == 4)
        fold_with(chain, count, first, in, out, 4);
    else
        fold_with(chain, count, first, in, out, bits);
}

// From 1 + the magnitude, with its sign.
INLINE Bytes symbol_of(Bytes value, int bits) {
    const Bytes half = ALL_BYTES(1 << (bits - 1));
    return (smaller(magnitude(value), half) + half - 1) ^ ((value < 0) & (half + half - 1));
}

INLINE const uint8_t *table_of(const Sweep *sweep, const void *tables, int32_t count,
                               int32_t index) {
    return (const uint8_t *)tables +
           (((size_t)sweep->iteration * count + index) << 2 * sweep->layout->plan->ib->arrays.bits);
}

static void flood_lookup_row(const Sweep *sweep, int32_t r) {
    const Layout *layout = sweep->layout;
    const IbPlan *ib = layout->plan->ib;
    const LayoutRow *row = &layout->rows[r];
    const IbEdge *edges = layout->ib_edges + layout->plan->rows[r].first_edge;
    const uint8_t *chain = table_of(sweep, ib->arrays.check_tables, ib->arrays.check_table_count,
                                    ib->check_start[row->rule]);
    uint8_t *const memory = sweep->memory;
    const int bits = ib->arrays.bits, top = (1 << bits) - 1;
    const int32_t leaf = layout->plan->rows[r].leaf_column >= 0;
    Bytes in[MAX_INPUTS], out[MAX_INPUTS];
    for (Offset at = 0; at < layout->ring_bytes; at += VECTOR_BYTES) {
        const Bytes side = load_bytes(memory + row->side + at);
        const Bytes flip = (side < 0) & ALL_BYTES(leaf ? 0 : top);
        in[0] = symbol_of(side, bits);
        for (int32_t e = 0; e < row->degree; e++)
            in[leaf + e] = around_gap(
                layout, &edges[e], at,
                load_turned(memory + edges[e].to_check, at + edges[e].turn, layout->ring_bytes),
                top);
        fold(chain, leaf + row->degree, leaf, in, out, bits);
        for (int32_t e = 0; e < row->degree; e++)
            store_bytes(memory + edges[e].to_variable + at,
                        around_gap(layout, &edges[e], at, out[leaf + e] ^ flip, top / 2 + 1));
    }
    for (int32_t e = 0; e < row->degree && layout->wraps; e++)
        wrap_ring(memory + edges[e].to_variable, layout->ring_bytes);
}

static void send_channel_symbols(const Sweep *sweep) {
    const Layout *layout = sweep->layout;
    const Plan *plan = layout->plan;
    uint8_t *const memory = sweep->memory, *const channel = memory + layout->ib_channel;
    const size_t bytes = layout->buffer_bytes;
    for (int32_t c = 0; c < plan->stored_columns; c++)
        for (size_t at = 0; at < bytes; at += VECTOR_BYTES)
            store_bytes(channel + c * bytes + at,
                        symbol_of(load_bytes(memory + layout->blocks[c].ring.at + at),
                                  plan->ib->arrays.bits));
    for (int32_t e = 0; e < plan->edge_count; e++)
        memcpy(memory + layout->ib_edges[e].to_check, channel + plan->edges[e].column * bytes,
               bytes);
}

static void flood_lookup_column(const Sweep *sweep, int32_t c) {
    const Layout *layout = sweep->layout;
    const IbPlan *ib = layout->plan->ib;
    const ParitasIbArrays *arrays = &ib->arrays;
    const int32_t *edges = ib->column_edges + ib->column_start[c];
    const int32_t degree = ib->column_start[c + 1] - ib->column_start[c];
    const int32_t class = pt_ib_column_class(ib, c);
    const uint8_t *chain = table_of(sweep, arrays->variable_tables, arrays->variable_table_count,
                                    ib->variable_start[class]);
    const uint8_t *decision =
        table_of(sweep, arrays->decision_tables, arrays->column_classes, class);
    uint8_t *const memory = sweep->memory, *const home = memory + layout->blocks[c].ring.at;
    const Offset ring_bytes = layout->ring_bytes;
    Bytes in[MAX_INPUTS], out[MAX_INPUTS];
    for (Offset at = 0; at < ring_bytes; at += VECTOR_BYTES) {
        in[0] = load_bytes(memory + layout->ib_channel + (size_t)c * layout->buffer_bytes + at);
        for (int32_t e = 0; e < degree; e++) {
            const IbEdge *edge = &layout->ib_edges[edges[e]];
            in[1 + e] =
                load_turned(memory + edge->to_variable, at + ring_bytes - edge->turn, ring_bytes);
        }
        fold(chain, 1 + degree, 1, in, out, arrays->bits);
        for (int32_t e = 0; e < degree; e++)
            store_bytes(memory + layout->ib_edges[edges[e]].to_check + at, out[1 + e]);
        store_bytes(home + at,
                    look_up_pair(decision, degree ? out[degree] : in[0], in[degree], arrays->bits));
    }
    if (!layout->wraps)
        return;
    wrap_ring(home, ring_bytes);
    for (int32_t e = 0; e < degree; e++)
        wrap_ring(memory + layout->ib_edges[edges[e]].to_check, ring_bytes);
}

static void ib_flood(const Sweep *sweep) {
    const Plan *plan = sweep->layout->plan;
    const bool lookup = plan->ib->lookup;
    if (lookup && sweep->iteration == 0)
        send_channel_symbols(sweep);
    for (int32_t r = 0; r < plan->row_count; r++)
        (lookup ? flood_lookup_row : flood_rcq_row)(sweep, r);
    for (int32_t c = 0; c < plan->stored_columns; c++)
        (lookup ? flood_lookup_column : flood_rcq_column)(sweep, c);
}

#define IB_KERNELS .ib_input = ib_input, .ib_flood = ib_flood,
