/* Coarsening: gives a GPU's thread several work-items, one dimension at a time. What they have in common is then done
 * once, and their loads are under way together.
 *
 * Where a group's work-items need each other, a thread takes the same place in several groups. Those groups pass their
 * barriers together, and share each local variable into which they would all write the same. */
#pragma once

#include "compiler/job.h"

enum { SL_MOST_COPIED_VARIABLES = 64 };

/* What coarsening along one dimension would do. Work is counted in instructions, with a guess at how often loops go
 * round. */
typedef struct {
    bool possible;
    bool masks_barriers;              /* Some of a thread's work-items may have ended when others meet one. */
    double shared_loads, shared_work; /* Done once for all of them. */
    double divergent_work;            /* That only some of them may do. */
    uint64_t copied_variables;        /* A bit for each local variable of which each group needs its own. */
} sl_axis;

typedef struct {
    bool independent; /* A group's work-items need nothing of each other. */
    bool has_barriers, exchanges, has_loops;
    uint32_t instructions; /* A phi counts for each edge. */
    double loads, work;
    uint64_t moved_bytes;   /* By a work-item's accesses to global memory, each counted once. */
    uint64_t private_bytes; /* Of its arrays. */
    uint64_t variable_bytes[SL_MOST_COPIED_VARIABLES];
    sl_axis axes[2];
} sl_survey;

/* Needs: the prepared scalar form. */
sl_status sl_survey_kernel(sl_job *job, sl_survey *out);

/* Makes job->kernel do the work of copies[0] times copies[1] work-items, as far as a survey has allowed. If they are
 * independent, it runs them one by one wherever a bounds check divides them.
 * Needs: ids that follow from sl.copy. Leaves: no sl.copy. */
sl_status sl_coarsen(sl_job *job, const uint32_t copies[2], bool independent);
