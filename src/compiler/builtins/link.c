#include "compiler/stages.h"

sl_status sl_link_builtins(sl_job *job) {
    (void)job;
    return SL_OK;
}
