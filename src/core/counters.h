/* All that can be measured on a device, and the groups in which it is switched on. docs/metrics.md defines each. */
#pragma once

#include "compiler/counters.h"
#include "core/device.h"

typedef uint32_t sl_counter;

enum {
    /* Those of kernels come first. These follow from the launches, and so each queue has its own too. */
    SL_COUNTER_LAUNCHES = SL_KERNEL_COUNTERS,
    SL_COUNTER_GROUPS,
    SL_COUNTER_ITEMS,
    SL_COUNTER_KERNEL_NS,
    SL_QUEUE_COUNTERS,

    SL_COUNTER_NS = SL_QUEUE_COUNTERS, /* The clock of sl_now. */
    SL_COUNTER_BUSY_NS,
    /* Only a report has these two. */
    SL_COUNTER_BEGIN,
    SL_COUNTER_MARKER,

    /* The device's own. */
    SL_FIRST_DEVICE_COUNTER,
    SL_COUNTER_CPU_NS = SL_FIRST_DEVICE_COUNTER,
    SL_COUNTER_MINOR_FAULTS,
    SL_COUNTER_MAJOR_FAULTS,
    SL_COUNTER_CPU_CYCLES,
    SL_COUNTER_CPU_INSTRUCTIONS,
    SL_COUNTER_BRANCHES,
    SL_COUNTER_BRANCH_MISSES,
    SL_COUNTER_L1_MISSES,
    SL_COUNTER_CACHE_REFERENCES,
    SL_COUNTER_CACHE_MISSES,
    SL_COUNTER_TLB_MISSES,
    SL_COUNTER_SM_CYCLES,
    SL_COUNTER_WARP_INSTRUCTIONS,
    SL_COUNTER_DRAM_READ,
    SL_COUNTER_DRAM_WRITTEN,
    SL_COUNTER_PCIE_READ,
    SL_COUNTER_PCIE_WRITTEN,

    SL_COUNTERS
};

typedef struct sl_counts {
    uint64_t of[SL_COUNTERS];
} sl_counts;

typedef enum {
    SL_GROUP_BASIC,
    SL_GROUP_COUNTS,
    SL_GROUP_LIVE,
    /* From here on, the device counts. */
    SL_GROUP_CPU_THREADS,
    SL_GROUP_CPU_PIPELINE,
    SL_GROUP_CPU_CACHES,
    SL_GROUP_GPU_CORES,
    SL_GROUP_GPU_MEMORY,

    SL_GROUPS
} sl_group;

typedef uint32_t sl_group_set; /* A bit for each. */
enum {
    SL_FIRST_DEVICE_GROUP = SL_GROUP_CPU_THREADS,
    SL_DEVICE_GROUPS = (1 << SL_GROUPS) - (1 << SL_FIRST_DEVICE_GROUP)
};

static inline bool sl_has_group(sl_group_set groups, sl_group group) {
    return groups >> group & 1;
}

/* A device's own counters. The core makes one call at a time. */
typedef struct sl_counter_ops {
    sl_group_set groups; /* That it knows of. */
    /* Counts these groups from now on, and no others. After a failure it counts none. Fails if the system refuses, or
     * if they do not fit in the hardware together. */
    sl_status (*count)(sl_device *device, sl_group_set groups);
    /* Sets its counters, which never fall, to all that it has counted so far. Unless that is asked for `exactly`,
     * which may take milliseconds, they can lag a little. */
    void (*read)(sl_device *device, bool exactly, sl_counts *out);
} sl_counter_ops;
