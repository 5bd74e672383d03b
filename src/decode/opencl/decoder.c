#include "base/error.h"
#include "decode/backend.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

ParitasStatus pt_gpu_decoder_create(const Plan *plan, ParitasDecoderInfo *info,
                                    GpuDecoder **decoder, ParitasError *error) {
    return PT_FAIL(error, PARITAS_ERROR_DEVICE, "this back end is not built");
}
void pt_gpu_decoder_destroy(GpuDecoder *decoder) {}
ParitasStatus pt_gpu_decode(GpuDecoder *decoder, const ParitasBatch *batch, ParitasError *error) {
    return PARITAS_ERROR_DEVICE;
}
ParitasStatus pt_gpu_decode_on_device(GpuDecoder *decoder, const ParitasDeviceBatch *batch,
                                      ParitasError *error) {
    return PARITAS_ERROR_DEVICE;
}
