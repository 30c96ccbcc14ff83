/* Nothing tells the driver when a kernel, the application or another process changes the word of a stored event. While
 * a queue waits for such an event, a thread therefore looks at it, less often the longer that takes. */
#pragma once

#include "base/thread.h"

/* Comes before a queue parks on a stored event. */
sl_status sl_watch_start(void);
/* Comes after it. */
void sl_watch_alert(void);

/* When to look next at a word that has been watched since `start`. */
uint64_t sl_watch_deadline(uint64_t start);
