#include "compiler/stages.h"

sl_status sl_compile_ptx(sl_job *job, sl_arena *arena, sl_code *out) {
    (void)job, (void)arena, (void)out;
    return sl_fail(SL_UNSUPPORTED, "not written yet");
}
