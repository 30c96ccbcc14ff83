#pragma once

#include "core/command.h"

/* Runs tiles of a launch on the calling thread, whatever its stack and floating-point mode: the code gets a guarded
 * stack, scratch memory and the default mode, and the caller gets its own mode back. */
sl_status sl_run_tiles(const sl_launch *launch, uint64_t first, uint64_t count);
/* Gets that memory beforehand, after which running the launch on this thread cannot fail. */
sl_status sl_equip_runner(const sl_launch *launch);
