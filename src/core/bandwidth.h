/* How fast bytes move within and between devices. Speeds are in bytes per second, and in one direction.
 *
 * A figure is the one that the hardware is designed for, where it tells that. Otherwise the first call that needs it
 * times real copies, and the result is kept for the process and in the kernel cache. Zero means that even that failed.
 */
#pragma once

#include "core/device.h"

/* Bytes copied within the device's own memory. Each is read and written, so this is half of what the memory moves. */
uint64_t sl_copy_speed(sl_device *device);
/* How two devices are joined. Measures nothing. A device is no hops from itself. */
sl_route sl_route_between(sl_device *a, sl_device *b);
uint64_t sl_route_speed(sl_device *a, sl_device *b);

/* What the memory moves by its clock and width, or zero. Measures nothing. */
uint64_t sl_memory_speed(const sl_caps *caps);
/* What a PCI Express link carries after its line code, or zero for one that is unknown. */
uint64_t sl_pcie_speed(sl_pcie_link link);
