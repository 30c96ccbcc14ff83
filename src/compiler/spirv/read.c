#include "compiler/stages.h"

sl_status sl_read_spirv(sl_job *job, const sl_source *source, sl_arena *arena, sl_program *out) {
    (void)job, (void)source, (void)arena, (void)out;
    return sl_fail(SL_UNSUPPORTED, "not written yet");
}
