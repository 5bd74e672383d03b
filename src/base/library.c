#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

ParitasStatus pt_load_library(const char *soname, const char *package, const char *const *names,
                              size_t count, void *functions, ParitasError *error) {
    void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; i < count; i++) {
        void *symbol = library ? dlsym(library, names[i]) : NULL;
        if (!symbol)
            return PT_FAIL(error, PARITAS_ERROR_SYSTEM, "%s; install the package %s", dlerror(),
                           package);
        memcpy((char *)functions + i * sizeof symbol, &symbol, sizeof symbol);
    }
    return PARITAS_OK;
}
