// What the decoder's front asks of a back end. Arguments are checked before they get here.
#pragma once

#include "decode/plan.h"

typedef struct CpuDecoder CpuDecoder;

// Fills the device, isa, threads and batch_frames of `info`. The plan outlives the decoder.
ParitasStatus pt_cpu_decoder_create(const Plan *plan, ParitasDecoderInfo *info,
                                    CpuDecoder **decoder, ParitasError *error);
void pt_cpu_decoder_destroy(CpuDecoder *decoder);
void pt_cpu_decode(CpuDecoder *decoder, const ParitasBatch *batch);

typedef struct GpuDecoder GpuDecoder;

// Fills the device and batch_frames of `info`, and reads its opencl_device and sizes.
ParitasStatus pt_gpu_decoder_create(const Plan *plan, ParitasDecoderInfo *info,
                                    GpuDecoder **decoder, ParitasError *error);
void pt_gpu_decoder_destroy(GpuDecoder *decoder);
ParitasStatus pt_gpu_decode(GpuDecoder *decoder, const ParitasBatch *batch, ParitasError *error);
ParitasStatus pt_gpu_decode_on_device(GpuDecoder *decoder, const ParitasDeviceBatch *batch,
                                      ParitasError *error);
