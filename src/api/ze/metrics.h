/* What the files on metrics share. */
#pragma once

#include "api/ze/objects.h"
#include "core/metrics.h"

struct _zet_metric_handle_t {
    ze_handle_t tables;
    zet_metric_group_handle_t group;
    const sl_metric *core;
};

/* Groups and their metrics last as long as the process. */
struct _zet_metric_group_handle_t {
    ze_handle_t tables;
    ze_device_handle_t device;
    sl_group core;
    struct _zet_metric_handle_t metrics[SL_MOST_METRICS];
};

/* Refuses a group that is null or another device's. */
ze_result_t sl_ze_check_metric_group(ze_device_handle_t device, zet_metric_group_handle_t group);
zet_value_type_t sl_ze_value_type(const sl_metric *metric);

/* The function of Intel's that has this name, or null. Whoever asks for it gets Intel's bits for group types. */
void *sl_ze_intel_metric_function(const char *name);
