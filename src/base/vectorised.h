// Compiles a plain loop once for each width of vector; the loader picks one.
#pragma once

#include <features.h>

// The loader's choice runs before ThreadSanitizer has started, and crashes under it.
#if defined(__SANITIZE_THREAD__)
#define PT_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define PT_THREAD_SANITIZER
#endif
#endif

#if !defined(__x86_64__) || !defined(__GLIBC__) || defined(PT_THREAD_SANITIZER)
#define PT_VECTORISED
#elif __GNUC__ >= 12
#define PT_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define PT_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#endif
