// The grids of a Poisson problem, and the kernels that work on them.
#pragma once

#include "compute/compute.h"

enum { PT_MAX_LEVELS = 40 };

typedef struct Level {
    int points[3]; // along x, y and z, as in poisson.cl
    double weights[3];
    size_t count;
    Span u, spare, f; // a sweep writes to `spare`, and the two change places
} Level;

typedef enum MultigridKernel {
    SWEEP_COLOUR,
    SWEEP_ONCE,
    SWEEP_TWICE,
    THIN_PROBLEM,
    THIN_RESIDUAL,
    MEASURE_RESIDUAL,
    RESTRICT_PLANES,
    INTERPOLATE,
    SAMPLE_BOUNDARY,
    MULTIGRID_KERNELS,
} MultigridKernel;

typedef struct Multigrid {
    ParitasCompute *compute;
    ParitasType type;
    bool flat;
    WorkShape shape;
    ParitasKernel *kernels[MULTIGRID_KERNELS];
    int level_count;
    Level levels[PT_MAX_LEVELS]; // from the finest to one of at most 5 points a side
    Span squares;
    size_t square_count;
    double scale; // of residuals before they are squared, to keep the sums in range
    double items_moved;
} Multigrid;

// Builds the kernels and borrows the coarse grids. `u` and `f` become the finest.
ParitasStatus pt_multigrid_start(Multigrid *grids, const ParitasPoissonSettings *settings, Span u,
                                 Span f, ParitasError *error);

double pt_level_diagonal(const Level *level);

// `from_zero` needs a sweep or more.
ParitasStatus pt_multigrid_sweep(Multigrid *grids, int level, int sweeps, bool from_zero,
                                 ParitasError *error);
// Runs THIN_PROBLEM, THIN_RESIDUAL or MEASURE_RESIDUAL. Thinning overwrites `spare`.
ParitasStatus pt_multigrid_walk(Multigrid *grids, int level, MultigridKernel kernel,
                                ParitasError *error);
// After a walk of the finest level with norms: those of the residual, and of diagonal * u. Both
// are multiplied by `scale`.
ParitasStatus pt_multigrid_norms(Multigrid *grids, double *residual, double *solution,
                                 ParitasError *error);
// From what was thinned on `level` to the right-hand side of the next.
ParitasStatus pt_multigrid_restrict(Multigrid *grids, int level, ParitasError *error);
// From the next level to the inner points of `level`.
ParitasStatus pt_multigrid_interpolate(Multigrid *grids, int level, bool adds, ParitasError *error);
ParitasStatus pt_multigrid_sample_boundary(Multigrid *grids, int level, ParitasError *error);
