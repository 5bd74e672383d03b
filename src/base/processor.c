#include "base/processor.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

const char *pt_isa_name(Isa isa) {
    static const char *const names[PT_ISA_COUNT] = {"generic", "neon", "avx2", "avx512"};
    return names[isa];
}

bool pt_isa_available(Isa isa) {
#ifdef __x86_64__
    if (isa == PT_ISA_AVX512)
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
               __builtin_cpu_supports("gfni");
    if (isa == PT_ISA_AVX2) // every processor with AVX2 has F16C
        return __builtin_cpu_supports("avx2");
#elif defined(__aarch64__)
    if (isa == PT_ISA_NEON)
        return true;
#endif
    return isa == PT_ISA_GENERIC;
}

Isa pt_best_isa(void) {
    Isa isa = PT_ISA_COUNT - 1;
    while (!pt_isa_available(isa))
        isa--;
    return isa;
}

int pt_core_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

void pt_processor_name(char *name, size_t size) {
#ifdef __x86_64__
    unsigned words[13] = {0};
    for (unsigned i = 0; i < 12; i += 4)
        __cpuid(0x80000002 + i / 4, words[i], words[i + 1], words[i + 2], words[i + 3]);
    const char *brand = (const char *)words;
    brand += strspn(brand, " ");
    int length = (int)strlen(brand);
    while (length > 0 && brand[length - 1] == ' ')
        length--;
    snprintf(name, size, "%.*s", length, brand);
#else
    struct utsname system = {0};
    uname(&system);
    snprintf(name, size, "%s", system.machine);
#endif
}
