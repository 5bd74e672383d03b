// Filters of any length. A pass filters the columns and writes them as rows, so that a second pass
// does the other axis. A work-item slides a window of RUN values down one column.
//
// Defined by the host: GROUP, RUN.
#define FILTER_AND_TRANSPOSE(name, In, Out, TO_OUT)                                              \
    kernel GROUP_SIZE(GROUP, 1) void name(global const In *restrict in, ulong in_offset,         \
                                          global Out *restrict out, ulong out_offset, Axis down, \
                                          int width, int edge, ulong count,                      \
                                          global const Value *restrict taps, int first_tap) {    \
        const ulong id = get_global_id(0), runs = (down.out_length + RUN - 1) / RUN;             \
        if (id >= count)                                                                         \
            return;                                                                              \
        const ulong image = id / width / runs;                                                   \
        const int x = id % width, top = id / width % runs * RUN;                                 \
        in += in_offset + image * down.length * width + x;                                       \
        Value window[RUN], sums[RUN];                                                            \
        UNROLLED_FOR (int i = 0; i < RUN; i++)                                                   \
            window[i] = sums[i] = 0;                                                             \
        _Pragma("unroll 8") for (int k = 1 - RUN; k < down.taps; k++) {                          \
            const int row = inside(top - down.lead + k + RUN - 1, down.length, edge);            \
            UNROLLED_FOR (int i = 1; i < RUN; i++)                                               \
                window[i - 1] = window[i];                                                       \
            window[RUN - 1] = row < 0 ? (Value)0 : CONVERT(Value, in[(long)row * width]);        \
            if (k >= 0)                                                                          \
                UNROLLED_FOR (int i = 0; i < RUN; i++)                                           \
                    sums[i] = multiply_add(taps[first_tap + k], window[i], sums[i]);             \
        }                                                                                        \
        out += out_offset + (image * width + x) * down.out_length + top;                         \
        UNROLLED_FOR (int i = 0; i < RUN; i++)                                                   \
            if (top + i < down.out_length)                                                       \
                out[i] = TO_OUT(sums[i]);                                                        \
    }

FILTER_AND_TRANSPOSE(convolve_columns, Item, Value, )
FILTER_AND_TRANSPOSE(convolve_rows, Value, Item, TO_ITEM)
