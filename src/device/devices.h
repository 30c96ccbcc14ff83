/* The devices of this machine. */
#pragma once

#include "core/device.h"

enum { SL_MAX_DEVICES = 32 };

typedef struct {
    sl_device *items[SL_MAX_DEVICES];
    uint32_t count;
} sl_device_list;

/* Those that SEALEVEL_DEVICES allows, GPUs first. The first call looks for them. */
const sl_device_list *sl_devices(void);

/* Each back end appends its devices while there is room, and logs why if it finds none. It starts no thread of its
 * own until there is work. */
void sl_cuda_discover(sl_device_list *list);
void sl_cpu_discover(sl_device_list *list);
