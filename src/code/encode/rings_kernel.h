// The operations of rings.h, for the including file's NAME(), TARGET and WIDTH (words a vector).
#define Words NAME(Words)
typedef uint64_t Words __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));

TARGET static inline Words NAME(sum_sources)(const uint64_t *memory, int32_t frames,
                                             const RingSource *sources, int32_t count) {
    Words high = {0};
    Words low = {0};
    for (const RingSource *source = sources; source < sources + count; source++) {
        high ^= *(const Words *)(memory + source->address) << source->left;
        low ^= *(const Words *)(memory + source->address + frames) >> source->right;
    }
    return high ^ low >> 1; // in two steps, since a shift by 64 is undefined
}

TARGET static void NAME(transpose)(uint64_t *memory, const RingOperation *operation,
                                   const RingSource *sources) {
    for (int32_t i = 0; i < operation->length; i += WIDTH) {
        Words square[64];
        for (int32_t row = 0; row < 64; row++)
            square[row] =
                row < operation->count ? *(Words *)(memory + sources[row].address + i) : (Words){0};
        PT_TRANSPOSE_BITS(square)
        for (int32_t row = 0; row < 64; row++)
            *(Words *)(memory + operation->target + row * operation->length + i) = square[row];
    }
}

TARGET static void NAME(run)(const RingEncoder *encoder, int32_t operations) {
    uint64_t *memory = encoder->memory;
    const int32_t frames = encoder->frames;
    const Words first_word = frames == 1 ? (Words){UINT64_MAX} : ~(Words){0};
    const RingSource *sources = encoder->sources;
    const RingOperation *end = encoder->operations + operations;
    for (const RingOperation *next = encoder->operations; next < end; sources += next++->count) {
        const RingOperation operation = *next;
        if (__builtin_expect(operation.kind == PT_RING_SUM, 1)) {
            for (int32_t i = 0; i < operation.length; i += WIDTH) {
                Words *target = (Words *)(memory + operation.target + i);
                Words sum = NAME(sum_sources)(memory + i, frames, sources, operation.count);
                if (i < frames && operation.keep)
                    sum ^= (sum ^ *target) & first_word & operation.keep;
                *target = sum;
            }
        } else if (operation.kind == PT_RING_PRODUCT) {
            encoder->multiply(encoder, next, sources);
        } else if (operation.kind == PT_RING_PREFIX) {
            sum_prefixes(encoder, next, sources);
        } else {
            NAME(transpose)(memory, next, sources);
        }
    }
}

#undef Words
#undef NAME
#undef TARGET
#undef WIDTH
