/* Tells a debugger of loaded code, through the JIT interface that gdb's manual defines. */
#pragma once

#include "base/status.h"

typedef struct sl_jit_entry sl_jit_entry;

/* Takes over `image`, an object from sl_calloc whose sections have their addresses, even if it fails. `sources` are
 * those of sl_code. */
sl_status sl_debugger_add(void *image, size_t size, sl_span sources, sl_jit_entry **out);
/* Accepts null. */
void sl_debugger_remove(sl_jit_entry *entry);

bool sl_debugger_is_attached(void);
