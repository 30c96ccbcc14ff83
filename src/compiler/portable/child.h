/* The processes that do the driver's compiling, and the limits on their work, which docs/limits.md states. */
#pragma once

#include "base/status.h"

#include <sys/types.h>

enum {
    SL_READ_SECONDS = 60, /* For clang, and again for reading a module. */
    SL_COMPILE_SECONDS = 300,
    SL_BUDGET_CHECK_MS = 20,
};

/* Starts a program with none of the host's signal settings and just one variable, which may be null. The first three
 * files become its standard streams, and are closed there if they are negative. The others keep their numbers. */
sl_status sl_child_start(const char *path, const char *const *argv, const char *variable, const int *files,
                         uint32_t file_count, pid_t *out);

/* Takes over a descriptor, or a failure to get one. Gives one that is no standard stream even if the host has closed
 * those, or a negative number and errno. */
int sl_lift_descriptor(int descriptor);

typedef struct {
    const char *name;
    pid_t process;
    uint64_t seconds, bytes;
    uint64_t first_ns, last_ns; /* Of the process's own time. */
    uint64_t stalled_ms;
} sl_budget;

/* Starts to count what a process uses. The caller's soft limits on CPU time and resident memory apply too. */
sl_budget sl_budget_open(const char *name, pid_t process, uint32_t seconds);

/* To be called every SL_BUDGET_CHECK_MS. Gives SL_BUILD_FAILED once the process has used too much, or is stuck. */
sl_status sl_budget_check(sl_budget *budget);
