/* A command as a number of units that may run in any order and on any threads. */
#pragma once

#include "core/command.h"

typedef struct {
    uint64_t units;
    /* In 1/SL_BRIEF of the time that it takes to hand work to another thread and hear back. SL_UNBOUNDED if the
     * command has a loop, and may take any time. */
    uint64_t cost;
} sl_work;

enum { SL_BRIEF = 1 << 16 };
#define SL_UNBOUNDED UINT64_MAX

sl_work sl_measure_work(const sl_command *command);
sl_status sl_run_work(const sl_command *command, uint64_t first, uint64_t count);
