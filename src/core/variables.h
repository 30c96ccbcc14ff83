/* The blocks of program-scope variables in the memory of devices. */
#pragma once

#include "core/context.h"

/* Allocates a module's block on a device, and waits until it holds the first values. The caller frees it, also after a
 * failure. */
sl_status sl_place_variables(sl_device *device, const sl_variables *variables, sl_memory *out);
void sl_free_variables(const sl_memory *block);

/* Fills in the words of a placed block that refer to imports. `addresses` has one for each reference. */
sl_status sl_bind_variables(const sl_variables *variables, const sl_memory *block, const uint64_t *addresses);

/* A variable's address, for the host to use in copies and fills. */
void *sl_expose_variable(const sl_memory *block, const sl_symbol *variable);
/* The block that holds such an address, or null. */
sl_allocation *sl_find_variables(const void *address);
