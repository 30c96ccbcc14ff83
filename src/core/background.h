/* Work that nobody waits for. It runs one piece at a time, so that it takes at most one core from the kernels. */
#pragma once

#include "base/common.h"

typedef struct sl_chore {
    void (*run)(struct sl_chore *chore); /* May free the chore. */
} sl_chore;

/* Gives false, and does nothing, if another is running or there is no thread for it. */
bool sl_background_start(sl_chore *chore);

/* A fork waits for a chore, except between these two, where the chore holds no lock. In the child it never ends. On
 * other threads they do nothing. */
void sl_background_pause(void);
void sl_background_resume(void);

/* Whether this thread runs a chore. */
bool sl_is_background(void);
/* Whether it does so in a process that is exiting. It must then keep out of other libraries. */
bool sl_background_is_too_late(void);
