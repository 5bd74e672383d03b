// Min-sum in saturating bytes.
#include "decode/cpu/template/prelude.h"

#define KERNELS FOR_ISA(pt_int8)
typedef int8_t Item;
typedef Bytes Items;
#define item_signs byte_signs

// Unrolled rows would take the sanitizers minutes to compile.
#ifdef __SANITIZE_ADDRESS__
#undef UNROLLED_DEGREES
#define UNROLLED_DEGREES 0
#endif

// Up to this degree, the magnitudes stay in registers beside the values.
enum { KEPT_MAGNITUDES = VECTOR_BYTES == 32 ? 5 : 12 };

INLINE Items add_change(Items sum, Items after, Items before) {
    return add_saturated(sum, subtract_saturated(after, before));
}

INLINE Items items_from_floats(const Floats *x, double factor) {
    Floats scaled[4];
#pragma GCC unroll 4
    for (int part = 0; part < 4; part++)
        scaled[part] = clamp_floats(x[part] * (float)factor, PT_INT8_KNOWN);
    return bytes_from_floats(scaled);
}

INLINE Bytes side_magnitude(Bytes side) {
    return smaller(magnitude(side), (Bytes){0} + (PT_INT8_TABLE - 1));
}

INLINE Bytes apply_rule(const Sweep *sweep, const Rule *rule, Bytes minimum, bool textbook) {
    const Bytes message = look_up(load_table(rule->table), minimum);
    if (!textbook)
        return message;
    return message - smaller(message, load_bytes(sweep->memory + sweep->layout->lane_offsets));
}

// Hides where a value came from, so that its magnitude is computed again rather than spilled.
INLINE Bytes forget(Bytes value) {
#ifdef __AVX2__
    __asm__("" : "+v"(value));
#endif
    return value;
}

typedef struct Minima {
    Bytes least, second, signs;
} Minima;

INLINE void take_value(Minima *minima, Bytes value) {
    const Bytes size = magnitude(value);
    minima->signs ^= value;
    minima->second = smaller(minima->second, larger(minima->least, size));
    minima->least = smaller(minima->least, size);
}

INLINE Bytes read_value(const Checks *checks, int32_t edge) {
    return subtract_saturated(read_posterior(checks, edge), checks->old_messages[edge]);
}

INLINE Minima start_minima(const Checks *checks) {
    return (Minima){side_magnitude(checks->side), (Bytes){0} + (PT_INT8_TABLE - 1), checks->side};
}

// What the edge with the least magnitude gets and what the others get, if their value is positive.
typedef struct Replies {
    Bytes least, to_least, to_others;
} Replies;

INLINE Replies make_replies(Minima minima, const Sweep *sweep, const Rule *rule, bool textbook) {
    return (Replies){minima.least,
                     negate_where(apply_rule(sweep, rule, minima.second, textbook), minima.signs),
                     negate_where(apply_rule(sweep, rule, minima.least, textbook), minima.signs)};
}

INLINE Bytes message_for(Bytes value, const Replies *replies) {
    return negate_where(
        choose_if_equal(magnitude(value), replies->least, replies->to_least, replies->to_others),
        value);
}

INLINE void reply(const Checks *checks, int32_t edge, Bytes value, const Replies *replies) {
    const Bytes message = message_for(value, replies);
    const Bytes posterior = add_saturated(value, message);
    // What saturation cut off was never added, and must not be taken away next time.
    checks->messages[edge] = (Bytes)((UnsignedBytes)posterior - (UnsignedBytes)value);
    write_posterior(checks, edge, posterior);
}

// Any degree, with the values in memory.
INLINE void update_in_memory(const Checks *checks, int32_t degree, const Sweep *sweep,
                             const Rule *rule) {
    Bytes *values = (Bytes *)(checks->memory + sweep->layout->scratch);
    Minima minima = start_minima(checks);
#pragma GCC unroll 4
    for (int32_t e = 0; e < degree; e++) {
        const Bytes value = read_value(checks, e);
        values[e] = value;
        take_value(&minima, value);
    }
    const Replies replies = make_replies(minima, sweep, rule, true);
#pragma GCC unroll 4
    for (int32_t e = 0; e < degree; e++)
        reply(checks, e, values[e], &replies);
}

static void update_any_degree(const Sweep *sweep, const Segment *segment) {
    update_rows(sweep, segment, sweep->layout->rows[segment->first_row].degree, update_in_memory);
}

#if UNROLLED_DEGREES
// A constant degree, with the values in registers.
INLINE void update_in_registers(const Checks *checks, int32_t degree, const Sweep *sweep,
                                const Rule *rule) {
    Bytes values[UNROLLED_DEGREES];
    Minima minima = start_minima(checks);
#pragma GCC unroll 32
    for (int32_t e = 0; e < degree; e++) {
        values[e] = read_value(checks, e);
        take_value(&minima, values[e]);
    }
    const Replies replies = make_replies(minima, sweep, rule, false);
#pragma GCC unroll 32
    for (int32_t e = 0; e < degree; e++)
        reply(checks, e, degree > KEPT_MAGNITUDES ? forget(values[e]) : values[e], &replies);
}

// clang-format off
#define FOR_EACH_DEGREE(X) \
    X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(18) X(19) \
    X(20) X(22)
// clang-format on
#define DEFINE_UPDATE(degree)                                                        \
    static void update_degree_##degree(const Sweep *sweep, const Segment *segment) { \
        update_rows(sweep, segment, degree, update_in_registers);                    \
    }
#define UPDATE_ENTRY(degree) [degree] = update_degree_##degree,
FOR_EACH_DEGREE(DEFINE_UPDATE)
static RowUpdate *const UNROLLED[UNROLLED_DEGREES + 1] = {FOR_EACH_DEGREE(UPDATE_ENTRY)};
#else
static RowUpdate *const UNROLLED[1];
#endif

#include "decode/cpu/template/ib_lookup.h"

static RowUpdate *row_update(const Plan *plan, int32_t degree) {
    if (plan->ib && plan->ib->top < INT8_MAX)
        return update_narrow_rows;
    const bool lane_offsets = plan->textbook && plan->rows[0].offset > 0;
    if (degree <= UNROLLED_DEGREES && UNROLLED[degree] && !lane_offsets)
        return UNROLLED[degree];
    return update_any_degree;
}

INLINE Items leaf_posterior(const Checks *checks, int32_t degree, const Sweep *sweep,
                            const Rule *rule) {
    if (sweep->layout->plan->ib)
        return ib_leaf_posterior(checks, degree, sweep->layout->plan->ib);
    Minima minima = {.least = (Bytes){0} + (PT_INT8_TABLE - 1)};
    for (int32_t e = 0; e < degree; e++)
        take_value(&minima, read_value(checks, e));
    return add_saturated(checks->side,
                         negate_where(apply_rule(sweep, rule, minima.least, true), minima.signs));
}

#include "decode/cpu/template/steps.h"
