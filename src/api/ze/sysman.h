/* Sysman's drivers and devices are the core's own handles, so it makes no difference how a client got them. */
#pragma once

#include "api/ze/objects.h"
#include "core/monitor.h"

/* What the handle of any component points to. */
typedef struct {
    ze_handle_t tables;
    sl_monitor *monitor;
    sl_gauge *gauge; /* Null for the memory. */
} sl_zes_component;

typedef struct {
    sl_monitor monitor;
    sl_zes_component memory, gauges[SL_MAX_GAUGES];
} sl_zes_device;

/* The first call for a device looks for its sensors. */
sl_zes_device *sl_zes_open(ze_device_handle_t device);

static inline const sl_monitor_ops *sl_zes_ops(ze_device_handle_t device) {
    return device->core->ops->monitor;
}

static inline void *sl_zes_chained(const void *next, zes_structure_type_t type) {
    return sl_ze_chained(next, (ze_structure_type_t)type);
}
