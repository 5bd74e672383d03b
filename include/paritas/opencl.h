// The OpenCL runtime: devices, kernels and memory. The OpenCL loader is opened on first use.
// OpenCL does not survive fork(): in a child of a process that has used it, calls fail.
#ifndef PARITAS_OPENCL_H
#define PARITAS_OPENCL_H

#include "paritas/status.h"

// The same types as OpenCL's own handles, so that this header does not need <CL/cl.h>.
// NOLINTBEGIN(bugprone-reserved-identifier)
typedef struct _cl_device_id *ParitasClDeviceId;
typedef struct _cl_context *ParitasClContext;
typedef struct _cl_command_queue *ParitasClQueue;
typedef struct _cl_kernel *ParitasClKernel;
typedef struct _cl_mem *ParitasClMem;
typedef struct _cl_event *ParitasClEvent;
// NOLINTEND(bugprone-reserved-identifier)

typedef enum ParitasDeviceType {
    PARITAS_DEVICE_CPU,
    PARITAS_DEVICE_GPU,
    PARITAS_DEVICE_ACCELERATOR,
} ParitasDeviceType;

typedef struct ParitasDeviceInfo {
    int index; // N of "opencl:N"
    ParitasDeviceType type;
    char name[128], vendor[128], platform[128], driver[128];
    int compute_units;
    int clock_mhz;
    size_t max_group_size;
    uint64_t local_bytes, global_bytes, max_buffer_bytes;
    bool has_fp16, has_fp64;
    int nvidia_capability; // 90 for compute capability 9.0; 0 on other drivers
    int platform_index;    // in the list of paritas_list_platforms
    bool shares_host_memory;
    uint64_t reserved[8];
} ParitasDeviceInfo;

typedef struct ParitasPlatformInfo {
    char name[128], vendor[128], version[128];
    int device_count; // 0 if its driver is broken or finds no hardware
    uint64_t reserved[4];
} ParitasPlatformInfo;

// Fills up to `capacity` entries and sets `count` to the number of platforms: 0 without OpenCL.
PARITAS_API ParitasStatus paritas_list_platforms(ParitasPlatformInfo *platforms, int capacity,
                                                 int *count, ParitasError *error);

// Fills up to `capacity` entries and sets `count` to the number of devices: 0 without OpenCL.
PARITAS_API ParitasStatus paritas_list_devices(ParitasDeviceInfo *devices, int capacity, int *count,
                                               ParitasError *error);

// A device with its context, in-order queue, program cache and buffer pool. Safe to share between
// threads. It must outlive everything made from it.
typedef struct ParitasDevice ParitasDevice;

// `selector` is "opencl" or NULL (the best device), "gpu", "cpu", "accelerator", "opencl:N", or
// part of a device's, vendor's or platform's name, in any case. The best match that opens is used.
PARITAS_API ParitasStatus paritas_device_open(const char *selector, ParitasDevice **device,
                                              ParitasError *error);
// Works on the caller's in-order queue and its context, and retains both.
PARITAS_API ParitasStatus paritas_device_adopt(ParitasClQueue queue, ParitasDevice **device,
                                               ParitasError *error);
PARITAS_API void paritas_device_destroy(ParitasDevice *device);
PARITAS_API const ParitasDeviceInfo *paritas_device_info(const ParitasDevice *device);
PARITAS_API ParitasClDeviceId paritas_device_cl_id(const ParitasDevice *device);
PARITAS_API ParitasClContext paritas_device_cl_context(const ParitasDevice *device);
PARITAS_API ParitasClQueue paritas_device_cl_queue(const ParitasDevice *device);
// Waits for everything in the queue.
PARITAS_API ParitasStatus paritas_device_finish(ParitasDevice *device, ParitasError *error);

// Device memory from the pool, of at least `bytes`.
PARITAS_API ParitasStatus paritas_buffer_create(ParitasDevice *device, size_t bytes,
                                                ParitasClMem *buffer, ParitasError *error);
// Returns it to the pool. Work already in the device's queue may still use it.
PARITAS_API void paritas_buffer_destroy(ParitasDevice *device, ParitasClMem buffer);
// Frees the memory that waits in the pool.
PARITAS_API void paritas_device_trim(ParitasDevice *device);
// Both wait for the copy.
PARITAS_API ParitasStatus paritas_buffer_write(ParitasDevice *device, ParitasClMem buffer,
                                               size_t offset, const void *host, size_t bytes,
                                               ParitasError *error);
PARITAS_API ParitasStatus paritas_buffer_read(ParitasDevice *device, ParitasClMem buffer,
                                              size_t offset, void *host, size_t bytes,
                                              ParitasError *error);

// Host memory that the device copies at the full speed of its bus.
PARITAS_API ParitasStatus paritas_pinned_create(ParitasDevice *device, size_t bytes, void **host,
                                                ParitasError *error);
PARITAS_API void paritas_pinned_destroy(ParitasDevice *device, void *host);

typedef struct ParitasKernelSource {
    const char *text; // OpenCL C, or NULL to read `path`
    const char *path;
    const char *const *defines; // "NAME" or "NAME=VALUE", ended by NULL; may be NULL
    const char *options;        // for the OpenCL compiler; may be NULL
} ParitasKernelSource;

// One thread at a time may launch a kernel object.
typedef struct ParitasKernel ParitasKernel;

// Programs are cached in memory and on disk. If the build fails, `error` holds the start of the
// compiler's log and `*log`, if `log` is not NULL, all of it; release that with free().
PARITAS_API ParitasStatus paritas_kernel_create(ParitasDevice *device,
                                                const ParitasKernelSource *source, const char *name,
                                                ParitasKernel **kernel, char **log,
                                                ParitasError *error);
PARITAS_API void paritas_kernel_destroy(ParitasKernel *kernel);
PARITAS_API ParitasClKernel paritas_kernel_cl_kernel(const ParitasKernel *kernel);

// As for clSetKernelArg: a NULL value asks for `size` bytes of local memory.
typedef struct ParitasArgument {
    size_t size;
    const void *value;
} ParitasArgument;
#define PARITAS_ARGUMENT(variable) \
    { sizeof(__typeof__(variable)), &(variable) }

typedef struct ParitasLaunch {
    size_t items[3]; // work-items in all; 0 for a dimension that is not used
    size_t group[3]; // work-items of one group; all 0 lets the driver choose
    const ParitasArgument *arguments;
    int argument_count; // 0 keeps the arguments of the last launch
} ParitasLaunch;

// Puts the kernel in the device's queue and returns. `event` is for timing; NULL is faster.
PARITAS_API ParitasStatus paritas_kernel_launch(ParitasKernel *kernel, const ParitasLaunch *launch,
                                                ParitasClEvent *event, ParitasError *error);
// Waits for the event, gives the time that the device spent on it, and releases it.
PARITAS_API ParitasStatus paritas_event_finish(ParitasDevice *device, ParitasClEvent event,
                                               double *seconds, ParitasError *error);

#endif
