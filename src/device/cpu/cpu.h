/* The operations of the CPU device. */
#pragma once

#include "core/device.h"

sl_status sl_cpu_alloc(sl_memory *memory);
void sl_cpu_free(const sl_memory *memory);
uint64_t sl_cpu_free_bytes(sl_device *device);
/* Of this process's device and shared memory. */
uint64_t sl_cpu_allocated_bytes(void);

extern const struct sl_monitor_ops sl_cpu_monitor;

sl_status sl_cpu_load(sl_device *device, sl_binary *binary);
void sl_cpu_unload(sl_device *device, sl_binary *binary);

sl_status sl_cpu_open(sl_device *device, sl_stream **out);
sl_status sl_cpu_submit(sl_stream *base, sl_batch *batch);
bool sl_cpu_help(sl_stream *base, uint64_t number);

enum { SL_PAGE_BYTES = 4096 };
