/* The bandwidth that the driver reports, and that of real copies. All in GB/s. */
#pragma once

#include "cli/level_zero.h"

/* Zero if unknown. */
uint32_t cli_copy_bandwidth(ze_device_handle_t device);
ze_device_p2p_bandwidth_exp_properties_t cli_route(ze_device_handle_t device, ze_device_handle_t peer);
/* Copies from the first device's memory to the second's, which may be the same. */
double cli_measure_copies(ze_device_handle_t device, ze_device_handle_t peer);
