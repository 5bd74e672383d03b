// From a name to a code.
#include <errno.h>
#include <string.h>

#include "code/formats/formats.h"
#include "code/standards/standards.h"

static ParitasStatus refuse_name(const char *name, ParitasError *error) {
    enum { FAMILY_LETTERS = 3 };
    char nearest[PARITAS_CODE_NAME_SIZE] = "";
    char candidate[PARITAS_CODE_NAME_SIZE];
    size_t longest = FAMILY_LETTERS - 1;
    for (size_t i = 0; paritas_builtin_code(i, candidate); i++) {
        while (longest < strlen(candidate) && strncasecmp(name, candidate, longest + 1) == 0) {
            longest++;
            memcpy(nearest, candidate, sizeof nearest);
        }
    }
    return PT_FAIL(
        error, PARITAS_ERROR_INPUT,
        "unknown code '%s': it is neither a built-in code (see 'paritas codes') nor a file%s%s",
        name, *nearest ? "; a similar name is " : "", nearest);
}

ParitasStatus paritas_code_open(const char *name, const ParitasCodeSettings *settings,
                                ParitasCode **code, ParitasError *error) {
    PT_REQUIRE(name && code, error, "the code's name or the place for the code is NULL");
    *code = NULL;
    NrShape shape;
    StandardCode standard;
    if (pt_nr_parse_name(name, &shape))
        return pt_code_create(name, pt_nr_build, &shape, settings, code, error);
    if (pt_find_standard(name, &standard))
        return pt_code_create(name, pt_standard_build, &standard, settings, code, error);
    FILE *stream = fopen(name, "rbe");
    if (!stream && errno == ENOENT && !strpbrk(name, "./"))
        return refuse_name(name, error);
    PT_REQUIRE(stream, error, "%s: %m", name);
    const ParitasStatus status = pt_code_read(stream, name, settings, code, error);
    fclose(stream);
    return status;
}
