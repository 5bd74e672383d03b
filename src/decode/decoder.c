// The decoder's front: checks what the caller gives, makes the plan and hands it to a back end.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/backend.h"
#include "decode/choose.h"
#include "decode/ib_plan.h"

enum { MAX_ITERATIONS = 65535, MAX_THREADS = 4096 };

struct ParitasDecoder {
    Plan plan;
    ParitasDecoderInfo info;
    ParitasDevice *own_device;
    CpuDecoder *cpu; // one of the two is set
    GpuDecoder *gpu;
};

void paritas_decoder_default_settings(ParitasDecoderSettings *settings) {
    *settings = (ParitasDecoderSettings){
        .iterations = 25, .early_stop = true, .scale = NAN, .offset = NAN, .llr_step = 0.25};
}

ParitasStatus pt_check_decoder_settings(const ParitasDecoderSettings *s, ParitasError *error) {
    PT_REQUIRE((unsigned)s->algorithm <= PARITAS_IB, error, "unknown algorithm");
    PT_REQUIRE((unsigned)s->precision <= PARITAS_PRECISION_FLOAT64, error, "unknown precision");
    PT_REQUIRE((unsigned)s->schedule <= PARITAS_FLOODING, error, "unknown schedule");
    PT_REQUIRE((unsigned)s->row_order <= PARITAS_ROWS_NATURAL, error, "unknown row order");
    PT_REQUIRE((unsigned)s->llr_type <= PARITAS_LLR_INT8, error, "unknown LLR type");
    PT_REQUIRE((unsigned)s->output <= PARITAS_OUTPUT_WORD_LLR, error, "unknown kind of output");
    PT_REQUIRE((unsigned)s->kernel_form <= PARITAS_KERNEL_SPECIALISED, error,
               "unknown kernel form");
    PT_REQUIRE(s->iterations >= 1 && s->iterations <= MAX_ITERATIONS, error,
               "iterations must be from 1 to %d, not %d", MAX_ITERATIONS, s->iterations);
    PT_REQUIRE(isnan(s->scale) || (s->scale > 0 && s->scale <= 1), error,
               "scale must be above 0 and at most 1, not %g", s->scale);
    PT_REQUIRE(isnan(s->offset) || (s->offset >= 0 && s->offset <= 1e30), error,
               "offset must be finite and not negative, not %g", s->offset);
    PT_REQUIRE(s->algorithm == PARITAS_MIN_SUM || (isnan(s->scale) && isnan(s->offset)), error,
               "scale and offset apply only to min-sum");
    PT_REQUIRE(s->llr_step >= 1e-20 && s->llr_step <= 1e20, error,
               "the LLR step must be from 1e-20 to 1e20, not %g", s->llr_step);
    PT_REQUIRE(s->threads >= 0 && s->threads <= MAX_THREADS, error,
               "threads must be from 0 (all cores) to %d, not %d", MAX_THREADS, s->threads);
    return PARITAS_OK;
}

static Arithmetic choose_arithmetic(const ParitasDecoderSettings *settings, bool opencl) {
    if (settings->precision == PARITAS_PRECISION_FLOAT64)
        return PT_FLOAT64;
    if (settings->precision == PARITAS_PRECISION_FLOAT32 ||
        settings->algorithm == PARITAS_SUM_PRODUCT)
        return PT_FLOAT32;
    if (opencl)
        return PT_FP16;
    // Flooding adds all of a column's messages at once, and their sum does not fit a byte.
    const bool wide =
        settings->algorithm == PARITAS_MIN_SUM && settings->schedule == PARITAS_FLOODING;
    return wide ? PT_FLOAT32 : PT_INT8;
}

static void describe(const Plan *plan, ParitasDecoderInfo *info) {
    static const char *const ARITHMETICS[] = {"int8", "fp16", "float32", "float64"};
    snprintf(info->backend, sizeof info->backend, "%s", info->opencl_device ? "opencl" : "cpu");
    snprintf(info->arithmetic, sizeof info->arithmetic, "%s",
             ARITHMETICS[plan->ib ? PT_INT8 : plan->arithmetic]);
    info->input_bytes = (size_t)plan->input.length * pt_llr_bytes(plan->settings.llr_type);
    info->output_length = (size_t)plan->output.length;
    info->output_bytes = pt_output_is_soft(plan->settings.output)
                             ? info->output_length * sizeof(float)
                             : pt_packed_bytes(info->output_length);
}

static ParitasStatus start(ParitasDecoder *decoder, const ParitasCode *code,
                           const ParitasDecoderSettings *settings, ParitasError *error) {
    ParitasDecoderInfo *info = &decoder->info;
    if (!settings->opencl_device)
        PT_TRY(pt_choose_device(code, settings, true, &decoder->own_device, error));
    info->opencl_device = settings->opencl_device ? settings->opencl_device : decoder->own_device;
    const Arithmetic arithmetic = choose_arithmetic(settings, info->opencl_device != NULL);
    PT_TRY(pt_plan_init(&decoder->plan, code, settings, arithmetic, error));
    describe(&decoder->plan, info);
    if (info->opencl_device)
        return pt_gpu_decoder_create(&decoder->plan, info, &decoder->gpu, error);
    return pt_cpu_decoder_create(&decoder->plan, info, &decoder->cpu, error);
}

ParitasStatus paritas_decoder_create(const ParitasCode *code,
                                     const ParitasDecoderSettings *settings,
                                     ParitasDecoder **decoder, ParitasError *error) {
    PT_REQUIRE(code && decoder, error, "the code and the place for the decoder must not be NULL");
    *decoder = NULL;
    ParitasDecoderSettings defaults;
    paritas_decoder_default_settings(&defaults);
    settings = settings ? settings : &defaults;
    PT_TRY(pt_check_decoder_settings(settings, error));
    PT_TRY(pt_ib_check_settings(code, settings, error));

    ParitasDecoder *created = calloc(1, sizeof *created);
    if (!created)
        return PT_OUT_OF_MEMORY(error);
    const ParitasStatus status = start(created, code, settings, error);
    if (status == PARITAS_OK)
        *decoder = created;
    else
        paritas_decoder_destroy(created);
    return status;
}

void paritas_decoder_destroy(ParitasDecoder *decoder) {
    if (!decoder)
        return;
    if (decoder->cpu)
        pt_cpu_decoder_destroy(decoder->cpu);
    if (decoder->gpu)
        pt_gpu_decoder_destroy(decoder->gpu);
    paritas_device_destroy(decoder->own_device);
    pt_plan_free(&decoder->plan);
    free(decoder);
}

const Plan *pt_decoder_plan(const ParitasDecoder *decoder) {
    return &decoder->plan;
}

const ParitasDecoderInfo *paritas_decoder_info(const ParitasDecoder *decoder) {
    return &decoder->info;
}

static ParitasStatus check_arrays(const ParitasDecoder *decoder, const void *llrs,
                                  const void *output, const void *syndromes, bool shared_llrs,
                                  ParitasError *error) {
    const bool wanted = decoder->plan.settings.syndromes;
    PT_REQUIRE(llrs && output, error, "the batch's LLRs and output must not be NULL");
    PT_REQUIRE(syndromes || !wanted, error, "the decoder was made for syndromes, but got none");
    PT_REQUIRE(wanted || (!syndromes && !shared_llrs), error,
               "syndromes and shared LLRs need a decoder made with the setting `syndromes`");
    return PARITAS_OK;
}

ParitasStatus paritas_decode(ParitasDecoder *decoder, const ParitasBatch *batch,
                             ParitasError *error) {
    PT_REQUIRE(decoder && batch, error, "the decoder and the batch must not be NULL");
    if (batch->frames == 0)
        return PARITAS_OK;
    PT_TRY(check_arrays(decoder, batch->llrs, batch->output, batch->syndromes, batch->shared_llrs,
                        error));
    if (decoder->gpu)
        return pt_gpu_decode(decoder->gpu, batch, error);
    pt_cpu_decode(decoder->cpu, batch);
    return PARITAS_OK;
}

ParitasStatus paritas_decode_on_device(ParitasDecoder *decoder, const ParitasDeviceBatch *batch,
                                       ParitasError *error) {
    PT_REQUIRE(decoder && batch, error, "the decoder and the batch must not be NULL");
    PT_REQUIRE(decoder->gpu, error,
               "data on a device needs an OpenCL decoder, and this one runs on the CPU");
    if (batch->frames == 0)
        return PARITAS_OK;
    PT_TRY(check_arrays(decoder, batch->llrs, batch->output, batch->syndromes, batch->shared_llrs,
                        error));
    return pt_gpu_decode_on_device(decoder->gpu, batch, error);
}
