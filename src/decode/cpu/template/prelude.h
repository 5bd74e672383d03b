// What every template starts with: the vectors of the instruction set that it is compiled for.
#pragma once

#ifndef VECTOR_HEADER
#define VECTOR_HEADER "decode/cpu/vector/generic.h"
#endif
#include VECTOR_HEADER

#include "decode/cpu/kernels.h"

// Unrolled code would take the sanitizers minutes to compile.
#ifdef SANITIZED
#undef UNROLLS_ROWS
#endif

// On Zen 5 a scalar load among 512-bit accesses costs as much as one of them. So unrolled rows load
// their offsets in pairs, and keep those of the writes in registers up to this degree.
enum { HELD_WRITES = 8 };

// The arrays of one vector of one row.
typedef struct Checks {
    uint8_t *memory;
    uint8_t *written; // `memory`, moved on to this vector of a ring
    const Offset *reads, *writes;
    uint64_t held_writes[HELD_WRITES / 2];
    const Bytes *old_messages;
    Bytes *messages;
    Bytes side;
    Table table; // of the row's rule
} Checks;

INLINE uint64_t load_pair(const Offset *offsets, int32_t first) {
    uint64_t pair;
    memcpy(&pair, offsets + first, sizeof pair);
    __asm__("" : "+r"(pair)); // or the compiler splits the load again
    return pair;
}

INLINE Offset half_of(uint64_t pair, int32_t edge) {
    return (Offset)(pair >> edge % 2 * 32);
}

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

typedef void CheckUpdate(Checks *checks, int32_t degree, const Sweep *sweep, const Rule *rule);

// Where a sweep stands between rows.
typedef struct Cursor {
    const LayoutRow *row, *end;
    const Offset *addresses;
    uint8_t *memory, *messages;
    const uint8_t *zeros; // in the first iteration, what stands in for a row's messages
    const Rule *rules;
    size_t ring_bytes;
    bool wraps;
} Cursor;

INLINE Cursor start_rows(const Sweep *sweep, const Segment *segment) {
    const Layout *layout = sweep->layout;
    const LayoutRow *row = layout->rows + segment->first_row;
    return (Cursor){.row = row,
                    .end = row + segment->rows,
                    .addresses = layout->addresses + segment->addresses,
                    .memory = sweep->memory,
                    .messages = sweep->memory + row->messages,
                    .zeros = sweep->iteration == 0 ? sweep->memory + layout->zeros : NULL,
                    .rules = sweep->rules,
                    .ring_bytes = layout->ring_bytes,
                    .wraps = layout->wraps};
}

// The loop over a row's vectors, into which a rule and perhaps a constant degree are inlined.
INLINE void update_row(Cursor *cursor, const Sweep *sweep, int32_t degree, CheckUpdate *update) {
    const Rule *rule = cursor->rules + cursor->row->rule;
    const size_t side = cursor->row->side;
    const ptrdiff_t to_old = cursor->zeros ? cursor->zeros - cursor->messages : 0;
    const bool held = __builtin_constant_p(degree) && degree <= HELD_WRITES;
    Checks checks = {.memory = cursor->memory,
                     .written = cursor->memory,
                     .writes = cursor->addresses,
                     .reads = cursor->addresses + degree,
                     .messages = (Bytes *)cursor->messages,
                     .table = load_table(rule->table)};
#pragma GCC unroll 4
    for (int32_t e = 0; held && e < degree; e += 2)
        checks.held_writes[e / 2] = load_pair(checks.writes, e);
    const uint8_t *const end = cursor->memory + cursor->ring_bytes;
    do {
        checks.side = load_bytes(checks.written + side);
        checks.old_messages = (const Bytes *)((uint8_t *)checks.messages + to_old);
        update(&checks, degree, sweep, rule);
        checks.reads += degree;
        checks.messages += degree;
        checks.written += VECTOR_BYTES;
        __asm__("" : "+r"(checks.written)); // or the compiler spends registers on counting
    } while (checks.written < end);
    if (cursor->wraps) {
#pragma GCC unroll 8
        for (int32_t e = 0; e < degree; e++)
            wrap_ring(cursor->memory +
                          (held ? half_of(checks.held_writes[e / 2], e) : checks.writes[e]),
                      cursor->ring_bytes);
    }
    cursor->addresses = checks.reads;
    cursor->messages = (uint8_t *)checks.messages;
    cursor->row++;
}

INLINE void update_rows(const Sweep *sweep, const Segment *segment, CheckUpdate *update) {
    for (Cursor cursor = start_rows(sweep, segment); cursor.row < cursor.end;)
        update_row(&cursor, sweep, cursor.row->degree, update);
}
