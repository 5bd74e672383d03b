// Red-black over-relaxation, several half-sweeps ("stages") in one pass over memory.
//
// A work-group moves a tile along z. A work-item keeps the last planes of two columns, at y and
// y + 1, in registers. In a step, stage s works s + 1 planes behind the newest, so all the points
// that change lie in one of the two, the active column; their neighbours in the plane lie in
// passive columns, which go through local memory. The columns then swap roles. Each stage spoils
// one more point at the tile's rim, so tiles overlap.
#define MAX_STAGES (2 * SMOOTH_SWEEPS)
#define SMOOTH_GROUP (SMOOTH_X * SMOOTH_Y)

typedef struct {
    Real u[MAX_STAGES + 2], f[MAX_STAGES]; // from the newest plane, and from the one before it
} Column;

INLINE Column advance(Column column, Real u, Real f) {
    UNROLLED_FOR (int i = MAX_STAGES + 1; i > 0; i--)
        column.u[i] = column.u[i - 1];
    UNROLLED_FOR (int i = MAX_STAGES - 1; i > 0; i--)
        column.f[i] = column.f[i - 1];
    column.u[0] = u;
    column.f[0] = f;
    return column;
}

INLINE Real2 load_pair(global const Real *at, int pitch, bool first, bool second) {
    return (Real2)(first ? at[0] : 0, second ? at[pitch] : 0);
}

INLINE bool needs_u(int start, bool inner_column, int z, int points) {
    return z < points && start != FROM_ZERO &&
           !(start == FROM_COARSE && inner_column && is_inner(z, points));
}

INLINE void smooth(global const Real *u, global const Real *f, global Real *out, Grid grid,
                   int planes, int start, global const Real *thinned, int coarse_z,
                   local Real *shared, const int stages) {
    const int rim_y = FLAT ? 0 : stages, tile_x = get_local_id(0), tile_y = 2 * get_local_id(1);
    const int x = get_group_id(0) * (SMOOTH_X - 2 * stages) - stages + tile_x;
    const int y = get_group_id(1) * (2 * SMOOTH_Y - 2 * rim_y) - rim_y + tile_y;
    const int begin = get_group_id(2) * planes, end = min(begin + planes, grid.z);
    const bool exists = x >= 0 && x < grid.x && y >= 0 && y < grid.y; // y is even
    const bool next_exists = !FLAT && exists && y + 1 < grid.y;
    const bool writes = exists && tile_x >= stages && tile_x < SMOOTH_X - stages &&
                        tile_y >= rim_y && tile_y < 2 * SMOOTH_Y - rim_y;
    const bool inner = is_inner_column(grid, x, y), next_inner = is_inner_column(grid, x, y + 1);
    const int item = get_local_id(1) * SMOOTH_X + tile_x;
    const int left = max(item - 1, 0), right = min(item + 1, SMOOTH_GROUP - 1);
    const int above = max(item - SMOOTH_X, 0), below = min(item + SMOOTH_X, SMOOTH_GROUP - 1);

    const long plane = (long)grid.x * grid.y;
    int newest = max(begin - stages, 0);
    const long column = (long)y * grid.x + x;
    long at = newest * plane + column;
    Column active = {0}, passive = {0};
#define LOAD_U(depth, offset)                                                       \
    load_pair(u + (offset), grid.x, exists && needs_u(start, inner, depth, grid.z), \
              next_exists && needs_u(start, next_inner, depth, grid.z))
#define LOAD_COARSE(z)                                                                        \
    load_pair(thinned + min(z, coarse_z - 1) * plane + column, grid.x, interpolates && inner, \
              interpolates && next_inner)
    const bool interpolates = start >= FROM_CORRECTED;
    Place on_z = locate(newest, grid.z, coarse_z);
    Real2 low = LOAD_COARSE(on_z.cell), high = LOAD_COARSE(on_z.cell + 1);
    Real2 next_u = LOAD_U(newest, at);
    Real2 next_f = 0;
    for (; newest < end + stages; newest++, at += plane) {
        if (interpolates && is_inner(newest, grid.z))
            next_u += mix(low, high, fraction(on_z));
        const bool first_is_active = (x + newest) & 1;
        const Column was_active = active;
        active = advance(passive, first_is_active ? next_u.x : next_u.y,
                         first_is_active ? next_f.x : next_f.y);
        passive = advance(was_active, first_is_active ? next_u.y : next_u.x,
                          first_is_active ? next_f.y : next_f.x);
        // Loads for the next step, which arrive while this one is computed.
        const int cell = on_z.cell;
        on_z = step_on(on_z, coarse_z);
        if (interpolates && on_z.cell != cell) {
            low = high;
            high = LOAD_COARSE(cell + 2);
        }
        const bool more_f = newest < grid.z;
        next_u = LOAD_U(newest + 1, at + plane);
        next_f = load_pair(f + at, grid.x, exists && more_f, next_exists && more_f);

        local Real *board = shared + (newest & 1) * stages * SMOOTH_GROUP; // one barrier a step
        UNROLLED_FOR (int s = 0; s < stages; s++)
            board[s * SMOOTH_GROUP + item] = passive.u[s + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED_FOR (int s = 0; s < stages; s++) {
            local const Real *others = board + s * SMOOTH_GROUP;
            const Real residual =
                residual_at(grid, active.f[s], active.u[s + 1], others[left], others[right],
                            others[first_is_active ? above : below], passive.u[s + 1], active.u[s],
                            active.u[s + 2]);
            if ((first_is_active ? inner : next_inner) && is_inner(newest - s - 1, grid.z))
                active.u[s + 1] += grid.relaxation * residual;
        }
        if (writes && newest - stages >= begin) {
            global Real *done = out + at - stages * plane;
            done[0] = first_is_active ? active.u[stages] : passive.u[stages];
            if (next_exists)
                done[grid.x] = first_is_active ? passive.u[stages] : active.u[stages];
        }
    }
}

#define SMOOTH_KERNEL(name, stages)                                                         \
    kernel GROUP_SIZE(SMOOTH_X, SMOOTH_Y) void name(                                        \
        global const Real *restrict u, ulong u_offset, global const Real *restrict f,       \
        ulong f_offset, global Real *restrict out, ulong out_offset, Grid grid, int planes, \
        int start, global const Real *restrict thinned, int coarse_z) {                     \
        local Real shared[2 * stages * SMOOTH_GROUP];                                       \
        smooth(u + u_offset, f + f_offset, out + out_offset, grid, planes, start, thinned,  \
               coarse_z, shared, stages);                                                   \
    }

SMOOTH_KERNEL(sweep_once, 2)
#if SMOOTH_SWEEPS == 2
SMOOTH_KERNEL(sweep_twice, 4)
#endif
