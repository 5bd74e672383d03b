// Lists platforms and devices. Whatever does not answer is passed over.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "opencl/device.h"

enum { NAME_BYTES = 128, TEXT_BYTES = 16384 };
enum { NVIDIA_CAPABILITY_MAJOR = 0x4000, NVIDIA_CAPABILITY_MINOR = 0x4001 };

static void platform_text(const ClApi *cl, cl_platform_id id, cl_platform_info what, char *name) {
    char text[TEXT_BYTES] = "";
    cl->clGetPlatformInfo(id, what, sizeof text - 1, text, NULL);
    snprintf(name, NAME_BYTES, "%.*s", NAME_BYTES - 1, text);
}

static void device_text(const ClApi *cl, cl_device_id id, cl_device_info what, char *name) {
    char text[TEXT_BYTES] = "";
    cl->clGetDeviceInfo(id, what, sizeof text - 1, text, NULL);
    snprintf(name, NAME_BYTES, "%.*s", NAME_BYTES - 1, text);
}

// A property of 4 or 8 bytes, or 0 if the device lacks it.
static uint64_t device_number(const ClApi *cl, cl_device_id id, cl_device_info what) {
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t bytes = 0;
    if (cl->clGetDeviceInfo(id, what, sizeof value, &value, &bytes) != CL_SUCCESS)
        return 0;
    return bytes == sizeof value.narrow ? value.narrow : value.wide;
}

// Simulators claim every type at once, and count as CPUs.
static ParitasDeviceType device_type(cl_device_type bits) {
    if (bits & CL_DEVICE_TYPE_CPU)
        return PARITAS_DEVICE_CPU;
    return bits & CL_DEVICE_TYPE_GPU ? PARITAS_DEVICE_GPU : PARITAS_DEVICE_ACCELERATOR;
}

bool pt_describe_device(const ClApi *cl, cl_device_id id, ParitasDeviceInfo *info) {
    cl_platform_id platform = NULL;
    cl->clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    if (!platform || !device_number(cl, id, CL_DEVICE_AVAILABLE))
        return false;
    char extensions[TEXT_BYTES] = "";
    cl->clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    *info = (ParitasDeviceInfo){
        .index = -1,
        .platform_index = -1,
        .type = device_type(device_number(cl, id, CL_DEVICE_TYPE)),
        .compute_units = (int)device_number(cl, id, CL_DEVICE_MAX_COMPUTE_UNITS),
        .clock_mhz = (int)device_number(cl, id, CL_DEVICE_MAX_CLOCK_FREQUENCY),
        .max_group_size = device_number(cl, id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .local_bytes = device_number(cl, id, CL_DEVICE_LOCAL_MEM_SIZE),
        .global_bytes = device_number(cl, id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_buffer_bytes = device_number(cl, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .has_fp16 = strstr(extensions, "cl_khr_fp16") != NULL,
        .has_fp64 = strstr(extensions, "cl_khr_fp64") != NULL,
        .shares_host_memory = device_number(cl, id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
    };
    if (strstr(extensions, "cl_nv_device_attribute_query"))
        info->nvidia_capability = (int)(10 * device_number(cl, id, NVIDIA_CAPABILITY_MAJOR) +
                                        device_number(cl, id, NVIDIA_CAPABILITY_MINOR));
    device_text(cl, id, CL_DEVICE_NAME, info->name);
    device_text(cl, id, CL_DEVICE_VENDOR, info->vendor);
    device_text(cl, id, CL_DRIVER_VERSION, info->driver);
    platform_text(cl, platform, CL_PLATFORM_NAME, info->platform);
    return info->compute_units > 0 && info->max_group_size > 0;
}

static void add_platform(Inventory *inventory, cl_platform_id id) {
    const ClApi *cl = inventory->cl;
    const int platform_index = inventory->platform_count++;
    ParitasPlatformInfo *platform = &inventory->platforms[platform_index];
    *platform = (ParitasPlatformInfo){0};
    platform_text(cl, id, CL_PLATFORM_NAME, platform->name);
    platform_text(cl, id, CL_PLATFORM_VENDOR, platform->vendor);
    platform_text(cl, id, CL_PLATFORM_VERSION, platform->version);

    cl_device_id ids[PT_MAX_DEVICES];
    cl_uint count = 0;
    if (cl->clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, PT_MAX_DEVICES, ids, &count) != CL_SUCCESS)
        return;
    count = PT_MIN(count, (cl_uint)(PT_MAX_DEVICES - inventory->device_count));
    for (cl_uint i = 0; i < count; i++) {
        ParitasDeviceInfo *info = &inventory->devices[inventory->device_count];
        if (!pt_describe_device(cl, ids[i], info))
            continue;
        info->index = inventory->device_count++;
        info->platform_index = platform_index;
        inventory->ids[info->index] = ids[i];
        platform->device_count++;
    }
}

ParitasStatus pt_take_inventory(Inventory *inventory, ParitasError *error) {
    // Some drivers start up on their first call, and not safely in two threads at once.
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    inventory->platform_count = inventory->device_count = 0;
    PT_TRY(pt_cl_load(&inventory->cl, error));
    cl_platform_id ids[PT_MAX_PLATFORMS];
    cl_uint count = 0;
    pthread_mutex_lock(&lock);
    if (inventory->cl->clGetPlatformIDs(PT_MAX_PLATFORMS, ids, &count) == CL_SUCCESS)
        for (cl_uint i = 0; i < count && i < PT_MAX_PLATFORMS; i++)
            add_platform(inventory, ids[i]);
    pthread_mutex_unlock(&lock);
    return PARITAS_OK;
}

static ParitasStatus start_listing(Inventory *inventory, const void *entries, int capacity,
                                   const int *count, ParitasError *error) {
    PT_REQUIRE(count && (entries || capacity <= 0), error, "the list or its count is NULL");
    PT_TRY(pt_cl_usable(error));
    pt_take_inventory(inventory, NULL); // no loader means an empty list
    return PARITAS_OK;
}

ParitasStatus paritas_list_platforms(ParitasPlatformInfo *platforms, int capacity, int *count,
                                     ParitasError *error) {
    Inventory inventory;
    PT_TRY(start_listing(&inventory, platforms, capacity, count, error));
    *count = inventory.platform_count;
    for (int i = 0; i < capacity && i < *count; i++)
        platforms[i] = inventory.platforms[i];
    return PARITAS_OK;
}

ParitasStatus paritas_list_devices(ParitasDeviceInfo *devices, int capacity, int *count,
                                   ParitasError *error) {
    Inventory inventory;
    PT_TRY(start_listing(&inventory, devices, capacity, count, error));
    *count = inventory.device_count;
    for (int i = 0; i < capacity && i < *count; i++)
        devices[i] = inventory.devices[i];
    return PARITAS_OK;
}
