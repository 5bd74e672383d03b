// Frames on their way from the caller's arrays into the state, and back.

// The frames of one set. The pointers are to its first frame.
typedef struct Set {
    uint frames; // the last set of a batch may be short
    global const Llr *llrs;
    uint llr_stride; // 0 if one frame serves all
    global const uchar *syndromes;
    global const float *gains; // from an LLR as it is stored to a value of a word; 0 if all are 0
    float llr_step;
    global uchar *output;
    global int4 *results; // may be 0
} Set;

// The same for the frames of one lane's words. Those past the end repeat the last.
typedef struct LaneInput {
    uint frame[FRAMES_PER_WORD];
    global const Llr *llrs[FRAMES_PER_WORD];
    float2 gains;
} LaneInput;

#define LAST (FRAMES_PER_WORD - 1)

INLINE void find_input(const Group *group, const Set *set, LaneInput *input) {
#pragma unroll
    for (uint f = 0; f < FRAMES_PER_WORD; f++) {
        input->frame[f] = min(own_frame(group) + f, set->frames - 1);
        input->llrs[f] = set->llrs + (size_t)input->frame[f] * set->llr_stride;
    }
    input->gains = (float2)(set->gains[input->frame[0]], set->gains[input->frame[LAST]]);
}

INLINE float2 read_llrs(const LaneInput *input, uint index) {
    return (float2)(read_llr(input->llrs[0], index), read_llr(input->llrs[LAST], index));
}

INLINE uint source_of(const Group *group, uint position) {
    if (SHAPE(input_table))
        return TABLE(uint, input_table)[position];
    const uint index = position - SHAPE(input_first);
    return index < SHAPE(input_length) ? index : PT_ABSENT;
}

// Opposite infinities must cancel rather than give NaN, and a NaN must stay.
INLINE float2 finite(float2 llrs) {
    return select(llrs, copysign((float2)0x1p100f, llrs), isgreater(fabs(llrs), (float2)0x1p100f));
}

// The channel's value of a position with this source, whose own `llrs` have been read already.
INLINE word source_word(const Group *group, const LaneInput *input, uint source, float2 llrs) {
    for (uint index = source; SHAPE(input_repeats) && index < PT_KNOWN;) {
        index = TABLE(uint, input_repeats)[index];
        llrs = finite(llrs) + (index < PT_KNOWN ? finite(read_llrs(input, index)) : 0);
    }
    return source < PT_KNOWN    ? word_scaled(llrs, input->gains)
           : source == PT_KNOWN ? WORD_INFINITY
                                : 0;
}

// Reading some LLR in any case keeps the reads of a batch free of branches.
INLINE float2 read_source(const Group *group, const LaneInput *input, uint source) {
    return read_llrs(input, min(source, SHAPE(input_length) - 1));
}

// The channel's value for word first + lane of the columns.
INLINE word channel_word(const Group *group, const LaneInput *input, uint first) {
    const uint interleave = SHAPE(interleave), own_position = group->lane / interleave;
    if (!SHAPE(input_table)) {
        const uint start = SHAPE(input_first) * interleave;
        const bool sent = !own_below(group, first, start) &&
                          own_below(group, first, start + SHAPE(input_length) * interleave);
        const int index = first / interleave - SHAPE(input_first);
        return word_scaled(sent ? (float2)(read_llr(input->llrs[0] + own_position, index),
                                           read_llr(input->llrs[LAST] + own_position, index))
                                : 0,
                           input->gains);
    }
    const uint source = (TABLE(uint, input_table) + own_position)[first / interleave];
    return source_word(group, input, source, read_source(group, input, source));
}

INLINE void load_syndromes(const Group *group, const Set *set, const LaneInput *input) {
    const size_t bytes = (SHAPE(syndrome_length) + 7) / 8;
    FOR_OWN (i, SHAPE(syndrome_words)) {
        const uint position = i / SHAPE(interleave);
        const uint bit = SHAPE(syndrome_table) ? TABLE(uint, syndrome_table)[position] : position;
        const uint2 flipped = (uint2)(set->syndromes[input->frame[0] * bytes + bit / 8],
                                      set->syndromes[input->frame[LAST] * bytes + bit / 8]);
        write_word(group, SHAPE(first_syndrome) + i,
                   word_from_floats(as_float2(flipped >> (7 - bit % 8) << 31)));
    }
}

// A leaf stands in for the cap of its row.
INLINE word limited(const Group *group, word value, bool stored, word *largest) {
    *largest = max_or_nan(*largest, value);
    return min_xorsign(value, stored ? word_of(KNOWN_MAGNITUDE) : word_from_bits(SHAPE(cap)));
}

// Both forms have all reads of a batch under way before the first is used.
#if WIDE_LOADS
// Four LLRs at a time, for a frame that lies in the state as it is and in step with its vectors.
INLINE void load_columns(const Group *group, const LaneInput *input, word *largest) {
    const uint start = SHAPE(input_first) / 4, end = SHAPE(column_words) / 4;
    UNROLL for (uint batch = 0; batch < end; batch += LOAD_BATCH * SHAPE(lanes)) {
        Llr4 llrs[LOAD_BATCH][FRAMES_PER_WORD];
        UNROLL for (uint b = 0; b < LOAD_BATCH; b++) {
            const uint first = batch + b * SHAPE(lanes);
            const bool sent = !own_below(group, first, start) &&
                              own_below(group, first, start + SHAPE(input_length) / 4);
            UNROLL for (uint f = 0; f < FRAMES_PER_WORD; f++) llrs[b][f] =
                sent ? ((global const Llr4 *)input->llrs[f] + group->lane)[(int)(first - start)]
                     : (Llr4)0;
        }
        UNROLL for (uint b = 0; b < LOAD_BATCH; b++) {
            const uint first = batch + b * SHAPE(lanes);
            const bool stored = own_below(group, first, SHAPE(stored_words) / 4);
            const float4 low = llr4_to_floats(llrs[b][0]), high = llr4_to_floats(llrs[b][LAST]);
#define ITEM(i) limited(group, word_scaled((float2)(low.i, high.i), input->gains), stored, largest)
            const word4 words = (word4)(ITEM(x), ITEM(y), ITEM(z), ITEM(w));
            if (own_below(group, first, end))
                ((local word4 *)(group->near + SHAPE(first_column)) + group->lane)[first] = words;
        }
    }
}
#elif SPECIALISED && SHAPE_input_positions
// In the order of the frame, as reading it in any other takes a cache line for each LLR.
INLINE void load_columns(const Group *group, const LaneInput *input, word *largest) {
    const uint lanes = SHAPE(lanes), end = SHAPE(input_length);
    for (uint batch = group->lane; batch < end; batch += LOAD_BATCH * lanes) {
        word values[LOAD_BATCH];
        uint positions[LOAD_BATCH];
        UNROLL for (uint b = 0; b < LOAD_BATCH; b++) {
            const uint index = min(batch + b * lanes, end - 1);
            values[b] = word_scaled(read_llrs(input, index), input->gains);
            positions[b] = TABLE(uint, input_positions)[index];
        }
        UNROLL for (uint b = 0; b < LOAD_BATCH; b++) {
            const word value =
                limited(group, values[b], positions[b] < SHAPE(stored_words), largest);
            if (batch + b * lanes < end)
                write_word(group, SHAPE(first_column) + positions[b], value);
        }
    }
}
#elif !SPECIALISED
INLINE void load_columns(const Group *group, const LaneInput *input, word *largest) {
    const uint interleave = SHAPE(interleave), step = SHAPE(lanes) / interleave;
    const uint end = IN_LAYER(group) ? SHAPE(column_words) / interleave : 0;
    for (uint batch = group->lane / interleave; batch < end; batch += LOAD_BATCH * step) {
        uint sources[LOAD_BATCH];
        float2 llrs[LOAD_BATCH];
        UNROLL for (uint b = 0; b < LOAD_BATCH; b++) sources[b] =
            source_of(group, min(batch + b * step, end - 1));
        UNROLL for (uint b = 0; b < LOAD_BATCH; b++) llrs[b] =
            read_source(group, input, sources[b]);
        UNROLL for (uint b = 0; b < LOAD_BATCH; b++) {
            const uint i = (batch + b * step) * interleave + group->lane % interleave;
            const word value = limited(group, source_word(group, input, sources[b], llrs[b]),
                                       i < SHAPE(stored_words), largest);
            if (batch + b * step < end)
                write_word(group, SHAPE(first_column) + i, value);
        }
    }
}
#else
INLINE void load_columns(const Group *group, const LaneInput *input, word *largest) {
    const uint lanes = SHAPE(lanes), end = SHAPE(column_words);
    UNROLL_LOAD for (uint batch = 0; batch < end; batch += LOAD_BATCH * lanes) {
        word values[LOAD_BATCH];
        UNROLL for (uint b = 0; b < LOAD_BATCH; b++) {
            const uint first = batch + b * lanes;
            values[b] = own_below(group, first, end) ? channel_word(group, input, first) : 0;
        }
        UNROLL for (uint b = 0; b < LOAD_BATCH; b++) {
            const uint first = batch + b * lanes;
            const bool stored = own_below(group, first, SHAPE(stored_words));
            if (own_below(group, first, end))
                write_own(group, SHAPE(first_column) + first,
                          limited(group, values[b], stored, largest));
        }
    }
}
#endif

// Returns the frames of this lane's word in which it met a NaN.
INLINE uint load_frames(const Group *group, const Set *set, const LaneInput *input) {
    word largest = 0;
    load_columns(group, input, &largest);
    FOR_OWN (i, SHAPE(first_column))
        write_word(group, i, WORD_INFINITY);
    if (SYNDROMES)
        load_syndromes(group, set, input);
    return nan_frames(largest);
}

// Each leaf takes the bit that satisfies its row.
INLINE void decide_leaves(const Group *group) {
    for (uint l = 0; l < SHAPE(layer_count) && IN_LAYER(group); l++) {
        const Layer layer = TABLE(Layer, layers)[l];
        if (!layer.has_leaf)
            continue;
        const uint leaf = edge_index(group, TABLE(Edge, edges)[layer.first_edge + layer.degree]);
        if (leaf >= SHAPE(first_column))
            write_word(group, leaf + SHAPE(leaf_bits), layer_parity(group, layer));
    }
}

// The posterior of a position, or for a leaf the word at distance `to_leaf`.
INLINE word result_at(const Group *group, uint position, uint to_leaf) {
    const uint i = position * SHAPE(interleave) + group->lane % SHAPE(interleave);
    // Without leaves in the output, the home of the posteriors decides.
    if (to_leaf == 0 &&
        (POSTERIORS_NEAR || SHAPE(first_column) + SHAPE(stored_words) <= SHAPE(local_words)))
        return group->near[SHAPE(first_column) + i];
    const uint index = SHAPE(first_column) + i + (i < SHAPE(stored_words) ? 0 : to_leaf);
    return read_word(group, index);
}

INLINE word output_item(const Group *group, uint item, uint to_leaf) {
    if (!SHAPE(output_table))
        return result_at(group, SHAPE(output_first) + item, to_leaf);
    const uint position = TABLE(uint, output_table)[item];
    return position == PT_ABSENT ? word_of(KNOWN_MAGNITUDE) : result_at(group, position, to_leaf);
}

// The bits of eight items, as one byte in each 16 bits.
INLINE uint output_byte(const Group *group, uint byte) {
    uint bits = 0;
    UNROLL for (uint b = 0; b < 8; b++) {
        if (SHAPE(output_length) % 8 != 0 && 8 * byte + b >= SHAPE(output_length))
            continue;
        const word item = output_item(group, 8 * byte + b, SHAPE(leaf_bits));
#if WORD_BITS == 16
        bits |= word_signs(item) >> (8 + b);
#else
        bits |= negative_frames(item) << (7 - b);
#endif
    }
    return bits;
}

// `wanted` and `blank` name frames of this lane's word; blank ones come out as zeros.
INLINE void store_bits(const Group *group, const Set *set, uint wanted, uint blank) {
    const uint bytes = (SHAPE(output_length) + 7) / 8, interleave = SHAPE(interleave);
    const uint kept = (blank & 1 ? 0 : 0xFF) | (blank & 2 ? 0 : 0xFF0000);
    const uint own_byte = group->lane / interleave, end = IN_LAYER(group) ? bytes * interleave : 0;
    global uchar *output = set->output + (size_t)own_frame(group) * bytes + own_byte;
    UNROLL_LOAD for (uint first = 0; first < end; first += SHAPE(lanes)) {
        const bool inside = own_below(group, first, end);
        const uint bits = output_byte(group, inside ? first / interleave + own_byte : 0) & kept;
        UNROLL for (uint f = 0; f < FRAMES_PER_WORD; f++) if (inside && wanted >> f & 1)
            output[f * bytes + first / interleave] = bits >> 16 * f;
    }
}

INLINE void store_posteriors(const Group *group, const Set *set, uint wanted, uint blank) {
    for (uint f = 0; f < FRAMES_PER_WORD; f++) {
        if (!(wanted >> f & 1))
            continue;
        const uint frame = own_frame(group) + f;
        global float *output = (global float *)set->output + (size_t)frame * SHAPE(output_length);
        const float factor = set->llr_step / set->gains[frame];
        FOR_OWN (i, SHAPE(output_length) * SHAPE(interleave)) {
            const uint item = i / SHAPE(interleave);
            output[item] =
                blank >> f & 1
                    ? 0
                    : word_to_float(
                          shown_posterior(group, output_item(group, item, SHAPE(leaf_posteriors))),
                          f) *
                          factor;
        }
    }
}

// Adds this lane's share of both counts of the `wanted` frames to the board.
INLINE void count_errors(const Group *group, const Set *set, uint wanted) {
    LaneInput input;
    find_input(group, set, &input);
    uint2 unsatisfied = 0, corrected = 0;
    for (uint l = 0; l < SHAPE(layer_count); l++) {
        const uint failing = failing_in_layers(group, l, l + 1);
        unsatisfied += (uint2)(failing & 1, failing >> 1);
    }
    FOR_OWN (i, SHAPE(column_words)) {
        const uint position = i / SHAPE(interleave);
        const uint ones = negative_frames(result_at(group, position, SHAPE(leaf_bits)));
        const float2 decided = (float2)(ones & 1 ? -1 : 1, ones & 2 ? -1 : 1) * sign(input.gains);
        for (uint index = source_of(group, position); index < PT_KNOWN;
             index = SHAPE(input_repeats) ? TABLE(uint, input_repeats)[index] : PT_ABSENT)
            corrected -= as_uint2(read_llrs(&input, index) * decided < 0);
    }
    for (uint f = 0; f < FRAMES_PER_WORD; f++) {
        if (!(wanted >> f & 1))
            continue;
        atomic_add(&group->board->unsatisfied[own_frame(group) + f],
                   f ? unsatisfied.y : unsatisfied.x);
        atomic_add(&group->board->corrected[own_frame(group) + f], f ? corrected.y : corrected.x);
    }
}
