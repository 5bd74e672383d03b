// The min-sum rule. Messages are kept unweighted: the weight rides on the two additions.

typedef struct Rule {
    word weight, offset;
    bool has_offset;
} Rule;

// `gains` turn the offset into the units of each frame.
INLINE Rule make_rule(uint weight, float offset, float2 gains) {
    const Rule rule = {word_from_bits(weight), word_from_floats(offset * gains), offset > 0};
    return rule;
}

INLINE Rule at_edge(Rule rule, uint weight) {
    rule.weight = word_from_bits(weight);
    return rule;
}

INLINE word remove_message(Rule rule, word posterior, word message) {
    return word_fma(message, word_negate(rule.weight), posterior);
}

INLINE word add_message(Rule rule, word posterior, word message) {
    return word_fma(message, rule.weight, posterior);
}

INLINE word less_offset(Rule rule, word message) {
    const word cut = word_xor(min_xorsign(message, rule.offset), word_signs(rule.offset));
    return rule.has_offset ? word_subtract(message, cut) : message;
}

// Fills `out` with the message to each of `degree` edges, and returns the one to the leaf. `root`
// is the leaf's value or the cap; as one more input, it bounds every message at no cost.
INLINE word check_node(Rule rule, int degree, const word *in, word root, word *out) {
    out[0] = root;
    FOR_UP (j, 1, degree)
        out[j] = min_xorsign(out[j - 1], in[j - 1]);
    word later = in[degree - 1];
    FOR_DOWN (j, 0, degree - 1) {
        out[j] = min_xorsign(out[j], later);
        later = min_xorsign(later, in[j]);
    }
    FOR_UP (j, 0, degree)
        out[j] = less_offset(rule, out[j]);
    return less_offset(rule, later);
}
