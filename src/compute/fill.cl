// Defined by the host: Item, GROUP, STEPS. The axes come with the smallest stride first.
typedef struct {
    ulong count, dimensions, shape[8], strides[8];
} Layout;

kernel GROUP_SIZE(GROUP, 1) void fill(global Item *items, ulong offset, Layout layout, Item value) {
    const ulong first = (ulong)get_group_id(0) * GROUP * STEPS + get_local_id(0);
    for (int step = 0; step < STEPS && first + step * GROUP < layout.count; step++) {
        ulong index = first + step * GROUP, place = offset;
        UNROLLED_FOR (int axis = 0; axis < 8; axis++) {
            const ulong outer = axis + 1 < layout.dimensions ? index / layout.shape[axis] : 0;
            place += (index - outer * layout.shape[axis]) * layout.strides[axis];
            index = outer;
            if (axis + 1 >= layout.dimensions)
                break;
        }
        items[place] = value;
    }
}
