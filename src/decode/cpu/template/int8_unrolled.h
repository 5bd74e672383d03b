// Min-sum on rows of a constant degree, whose values stay in registers. For int8.c.
#pragma once

#ifndef UNROLLS_ROWS
#define update_unrolled update_any_degree
#else

#define UNROLLED _Pragma("GCC unroll 32")

enum {
    MAX_UNROLLED = 22,
    MAX_TREE = 8,
    // The registers that can hold values and their magnitudes.
    REGISTERS = VECTOR_BYTES == 32 ? 10 : 24,
};

typedef struct Values {
    Bytes values[MAX_UNROLLED], sizes[MAX_UNROLLED];
    Bytes signs;
    uint64_t pair; // of offsets
} Values;

INLINE void read_edge(Values *row, const Checks *checks, int32_t e) {
    if (e % 2 == 0)
        row->pair = load_pair(checks->reads, e);
    row->values[e] = subtract_saturated(load_bytes(checks->memory + half_of(row->pair, e)),
                                        checks->old_messages[e]);
    row->sizes[e] = magnitude(row->values[e]);
    row->signs ^= row->values[e];
}

// Edges are written from the last to the first.
INLINE void write_edge(Values *row, Checks *checks, int32_t degree, int32_t e, Bytes message) {
    if ((e % 2 == 1 || e == degree - 1) && degree <= HELD_WRITES) {
        // Keeps the compiler from unpacking the pair into more registers than there are.
        __asm__ volatile("" : "+r"(checks->held_writes[e / 2]));
        row->pair = checks->held_writes[e / 2];
    } else if (e % 2 == 1 || e == degree - 1) {
        row->pair = load_pair(checks->writes, e & ~1);
    }
    const Bytes posterior = add_saturated(row->values[e], message);
    checks->messages[e] = posterior - row->values[e];
    store_bytes(checks->written + half_of(row->pair, e), posterior);
}

// Computes a magnitude again where that is cheaper than to spill it.
INLINE Bytes size_again(Values *row, int32_t degree, int32_t e) {
    if (degree - e <= REGISTERS - degree)
        return row->sizes[e];
#ifdef __AVX2__
    __asm__("" : "+v"(row->values[e]));
#endif
    return magnitude(row->values[e]);
}

// Takes the edges two at a time, which needs five operations instead of six.
INLINE Minima read_minima(Values *row, const Checks *checks, int32_t degree) {
    Minima minima = start_minima(checks);
    row->signs = minima.signs;
    UNROLLED for (int32_t e = 0; e < degree; e += 2) {
        read_edge(row, checks, e);
        Bytes low = row->sizes[e];
        if (e + 1 < degree) {
            read_edge(row, checks, e + 1);
            minima.second = smaller(minima.second, larger(low, row->sizes[e + 1]));
            low = smaller(low, row->sizes[e + 1]);
        }
        minima.second = smaller(minima.second, larger(minima.least, low));
        minima.least = smaller(minima.least, low);
    }
    minima.signs = row->signs;
    return minima;
}

#ifdef LOOKS_UP_SIGNS
// `minimum` ^ `signs` is the least of the other magnitudes, with the parity of the row in bit 6.
INLINE Bytes signed_message(const Checks *checks, Bytes minimum, Bytes signs, Bytes value) {
    return look_up_128(checks->table, -checks->table, xor3(minimum, signs, sign_in_bit_6(value)));
}

// Minima from the left meet minima from the right.
INLINE void update_by_tree(Checks *checks, int32_t degree) {
    Values row;
    Bytes left[MAX_TREE + 1], right = {0};
    left[0] = side_magnitude(checks->side);
    row.signs = checks->side;
    UNROLLED for (int32_t e = 0; e < degree; e++) {
        read_edge(&row, checks, e);
        left[e + 1] = smaller(left[e], row.sizes[e]);
    }
    const Bytes signs = sign_in_bit_6(row.signs);
    UNROLLED for (int32_t e = degree - 1; e >= 0; e--) {
        const Bytes others = e == degree - 1 ? left[e] : smaller(left[e], right);
        write_edge(&row, checks, degree, e, signed_message(checks, others, signs, row.values[e]));
        right = e == degree - 1 ? row.sizes[e] : smaller(right, row.sizes[e]);
    }
}

// The smaller of a magnitude and the second minimum is one of the two minima, and the edge gets the
// other one.
INLINE void update_by_minima(Checks *checks, int32_t degree) {
    Values row;
    const Minima minima = read_minima(&row, checks, degree);
    const Bytes swap = xor3(minima.least, minima.second, sign_in_bit_6(minima.signs));
    UNROLLED for (int32_t e = degree - 1; e >= 0; e--) {
        const Bytes own = smaller(size_again(&row, degree, e), minima.second);
        write_edge(&row, checks, degree, e, signed_message(checks, own, swap, row.values[e]));
    }
}

INLINE void update_in_registers(Checks *checks, int32_t degree, const Sweep *sweep,
                                const Rule *rule) {
    (void)sweep, (void)rule;
    if (degree <= MAX_TREE)
        update_by_tree(checks, degree);
    else
        update_by_minima(checks, degree);
}
#else
INLINE void update_in_registers(Checks *checks, int32_t degree, const Sweep *sweep,
                                const Rule *rule) {
    (void)rule;
    Values row;
    const Replies replies =
        make_replies(read_minima(&row, checks, degree), sweep, checks->table, false);
    UNROLLED for (int32_t e = degree - 1; e >= 0; e--) {
        const Bytes size = choose_if_equal(size_again(&row, degree, e), replies.least,
                                           replies.to_least, replies.to_others);
        write_edge(&row, checks, degree, e, negate_where(size, row.values[e]));
    }
}
#endif

#define DEGREE(degree)                                           \
    case degree:                                                 \
        update_row(&cursor, sweep, degree, update_in_registers); \
        break

static void update_unrolled(const Sweep *sweep, const Segment *segment) {
    for (Cursor cursor = start_rows(sweep, segment); cursor.row < cursor.end;) {
        switch (cursor.row->degree) {
            // clang-format off
            DEGREE(2); DEGREE(3); DEGREE(4); DEGREE(5); DEGREE(6); DEGREE(7); DEGREE(8); DEGREE(9);
            DEGREE(10); DEGREE(11); DEGREE(12); DEGREE(13); DEGREE(14); DEGREE(15); DEGREE(16);
            DEGREE(18); DEGREE(19); DEGREE(20); DEGREE(22);
            // clang-format on
        default:
            update_row(&cursor, sweep, cursor.row->degree, update_in_memory);
        }
    }
}
#endif
