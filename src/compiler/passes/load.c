#include "compiler/stages.h"

sl_status sl_load_kernel(sl_job *job) {
    (void)job;
    return sl_fail(SL_UNSUPPORTED, "not written yet");
}
