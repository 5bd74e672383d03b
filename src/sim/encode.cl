// Random codewords, by the steps of code/encode/program.h. A bundle is 32 frames, and a slice is
// one bit of them all, with the first frame in its highest bit. A work-group encodes 2^spread
// bundles, whose slices are interleaved.

enum { STEP_SUM, STEP_PREFIX, STEP_DENSE };

// Slice i of the bundle is at this offset plus i << spread.
static size_t first_slice(size_t bundle, int slice_count, int spread) {
    return ((bundle >> spread) * slice_count << spread) + (bundle & ((1 << spread) - 1));
}

// Steps are (kind, target, first term, terms) and terms are (ring, shift).
static uint sum_lane(global const uint *slices, int4 step, global const int2 *terms, int lane,
                     int z, int spread) {
    uint sum = 0;
    if (step.x == STEP_PREFIX) {
        for (int below = 0; below < lane; below++)
            sum ^= slices[(terms[step.z].x * z + below) << spread];
        return sum;
    }
    // Eight loads are in flight at once; those past the last term repeat it and are dropped.
    const int last = step.z + step.w - 1;
    for (int first = step.z; first <= last; first += 8) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const int2 term = terms[min(first + i, last)];
            const uint turned = lane + term.y;
            sum ^= slices[(term.x * z + min(turned, turned - z)) << spread] &
                   -(uint)(first + i <= last);
        }
    }
    return sum;
}

static uint sum_dense_row(global const uint *sources, global const uint *row, int words,
                          int spread) {
    uint sum = 0;
    for (int word = 0; word < words; word++) {
        const uint chosen = row[word];
        for (int bit = 0; bit < 32; bit++)
            sum ^= sources[(32 * word + bit) << spread] & -(chosen >> bit & 1);
    }
    return sum;
}

// A message takes `quads` times 128 bits. The steps of one level do not depend on each other, and
// a dense step has a level to itself.
kernel void encode(Link link, ulong first_frame, global uint4 *messages, int quads, int k,
                   global const int *message_places, global uint *slices, int slice_count,
                   int spread, int z, global const int *level_starts, int levels,
                   global const int4 *steps, global const int2 *terms, global const uint *dense,
                   int dense_words) {
    const size_t bundle = (get_group_id(0) << spread) + (get_local_id(0) & ((1 << spread) - 1));
    const int me = get_local_id(0) >> spread, team = get_local_size(0) >> spread;
    first_frame += 32 * bundle;
    messages += 32 * bundle * quads;
    slices += first_slice(bundle, slice_count, spread);

    for (int i = me; i < 32 * quads; i += team) {
        const philox4x32_ctr_t bits =
            draw(link, MESSAGE_STREAM, first_frame + i / quads, i % quads);
        messages[i] = (uint4)(bits.v[0], bits.v[1], bits.v[2], bits.v[3]);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int bit = me; bit < k; bit += team) {
        global const uint *words = (global const uint *)messages + bit / 32;
        uint slice = 0;
        for (int frame = 0; frame < 32; frame++)
            slice = slice << 1 | (words[frame * 4 * quads] >> (bit % 32 ^ 7) & 1);
        slices[message_places[bit] << spread] = slice;
    }
    for (int level = 0; level < levels; level++) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        const int first = level_starts[level];
        const int4 lead = steps[first];
        const int items = lead.x == STEP_DENSE ? lead.w : (level_starts[level + 1] - first) * z;
        for (int i = me; i < items; i += team) {
            if (lead.x == STEP_DENSE) {
                slices[terms[lead.z + i].x << spread] = sum_dense_row(
                    slices + (lead.y << spread), dense + i * dense_words, dense_words, spread);
            } else {
                const int4 step = steps[first + i / z];
                slices[(step.y * z + i % z) << spread] =
                    sum_lane(slices, step, terms, i % z, z, spread);
            }
        }
    }
}
