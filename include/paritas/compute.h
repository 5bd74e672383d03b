// Reductions, fill, separable convolution and a Poisson solver on an OpenCL device.
//
// Arrays are in C order. A call whose output is a device buffer may return while the work is still
// in the device's queue. Kernels are built on first use.
#ifndef PARITAS_COMPUTE_H
#define PARITAS_COMPUTE_H

#include "paritas/opencl.h"

typedef enum ParitasType {
    PARITAS_TYPE_DEFAULT, // only for an accumulator
    PARITAS_TYPE_INT8,
    PARITAS_TYPE_UINT8,
    PARITAS_TYPE_INT16,
    PARITAS_TYPE_UINT16,
    PARITAS_TYPE_INT32,
    PARITAS_TYPE_UINT32,
    PARITAS_TYPE_INT64,
    PARITAS_TYPE_UINT64,
    PARITAS_TYPE_FLOAT16,
    PARITAS_TYPE_FLOAT32,
    PARITAS_TYPE_FLOAT64,
    PARITAS_TYPE_COMPLEX64,
    PARITAS_TYPE_COMPLEX128,
} ParitasType;

typedef struct ParitasTypeInfo {
    const char *name; // NumPy's, such as "float32"
    char kind;        // NumPy's: 'i', 'u', 'f' or 'c'
    int size;         // bytes
} ParitasTypeInfo;

// NULL for PARITAS_TYPE_DEFAULT and for what is no type.
PARITAS_API const ParitasTypeInfo *paritas_type_info(ParitasType type);
// PARITAS_TYPE_DEFAULT if there is no such type.
PARITAS_API ParitasType paritas_type_of(char kind, int size);

// Items in host memory or in a buffer of the device: set one of the two. Inputs are only read.
typedef struct ParitasArray {
    ParitasType type;
    void *host;
    ParitasClMem buffer;
    size_t offset; // items before the first, in either
} ParitasArray;

// Holds the kernels that were built so far. One thread at a time may use it.
typedef struct ParitasCompute ParitasCompute;

PARITAS_API ParitasStatus paritas_compute_create(ParitasDevice *device, ParitasCompute **compute,
                                                 ParitasError *error);
PARITAS_API void paritas_compute_destroy(ParitasCompute *compute);

typedef enum ParitasReduceOperation {
    PARITAS_REDUCE_SUM,
    PARITAS_REDUCE_MIN, // NaN if there is one; an error for no items
    PARITAS_REDUCE_MAX,
    PARITAS_REDUCE_ARGMIN, // also the position of the first such item
    PARITAS_REDUCE_ARGMAX,
    PARITAS_REDUCE_DOT, // with no conjugate, as numpy.dot
    PARITAS_REDUCE_NORM,
    PARITAS_REDUCE_CUSTOM,
} ParitasReduceOperation;

// All zero is a sum.
typedef struct ParitasReduction {
    ParitasReduceOperation operation;
    // By default integers are summed in 64 bits, float16 in float32, and the rest in their own
    // type.
    ParitasType accumulator;
    // OpenCL C expressions of one line, for PARITAS_REDUCE_CUSTOM.
    const char *combine; // of `a` and `b`; must be associative and commutative
    const char *initial; // combined with the rest once; the result for no items
    const char *map;     // of the items `x` and `y` at position `i`; NULL means "x"
    uint64_t reserved[4];
} ParitasReduction;

typedef struct ParitasReduced {
    ParitasType type;
    double real, imaginary; // for every type
    int64_t integer;        // exact for integer types; cast it to uint64_t for unsigned ones
    uint64_t position;      // for ARGMIN and ARGMAX
} ParitasReduced;

// `y` has the type of `x`. It is NULL but for DOT, and for a `map` that uses it.
PARITAS_API ParitasStatus paritas_reduce(ParitasCompute *compute, const ParitasReduction *reduction,
                                         const ParitasArray *x, const ParitasArray *y, size_t count,
                                         ParitasReduced *result, ParitasError *error);

enum { PARITAS_SLICE_MAX_DIMENSIONS = 8 };

// The items at the array's offset + the sum of index[d] * strides[d], for index[d] < shape[d].
typedef struct ParitasSlice {
    int dimensions;
    size_t shape[PARITAS_SLICE_MAX_DIMENSIONS];
    int64_t strides[PARITAS_SLICE_MAX_DIMENSIONS]; // in items; may be negative
} ParitasSlice;

// `value` points to one item of the array's type.
PARITAS_API ParitasStatus paritas_fill(ParitasCompute *compute, const ParitasArray *array,
                                       const ParitasSlice *slice, const void *value,
                                       ParitasError *error);

typedef enum ParitasConvolveMode {
    PARITAS_CONVOLVE_SAME, // the image's size, centred as by scipy.signal.convolve2d
    PARITAS_CONVOLVE_FULL, // larger by the filter's length - 1
} ParitasConvolveMode;

// What lies outside the image, as in scipy.ndimage.
typedef enum ParitasEdge {
    PARITAS_EDGE_ZERO,
    PARITAS_EDGE_NEAREST, // a a | a b c
    PARITAS_EDGE_REFLECT, // b a | a b c
    PARITAS_EDGE_WRAP,    // b c | a b c
} ParitasEdge;

typedef struct ParitasFilter {
    const double *taps; // NULL leaves the axis as it is
    size_t length;
    bool is_complex; // each tap is two doubles; only for complex images
} ParitasFilter;

typedef struct ParitasConvolution {
    size_t images, height, width;
    ParitasFilter column_filter; // along the height
    ParitasFilter row_filter;    // along the width, the last axis
    ParitasConvolveMode mode;
    ParitasEdge edge;
    uint64_t reserved[4];
} ParitasConvolution;

PARITAS_API void paritas_convolve_output_size(const ParitasConvolution *convolution, size_t *height,
                                              size_t *width);
// Takes every type but float16 and 64-bit integers; the output has the input's. Integers are
// rounded once, to nearest with ties to even, and saturate. Device arrays must not overlap.
PARITAS_API ParitasStatus paritas_convolve(ParitasCompute *compute,
                                           const ParitasConvolution *convolution,
                                           const ParitasArray *input, const ParitasArray *output,
                                           ParitasError *error);
// A Gaussian of sum 1, cut at 4 sigma as in scipy.ndimage. Release `*taps` with free().
PARITAS_API ParitasStatus paritas_gaussian_filter(double sigma, double **taps, size_t *length,
                                                  ParitasError *error);

enum { PARITAS_POISSON_MAX_CYCLES = 100 };

typedef struct ParitasPoissonSettings {
    int dimensions;    // 2 or 3; default 3
    size_t shape[3];   // points of each axis, with the boundary: 3 or more
    double spacing[3]; // of each axis; default 1
    // The relative residual to reach. The default, 0, means 1e-10 for float64 and 1e-5 for float32,
    // or just above the type's rounding floor where that is higher.
    double rtol;
    int max_cycles;              // default 30
    int pre_sweeps, post_sweeps; // default 2 each
    bool full_multigrid;         // as the first cycle, unless there is a guess; default true
    bool has_guess;              // start from the inner points of `u`; default false
    uint64_t reserved[4];
} ParitasPoissonSettings;

// A relative residual is |f + laplace(u)| over the same for inner points of 0, in the 2-norm.
typedef struct ParitasPoissonReport {
    bool converged;
    int cycles;
    double relative_residual;
    double rtol;                                  // that was applied
    double residuals[PARITAS_POISSON_MAX_CYCLES]; // after each cycle
    double seconds;                               // without copies from and to the host
    double cells_per_second;                      // points of the grid / seconds
    double bytes_per_second; // counting each array that a kernel reads or writes once
    uint64_t reserved[4];
} ParitasPoissonReport;

PARITAS_API ParitasPoissonSettings paritas_poisson_defaults(void);
// Solves -laplace(u) = f in float32 or float64. `u` brings the boundary values. A tolerance that
// is not reached is no error: see `report->converged`.
PARITAS_API ParitasStatus paritas_poisson(ParitasCompute *compute,
                                          const ParitasPoissonSettings *settings,
                                          const ParitasArray *f, const ParitasArray *u,
                                          ParitasPoissonReport *report, ParitasError *error);

#endif
