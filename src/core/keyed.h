/* A GPU's ordinary allocations, which its driver shares by a key. That gives one address in a process, however often
 * it is opened, and none in the process that owns the memory. */
#pragma once

#include "core/context.h"
#include "core/shared_file.h"

/* Gives the allocation a file with its key, which is too long for a handle. */
sl_status sl_share_by_key(sl_allocation *allocation);
/* Undoes that, before the memory is freed. */
void sl_withdraw_key(sl_allocation *allocation);
/* Completes a plan with the memory of such a file, and adopts it. */
sl_status sl_open_by_key(sl_context *context, sl_allocation plan, const sl_file_label *label, void **out);
