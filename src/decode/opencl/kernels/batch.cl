// The kernels for a batch of frames of one code. Frames are counted from `first` in each array.

// `factor` is the whole gain if the rule depends on scale, else only its sign.
kernel void find_gains(global const Llr *llrs, uint length, uint stride, ulong first, uint frames,
                       float factor, global float *gains, global uint *sets_taken) {
    const uint frame = get_global_id(0);
    if (frame == 0)
        *sets_taken = 0;
    if (frame >= frames)
        return;
    const float gain = frame_gain(llrs + (first + frame) * stride, length);
    gains[frame] = factor * (SUM_PRODUCT || IB ? sign(gain) : gain);
}

#if SPECIALISED
#define GROUP_SIZE __attribute__((reqd_work_group_size(SHAPE_lanes, 1, 1)))
#define LOCAL_ARGUMENT
#else
#define GROUP_SIZE
#define LOCAL_ARGUMENT , local word *near
#endif

// Each work-group has its own part of `far`, and takes sets until none is left.
kernel GROUP_SIZE void decode(global const Shape *shape, global word *far, global uint *sets_taken,
                              global const float *gains, global const Llr *llrs, uint llr_stride,
                              global const uchar *syndromes, global uchar *output,
                              global int4 *results, ulong first, uint frames, float llr_step,
                              uint limit, uint early_stop, uint textbook LOCAL_ARGUMENT) {
#if SPECIALISED
    // Only an array of fixed size may pass the limit that NVIDIA's driver reports.
    local word near[SHAPE_local_words + MESSAGES_IN_LOCAL * SHAPE_lanes] __attribute__((aligned(16)));
#endif
    local Board board;
    local uint next_set;
    Group state = {shape, near, far, &board, get_local_id(0), 0, (float2)1}, *group = &state;
    group->far += get_group_id(0) * (size_t)(SHAPE(state_words) - SHAPE(local_words));
    const size_t output_bytes =
        SOFT_OUTPUT ? SHAPE(output_length) * sizeof(float) : (SHAPE(output_length) + 7) / 8;
    clear_board(&board);

    uint start = get_group_id(0) * SET_FRAMES; // no group is launched without a set
    do {
        // This adds 0, and keeps what depends on the lane from being held in registers across sets.
        group->lane = get_local_id(0) + (start >> 31);
        if (group->lane == 0)
            next_set = get_num_groups(0) + atomic_inc(sets_taken);
        BARRIER();
        const uint next = next_set * SET_FRAMES;
        if (PREFETCH && next + SET_FRAMES <= frames)
            FOR_OWN(line, SET_FRAMES * llr_stride / (128 / (uint)sizeof(Llr)))
        prefetch_line(llrs + (first + next) * llr_stride + line * (128 / sizeof(Llr)));

        const size_t frame = first + start;
        const Set set = {min(SET_FRAMES, frames - start),
                         llrs + frame * llr_stride,
                         llr_stride,
                         syndromes + frame * ((SHAPE(syndrome_length) + 7) / 8),
                         gains + start,
                         llr_step,
                         output + frame * output_bytes,
                         results ? results + frame : 0};
        decode_set(group, &set, limit, early_stop, textbook);
        start = next;
    } while (start < frames);
}
