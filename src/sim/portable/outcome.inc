// What became of one frame, in both C and OpenCL C.

enum { OUTCOME_WRONG = 1, OUTCOME_UNDETECTED = 2 };

typedef struct Outcome {
    uint32_t bit_errors;
    uint16_t iterations;
    uint8_t flags;
    uint8_t transmissions;
} Outcome;

// A decoder settles ties as 0, which is always right for the zero codeword. There, only a frame
// that decodes counts as correct.
PORTABLE Outcome judge(uint32_t bit_errors, bool decoded, int iterations, bool all_zero) {
    const bool wrong = bit_errors || (all_zero && !decoded);
    const Outcome outcome = {
        bit_errors, (uint16_t)iterations,
        (uint8_t)(wrong ? OUTCOME_WRONG | (decoded ? OUTCOME_UNDETECTED : 0) : 0), 1};
    return outcome;
}
