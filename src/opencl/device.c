// Chooses, opens, adopts and closes devices.
#include "opencl/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/numbers.h"

static const char drivers_to_install[] =
    "install your GPU's OpenCL driver, or the package pocl-opencl-icd to run on the CPU";

static bool matches(const ParitasDeviceInfo *info, const char *selector) {
    static const char *const types[] = {[PARITAS_DEVICE_CPU] = "cpu",
                                        [PARITAS_DEVICE_GPU] = "gpu",
                                        [PARITAS_DEVICE_ACCELERATOR] = "accelerator"};
    for (size_t type = 0; type < PT_COUNT(types); type++)
        if (strcasecmp(selector, types[type]) == 0)
            return info->type == type;
    char id[32];
    snprintf(id, sizeof id, "opencl:%d", info->index);
    return strcasecmp(selector, "opencl") == 0 || strcasecmp(selector, id) == 0 ||
           strcasestr(info->name, selector) || strcasestr(info->vendor, selector) ||
           strcasestr(info->platform, selector);
}

// Separate GPUs, then integrated ones, accelerators and CPUs; among equals, the larger.
static double merit(const ParitasDeviceInfo *info) {
    int rank = info->type == PARITAS_DEVICE_ACCELERATOR;
    if (info->type == PARITAS_DEVICE_GPU)
        rank = info->shares_host_memory ? 2 : 3;
    return 1e12 * rank + (double)info->compute_units * info->clock_mhz;
}

static int best_untried(const Inventory *inventory, const char *selector, const bool *tried) {
    int best = -1;
    for (int i = 0; i < inventory->device_count; i++)
        if (!tried[i] && matches(&inventory->devices[i], selector) &&
            (best < 0 || merit(&inventory->devices[i]) > merit(&inventory->devices[best])))
            best = i;
    return best;
}

static ParitasStatus no_match(const Inventory *inventory, const char *selector,
                              ParitasError *error) {
    if (inventory->device_count == 0)
        return PT_FAIL(error, PARITAS_ERROR_DEVICE, "there is no OpenCL device; %s",
                       drivers_to_install);
    char list[800];
    size_t used = 0;
    for (int i = 0; i < inventory->device_count && used < sizeof list; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%sopencl:%d (%s)", i ? ", " : "",
                                 i, inventory->devices[i].name);
    return PT_FAIL(error, PARITAS_ERROR_DEVICE,
                   "no OpenCL device matches \"%s\"; the devices are %s", selector, list);
}

// Retains the context and the queue.
static ParitasStatus wrap(const ParitasDevice *parts, ParitasDevice **device, ParitasError *error) {
    *device = malloc(sizeof **device);
    if (!*device)
        return PT_OUT_OF_MEMORY(error);
    **device = *parts;
    pthread_mutex_init(&(*device)->lock, NULL);
    parts->cl->clRetainContext(parts->context);
    parts->cl->clRetainCommandQueue(parts->queue);
    return PARITAS_OK;
}

static ParitasStatus open_index(const Inventory *inventory, int index, ParitasDevice **device,
                                ParitasError *error) {
    const ClApi *cl = inventory->cl;
    ParitasDevice parts = {
        .cl = cl, .info = inventory->devices[index], .id = inventory->ids[index]};
    char what[160];
    snprintf(what, sizeof what, "open %s", parts.info.name);
    cl_int code = CL_SUCCESS;
    parts.context = cl->clCreateContext(NULL, 1, &parts.id, NULL, NULL, &code);
    PT_TRY(pt_cl_check(code, what, error));
    parts.queue = cl->clCreateCommandQueue(parts.context, parts.id, 0, &code);
    ParitasStatus status = pt_cl_check(code, what, error);
    if (status == PARITAS_OK) {
        status = wrap(&parts, device, error);
        cl->clReleaseCommandQueue(parts.queue);
    }
    cl->clReleaseContext(parts.context);
    return status;
}

ParitasStatus paritas_device_open(const char *selector, ParitasDevice **device,
                                  ParitasError *error) {
    PT_REQUIRE(device, error, "the place for the device is NULL");
    *device = NULL;
    PT_TRY(pt_cl_usable(error));
    Inventory inventory;
    ParitasError cause;
    if (pt_take_inventory(&inventory, &cause) != PARITAS_OK)
        return PT_FAIL(error, PARITAS_ERROR_DEVICE, "there is no OpenCL device: %s; then %s",
                       cause.message, drivers_to_install);
    selector = selector ? selector : "opencl";
    bool tried[PT_MAX_DEVICES] = {false};
    int index = best_untried(&inventory, selector, tried);
    if (index < 0)
        return no_match(&inventory, selector, error);
    ParitasStatus status = PARITAS_ERROR_DEVICE;
    for (; index >= 0 && status != PARITAS_OK; index = best_untried(&inventory, selector, tried)) {
        tried[index] = true;
        status = open_index(&inventory, index, device, error);
    }
    return status;
}

ParitasStatus paritas_device_adopt(cl_command_queue queue, ParitasDevice **device,
                                   ParitasError *error) {
    PT_REQUIRE(queue && device, error, "the queue or the place for the device is NULL");
    *device = NULL;
    Inventory inventory;
    PT_TRY(pt_take_inventory(&inventory, error));
    const ClApi *cl = inventory.cl;
    ParitasDevice parts = {.cl = cl, .queue = queue};
    cl_command_queue_properties properties = 0;
    PT_TRY(pt_cl_check(
        cl->clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL),
        "examine the queue", error));
    PT_REQUIRE(!(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), error,
               "the queue runs commands out of order; an in-order queue is needed");
    cl->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &parts.context, NULL);
    cl->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &parts.id, NULL);
    if (!pt_describe_device(cl, parts.id, &parts.info))
        return PT_FAIL(error, PARITAS_ERROR_DEVICE, "the queue's device is not available");
    for (int i = 0; i < inventory.device_count; i++)
        if (inventory.ids[i] == parts.id)
            parts.info = inventory.devices[i];
    return wrap(&parts, device, error);
}

void paritas_device_destroy(ParitasDevice *device) {
    if (!device || pt_cl_usable(NULL) != PARITAS_OK)
        return;
    pt_blocks_release(device);
    device->cl->clFinish(device->queue);
    pt_programs_release(device);
    if (device->timing_queue)
        device->cl->clReleaseCommandQueue(device->timing_queue);
    device->cl->clReleaseCommandQueue(device->queue);
    device->cl->clReleaseContext(device->context);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

const ClApi *pt_cl(const ParitasDevice *device) {
    return device->cl;
}

const ParitasDeviceInfo *paritas_device_info(const ParitasDevice *device) {
    return &device->info;
}

cl_device_id paritas_device_cl_id(const ParitasDevice *device) {
    return device->id;
}

cl_context paritas_device_cl_context(const ParitasDevice *device) {
    return device->context;
}

cl_command_queue paritas_device_cl_queue(const ParitasDevice *device) {
    return device->queue;
}

ParitasStatus paritas_device_finish(ParitasDevice *device, ParitasError *error) {
    PT_TRY(pt_cl_usable(error));
    return pt_cl_check(device->cl->clFinish(device->queue), "finish the queued work", error);
}
