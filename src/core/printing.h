/* The host's side of printf. */
#pragma once

#include "core/module.h"

/* Writes to standard output what a launch of one of the module's kernels has left in a buffer. A failed
 * assertion goes to standard error, and aborts the process. */
void sl_print(const sl_print_buffer *buffer, const sl_module *module);
