// From a name to a code.
#include "code/standards/standards.h"

ParitasStatus paritas_code_open(const char *name, const ParitasCodeSettings *settings,
                                ParitasCode **code, ParitasError *error) {
    PT_REQUIRE(name, error, "the code's name is NULL");
    NrShape shape;
    StandardCode standard;
    if (pt_nr_parse_name(name, &shape))
        return pt_code_create(name, pt_nr_build, &shape, settings, code, error);
    if (pt_find_standard(name, &standard))
        return pt_code_create(name, pt_standard_build, &standard, settings, code, error);
    return PT_FAIL(error, PARITAS_ERROR_INPUT, "'%s' is no built-in code", name);
}
