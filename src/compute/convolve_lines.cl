// One pass over memory on a CPU. A work-item makes TILE_WIDTH items of one row, in loops that the
// compiler turns into vector code. The row filter has at most TILE_WIDTH taps.
kernel GROUP_SIZE(1, 1) void convolve_lines(global const Item *restrict in, ulong in_offset,
                                            global Item *restrict out, ulong out_offset, Axis down,
                                            Axis across, int edge,
                                            global const Value *restrict taps) {
    const ulong pieces = (across.out_length + TILE_WIDTH - 1) / TILE_WIDTH;
    const ulong out_row = get_global_id(0) / pieces;
    const int left = get_global_id(0) % pieces * TILE_WIDTH, y = out_row % down.out_length;
    const int width = min(TILE_WIDTH, across.out_length - left), needed = width + across.taps - 1;
    in += in_offset + out_row / down.out_length * down.length * across.length;

    // line[i] is column x + i; those from `begin` to `end` lie in the image.
    Value line[2 * TILE_WIDTH];
    const int x = left - across.lead, begin = max(-x, 0), end = min(needed, across.length - x);
    for (int i = 0; i < needed; i++)
        line[i] = 0;
    for (int k = 0; k < down.taps; k++) {
        const int row = inside(y - down.lead + k, down.length, edge);
        if (row < 0)
            continue;
        global const Item *items = in + (long)row * across.length;
        for (long i = begin; i < end; i++)
            line[i] = multiply_add(taps[k], CONVERT(Value, items[x + i]), line[i]);
        for (int j = 0; edge != EDGE_ZERO && j < begin + needed - end; j++) {
            const int i = j < begin ? j : j - begin + end;
            const Item item = items[inside(x + i, across.length, edge)];
            line[i] = multiply_add(taps[k], CONVERT(Value, item), line[i]);
        }
    }

    Value sums[TILE_WIDTH];
    for (int i = 0; i < width; i++)
        sums[i] = 0;
    for (long k = 0; k < across.taps; k++)
        for (long i = 0; i < width; i++)
            sums[i] = multiply_add(taps[down.taps + k], line[i + k], sums[i]);
    out += out_offset + out_row * across.out_length + left;
    for (int i = 0; i < width; i++)
        out[i] = TO_ITEM(sums[i]);
}
