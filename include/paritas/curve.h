// Error-rate curves: their points, files and pictures.
#ifndef PARITAS_CURVE_H
#define PARITAS_CURVE_H

#include "paritas/plot.h"

// What varies along a curve.
typedef enum ParitasSweep {
    PARITAS_SWEEP_EBN0,      // dB
    PARITAS_SWEEP_ESN0,      // dB
    PARITAS_SWEEP_CROSSOVER, // probability on the BSC
    PARITAS_SWEEP_ERASURE,   // probability on the BEC
} ParitasSweep;

enum { PARITAS_MAX_POINTS = 10000, PARITAS_MAX_FAILED_FRAMES = 1000 };

// Covers frames 0 to frames - 1. A real number that does not apply, or is not known, is NaN.
typedef struct ParitasPoint {
    double value; // of the sweep
    double ebn0_db, esn0_db;
    double sigma; // of each real part of the noise, for symbols of energy 1
    double rate;  // k / n
    uint64_t frames;
    uint64_t frame_errors;      // frames with a wrong message bit
    uint64_t undetected_errors; // those of them that the decoder reported as decoded
    uint64_t bit_errors;
    uint64_t bit_error_squares;    // the sum of each frame's bit errors squared
    uint64_t transmissions;        // equal to `frames` without retransmissions
    double fer, fer_low, fer_high; // with its 95% interval
    double ber, ber_low, ber_high;
    double mean_iterations;
    double seconds;
    const uint64_t *iteration_histogram; // item i counts the frames that took i iterations
    size_t histogram_length;
    const uint64_t *failed_frames; // the numbers of the first frames in error, rising
    size_t failed_frame_count;
    uint64_t reserved[4];
} ParitasPoint;

// Safe to read from several threads. What its calls return belongs to it.
typedef struct ParitasCurve ParitasCurve;

// Reads a file of the simulator, or any table with a row of column names that has one of ebn0_db,
// esn0_db, crossover and erasure, and one of fer and ber.
PARITAS_API ParitasStatus paritas_curve_load(const char *path, ParitasCurve **curve,
                                             ParitasError *error);
PARITAS_API void paritas_curve_destroy(ParitasCurve *curve);

PARITAS_API ParitasSweep paritas_curve_sweep(const ParitasCurve *curve);
// In the order in which they were first simulated.
PARITAS_API const ParitasPoint *paritas_curve_points(const ParitasCurve *curve, size_t *count);
// The text of a setting such as "code" or "backend"; NULL if the curve has none.
PARITAS_API const char *paritas_curve_setting(const ParitasCurve *curve, const char *name);

typedef enum ParitasCurveFormat { PARITAS_CURVE_CSV, PARITAS_CURVE_JSON } ParitasCurveFormat;

// The curve as the text of a file. Release it with free().
PARITAS_API ParitasStatus paritas_curve_text(const ParitasCurve *curve, ParitasCurveFormat format,
                                             char **text, ParitasError *error);

// The value of `sweep` at which the capacity of the curve's channel, with its modulation and
// bit-by-bit demapping, equals its rate. Values in dB are good to about 0.02.
PARITAS_API ParitasStatus paritas_curve_capacity_limit(const ParitasCurve *curve,
                                                       ParitasSweep sweep, double *limit,
                                                       ParitasError *error);

typedef enum ParitasRates { PARITAS_FER_AND_BER, PARITAS_FER, PARITAS_BER } ParitasRates;

// Zero gives the defaults.
typedef struct ParitasCurvePlot {
    const char *const *labels; // one for each curve; default: its code and decoder
    ParitasRates rates;
    bool capacity; // marks each capacity limit
    uint64_t reserved[4];
} ParitasCurvePlot;

// `plot` may be NULL.
PARITAS_API ParitasStatus paritas_plot_curves(const ParitasPicture *picture,
                                              const ParitasCurve *const *curves, size_t count,
                                              const ParitasCurvePlot *plot, ParitasError *error);

#endif
