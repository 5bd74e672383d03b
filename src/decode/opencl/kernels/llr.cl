// The caller's LLRs. LLR_TYPE is a ParitasLlrType.

// What gain.h takes from C.
#define PT_IN_KERNEL
#define int16_t short
#define int32_t int
#define uint32_t uint
#define uint64_t ulong
#define PT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PT_ROUND_UP(a, b) (((a) + (b)-1) / (b) * (b))

#if LLR_TYPE == 0
typedef float Llr;
typedef float4 Llr4;
#elif LLR_TYPE == 3
typedef char Llr;
typedef char4 Llr4;
#else
typedef short Llr;
typedef short4 Llr4;
#endif

INLINE float read_llr(global const Llr *restrict llrs, int index) {
#if LLR_TYPE == 1
    return vload_half(0, (global const half *)(llrs + index));
#else
    return llrs[index];
#endif
}

INLINE float4 llr4_to_floats(Llr4 llrs) {
#if LLR_TYPE == 1
    return vload_half4(0, (private const half *)&llrs);
#else
    return convert_float4(llrs);
#endif
}

// Asks for the cache line that holds `address`, and does not wait for it.
INLINE void prefetch_line(global const void *address) {
#if NVIDIA
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}
