// The caller's LLRs. LLR_TYPE is a ParitasLlrType.

#if LLR_TYPE == 0
typedef float Llr;
#elif LLR_TYPE == 3
typedef char Llr;
#else
typedef short Llr;
#endif

INLINE float read_llr(global const Llr *restrict llrs, int index) {
#if LLR_TYPE == 1
    return vload_half(0, (global const half *)(llrs + index));
#else
    return llrs[index];
#endif
}

// Asks for the cache line that holds `address`, and does not wait for it.
INLINE void prefetch_line(global const void *address) {
#if NVIDIA
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}
