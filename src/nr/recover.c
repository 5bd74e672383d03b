#include "nr/recover.h"

#include <string.h>

#include "base/numbers.h"
#include "base/vectorised.h"

#define INLINE static inline __attribute__((always_inline))

enum { MAX_QM = 8, CHUNK_LLRS = 6144, SCAN = 64 };

typedef int16_t Unaligned16 __attribute__((aligned(1)));

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// The compiler vectorises strides of 2, 3, 4 and 8.
// clang-format off
#define SPLIT(name, type)                                                                   \
    INLINE void name(const type *llrs, int ways, int32_t count, int16_t *to, int32_t stride) { \
        INDEPENDENT for (int32_t i = 0; i < count; i++)                                     \
            _Pragma("GCC unroll 8") for (int way = 0; way < ways; way++)                    \
                to[way * stride + i] = (int16_t)llrs[i * ways + way];                       \
    }
// clang-format on
SPLIT(split_narrow, int8_t)
SPLIT(split_wide, Unaligned16)

INLINE void split(const void *llrs, bool wide, int ways, int32_t count, int16_t *to,
                  int32_t stride) {
    if (wide)
        split_wide(llrs, ways, count, to, stride);
    else
        split_narrow(llrs, ways, count, to, stride);
}

// Row i of `rows`, which are `count` apart, receives bit i of each symbol.
PT_VECTORISED static void deinterleave(const void *llrs, bool wide, int qm, int32_t count,
                                       int16_t *rows) {
    int16_t halves[CHUNK_LLRS];
    if (qm == 1) {
        split(llrs, wide, 1, count, rows, count);
    } else if (qm == 2) {
        split(llrs, wide, 2, count, rows, count);
    } else if (qm == 4) {
        split(llrs, wide, 4, count, rows, count);
    } else if (qm == MAX_QM) {
        split(llrs, wide, MAX_QM, count, rows, count);
    } else {
        split(llrs, wide, 2, 3 * count, halves, 3 * count);
        for (int odd = 0; odd < 2; odd++)
            split_wide(halves + odd * 3 * count, 3, count, rows + odd * count, 2 * count);
    }
}

// Stays in 16 bits, and within +-32767.
PT_VECTORISED static void add_saturating(int16_t *restrict soft, const int16_t *restrict llrs,
                                         int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        const int16_t held = soft[i];
        const int16_t most = (int16_t)(INT16_MAX - PT_MAX(held, 0));
        const int16_t least = (int16_t)(-INT16_MAX - PT_MIN(held, 0));
        const int16_t raised = PT_MAX(llrs[i], least);
        soft[i] = (int16_t)(held + PT_MIN(raised, most));
    }
}

PT_VECTORISED static int32_t without_trailing_zeros(const int16_t *soft, int32_t extent) {
    for (; extent >= SCAN; extent -= SCAN) {
        int16_t any = 0;
        for (int i = 0; i < SCAN; i++)
            any |= soft[extent - SCAN + i];
        if (any)
            break;
    }
    while (extent > 0 && soft[extent - 1] == 0)
        extent--;
    return extent;
}

Circle pt_job_circle(const BlockJob *job) {
    const ParitasNrBlock *block = &job->io.block;
    if (job->io.in_buffer_order)
        return (Circle){block->buffer_bits, 0, block->buffer_bits, 0};
    return pt_circle(block);
}

int32_t pt_job_extent(const BlockJob *job) {
    const Circle circle = pt_job_circle(job);
    return pt_circle_extent(&circle, job->io.block.coded_bits);
}

static void add_llrs(const BlockJob *job, int16_t *soft) {
    const Circle circle = pt_job_circle(job);
    const bool wide = job->io.llr_type == PARITAS_LLR_INT16;
    const int32_t qm = job->io.block.qm, symbols = job->io.block.coded_bits / qm;
    _Alignas(64) int16_t rows[CHUNK_LLRS];
    for (int32_t first = 0; first < symbols; first += CHUNK_LLRS / qm) {
        const int32_t count = PT_MIN(CHUNK_LLRS / qm, symbols - first);
        deinterleave((const int8_t *)job->io.llrs + (first * qm << wide), wide, qm, count, rows);
        for (int32_t row = 0; row < qm; row++)
            for (int32_t done = 0; done < count;) {
                const Span span =
                    pt_circle_span(&circle, row * symbols + first + done, count - done);
                add_saturating(soft + span.position, rows + row * count + done, span.length);
                done += span.length;
            }
    }
}

int32_t pt_recover(const BlockJob *job, int16_t *soft) {
    const ParitasNrBlock *block = &job->io.block;
    const int32_t extent = PT_MAX(job->held, pt_job_extent(job));
    const int32_t cleared = job->io.new_data ? pt_nr_full_buffer(block) : extent;
    for (int32_t i = 0; job->halvings > 0 && i < job->held; i++)
        soft[i] = (int16_t)(soft[i] / (1 << job->halvings));
    memset(soft + job->held, 0, (size_t)(cleared - job->held) * sizeof *soft);
    add_llrs(job, soft);

    // Filler is known, and whatever its positions hold would mislead the gain.
    const Circle circle = pt_circle(block);
    memset(soft + circle.filler_at, 0, circle.filler * sizeof *soft);
    return without_trailing_zeros(soft, extent);
}
