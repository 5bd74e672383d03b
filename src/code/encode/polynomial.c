#include "code/encode/polynomial.h"

#include <string.h>

typedef struct Reduction {
    uint8_t *matrix;
    int32_t size, z;
    uint8_t *factor, *row; // one polynomial, and one row of them
    uint8_t *euclid;       // four polynomials of z + 1 coefficients
} Reduction;

// sum ^= term
static inline void xor_bytes(void *sum, const void *term, size_t bytes) {
    typedef uint8_t Chunk __attribute__((vector_size(16), aligned(1), may_alias));
    size_t i = 0;
    for (; i + sizeof(Chunk) <= bytes; i += sizeof(Chunk))
        *(Chunk *)((uint8_t *)sum + i) ^= *(const Chunk *)((const uint8_t *)term + i);
    for (; i < bytes; i++)
        ((uint8_t *)sum)[i] ^= ((const uint8_t *)term)[i];
}

void pt_add_shifted(uint8_t *sum, const uint8_t *term, int32_t shift, int32_t z) {
    xor_bytes(sum + shift, term, (size_t)(z - shift));
    xor_bytes(sum, term + z - shift, (size_t)shift);
}

static int32_t degree(const uint8_t *polynomial, int32_t bound) {
    while (bound >= 0 && !polynomial[bound])
        bound--;
    return bound;
}

// Euclid's algorithm. Leaves the inverse in `factor`, if there is one.
static bool invert(const Reduction *reduction, const uint8_t *polynomial) {
    const int32_t z = reduction->z;
    const size_t length = (size_t)z + 1;
    uint8_t *memory = memset(reduction->euclid, 0, 4 * length);
    // Throughout, remainders[i] = multipliers[i] * polynomial.
    uint8_t *remainders[] = {memory, memory + length};
    uint8_t *multipliers[] = {memory + 2 * length, memory + 3 * length};
    memcpy(remainders[0], polynomial, (size_t)z);
    multipliers[0][0] = remainders[1][0] = remainders[1][z] = 1;
    int32_t degrees[] = {degree(polynomial, z - 1), z};
    for (;;) {
        const int low = degrees[1] < degrees[0];
        if (degrees[low] <= 0) {
            memcpy(reduction->factor, multipliers[low], (size_t)z);
            return degrees[low] == 0;
        }
        const int32_t shift = degrees[!low] - degrees[low];
        xor_bytes(remainders[!low] + shift, remainders[low], (size_t)degrees[low] + 1);
        pt_add_shifted(multipliers[!low], multipliers[low], shift, z);
        degrees[!low] = degree(remainders[!low], degrees[!low]);
    }
}

static uint8_t *entry(const Reduction *reduction, int32_t row, int32_t column) {
    return reduction->matrix +
           ((size_t)row * 2 * (size_t)reduction->size + (size_t)column) * (size_t)reduction->z;
}

static void add_shifted_row(const Reduction *reduction, uint8_t *sum, const uint8_t *row,
                            int32_t shift) {
    const size_t z = (size_t)reduction->z;
    for (size_t column = 0; column < 2 * (size_t)reduction->size; column++)
        pt_add_shifted(sum + column * z, row + column * z, shift, reduction->z);
}

// sum += factor * row
static void add_multiple(const Reduction *reduction, uint8_t *sum, const uint8_t *row) {
    for (int32_t shift = 0; shift < reduction->z; shift++) {
        if (reduction->factor[shift])
            add_shifted_row(reduction, sum, row, shift);
    }
}

// These polynomials are no field: a column can lack a unit although the matrix is invertible. Sums
// of its rows then soon have one.
static bool find_unit(const Reduction *reduction, int32_t pivot) {
    enum { TRIES_A_ROW = 32 };
    const int32_t later_rows = reduction->size - pivot - 1;
    uint64_t random = 0;
    for (int32_t tries = 0; !invert(reduction, entry(reduction, pivot, pivot)); tries++) {
        if (tries == TRIES_A_ROW * later_rows)
            return false;
        const int32_t shift = (int32_t)((random >> 32) % (uint64_t)reduction->z);
        add_shifted_row(reduction, entry(reduction, pivot, 0),
                        entry(reduction, pivot + 1 + tries % later_rows, 0), shift);
        random = random * 6364136223846793005U + (tries >= later_rows);
    }
    return true;
}

ParitasStatus pt_reduce_polynomials(uint8_t *matrix, int32_t size, int32_t z, Arena *scratch,
                                    bool *reduced, ParitasError *error) {
    Reduction reduction = {.matrix = matrix, .size = size, .z = z};
    const size_t row_bytes = 2 * (size_t)size * (size_t)z;
    PT_ALLOC(scratch, reduction.factor, z, error);
    PT_ALLOC(scratch, reduction.row, row_bytes, error);
    PT_ALLOC(scratch, reduction.euclid, 4 * (z + 1), error);
    *reduced = true;
    for (int32_t pivot = 0; pivot < size && (*reduced = find_unit(&reduction, pivot)); pivot++) {
        uint8_t *pivot_row = entry(&reduction, pivot, 0);
        memcpy(reduction.row, pivot_row, row_bytes);
        add_multiple(&reduction, memset(pivot_row, 0, row_bytes), reduction.row);
        for (int32_t row = 0; row < size; row++) {
            memcpy(reduction.factor, entry(&reduction, row, pivot), (size_t)z);
            if (row != pivot)
                add_multiple(&reduction, entry(&reduction, row, 0), pivot_row);
        }
    }
    return PARITAS_OK;
}
