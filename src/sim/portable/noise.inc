// Random bits and noise, in both C and OpenCL C.

// The Philox counter is (index, stream, frame). Retransmissions count up from NOISE_STREAM.
// An index serves 128 bits of a message, four LLRs, or one symbol on PATH_SYMBOLS.
enum { MESSAGE_STREAM, NOISE_STREAM };

// How LLRs are made: for BPSK and QPSK on AWGN, each is a Gaussian around its bit's mean.
enum { PATH_GAUSSIAN, PATH_SYMBOLS, PATH_BSC, PATH_BEC };

// A channel at one noise level.
typedef struct Link {
    uint32_t key[2];
    uint32_t stream;
    uint32_t threshold; // a bit is flipped or erased when 31 random bits are below this
    float mean;         // the LLR of a 0
    float deviation;    // of an LLR; or of each part of a symbol
    float inverse_n0;
    uint32_t fading;
} Link;

PORTABLE philox4x32_ctr_t draw(Link link, uint32_t stream, uint64_t frame, uint32_t index) {
    const philox4x32_ctr_t counter = {{index, stream, (uint32_t)frame, (uint32_t)(frame >> 32)}};
    const philox4x32_key_t key = {{link.key[0], link.key[1]}};
    return philox4x32_R(10, counter, key);
}

// Box-Muller. The radius takes 40 of the 64 bits and so reaches 7.5; 32 bits would leave three
// distinct values beyond 6.5.
PORTABLE float squared_radius(uint32_t first, uint32_t second) {
    const float fraction = (float)(int)(second & 511) * 0x1p-9F + 0x1p-10F;
    const float uniform = ((float)(int)(first & 0x7fffffffU) + fraction) * 0x1p-31F;
    return larger(-1.38629436F * log_2(uniform), 0.0F);
}

PORTABLE void turn_radius(float squared, uint32_t first, uint32_t second, float *x, float *y) {
    const float radius = square_root(squared);
    const float angle = (float)((int)second >> 9) * (3.14159265F * 0x1p-23F);
    *x = as_float(as_uint(radius * cosine(angle)) ^ (first & 0x80000000U));
    *y = radius * sine(angle);
}

PORTABLE void gaussian_pair(uint32_t first, uint32_t second, float *x, float *y) {
    turn_radius(squared_radius(first, second), first, second, x, y);
}

PORTABLE void gaussians(philox4x32_ctr_t random, float normal[4]) {
    gaussian_pair(random.v[0], random.v[1], &normal[0], &normal[1]);
    gaussian_pair(random.v[2], random.v[3], &normal[2], &normal[3]);
}

PORTABLE float binary_llr(Link link, int path, uint32_t random) {
    const uint32_t mean = as_uint(link.mean), change = path == PATH_BSC ? 0x80000000U : mean;
    return as_float(mean ^ (change & -(uint32_t)((random >> 1) < link.threshold)));
}

// The LLRs of four bits, were they all 0. Not for PATH_SYMBOLS.
PORTABLE void llrs_of_zeros(Link link, int path, philox4x32_ctr_t random, float llrs[4]) {
    if (path == PATH_GAUSSIAN) {
        float normal[4];
        gaussians(random, normal);
        for (int i = 0; i < 4; i++)
            llrs[i] = link.mean + link.deviation * normal[i];
    } else {
        for (int i = 0; i < 4; i++)
            llrs[i] = binary_llr(link, path, random.v[i]);
    }
}

// These channels are symmetric, so the LLR of a 1 is that of a 0 with its sign changed. The bit is
// the highest of `bits`.
PORTABLE float llr_of_bit(float llr_of_zero, uint32_t bits) {
    return as_float(as_uint(llr_of_zero) ^ (bits & 0x80000000U));
}

// A received symbol and its gain.
typedef struct Reception {
    float re, im, gain_re, gain_im;
} Reception;

PORTABLE Reception receive(Link link, philox4x32_ctr_t random, float re, float im) {
    float normal[4];
    gaussians(random, normal);
    Reception got;
    got.gain_re = link.fading ? 0.707106781F * normal[2] : 1.0F;
    got.gain_im = link.fading ? 0.707106781F * normal[3] : 0.0F;
    got.re = got.gain_re * re - got.gain_im * im + link.deviation * normal[0];
    got.im = got.gain_re * im + got.gain_im * re + link.deviation * normal[1];
    return got;
}
