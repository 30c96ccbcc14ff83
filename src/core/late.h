/* A late launch gets its final form only when all earlier steps of its queue have ended: it reads its group count from
 * memory, or needs a buffer for printf. A queue thus has one at a time, and one buffer serves them all. */
#pragma once

#include "core/module.h"

typedef struct sl_late {
    const sl_module *module;      /* The list holds it. */
    const uint32_t *group_count;  /* Three of them, in the host's memory; or null for those of the launch block. */
    const uint32_t *launch_count; /* Unless this is null, the launch takes place only if it is above `index`. */
    uint32_t index;
} sl_late;

/* A queue's room for such launches. It is made for the first, and never freed. */
typedef struct sl_stage sl_stage;

/* Gives the command to run in place of `launch`, or null if there is nothing to run. */
sl_status sl_stage_launch(sl_stage **stage, const sl_command *launch, const sl_command **out);
/* Comes once that command has ended, and prints what it has written. */
void sl_stage_finish(const sl_stage *stage);
