// Which device or cores a simulation takes.
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/processor.h"
#include "decode/choose.h"
#include "sim/cluster.h"
#include "sim/simulation.h"

enum { MAX_DEVICES = 64, MAX_THREADS = 4096 };
// For weighing the work before any is done: a sweep is taken to reach a FER of 1e-4.
static const double GUESSED_FRAMES_PER_ERROR = 1e4;

// Ranks that were not bound to cores of their own share the machine's.
static int default_threads(const ParitasCluster *cluster) {
    const int share = (int)sysconf(_SC_NPROCESSORS_ONLN) / pt_cluster_local_size(cluster);
    return PT_MAX(1, PT_MIN(pt_core_count(), share));
}

static uint64_t guess_frames(const ParitasSimulationSettings *settings) {
    const double by_errors = GUESSED_FRAMES_PER_ERROR * (double)settings->frame_errors;
    const double frames = fmin(settings->frame_errors ? by_errors : 1e12,
                               settings->max_frames ? (double)settings->max_frames : 1e12);
    return (uint64_t)(fmin(frames, 1e12) * (double)settings->value_count);
}

// Moves from the best device to the one of its kind that falls to this rank.
static ParitasStatus spread_ranks(int local_rank, ParitasDevice **device, ParitasError *error) {
    ParitasDeviceInfo all[MAX_DEVICES];
    int count, alike[MAX_DEVICES], alike_count = 0;
    PT_TRY(paritas_list_devices(all, MAX_DEVICES, &count, error));
    const ParitasDeviceInfo *best = paritas_device_info(*device);
    for (int i = 0; i < PT_MIN(count, MAX_DEVICES); i++)
        if (all[i].type == best->type && !strcmp(all[i].platform, best->platform))
            alike[alike_count++] = all[i].index;
    if (!alike_count || alike[local_rank % alike_count] == best->index)
        return PARITAS_OK;
    char selector[32];
    snprintf(selector, sizeof selector, "opencl:%d", alike[local_rank % alike_count]);
    paritas_device_destroy(*device);
    *device = NULL;
    return paritas_device_open(selector, device, error);
}

static ParitasStatus open_device(ParitasSimulation *simulation, const ParitasCode *code,
                                 ParitasDecoderSettings settings, ParitasError *error) {
    const char *name = settings.device ? settings.device : getenv("PARITAS_DEVICE");
    const ParitasCluster *cluster = simulation->settings.cluster;
    const bool alone = paritas_cluster_size(cluster) == 1;
    // Other ranks cannot see the file, and all must come to the same choice.
    const ParitasCurve *resumed = alone ? simulation->store.found : NULL;
    const char *backend = resumed ? paritas_curve_setting(resumed, "backend") : NULL;
    if (!name || !*name || !strcmp(name, "auto"))
        name =
            backend && (!strcmp(backend, "cpu") || !strcmp(backend, "opencl")) ? backend : "auto";
    settings.device = name;
    settings.expected_frames = alone ? guess_frames(&simulation->settings) : UINT64_MAX;
    PT_TRY(pt_choose_device(code, &settings, false, &simulation->own_device, error));
    if (alone || !simulation->own_device ||
        (strcmp(name, "auto") != 0 && strcmp(name, "gpu") != 0 && strcmp(name, "opencl") != 0))
        return PARITAS_OK;
    return spread_ranks(pt_cluster_local_rank(cluster), &simulation->own_device, error);
}

ParitasStatus pt_settle_backend(ParitasSimulation *simulation, const ParitasCode *code,
                                ParitasDecoderSettings *decoder, ParitasError *error) {
    PT_REQUIRE(decoder->threads >= 0 && decoder->threads <= MAX_THREADS, error,
               "threads must be from 0 (all cores) to %d, not %d", MAX_THREADS, decoder->threads);
    if (!decoder->threads)
        decoder->threads = default_threads(simulation->settings.cluster);
    decoder->llr_type = PARITAS_LLR_FLOAT32;
    decoder->output = PARITAS_OUTPUT_MESSAGE;
    decoder->positive_is_one = decoder->syndromes = decoder->count_errors = false;
    decoder->expected_frames = guess_frames(&simulation->settings);
    if (decoder->opencl_device)
        return PARITAS_OK;
    PT_TRY(open_device(simulation, code, *decoder, error));
    decoder->opencl_device = simulation->own_device;
    decoder->device = "cpu"; // an OpenCL device overrides this
    return PARITAS_OK;
}
