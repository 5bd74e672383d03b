// A work-group reduces one tile to a partial result; further passes reduce those in the same way.
// A work-item has LANES running results of STEPS items each, and a tree joins them. The order is
// fixed, and no neutral element is needed, since a lane starts from its first item.
//
// Defined by the host: Item, Operand, Value, HAS_PTX, READ, MAP, COMBINE, GROUP, LANES, STEPS, and
// where they apply INITIAL and BEFORE (for positions).
#define SLOTS (GROUP * LANES)
#define TILE (SLOTS * STEPS)

#ifdef BEFORE
typedef struct {
    Value value;
    ulong position;
} Partial;
#define PARTIAL(value, i) ((Partial){value, i})

INLINE Partial combine(Partial a, Partial b) {
    const bool a_nan = a.value != a.value, b_nan = b.value != b.value;
    const bool tie = a.value == b.value || (a_nan && b_nan);
    const bool first = tie ? a.position < b.position : a_nan || a.value BEFORE b.value;
    return (Partial){first ? a.value : b.value, first ? a.position : b.position};
}
#else
typedef Value Partial;
#define PARTIAL(value, i) (value)

INLINE Partial combine(Value a, Value b) {
    return COMBINE;
}
#endif

typedef struct {
    bool of_items;
    global const Item *x, *y;
    global const Partial *partials;
    ulong position;
} Tile;

INLINE Partial load(Tile tile, int index) {
    if (!tile.of_items)
        return tile.partials[index];
    const ulong i = tile.position + index;
    const Operand x = READ(tile.x, index), y = READ(tile.y, index);
    return PARTIAL(CONVERT(Value, MAP), i);
}

INLINE Partial reduce_lanes(Tile tile, int item, int count) {
    Partial lanes[LANES];
    // Past the end a lane loads the last item and ignores it: without a branch, loads overlap.
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = load(tile, min(lane * GROUP + item, count - 1));
#if GROUP > 1
#pragma unroll 15
#endif
    for (int step = 1; step < (count + SLOTS - 1) / SLOTS; step++)
        for (int lane = 0; lane < LANES; lane++) {
            const int index = step * SLOTS + lane * GROUP + item;
            const Partial both = combine(lanes[lane], load(tile, min(index, count - 1)));
            if (index < count)
                lanes[lane] = both;
        }
    UNROLLED_FOR (int width = LANES / 2; width > 0; width /= 2)
        for (int lane = 0; lane < width; lane++)
            if ((lane + width) * GROUP + item < count)
                lanes[lane] = combine(lanes[lane], lanes[lane + width]);
    return lanes[0];
}

// The last pass has a `result`, and writes there instead of to `out`.
INLINE void reduce_tile(Tile tile, ulong remaining, local Partial *results, global Partial *out,
                        global Partial *result) {
    const int item = get_local_id(0), count = min(remaining, (ulong)TILE);
    // With a constant count, the tests in a whole tile fold away.
    if (count == TILE)
        results[item] = reduce_lanes(tile, item % GROUP, TILE);
    else if (item < count)
        results[item] = reduce_lanes(tile, item, count);
    for (int width = GROUP / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < width && item + width < count)
            results[item] = combine(results[item], results[item + width]);
    }
    if (item > 0)
        return;
#ifdef INITIAL
    const Value initial = (INITIAL);
    if (result)
        results[0] = count ? combine(initial, results[0]) : initial;
#endif
    *(result ? result : out) = results[0];
}

INLINE void reduce_tile_of_partials(global const Partial *partials, ulong count,
                                    local Partial *results, global Partial *out,
                                    global Partial *result) {
    reduce_tile((Tile){false, 0, 0, partials, 0}, count, results, out, result);
}

// `position` is that of the first item, a multiple of TILE: host arrays arrive in pieces.
// Given a `finished` counter, the group that finishes last makes the second pass. That
// saves a launch, but needs a fence between groups, which OpenCL 1.2 lacks.
kernel GROUP_SIZE(GROUP, 1) void reduce_items(global const Item *x, ulong x_offset,
                                              global const Item *y, ulong y_offset, ulong count,
                                              ulong position, global Partial *out,
                                              global Partial *result, global uint *finished) {
    local Partial results[GROUP];
    const ulong first = (ulong)get_group_id(0) * TILE;
    const Tile tile = {true, x + x_offset + first, y + y_offset + first, 0, position + first};
    reduce_tile(tile, count - first, results, out + tile.position / TILE, finished ? 0 : result);
#if HAS_PTX
    local bool is_last;
    if (!finished)
        return;
    if (get_local_id(0) == 0) {
        __asm__ volatile("membar.gl;" ::: "memory");
        is_last = atomic_inc(finished) == get_num_groups(0) - 1;
        __asm__ volatile("membar.gl;" ::: "memory");
        if (is_last)
            *finished = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (is_last)
        reduce_tile_of_partials(out, get_num_groups(0), results, 0, result);
#endif
}

kernel GROUP_SIZE(GROUP, 1) void reduce_partials(global const Partial *partials, ulong count,
                                                 global Partial *out, global Partial *result) {
    local Partial results[GROUP];
    const ulong first = (ulong)get_group_id(0) * TILE;
    reduce_tile_of_partials(partials + first, count - first, results, out + get_group_id(0),
                            result);
}
