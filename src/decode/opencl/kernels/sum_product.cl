// The sum-product rule, in bits. A magnitude x is the pair (1, 2^-x): the odds that its sign is
// right and wrong. Pairs combine with no subtraction, so nothing cancels at any LLR.

#if WORD_BITS == 64
typedef double2 Odds;
#define power_of_2 exp2
#define logarithm_2 log2
#elif NVIDIA
typedef float2 Odds;
// The built-in functions spend three more instructions on subnormal numbers.
INLINE float power_of_2(float x) {
    __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
INLINE float logarithm_2(float x) {
    __asm__("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
#else
typedef float2 Odds;
#define power_of_2 exp2
#define logarithm_2 log2
#endif

typedef int Rule;
#define make_rule(weight, offset, gains) 0
#define at_edge(rule, weight) 0
#define remove_message(rule, posterior, message) ((posterior) - (message))
#define add_message(rule, posterior, message) ((posterior) + (message))

// Odds at most double with each edge, so long rows scale them down now and then.
INLINE Odds extend(Odds odds, word wrong, int step) {
    odds = (Odds)(fma(odds.y, wrong, odds.x), fma(odds.x, wrong, odds.y));
    return step % 48 == 47 ? odds / odds.x : odds;
}

INLINE word magnitude_of(Odds odds) {
    return fabs(logarithm_2(odds.x) - logarithm_2(odds.y));
}

// As in min_sum.cl.
INLINE word check_node(Rule rule, int degree, const word *in, word root, word *out) {
    word wrong[MAX_DEGREE];
    Odds earlier[MAX_DEGREE];
    word signs = in[0];
    FOR_UP (j, 1, degree)
        signs = word_xor(signs, in[j]);
    FOR_UP (j, 0, degree)
        wrong[j] = power_of_2(-fabs(in[j]));
    earlier[0] = (Odds)(1, power_of_2(-fabs(root)));
    FOR_UP (j, 1, degree)
        earlier[j] = extend(earlier[j - 1], wrong[j - 1], j);

    const word all_signs = word_xor(signs, root);
    Odds later = (Odds)(1, wrong[degree - 1]);
    FOR_DOWN (j, 0, degree) {
        Odds others = earlier[j];
        if (j < degree - 1) {
            // Not fused, so that an erased input gives exactly 0.
            others = others.x * later + others.y * later.yx;
            later = extend(later, wrong[j], j);
        }
        out[j] = word_xor(magnitude_of(others), word_signs(word_xor(all_signs, in[j])));
    }
    return word_xor(magnitude_of(later), word_signs(signs));
}
