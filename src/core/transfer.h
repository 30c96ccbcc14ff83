/* Checks copies, fills and prefetches against the allocations that they touch, and adds them to an action. Each works
 * out the kinds of memory itself, and adds nothing if there are no bytes to move. */
#pragma once

#include "core/list.h"

/* `source` is the context that the bytes come from. */
sl_status sl_record_copy(sl_list *list, sl_copy copy, sl_context *source, sl_action *action);
sl_status sl_record_bytes(sl_list *list, void *to, const void *from, uint64_t size, sl_action *action);
/* Takes a copy of the pattern, which may be longer than SL_MAX_PATTERN_BYTES. */
sl_status sl_record_fill(sl_list *list, sl_fill fill, sl_action *action);
sl_status sl_record_prefetch(sl_list *list, sl_prefetch prefetch, sl_action *action);

/* Runs a copy on a queue of its own, and waits for it. */
sl_status sl_run_copy(sl_context *context, sl_device *device, sl_copy copy);
