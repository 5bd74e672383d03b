// The RCQ rule, and the input of every IB form. Words hold whole numbers, exactly.

#undef KNOWN_MAGNITUDE
#define KNOWN_MAGNITUDE 127.0f

typedef struct Rule {
    global const ushort *table; // 64 halves
    word limit;                 // the largest posterior + 1/2
    bool narrow;
    bool padded; // some lanes read a word of infinity
} Rule;

// `layer` is a Layer's weight. In a layer of tabled addresses each check has its own class.
#define CLASS_OF(layer)                                                                    \
    (SHAPE(tabled)                                                                         \
         ? ((layer)*SHAPE(lanes) + min(group->lane, SHAPE(lanes) - 1)) / SHAPE(interleave) \
         : (layer))
#define make_rule(layer, offset, gains)                                         \
    ib_rule(TABLE(ushort, ib_tables) + (iteration - 1) * SHAPE(ib_stride) +     \
                (SHAPE(ib_nodes) ? TABLE(uint, ib_nodes)[CLASS_OF(layer)] : 0), \
            SHAPE(ib_top), SHAPE(first_column) > 0)
#define at_edge(rule, weight) (rule)

INLINE Rule ib_rule(global const ushort *table, uint top, bool padded) {
    const Rule rule = {table, word_of(top + 0.5f), top < 127, padded};
    return rule;
}

// Moved up by a half, the range -top - 1 .. top is symmetric.
INLINE word saturate_moved(word x, word limit) {
    return min_xorsign(word_add(x, word_of(0.5f)), limit);
}

// -1/2, or infinity if `x` is: the word of a missing edge must stay as it is.
INLINE word way_back(word x) {
    const word tiny = word_of(0x1p-14f);
    return word_fma(word_fma(x, tiny, 0), word_of(WORD_BITS == 16 ? 0x1p-14f : 0x1p-40f),
                    word_of(-0.5f));
}

INLINE word saturate(word x, word limit) {
    return word_add(saturate_moved(x, limit), way_back(x));
}

// A check reads no magnitude above its cap, so v need not saturate before it is added up again; nor
// need a posterior of 8 bits in flooding.
INLINE word remove_message(Rule rule, word posterior, word message) {
    return word_subtract(FLOODING && rule.narrow ? saturate(posterior, rule.limit) : posterior,
                         message);
}

// What saturation cuts off a message was never added, and must not be taken away next time.
INLINE word added_part(Rule rule, word value, word message) {
    const word moved = saturate_moved(value, rule.limit);
    return word_subtract(min_xorsign(word_add(moved, message), rule.limit), moved);
}

INLINE word add_message(Rule rule, word value, word message) {
    return word_add(word_add(saturate_moved(value, rule.limit), message),
                    rule.padded ? way_back(value) : word_of(-0.5f));
}

INLINE word change_message(Rule rule, word posterior, word value, word before, word after) {
    if (FLOODING)
        return word_add(word_subtract(posterior, before), after);
    const word byte_limit = word_of(127.5f);
    const word change = word_subtract(add_message(rule, value, after), word_add(value, before));
    return saturate(word_add(posterior, saturate(change, byte_limit)), byte_limit);
}

// Quantises and reconstructs a magnitude of at most 63. The result has the sign of `signs`.
INLINE word reply(Rule rule, word size, word signs) {
#if WORD_BITS == 16
    const word levels = word_add(size, word_of(1024.0f)); // in the low bits
    return rule.table[levels & 63] | (uint)rule.table[levels >> 16 & 63] << 16 | signs;
#else
    return copysign(vload_half((uint)fmin(size, 63), (global const half *)rule.table), signs);
#endif
}

#define magnitude_of(x) word_xor(x, word_signs(x))

// 1 where |value| is above `least`, and 0 where it is equal.
INLINE word is_above(word value, word least) {
#if NVIDIA >= 86 && WORD_BITS == 16
    word result;
    __asm__("{ .reg .b32 size; abs.f16x2 size, %1; sub.sat.f16x2 %0, size, %2; }"
            : "=r"(result)
            : "r"(value), "r"(least));
    return result;
#else
    return min_xorsign(word_subtract(magnitude_of(value), least), WORD_ONE);
#endif
}

// As in min_sum.cl, but only the two least magnitudes pass through the table. A leaf gets nothing.
INLINE word check_node(Rule rule, int degree, const word *in, word root, word *out) {
    word least = root, second = word_of(63.0f);
    FOR_UP (j, 0, degree) {
        second = min_xorsign(second, max_or_nan(least, in[j]));
        least = min_xorsign(least, in[j]);
    }
    const word size = magnitude_of(least), signs = word_signs(least);
    const word to_least = reply(rule, magnitude_of(second), signs);
    const word step = word_subtract(reply(rule, size, signs), to_least);
    FOR_UP (j, 0, degree) {
        out[j] = word_xor(word_fma(is_above(in[j], size), step, to_least), word_signs(in[j]));
        if (!FLOODING)
            out[j] = added_part(rule, in[j], out[j]);
    }
    return 0;
}

INLINE float channel_value(global const half *values, float scaled) {
    const float value = vload_half((uint)rint(fmin(fabs(scaled), 127.0f)), values);
    return isnan(scaled) ? scaled : scaled < 0 ? 0 - value : value;
}

INLINE word channel_values(global const half *values, float2 scaled) {
    return word_from_floats(
        (float2)(channel_value(values, scaled.x), channel_value(values, scaled.y)));
}

#undef word_scaled
#define word_scaled(llrs, gains) channel_values(TABLE(half, ib_input), (llrs) * (gains))
