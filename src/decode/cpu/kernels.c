#include "decode/cpu/kernels.h"

#if defined(__x86_64__)
#define FOR_EACH_ISA(X) X(GENERIC, generic) X(AVX2, avx2) X(AVX512, avx512)
#elif defined(__aarch64__)
#define FOR_EACH_ISA(X) X(GENERIC, generic) X(NEON, neon)
#else
#define FOR_EACH_ISA(X) X(GENERIC, generic)
#endif

#define DECLARE(ISA, isa) extern const Kernels pt_int8_##isa, pt_float32_##isa, pt_float64_##isa;
#define ENTRY(ISA, isa)                                 \
    [PT_ISA_##ISA] = {[PT_INT8] = &pt_int8_##isa,       \
                      [PT_FLOAT32] = &pt_float32_##isa, \
                      [PT_FLOAT64] = &pt_float64_##isa},

FOR_EACH_ISA(DECLARE)

const Kernels *pt_kernels(Isa isa, Arithmetic arithmetic) {
    static const Kernels *const table[PT_ISA_COUNT][PT_FLOAT64 + 1] = {FOR_EACH_ISA(ENTRY)};
    return table[isa][arithmetic];
}
