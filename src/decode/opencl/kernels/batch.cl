// The kernels for a batch of frames of one code. Frames are counted from `first` in each array.

// `factor` is the whole gain if the rule depends on scale, else only its sign.
kernel void find_gains(global const Llr *llrs, uint length, uint stride, ulong first, uint frames,
                       float factor, float weak_share, global float *gains,
                       global uint *sets_taken) {
    const uint frame = get_global_id(0);
    if (frame == 0)
        *sets_taken = 0;
    if (frame >= frames)
        return;
    llrs += (first + frame) * stride;
    float gain = frame_gain(llrs, length);
    if (TUNED_OFFSETS && gain != 0)
        gain = fine_gain(llrs, length, weak_share);
    gains[frame] = factor * (SUM_PRODUCT || IB ? sign(gain) : gain);
}

INLINE void prefetch_llrs(const Group *group, global const Llr *llrs, uint count) {
    const uint line = 128 / sizeof(Llr);
#pragma unroll 1
    FOR_OWN (i, (count + line - 1) / line)
        prefetch_line(llrs + i * line);
}

// NVIDIA's compiler ignores the limit on registers once it is told the size of the group.
#if SPECIALISED && !NVIDIA
#define GROUP_SIZE __attribute__((reqd_work_group_size(SHAPE_lanes, 1, 1)))
#else
#define GROUP_SIZE
#endif
#if SPECIALISED
#define LOCAL_ARGUMENT
#else
#define LOCAL_ARGUMENT , local word *near
#endif

// Each work-group has its own part of `far`, and takes sets until none is left.
kernel GROUP_SIZE void decode(global const Shape *shape, global word *far, global uint *sets_taken,
                              global const float *gains, global const Llr *llrs, uint llr_stride,
                              global const uchar *syndromes, global uchar *output,
                              global int4 *results, ulong first, uint frames, float llr_step,
                              uint limit, uint first_test, uint textbook LOCAL_ARGUMENT) {
#if SPECIALISED
    // Only an array of fixed size may pass the limit that NVIDIA's driver reports.
    local word near[SHAPE_local_words + MESSAGES_IN_LOCAL * SHAPE_lanes]
        __attribute__((aligned(32)));
#endif
    local Board board;
    local uint next_set;
    Group state = start_group(shape, near, far, &board), *group = &state;
    group->far += get_group_id(0) * (size_t)((SHAPE(state_words) - SHAPE(local_words)) / 32 * 32);
    const size_t output_bytes =
        SOFT_OUTPUT ? SHAPE(output_length) * sizeof(float) : (SHAPE(output_length) + 7) / 8;
    clear_board(&board);
    BARRIER();

    // A group knows its next set one set ahead, to fetch its LLRs meanwhile.
    uint start = get_group_id(0) * SET_FRAMES; // no group is launched without a set
    uint next = start + get_num_groups(0) * SET_FRAMES;
    do {
        // This adds 0, and keeps what depends on the lane from being held in registers across sets.
        group->lane = get_local_id(0) + (start >> 31);
        const uint taken = group->lane == 0 ? atomic_inc(sets_taken) : 0;
        if (PREFETCH && next + SET_FRAMES <= frames) {
            prefetch_line(gains + next);
            prefetch_llrs(group, llrs + (first + next) * llr_stride, SET_FRAMES * llr_stride);
        }
        const size_t frame = first + start;
        const Set set = {min(SET_FRAMES, frames - start),
                         llrs + frame * llr_stride,
                         llr_stride,
                         syndromes + frame * ((SHAPE(syndrome_length) + 7) / 8),
                         gains + start,
                         llr_step,
                         output + frame * output_bytes,
                         results ? results + frame : 0};
        decode_set(group, &set, limit, first_test, textbook);
        if (group->lane == 0)
            next_set = 2 * get_num_groups(0) + taken;
        BARRIER();
        start = next;
        next = next_set * SET_FRAMES;
    } while (start < frames);
}
