// What the multigrid kernels share. A 2-D grid is FLAT: its rows lie along z, and y has one point.
//
// Defined by the host: Real, FLAT, and the shapes of work-groups.
#define Real2 JOIN(Real, 2, )

typedef struct {
    int x, y, z; // points
    int unused;
    Real weight_x, weight_y, weight_z; // 1 / spacing^2
    Real relaxation;                   // over the diagonal
    Real pull_x, pull_y, pull_z;       // weight * relaxation
    Real kept;                         // of a point's old value
} Grid;

#define LERP(a, b, t) ((a) + ((b) - (a)) * (t)) // mix() is not fused on every driver

INLINE bool is_inner(int i, int points) {
    return (uint)(i - 1) < (uint)(points - 2);
}

INLINE bool is_inner_column(Grid grid, int x, int y) {
    return is_inner(x, grid.x) & (FLAT ? y == 0 : is_inner(y, grid.y));
}

// The differences of near values are exact, which keeps the rounding floor low.
INLINE Real residual_at(Grid grid, Real f, Real u, Real left, Real right, Real above, Real below,
                        Real before, Real after) {
    f += grid.weight_x * ((left - u) + (right - u));
    if (!FLAT)
        f += grid.weight_y * ((above - u) + (below - u));
    return f + grid.weight_z * ((before - u) + (after - u));
}
