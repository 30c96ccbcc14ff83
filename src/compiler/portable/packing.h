/* The compiler's arguments and results as bytes, for the kernel cache and for the compiler's process. The form is that
 * of memory, so only the build that packed them can unpack them. */
#pragma once

#include "compiler/portable/clang.h"

typedef enum {
    SL_PACKED_CLANG_OUTPUT,
    SL_PACKED_PROGRAM,
    SL_PACKED_CODE,
    SL_PACKED_SOURCE,  /* As sl_open_binary gives it, with 8 bytes for each constant. */
    SL_PACKED_REQUEST, /* With no observer. */
} sl_packed;

/* `value` has the type that `kind` names. */
sl_status sl_pack(sl_packed kind, const void *value, sl_arena *arena, sl_span *out);

/* The result points into the bytes, which must be aligned for any scalar, and are changed. Gives false unless they
 * hold just one value and all that it points to. */
bool sl_unpack(sl_packed kind, sl_span bytes, void *out);

/* Has the compiler read a source or compile a request, and packs the program or the code into `arena`. */
sl_status sl_call_compiler(const sl_compiler *compiler, sl_packed kind, const void *argument, sl_arena *scratch,
                           sl_arena *arena, sl_span *out);
