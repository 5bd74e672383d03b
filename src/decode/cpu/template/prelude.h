// What every template starts with: the vectors of the instruction set that it is compiled for.
#pragma once

#ifndef VECTOR_HEADER
#define VECTOR_HEADER "decode/cpu/vector/generic.h"
#endif
#include VECTOR_HEADER

#include "decode/cpu/kernels.h"

// The arrays of one vector of one row.
typedef struct Checks {
    uint8_t *memory;
    uint8_t *written; // `memory`, moved on to this vector of a ring
    const Offset *reads, *writes;
    const Bytes *old_messages;
    Bytes *messages;
    Bytes side;
} Checks;

INLINE Bytes read_posterior(const Checks *checks, int32_t edge) {
    return load_bytes(checks->memory + checks->reads[edge]);
}

INLINE void write_posterior(const Checks *checks, int32_t edge, Bytes posterior) {
    store_bytes(checks->written + checks->writes[edge], posterior);
}

INLINE void wrap_ring(uint8_t *ring, size_t ring_bytes) {
    store_bytes(ring + ring_bytes, load_bytes(ring));
}

INLINE Floats clamp_floats(Floats x, float limit) {
    const Floats high = (Floats){0} + limit;
    return larger_floats(smaller_floats(x, high), -high);
}

typedef void CheckUpdate(const Checks *checks, int32_t degree, const Sweep *sweep,
                         const Rule *rule);

// The loops over rows and vectors, into which a rule and perhaps a constant degree are inlined.
INLINE void update_rows(const Sweep *sweep, const Segment *segment, int32_t degree,
                        CheckUpdate *update) {
    const Layout *layout = sweep->layout;
    const LayoutRow *row = layout->rows + segment->first_row, *end = row + segment->rows;
    uint8_t *const memory = sweep->memory;
    const size_t ring_bytes = layout->ring_bytes;
    const size_t old_step = sweep->iteration > 0 ? (size_t)degree : 0;
    Checks checks = {.memory = memory,
                     .reads = layout->addresses + segment->addresses,
                     .messages = (Bytes *)(memory + row->messages)};
    checks.old_messages = old_step ? checks.messages : (const Bytes *)(memory + layout->zeros);
    for (; row < end; row++) {
        const uint8_t *side = memory + row->side;
        const Rule *rule = sweep->rules + row->rule;
        checks.writes = checks.reads;
        checks.reads += degree;
        checks.written = memory;
        do {
            checks.side = load_bytes(side);
            update(&checks, degree, sweep, rule);
            side += row->side_step;
            checks.reads += degree;
            checks.messages += degree;
            checks.old_messages += old_step;
            checks.written += VECTOR_BYTES;
        } while (checks.written < memory + ring_bytes);
        if (layout->wraps) {
#pragma GCC unroll 4
            for (int32_t e = 0; e < degree; e++)
                wrap_ring(memory + checks.writes[e], ring_bytes);
        }
    }
}
