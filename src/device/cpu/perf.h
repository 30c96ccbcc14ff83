/* Linux's performance counters, for threads while they run kernels. */
#pragma once

#include "core/counters.h"

extern const sl_counter_ops sl_perf_ops;

/* Not zero while anything is counted. The next two then go around a thread's work. */
extern _Atomic sl_group_set sl_perf_groups;
void sl_perf_enter(void);
void sl_perf_leave(void);
