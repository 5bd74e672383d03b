// What the generated, specialised form is written in. Addresses are in bytes, which saves a shift.

#define WORD_BYTES ((uint)sizeof(word))
#define RING_BYTES (SHAPE_ring * WORD_BYTES)
#define NEAR(base, offset) (*(local word *)((local char *)group->near + (base) + (int)(offset)))
#define FAR(base, offset) (*(global word *)((global char *)group->far + (uint)(offset) + (base)))
#define TABLE_ENTRY(first) (((global const uint *)group->shape + lane / WORD_BYTES)[first])

// This lane's offset. The compiler cannot tell that the iteration count is below 2^16, so it does
// not move hundreds of addresses out of the loop and spill them.
INLINE uint lane_offset(const Group *group, uint iteration) {
    return (group->lane + (iteration >> 16)) * WORD_BYTES;
}

#if FLOAT_ADDRESSES
// Subnormal floats are integers, and the floating-point pipe is idle while the integer pipe also
// computes the minima.
INLINE int wrapped(uint lane, uint shift) {
    float offset;
    __asm__("{ .reg .f32 past; add.sat.f32 past, %1, %2; fma.rn.f32 %0, past, %3, %4; }"
            : "=f"(offset)
            : "f"((float)lane), "f"(1.0f - (float)(RING_BYTES - shift)),
              "f"(as_float(RING_BYTES | 0x80000000u)), "f"(as_float(lane + RING_BYTES)));
    return as_int(offset);
}
#define TURNED(lane, shift) (wrapped(lane, shift) + (int)((shift)-RING_BYTES))
#else
#define TURNED(lane, shift) turned(lane, shift, RING_BYTES)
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
