/* The share of the machine that control groups, of version 1 or 2, allow a process. */
#pragma once

#include "base/common.h"

/* UINT64_MAX where there is no limit. */
typedef struct {
    uint64_t cpus; /* A quota of CPU time, rounded up. */
    uint64_t memory_bytes;
} sl_cgroup_limits;

/* `membership` is a file like /proc/self/cgroup, and `root` a folder like /sys/fs/cgroup. */
sl_cgroup_limits sl_read_cgroup_limits(const char *membership, const char *root);
