#pragma once

#include "core/device.h"

/* Allocates a module's block of program-scope variables on a device, and waits until it holds their first values.
 * The caller frees *out if it has an address, also after a failure. */
sl_status sl_place_variables(sl_device *device, const sl_variables *variables, sl_memory *out);

/* Fills in the words of a placed block that refer to imports. `addresses` has one for each reference. */
sl_status sl_bind_variables(const sl_variables *variables, const sl_memory *block, const uint64_t *addresses);
