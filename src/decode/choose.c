#include "decode/choose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/processor.h"
#include "decode/plan.h"

// A rough model of both back ends. It leans to the GPU, where a wrong choice costs only the start.
static const double CPU_EDGES_PER_SECOND = 2.5e10; // of a middling core, in int8
static const double GPU_EDGES_PER_CYCLE = 16;      // of one compute unit, in fp16
static const double BUS_BYTES_PER_SECOND = 3e10;   // from memory that is not pinned
static const double GPU_START_SECONDS = 0.8;
static const double TYPICAL_ITERATIONS = 8;

static double edge_updates(const ParitasCode *code, const ParitasDecoderSettings *settings) {
    const double limit = settings->iterations;
    return (double)settings->expected_frames * (double)code->info.edges *
           (settings->early_stop ? fmin(limit, TYPICAL_ITERATIONS) : limit);
}

// How many times longer than the fast min-sum the chosen arithmetic takes.
static double slowdown(const ParitasDecoderSettings *settings, double float32, double sum_product) {
    const double single = settings->algorithm == PARITAS_SUM_PRODUCT      ? sum_product
                          : settings->precision == PARITAS_PRECISION_FAST ? 1
                                                                          : float32;
    return settings->precision == PARITAS_PRECISION_FLOAT64 ? 3 * single : single;
}

static double cpu_seconds(const ParitasCode *code, const ParitasDecoderSettings *settings) {
    const double threads = settings->threads ? settings->threads : pt_core_count();
    return edge_updates(code, settings) * slowdown(settings, 8, 24) /
           (CPU_EDGES_PER_SECOND * threads);
}

static double gpu_seconds(const ParitasCode *code, const ParitasDecoderSettings *settings,
                          const ParitasDeviceInfo *gpu) {
    return edge_updates(code, settings) * slowdown(settings, 3, 5) /
           (GPU_EDGES_PER_CYCLE * gpu->compute_units * gpu->clock_mhz * 1e6);
}

static ParitasDevice *faster_gpu(const ParitasCode *code, const ParitasDecoderSettings *settings,
                                 bool copies) {
    const double to_beat = cpu_seconds(code, settings) - GPU_START_SECONDS;
    const double copying = (double)settings->expected_frames * code->info.n *
                           (double)pt_llr_bytes(settings->llr_type) / BUS_BYTES_PER_SECOND;
    ParitasDevice *device = NULL;
    if (to_beat <= (copies ? copying : 0) ||
        paritas_device_open("gpu", &device, NULL) != PARITAS_OK)
        return NULL;
    const ParitasDeviceInfo *gpu = paritas_device_info(device);
    const bool capable = gpu->has_fp64 || settings->precision != PARITAS_PRECISION_FLOAT64;
    if (capable && gpu_seconds(code, settings, gpu) < to_beat)
        return device;
    paritas_device_destroy(device);
    return NULL;
}

ParitasStatus pt_choose_device(const ParitasCode *code, const ParitasDecoderSettings *settings,
                               bool copies, ParitasDevice **device, ParitasError *error) {
    const char *name = settings->device ? settings->device : getenv("PARITAS_DEVICE");
    *device = NULL;
    if (!name || !*name || strcmp(name, "auto") == 0) {
        if (code && !settings->isa) // an instruction set names the CPU
            *device = faster_gpu(code, settings, copies);
        return PARITAS_OK;
    }
    return strcmp(name, "cpu") == 0 ? PARITAS_OK : paritas_device_open(name, device, error);
}
