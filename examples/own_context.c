// Decodes buffers of the program's own OpenCL context, in the program's own queue.
#include <CL/cl.h>
#include <string.h>

#include "check.h"

enum { FRAMES = 4, K = 640, N = 3200 };

static uint8_t messages[FRAMES * K / 8], decoded[FRAMES * K / 8];
static float llrs[FRAMES * N];

static void check_cl(cl_int status) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(EXIT_FAILURE);
    }
}

static void receive(const ParitasCode *code) {
    uint8_t codewords[FRAMES * N / 8];
    ParitasEncoder *encoder = NULL;
    check(paritas_encoder_create(code, &encoder, &error));
    const ParitasNoise noise = {.level = paritas_esn0_db(NULL, 2, (double)K / N), .seed = 1};
    paritas_random_bits(&noise, K, FRAMES, messages);
    paritas_encode(encoder, messages, FRAMES, codewords);
    check(paritas_transmit(NULL, &noise, codewords, N, FRAMES, llrs, &error));
    paritas_encoder_destroy(encoder);
}

int main(void) {
    ParitasCode *code = NULL;
    check(paritas_code_open("nr_bg2_z64", NULL, &code, &error));
    receive(code);

    // What the program has anyway.
    cl_platform_id platform = NULL;
    cl_device_id id = NULL;
    cl_int status = CL_SUCCESS;
    check_cl(clGetPlatformIDs(1, &platform, NULL));
    check_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL));
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, &status);
    check_cl(status);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, &status);
    check_cl(status);
    cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof llrs, llrs, &status);
    check_cl(status);
    cl_mem output = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof decoded, NULL, &status);
    check_cl(status);

    ParitasDecoderSettings settings;
    ParitasDecoder *decoder = NULL;
    paritas_decoder_default_settings(&settings);
    check(paritas_device_adopt(queue, &settings.opencl_device, &error));
    check(paritas_decoder_create(code, &settings, &decoder, &error));
    const ParitasDeviceBatch batch = {.frames = FRAMES, .llrs = input, .output = output};
    check(paritas_decode_on_device(decoder, &batch, &error));
    // The queue is in order, so this follows the decoding.
    check_cl(
        clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof decoded, decoded, 0, NULL, NULL));
    const bool right = memcmp(decoded, messages, sizeof messages) == 0;
    printf("%s on %s\n", right ? "decoded" : "failed", paritas_decoder_info(decoder)->device);

    paritas_decoder_destroy(decoder);
    paritas_device_destroy(settings.opencl_device);
    paritas_code_destroy(code);
    clReleaseMemObject(input);
    clReleaseMemObject(output);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
