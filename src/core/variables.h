#pragma once

#include "core/device.h"

/* Allocates a module's block of program-scope variables on a device, and waits until it holds their first values.
 * The caller frees *out if it has an address, also after a failure. */
sl_status sl_place_variables(sl_device *device, const sl_variables *variables, sl_memory *out);
