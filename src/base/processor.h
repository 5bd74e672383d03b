// What the processor offers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// From the slowest to the fastest. AVX-512 includes BW, DQ, VL, VBMI and GFNI; AVX2 has F16C.
typedef enum Isa { PT_ISA_GENERIC, PT_ISA_NEON, PT_ISA_AVX2, PT_ISA_AVX512, PT_ISA_COUNT } Isa;

const char *pt_isa_name(Isa isa);
bool pt_isa_available(Isa isa);
Isa pt_best_isa(void);

// The cores that this process may run on.
int pt_core_count(void);
void pt_processor_name(char *name, size_t size);
