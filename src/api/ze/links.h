#pragma once

#include "api/ze/objects.h"

/* In bytes per nanosecond, to the nearest, and at least one for any speed that is known. */
uint32_t sl_ze_bandwidth(uint64_t bytes_per_second, ze_bandwidth_unit_t *unit);
/* Fills in the copy bandwidth of a queue group, if its chain asks for that. */
void sl_ze_describe_copies(ze_device_handle_t device, const ze_command_queue_group_properties_t *group);
