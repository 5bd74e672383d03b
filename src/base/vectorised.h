// Compiles a plain loop once for each width of vector; the loader picks one.
#pragma once

#include <features.h>

#if !defined(__x86_64__) || !defined(__GLIBC__) || defined(__SANITIZE_THREAD__)
#define PT_VECTORISED
#elif __GNUC__ >= 12
#define PT_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define PT_VECTORISED __attribute__((target_clones("avx2", "default")))
#endif
