/* The groups of a cooperative launch may wait for each other, so each needs a thread from start to end. The pool cannot
 * promise that, as its workers may be busy with other queues. A crew of further threads does it instead. */
#pragma once

#include "core/command.h"

/* Runs each tile on a thread of its own, one of which is the caller's. None starts unless all can. */
sl_status sl_run_together(const sl_launch *launch, uint64_t tiles);
