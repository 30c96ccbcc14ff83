/* What a counting variant of a kernel adds up. docs/metrics.md defines each counter. Plain data. */
#pragma once

#include "base/common.h"

enum {
    /* Arithmetic, for each component. A fused multiply-add is two. */
    SL_COUNTER_HALF_OPS,
    SL_COUNTER_FLOAT_OPS,
    SL_COUNTER_DOUBLE_OPS,
    SL_COUNTER_INTEGER_OPS,
    /* Bytes. */
    SL_COUNTER_GLOBAL_LOADED,
    SL_COUNTER_GLOBAL_STORED,
    SL_COUNTER_LOCAL_LOADED,
    SL_COUNTER_LOCAL_STORED,
    SL_COUNTER_PRIVATE_LOADED,
    SL_COUNTER_PRIVATE_STORED,
    /* Components that work-items moved one by one, because their addresses lay far apart. */
    SL_COUNTER_GATHERS,
    SL_COUNTER_SCATTERS,
    /* For each work-item. */
    SL_COUNTER_GLOBAL_ATOMICS,
    SL_COUNTER_LOCAL_ATOMICS,
    SL_COUNTER_BARRIERS,
    /* Instructions times the lanes that were on, and times all the lanes of the gang or the warp. */
    SL_COUNTER_ACTIVE_LANES,
    SL_COUNTER_ALL_LANES,

    SL_KERNEL_COUNTERS
};

/* A GPU's groups take turns among the rows, so that fewer of its atomic additions meet. A CPU uses only the first. */
enum { SL_COUNTER_ROWS = 32, SL_COUNTER_ROW_WORDS = 32 };

typedef struct {
    _Atomic uint64_t rows[SL_COUNTER_ROWS][SL_COUNTER_ROW_WORDS];
} sl_counter_block;
