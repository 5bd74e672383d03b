// What the generated, specialised form is written in. Addresses are in bytes, which saves a shift.

#define WORD_BYTES ((uint)sizeof(word))
#define RING_BYTES (SHAPE_ring * WORD_BYTES)
#define TABLE_ENTRY(first) (((global const uint *)group->shape + lane / WORD_BYTES)[first])

// This lane's offset. The compiler cannot tell that the iteration count is below 2^16, so it does
// not move hundreds of addresses out of the loop and spill them.
INLINE uint lane_offset(const Group *group, uint iteration) {
    return (group->lane + (iteration >> 16)) * WORD_BYTES;
}

#if FLOAT_ADDRESSES
// An Address already includes the start of local memory, so an access adds only a constant.
typedef long Address;
#define ORIGIN ((uint)(size_t)group->near)
#define NEAR(base, address) (*(local word *)((local char *)(size_t)(address) + (base)))

// Subnormal floats are integers, and the floating-point pipe is idle while the integer pipe also
// computes the minima.
INLINE uint wrapped(uint lane, uint shift, uint origin) {
    float address;
    __asm__("{ .reg .f32 past; add.sat.f32 past, %1, %2; fma.rn.f32 %0, past, %3, %4; }"
            : "=f"(address)
            : "f"((float)lane), "f"(1.0f - (float)(RING_BYTES - shift)),
              "f"(as_float(RING_BYTES | 0x80000000u)), "f"(as_float(origin + lane + RING_BYTES)));
    return as_uint(address);
}
#define TURNED(lane, shift) ((Address)wrapped(lane, shift, ORIGIN) + (int)((shift)-RING_BYTES))
#else
typedef uint Address;
#define ORIGIN 0u
#define NEAR(base, address) (*(local word *)((local char *)group->near + (address) + (base)))
#define TURNED(lane, shift) turned(lane, shift, RING_BYTES)
#endif
#define FAR(base, address) \
    (*(global word *)((global char *)group->far - ORIGIN + (address) + (base)))
#define OWN ((Address)(ORIGIN + lane))

// Each warp's messages in global memory fill whole cache lines.
#define FAR_SLOT(slot) \
    (PT_ROUND_UP(SHAPE_first_message - SHAPE_local_words, 32) + (slot)*PT_ROUND_UP(SHAPE_lanes, 32))
#define FAR_MESSAGE(slot) FAR(FAR_SLOT(slot) * WORD_BYTES, OWN)

// Messages in global memory would otherwise drive all else out of the small first-level cache.
#define WRITE(place, value) ((place) = (value))
#if NVIDIA && WORD_BITS == 16
INLINE word read_streaming(global const word *place) {
    word value;
    __asm__ volatile("ld.global.cs.u32 %0, [%1];" : "=r"(value) : "l"(place));
    return value;
}
#define READ_STREAMING(place) read_streaming(&(place))
#define WRITE_STREAMING(place, value) \
    __asm__ volatile("st.global.cs.u32 [%0], %1;" ::"l"(&(place)), "r"(value))
#else
#define READ_STREAMING(place) (place)
#define WRITE_STREAMING WRITE
#endif

typedef struct Registers {
    word messages[MESSAGES_IN_REGISTERS + 1];
} Registers;

INLINE void start_messages(const Group *group, Registers *registers) {
#pragma unroll
    for (int i = 0; i < MESSAGES_IN_REGISTERS; i++)
        registers->messages[i] = 0;
#pragma unroll
    for (int i = 0; i < MESSAGES_IN_LOCAL; i++)
        group->near[SHAPE_local_words + i * SHAPE_lanes + group->lane] = 0;
}
