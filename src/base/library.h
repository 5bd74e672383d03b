// Shared libraries that are opened on first use, so that programs start fast and without them.
#pragma once

#include "paritas/status.h"

// Fills `functions`, a struct of `count` function pointers, with the symbols in `names`. A failure
// names the Debian `package` to install. The library stays loaded.
ParitasStatus pt_load_library(const char *soname, const char *package, const char *const *names,
                              size_t count, void *functions, ParitasError *error);

// For lists of the form `#define FUNCTIONS(X) X(first) X(second)`.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define PT_FUNCTION_POINTER(name) __typeof__(name) *name;
#define PT_FUNCTION_NAME(name) #name,
