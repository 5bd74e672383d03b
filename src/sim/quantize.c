// From float32 LLRs to the other types that decoders read.
#include "sim/channel.h"

// IEEE binary16, rounded to nearest even.
PORTABLE uint16_t to_half(float value) {
    const uint32_t sign = as_uint(value) >> 16 & 0x8000, size = as_uint(value) & 0x7fffffff;
    // Adding 0.5 leaves the multiple of 2^-24, a subnormal's unit, in the low bits.
    const uint32_t subnormal = as_uint(as_float(size) + 0.5F) - as_uint(0.5F);
    const uint32_t normal = (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    const uint32_t huge = size > as_uint(INFINITY) ? 0x7e00 : 0x7c00;
    const uint32_t finite = size < as_uint(0x1p-14F) ? subnormal : normal;
    return (uint16_t)(sign | (size >= as_uint(0x1p16F) ? huge : finite));
}

PORTABLE int32_t to_integer(float steps, float limit) {
    const float rounder = 0x1.8p23F;
    const float bounded = -larger(-larger(steps, -limit), -limit);
    return isnan(steps) ? 0 : (int32_t)(bounded + rounder - rounder);
}

PT_VECTORISED static void quantize(const float *restrict llrs, size_t count, ParitasLlrType type,
                                   float per_step, uint8_t *restrict out) {
    if (type == PARITAS_LLR_INT8) {
        for (size_t i = 0; i < count; i++)
            out[i] = (uint8_t)to_integer(llrs[i] * per_step, INT8_MAX);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const uint16_t value = type == PARITAS_LLR_FLOAT16
                                   ? to_half(llrs[i])
                                   : (uint16_t)to_integer(llrs[i] * per_step, INT16_MAX);
        memcpy(out + i * sizeof value, &value, sizeof value);
    }
}

void paritas_quantize_llrs(const float *llrs, size_t count, ParitasLlrType type, double step,
                           void *quantized) {
    if (type == PARITAS_LLR_FLOAT32)
        memmove(quantized, llrs, count * sizeof *llrs);
    else
        quantize(llrs, count, type, (float)(1 / step), quantized);
}
