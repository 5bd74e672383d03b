#include "base/error.h"
#include "decode/backend.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

ParitasStatus pt_cpu_decoder_create(const Plan *plan, ParitasDecoderInfo *info,
                                    CpuDecoder **decoder, ParitasError *error) {
    return PT_FAIL(error, PARITAS_ERROR_DEVICE, "this back end is not built");
}
void pt_cpu_decoder_destroy(CpuDecoder *decoder) {}
void pt_cpu_decode(CpuDecoder *decoder, const ParitasBatch *batch) {}
