/* make-reducible: gives every loop one entry. Leaves: no switch, and no block that cannot be reached. */
#include "compiler/ir/cfg.h"
#include "compiler/passes/passes.h"

sl_status sl_make_reducible(sl_job *job) {
    SL_TRY(sl_job_passes(job, "function(lower-switch,unreachableblockelim)"));
    if (!sl_is_irreducible(sl_cfg_of(job, job->kernel)))
        return SL_OK;
    /* fix-irreducible crashes on a switch, and spoils a phi if one block branches to two entries of a loop. */
    SL_TRY(sl_job_passes(job, "function(break-crit-edges,fix-irreducible)"));
    return sl_job_verify(job);
}
