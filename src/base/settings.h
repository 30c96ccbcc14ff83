/* The SEALEVEL_* environment variables, which docs/settings.md describes. */
#pragma once

#include "base/status.h"

enum { SL_DEVICES_CPU = 1, SL_DEVICES_CUDA = 2 };
enum { SL_TUNE_ON, SL_TUNE_OFF, SL_TUNE_EAGER };
enum { SL_PROFILE_PERF = 1, SL_PROFILE_TIMELINE = 2, SL_PROFILE_METRICS = 4 };
enum { SL_METRIC_TYPES_AUTO, SL_METRIC_TYPES_STANDARD, SL_METRIC_TYPES_INTEL };
enum { SL_MAX_THREADS = 1024 };

/* A number that is zero leaves the choice to the driver. */
typedef struct {
    uint32_t log;               /* An sl_log_level. */
    uint32_t devices;           /* A mask of SL_DEVICES_*. */
    uint32_t threads;           /* Of the CPU device. */
    uint32_t cpu_isa;           /* One more than an sl_isa. */
    uint32_t gang[3];           /* Lanes, rows and the lanes' dimension. */
    uint32_t tune;              /* SL_TUNE_*. */
    uint32_t ze_as_cpu;         /* Level Zero reports the CPU device as a CPU. */
    uint32_t vendor_id;         /* To report for every device. */
    uint32_t metric_types;      /* SL_METRIC_TYPES_*. */
    uint32_t cache_mib;         /* The limit of the kernel cache. Zero turns it off. */
    uint32_t profile;           /* A mask of SL_PROFILE_*. */
    const char *profile_folder; /* For the records of `sealevel profile`, or null. */
    const char *check_folder;   /* The same for `sealevel check`. */
} sl_setting_values;

/* The first call reads the environment. A bad value is reported on standard error and ignored. */
const sl_setting_values *sl_settings(void);

/* Fails if there is no such setting, or its value is bad. Only for a process with one thread. */
sl_status sl_check_setting(const char *name);
