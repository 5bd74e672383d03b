// Finds the shipped tuning of a built-in code.
#include <fnmatch.h>
#include <string.h>

#include "base/numbers.h"
#include "decode/tuning.h"

// The `code` of a shipped tuning is a pattern of names.
typedef struct ShippedTuning {
    ParitasTuning cpu; // also for float32 and float64 on any device
    ParitasTuning fp16;
} ShippedTuning;

#define INTS(...) ((const int32_t[]){__VA_ARGS__})
#define FLOATS(...) ((const float[]){__VA_ARGS__})

// NR_BG1 and NR_BG2 by rising rows, and STANDARDS.
#include "decode/tuning_tables.inc"

static const ParitasTuning *for_arithmetic(const ShippedTuning *shipped, Arithmetic arithmetic) {
    return arithmetic == PT_FP16 ? &shipped->fp16 : &shipped->cpu;
}

const ParitasTuning *pt_builtin_nr_tuning(int base_graph, int32_t row_count,
                                          Arithmetic arithmetic) {
    const ShippedTuning *shipped = base_graph == 1 ? NR_BG1 : NR_BG2;
    while (shipped->cpu.block_rows < row_count)
        shipped++;
    return for_arithmetic(shipped, arithmetic);
}

const ParitasTuning *pt_builtin_tuning(const ParitasCode *code, Arithmetic arithmetic) {
    if (code->family == PT_FAMILY_OTHER)
        return NULL;
    if (code->family == PT_FAMILY_NR_BG1 || code->family == PT_FAMILY_NR_BG2)
        return pt_builtin_nr_tuning(code->family == PT_FAMILY_NR_BG1 ? 1 : 2, code->graph.rows,
                                    arithmetic);
    for (const ShippedTuning *s = STANDARDS; s < STANDARDS + PT_COUNT(STANDARDS); s++)
        if (s->cpu.block_rows == code->graph.rows && fnmatch(s->cpu.code, code->info.name, 0) == 0)
            return for_arithmetic(s, arithmetic);
    return NULL;
}
