// The kernels that take most of the time, for CPUs. A work-item takes a plane, in loops along its
// rows that the compiler turns into vector code.
#define PLANE_KERNEL kernel GROUP_SIZE(1, 1) void

INLINE Real residual_in_row(Grid grid, global const Real *u, global const Real *f, long x) {
    const long plane = (long)grid.x * grid.y, pitch = FLAT ? 0 : grid.x;
    return residual_at(grid, f[x], u[x], u[x - 1], u[x + 1], u[x - pitch], u[x + pitch],
                       u[x - plane], u[x + plane]);
}

// Half a red-black sweep.
PLANE_KERNEL sweep_colour(global const Real *restrict u, ulong u_offset,
                          global const Real *restrict f, ulong f_offset, global Real *restrict out,
                          ulong out_offset, Grid grid, int colour, int from_zero) {
    const int z = get_global_id(0);
    const long plane = (long)grid.x * grid.y;
    u += u_offset + z * plane;
    f += f_offset + z * plane;
    out += out_offset + z * plane;
    for (int y = 0; y < grid.y; y++, u += grid.x, f += grid.x, out += grid.x) {
        const int parity = (y + z + colour) & 1;
        const int end = is_inner(z, grid.z) && is_inner_column(grid, 1, y) ? grid.x - 1 : 1;
        if (from_zero)
            for (long x = 1; x < end; x++) {
                const Real change = grid.relaxation * f[x];
                out[x] = (x & 1) == parity ? change : 0;
            }
        else
            for (long x = 1; x < end; x++) {
                const Real residual = residual_in_row(grid, u, f, x);
                out[x] = u[x] + ((x & 1) == parity ? grid.relaxation : 0) * residual;
            }
        out[0] = from_zero ? 0 : u[0];
        for (long x = end; x < grid.x; x++)
            out[x] = from_zero ? 0 : u[x];
    }
}

// Makes one plane of `thinned`.
PLANE_KERNEL thin_residual(RESIDUAL_PARAMETERS) {
    const int coarse = get_global_id(0);
    if (!is_inner(coarse, coarse_z))
        return;
    Real weights[4];
    const int first = reach(coarse, coarse_z, grid.z, weights);
    for (int y = !FLAT; y < grid.y - !FLAT; y++) {
        global Real *sums = thinned + thinned_offset + ((long)coarse * grid.y + y) * grid.x;
        for (long x = 1; x < grid.x - 1; x++)
            sums[x] = 0;
        for (int k = 0; k < 4 && weights[k] > 0; k++) {
            const long row = ((long)(first + k) * grid.y + y) * grid.x;
            const Real weight = weights[k];
            for (long x = 1; x < grid.x - 1; x++)
                sums[x] +=
                    weight * residual_in_row(grid, u + u_offset + row, f + f_offset + row, x);
        }
    }
}

// Gives one pair of `squares`.
PLANE_KERNEL measure_residual(RESIDUAL_PARAMETERS) {
    const int z = get_global_id(0);
    Real2 sums = 0;
    for (int y = !FLAT; y < grid.y - !FLAT && is_inner(z, grid.z); y++) {
        const long row = ((long)z * grid.y + y) * grid.x;
        Real of_residual = 0, of_u = 0;
#pragma clang loop vectorize(enable) // which allows it to reorder the sums
        for (long x = 1; x < grid.x - 1; x++) {
            const Real residual =
                scales.x * residual_in_row(grid, u + u_offset + row, f + f_offset + row, x);
            const Real value = scales.y * u[u_offset + row + x];
            of_residual += residual * residual;
            of_u += value * value;
        }
        sums += (Real2)(of_residual, of_u);
    }
    squares[z] = sums;
}
