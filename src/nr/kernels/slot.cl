// The kernels of a slot. They follow the general decoder, whose Llr is a half.

// The first coded bit that falls on a position, or one past them all.
INLINE uint first_bit_at(const DeviceJob *job, int position) {
    const int item = position < job->circle_filler_at ? position : position - job->circle_filler;
    return item >= job->circle_length
               ? job->symbols * job->qm
               : item - job->circle_start + (item < job->circle_start ? job->circle_length : 0);
}

INLINE int llr_of_bit(global const DeviceJob *jobs, const DeviceJob *job, uint bit) {
    global const char *llrs = (global const char *)jobs + job->llrs;
    const uint row = bit / job->symbols, index = (bit - row * job->symbols) * job->qm + row;
    return job->wide ? (int)((global const short *)llrs)[index] : (int)llrs[index];
}

// Each position of a circular buffer gathers its own LLRs, so repetition needs no atomics.
kernel void recover(global DeviceJob *jobs, global short *soft_buffers, global half *received) {
    const uint index = get_global_id(1);
    global const DeviceJob *source = jobs + index;
    // Field by field, because other work-items write `heard`.
    const DeviceJob job = {source->llrs,
                           source->wide,
                           source->symbols,
                           source->qm,
                           source->circle_length,
                           source->circle_start,
                           source->circle_filler_at,
                           source->circle_filler,
                           source->known_first,
                           source->known_end,
                           source->length,
                           source->soft_buffer,
                           source->held,
                           source->extent,
                           source->halvings};
    global short *soft = soft_buffers + max(job.soft_buffer, 0) * PT_BUFFER_VALUES;
    const uint coded_bits = job.symbols * job.qm;
    const int step = get_local_size(0);
    const int first = get_group_id(0) * step * PT_RECOVERED_BY_ITEM + get_local_id(0);
    if (first >= job.length)
        return;
    // All reads are under way before the first is used.
    int llrs[PT_RECOVERED_BY_ITEM], held[PT_RECOVERED_BY_ITEM];
    UNROLL for (int i = 0; i < PT_RECOVERED_BY_ITEM; i++) {
        const int position = first + i * step;
        llrs[i] = llr_of_bit(jobs, &job, min(first_bit_at(&job, position), coded_bits - 1));
        held[i] = position < job.held ? soft[position] : 0;
    }
    bool heard = false;
    UNROLL for (int i = 0; i < PT_RECOVERED_BY_ITEM; i++) {
        const int position = first + i * step;
        uint bit = first_bit_at(&job, position);
        int sum = bit < coded_bits ? llrs[i] : 0;
#pragma unroll 1
        while ((bit += job.circle_length) < coded_bits)
            sum = add_sat(sum, llr_of_bit(jobs, &job, bit));
        const bool known = position >= job.known_first && position < job.known_end;
        // Rounds towards 0, without the cost of a division.
        const int halved = (held[i] + (held[i] < 0 ? (1 << job.halvings) - 1 : 0)) >> job.halvings;
        const int value = known ? 0 : clamp(add_sat(halved, sum), -SHRT_MAX, SHRT_MAX);
        if (job.soft_buffer != PT_NO_SOFT_BUFFER && position < job.extent)
            soft[position] = value;
        if (position < job.length) {
            vstore_half(known ? INFINITY : (float)value, index * PT_BUFFER_VALUES + position,
                        received);
            heard |= value != 0;
        }
    }
    if (heard)
        jobs[index].heard = 1;
}

#define CRC_BATCH (ON_CPU ? 1 : 11)

// What a group adds up for each of its two frames, and then which of them have a 1.
enum { OWN_CRC = 0, SHARE_CRC = 2, ONES = 4, SUMS };

typedef struct BlockSet {
    Set set;
    global const DeviceJob *jobs;
    global const uint *crc_powers;
    global uint *input, *verdicts;
    local uint *sums;
} BlockSet;

// A CRC is linear: it is the sum of x^n for each 1 that has n bits after it.
INLINE uint outer_check(Group *group, const Set *set, uint frames, uint parity) {
    const BlockSet *blocks = (const BlockSet *)set;
    const int bits = blocks->jobs->bits, own_powers = blocks->jobs->crc_powers;
    const int share = blocks->jobs->piece == PT_NO_PIECE ? 0 : bits - PT_BLOCK_CRC_BITS;
    local uint *sums = blocks->sums;
    if (group->lane < SUMS)
        sums[group->lane] = 0;
    BARRIER();
    uint4 crcs = 0;
    word signs = 0;
    const int step = get_local_size(0);
    for (int batch = group->lane; batch < bits; batch += CRC_BATCH * step) {
        uint2 powers[CRC_BATCH];
        UNROLL for (int b = 0; b < CRC_BATCH; b++) {
            const int i = batch + b * step;
            powers[b] = (uint2)(blocks->crc_powers[max(own_powers + bits - 1 - i, 0)],
                                blocks->crc_powers[max(share - 1 - i, 0)]);
        }
        UNROLL for (int b = 0; b < CRC_BATCH; b++) {
            const int i = batch + b * step;
            const word value = i < bits ? read_posterior(group, i) : 0;
            const uint2 masks = as_uint2(as_int2((uint2)(value << 16, value)) >> 31);
            crcs ^= (uint4)(masks & powers[b].x, masks & (i < share ? powers[b].y : 0));
            signs |= value;
        }
    }
    crcs.lo = own_powers < 0 ? (uint2)0 : crcs.lo;
    atomic_xor(&sums[OWN_CRC], crcs.x);
    atomic_xor(&sums[OWN_CRC + 1], crcs.y);
    atomic_xor(&sums[SHARE_CRC], crcs.z);
    atomic_xor(&sums[SHARE_CRC + 1], crcs.w);
    atomic_or(&sums[ONES], negative_frames(signs));
    BARRIER();
    // Undecided bits come out as zeros, which pass every CRC; parity rules them out.
    const uint crc = ((sums[OWN_CRC] == 0) | (sums[OWN_CRC + 1] == 0) << 1) & (parity | sums[ONES]);
    const uint frame = group->lane;
    if (frame < 2 && frames >> frame & 1) {
        blocks->verdicts[frame] =
            (parity >> frame & 1) * PT_VERDICT_PARITY | (crc >> frame & 1) * PT_VERDICT_CRC;
        if (share)
            blocks->input[blocks->jobs[frame].piece] = sums[SHARE_CRC + frame];
    }
    BARRIER();
    return parity & crc;
}

// What all code blocks have in common, as constants.
INLINE Group start_block_group(DESCRIPTOR Shape *shape, local word *near, global word *far,
                               local Board *board) {
    Group group = start_group(shape, near, far, board);
    Shape *fields = &group.fields;
    fields->interleave = 1;
    fields->first_column = fields->leaf_bits = 0;
    fields->input_table = fields->input_repeats = fields->output_table = fields->output_first = 0;
    return group;
}

// `output` starts with a result for each job, and then a verdict for each. It may be the host's
// memory, so no kernel reads it.
kernel void decode_blocks(global DeviceJob *jobs, uint job_count, uint set_count,
                          global const Llr *received, global const uint *shapes,
                          global const uint *crc_powers, global word *far, uint far_words,
                          global float *gains, global int4 *output, uint early_stop) {
    // Only an array of fixed size may pass the limit that NVIDIA's driver reports.
    local word near[LOCAL_WORDS];
#if STAGED_WORDS
    local uint4 staged[STAGED_WORDS / 4];
#endif
    local Board board;
    local uint sums[SUMS];
    far += get_group_id(0) * (size_t)far_words;
    uint ballot = 0;
    clear_board(&board);
    uint s = get_group_id(0); // no group is launched without a set
    do {
        const uint first = jobs[s].set_first, frames = jobs[s].set_frames;
        global const DeviceJob *job = jobs + first;
        global const Llr *llrs = received + first * PT_BUFFER_VALUES;
        const uint lane = get_local_id(0);
#if STAGED_WORDS
        // Every lane reads every edge, which local memory serves faster. The last lanes go first,
        // as the first have the gains to find.
        for (uint i = get_local_size(0) - 1 - lane; i < STAGED_WORDS / 4; i += get_local_size(0))
            staged[i] = ((global const uint4 *)(shapes + job->shape))[i];
        DESCRIPTOR Shape *shape = (DESCRIPTOR Shape *)staged;
#else
        DESCRIPTOR Shape *shape = (DESCRIPTOR Shape *)(shapes + job->shape);
#endif
        if (lane < frames)
            gains[first + lane] =
                job[lane].heard ? frame_gain(llrs + lane * PT_BUFFER_VALUES, job->length) : 0;
        BARRIER();
        Group group = start_block_group(shape, near, far, &board);
        group.ballot = ballot;
        const BlockSet blocks = {{.frames = frames,
                                  .llrs = llrs,
                                  .llr_stride = PT_BUFFER_VALUES,
                                  .gains = gains + first,
                                  .output = (global uchar *)output + job->output,
                                  .results = output + first},
                                 job,
                                 crc_powers,
                                 (global uint *)jobs,
                                 (global uint *)(output + job_count) + first,
                                 sums};
        decode_set(&group, &blocks.set, job->iterations, early_stop ? 1 : job->iterations, false);
        ballot = group.ballot;
        s += get_num_groups(0);
    } while (s < set_count);
}

// A group adds up the pieces of one transport block, each times x^n for the n bits after it.
kernel void check_wholes(global const uint *input, uint first_whole, global uint *output,
                         uint first_verdict, global const uint *crc_powers) {
    local uint sum;
    const DeviceWhole whole = ((global const DeviceWhole *)(input + first_whole))[get_group_id(0)];
    const uint polynomial = crc_powers[0];
    if (get_local_id(0) == 0)
        sum = 0;
    BARRIER();
    for (int r = get_local_id(0); r < whole.blocks; r += get_local_size(0)) {
        const int after = (whole.blocks - 1 - r) * whole.share;
        // The table has 24 powers of x too many, which leaves a sum of 0 as it is.
        const uint power =
            pt_crc_multiply(polynomial, crc_powers[PT_CRC_LEAPS_AT + after / PT_CRC_POWERS],
                            crc_powers[after % PT_CRC_POWERS] >> 8);
        atomic_xor(&sum, pt_crc_multiply(polynomial, input[whole.first_piece + r], power >> 8));
    }
    BARRIER();
    if (get_local_id(0) == 0)
        output[first_verdict + get_group_id(0)] = sum == 0;
}
