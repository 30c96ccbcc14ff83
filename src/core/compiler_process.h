/* The compiler runs in processes of its own, so that no module can end, hang or bloat the application. */
#pragma once

#include "compiler/portable/packing.h"

/* Reads an SL_PACKED_SOURCE or compiles an SL_PACKED_REQUEST, and gives the program or the code, packed. */
sl_status sl_run_compiler(sl_packed kind, const void *argument, sl_arena *arena, sl_span *out);
