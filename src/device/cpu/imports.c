/* The library calls that LLVM makes where an instruction set lacks an operation, and those of
 * compiler/steps.h and compiler/checks.h. */
#include "device/cpu/imports.h"

#include "compiler/checks.h"

#include <string.h>

#define BOTH_WIDTHS(X, name) X(name) X(name##f)

/* clang-format off */
#define IMPORTS(X)                                                                                                     \
    X(sl_run_work_items) X(sl_current_work_item) X(sl_work_item_wait)                                                  \
    X(memcpy) X(memmove) X(memset)                                                                                     \
    BOTH_WIDTHS(X, fma) BOTH_WIDTHS(X, floor) BOTH_WIDTHS(X, ceil) BOTH_WIDTHS(X, trunc) BOTH_WIDTHS(X, rint)          \
    BOTH_WIDTHS(X, nearbyint) BOTH_WIDTHS(X, round) BOTH_WIDTHS(X, roundeven) BOTH_WIDTHS(X, fmin)                     \
    BOTH_WIDTHS(X, fmax) BOTH_WIDTHS(X, fmod) BOTH_WIDTHS(X, ldexp) BOTH_WIDTHS(X, frexp) BOTH_WIDTHS(X, sqrt)         \
    X(__extendhfsf2) X(__extendhfdf2) X(__truncsfhf2) X(__truncdfhf2)                                                  \
    X(__multi3) X(__divti3) X(__udivti3) X(__modti3) X(__umodti3) X(__ashlti3) X(__ashrti3) X(__lshrti3)               \
    X(__fixsfti) X(__fixdfti) X(__fixunssfti) X(__fixunsdfti)                                                          \
    X(__floattisf) X(__floattidf) X(__floatuntisf) X(__floatuntidf)
/* clang-format on */

/* Only the addresses matter here, so each is declared under a name of ours, whatever its real type. */
#define DECLARE(name) void sl_import_##name(void) __asm__(#name);
IMPORTS(DECLARE)

#define ROW(name) {#name, sl_import_##name},
#define CHECK(name) {"sl_checked_" #name, (void (*)(void))sl_checked_##name},
static const struct {
    const char *name;
    void (*address)(void);
} imports[] = {IMPORTS(ROW) CHECK(fault) CHECK(event) CHECK(group) CHECK(local)
                   CHECK(order){"sl.region", (void (*)(void))sl_checked_region}};

const void *sl_cpu_import(const char *name) {
    for (size_t i = 0; i < SL_COUNT(imports); i++)
        if (strcmp(imports[i].name, name) == 0)
            return (const void *)imports[i].address;
    return NULL;
}
