// An OpenCL driver whose platform loads but fails to list its devices, as one does when its kernel
// module is missing.
#include <CL/cl_icd.h>
#include <stdio.h>
#include <string.h>

static cl_int platform_info(cl_platform_id id, cl_platform_info what, size_t size, void *text,
                            size_t *needed) {
    (void)id;
    const char *answer = what == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                         : what == CL_PLATFORM_VERSION  ? "OpenCL 1.2"
                                                        : "Broken";
    if (text)
        snprintf(text, size, "%s", answer);
    if (needed)
        *needed = strlen(answer) + 1;
    return CL_SUCCESS;
}

static cl_int fail(cl_platform_id id, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                   cl_uint *count) {
    (void)id, (void)type, (void)capacity, (void)devices;
    if (count)
        *count = 1000;
    return CL_OUT_OF_RESOURCES;
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    static const cl_icd_dispatch functions = {.clGetPlatformInfo = platform_info,
                                              .clGetDeviceIDs = fail};
    static const cl_icd_dispatch *platform = &functions;
    if (platforms && capacity > 0)
        platforms[0] = (cl_platform_id)&platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name) {
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return (void *)list_platforms;
    return strcmp(name, "clGetPlatformInfo") == 0 ? (void *)platform_info : NULL;
}
