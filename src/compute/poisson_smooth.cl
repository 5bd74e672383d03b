// Red-black over-relaxation, several half-sweeps ("stages") in one pass over memory.
//
// A work-group moves a tile along z. A work-item keeps the last planes of two columns, at y and
// y + 1, in registers. In a step, stage s works s + 1 planes behind the newest, so all the points
// that change lie in one of the two, the active column; their neighbours in the plane lie in
// passive columns, which go through local memory. The columns then swap roles. Each stage spoils
// one more point at the tile's rim, so tiles overlap.
//
// The kernel is bound by its instructions. Conditions are joined with &, since && compiles to
// branches on which neighbours part.
#define MAX_STAGES (2 * SMOOTH_SWEEPS)
#define SMOOTH_GROUP (SMOOTH_X * SMOOTH_Y)

// Work-items at the rim read past their neighbours, into a spare row, for results that are unused.
#define BOARD(stages) ((stages)*SMOOTH_GROUP + SMOOTH_X)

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

typedef struct {
    bool x, y;
} Two;

// Where a work-item's two columns lie.
typedef struct {
    long column, plane;
    int x, pitch;
    Two exists, inner;
    bool writes;
} Pair;

INLINE Pair pair_of(Grid grid, int stages) {
    const int rim_y = FLAT ? 0 : stages, tile_x = get_local_id(0), tile_y = 2 * get_local_id(1);
    const int x = get_group_id(0) * (SMOOTH_X - 2 * stages) - stages + tile_x;
    const int y = get_group_id(1) * (2 * SMOOTH_Y - 2 * rim_y) - rim_y + tile_y; // even
    const bool exists = x >= 0 && x < grid.x && y >= 0 && y < grid.y;
    return (Pair){
        .column = (long)y * grid.x + x,
        .plane = (long)grid.x * grid.y,
        .x = x,
        .pitch = grid.x,
        .exists = {exists, !FLAT && exists && y + 1 < grid.y},
        .inner = {is_inner_column(grid, x, y), is_inner_column(grid, x, y + 1)},
        .writes = exists && tile_x >= stages && tile_x < SMOOTH_X - stages && tile_y >= rim_y &&
                  tile_y < 2 * SMOOTH_Y - rim_y,
    };
}

INLINE Real2 load_pair(Pair pair, global const Real *at, bool wanted) {
    return (Real2)((wanted & pair.exists.x) ? at[0] : 0,
                   (wanted & pair.exists.y) ? at[pair.pitch] : 0);
}

// One step, in which every stage changes a point of the active column. Returns that column.
INLINE Column relax(Column active, Column passive, Pair pair, bool first_is_active, Grid grid,
                    int newest, local Real *board, const int stages) {
    UNROLLED_FOR (int s = 0; s < stages; s++)
        board[s * SMOOTH_GROUP] = passive.u[s + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    const bool inner = (first_is_active & pair.inner.x) | (!first_is_active & pair.inner.y);
    const int points = 2 + (grid.z - 2) * inner; // a column of the boundary has no inner points
    UNROLLED_FOR (int s = 0; s < stages; s++) {
        local const Real *others = board + s * SMOOTH_GROUP;
        // What the stage before has just changed comes last.
        Real value = grid.kept * active.u[s + 1] + grid.relaxation * active.f[s];
        value += grid.pull_x * (others[-1] + others[1]);
        if (!FLAT)
            value +=
                grid.pull_y * (others[first_is_active ? -SMOOTH_X : SMOOTH_X] + passive.u[s + 1]);
        value += grid.pull_z * (active.u[s] + active.u[s + 2]);
        active.u[s + 1] = is_inner(newest - s - 1, points) ? value : active.u[s + 1];
    }
    return active;
}

INLINE void smooth(global const Real *u, global const Real *f, global Real *out, Grid grid,
                   int planes, bool from_zero, local Real *shared, const int stages) {
    const Pair pair = pair_of(grid, stages);
    shared += (get_local_id(1) + 1) * SMOOTH_X + get_local_id(0);
    const int begin = get_group_id(2) * planes, end = min(begin + planes, grid.z);
    int newest = max(begin - stages, 0) & ~1;
    long at = newest * pair.plane + pair.column;
    Real2 next_u = load_pair(pair, u + at, !from_zero), next_f = 0;
    Column active = {0}, passive = {0};
    while (newest < end + stages)
        UNROLLED_FOR (int step = 0; step < 2; step++, newest++, at += pair.plane) {
            const bool first_is_active = (pair.x + step) & 1;
            const Column was_active = active;
            active = advance(passive, first_is_active ? next_u.x : next_u.y,
                             first_is_active ? next_f.x : next_f.y);
            passive = advance(was_active, first_is_active ? next_u.y : next_u.x,
                              first_is_active ? next_f.y : next_f.x);
            // Loads for the next step, which arrive while this one is computed.
            next_u = load_pair(pair, u + at + pair.plane, !from_zero & (newest + 1 < grid.z));
            next_f = load_pair(pair, f + at, newest < grid.z);
            // Two boards take turns, so one barrier a step is enough.
            active = relax(active, passive, pair, first_is_active, grid, newest,
                           shared + step * BOARD(stages), stages);
            if (pair.writes & ((uint)(newest - stages - begin) < (uint)(end - begin))) {
                global Real *done = out + at - stages * pair.plane;
                done[0] = first_is_active ? active.u[stages] : passive.u[stages];
                if (pair.exists.y)
                    done[pair.pitch] = first_is_active ? passive.u[stages] : active.u[stages];
            }
        }
}

// Without `restrict`, which would let the compiler put off the loads until after the barrier.
#define SMOOTH_KERNEL(name, stages)                                                           \
    kernel GROUP_SIZE(SMOOTH_X, SMOOTH_Y) void name(                                          \
        global const Real *u, ulong u_offset, global const Real *f, ulong f_offset,           \
        global Real *out, ulong out_offset, Grid grid, int planes, int from_zero) {           \
        local Real shared[2 * BOARD(stages) + SMOOTH_X];                                      \
        smooth(u + u_offset, f + f_offset, out + out_offset, grid, planes, from_zero, shared, \
               stages);                                                                       \
    }

SMOOTH_KERNEL(sweep_once, 2)
#if SMOOTH_SWEEPS == 2
SMOOTH_KERNEL(sweep_twice, 4)
#endif
