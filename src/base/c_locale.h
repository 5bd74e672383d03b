// Numbers in files have a decimal point, whatever locale the calling program has chosen.
#pragma once

#include <locale.h>

// For this thread only. Pass the result to pt_leave_c_locale.
static inline locale_t pt_enter_c_locale(void) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static inline void pt_leave_c_locale(locale_t previous) {
    if (previous)
        freelocale(uselocale(previous));
}
