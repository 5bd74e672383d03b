// Mapping and demapping, in both C and OpenCL C. The demapper works on LANES symbols at once.

// The points are pairs of floats, in the order of their labels. Square QAM has two axes that use
// the same real points: even bits choose the real part and odd bits the imaginary part.
typedef struct Alphabet {
    int axes;      // 1 or 2
    int axis_bits; // the bits of a point's label
    int exact;     // or else max-log
} Alphabet;

// The point for one axis, whose first bit is the highest of `bits`.
PORTABLE GLOBAL const float *point_at(Alphabet alphabet, GLOBAL const float *points,
                                      uint32_t bits) {
    size_t label = 0;
    for (int i = 0; i < alphabet.axis_bits; i++, bits <<= alphabet.axes)
        label = label << 1 | bits >> 31;
    return points + 2 * label;
}

PORTABLE void map_symbol(Alphabet alphabet, GLOBAL const float *points, uint32_t bits, float *re,
                         float *im) {
    GLOBAL const float *point = point_at(alphabet, points, bits);
    *re = point[0];
    *im = alphabet.axes == 1 ? point[1] : point_at(alphabet, points, bits << 1)[0];
}

// Receptions after the matched filter, scaled so that the log2-likelihood of the point x is
// part[0] * Re x + part[1] * Im x - power * |x|^2, plus a constant.
typedef struct Matched {
    float part[2][LANES], power[LANES];
} Matched;

PORTABLE void match(Reception got, float inverse_n0, Matched *matched, int lane) {
    const float scale = 1.44269504F * inverse_n0;
    matched->part[0][lane] = 2 * scale * (got.re * got.gain_re + got.im * got.gain_im);
    matched->part[1][lane] = 2 * scale * (got.im * got.gain_re - got.re * got.gain_im);
    matched->power[lane] = scale * (got.gain_re * got.gain_re + got.gain_im * got.gain_im);
}

PORTABLE float metric(const Matched *matched, int axis, int lane, GLOBAL const float *point) {
    return matched->part[axis][lane] * point[0] + matched->part[1][lane] * point[1] -
           matched->power[lane] * (point[0] * point[0] + point[1] * point[1]);
}

// The log2-likelihood of the points whose label has the bit `mask` equal to `value`.
PORTABLE void likelihood(Alphabet alphabet, GLOBAL const float *points, const Matched *matched,
                         int axis, uint32_t mask, uint32_t value, float *result) {
    const uint32_t count = 1U << alphabet.axis_bits;
    float best[LANES], sum[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        best[lane] = -INFINITY;
        sum[lane] = 0;
    }
    for (size_t label = value; label < count; label = (((label | mask) + 1) & ~mask) | value)
        for (int lane = 0; lane < LANES; lane++)
            best[lane] = larger(best[lane], metric(matched, axis, lane, points + 2 * label));
    if (alphabet.exact && count > 2) {
        for (size_t label = value; label < count; label = (((label | mask) + 1) & ~mask) | value)
            for (int lane = 0; lane < LANES; lane++)
                sum[lane] += exp_2(metric(matched, axis, lane, points + 2 * label) - best[lane]);
        for (int lane = 0; lane < LANES; lane++)
            best[lane] += log_2(sum[lane]);
    }
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = best[lane];
}

// The LLR of one bit of each symbol.
PORTABLE void demap_bit(Alphabet alphabet, GLOBAL const float *points, const Matched *matched,
                        int bit, float *llrs) {
    const int axis = bit % alphabet.axes;
    const uint32_t mask = 1U << (alphabet.axis_bits - 1 - bit / alphabet.axes);
    float zero[LANES], one[LANES];
    likelihood(alphabet, points, matched, axis, mask, 0, zero);
    likelihood(alphabet, points, matched, axis, mask, mask, one);
    for (int lane = 0; lane < LANES; lane++)
        llrs[lane] = 0.693147181F * (zero[lane] - one[lane]);
}
