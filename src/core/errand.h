/* Errands run the application's callbacks on a thread of their own, one after another. There they hold up no device
 * and may call the driver freely. */
#pragma once

#include "core/event.h"

typedef struct sl_errand {
    sl_waiter waiter; /* After sl_errand_await, its status is the event's. */
    struct sl_errand *next;
    void (*run)(struct sl_errand *errand); /* May free the errand. */
} sl_errand;

/* The thread starts with the first errand. If it cannot, the errand runs at once. */
void sl_errand_post(sl_errand *errand);
/* Posts the errand when the event is set. The caller keeps the event alive until then. */
void sl_errand_await(sl_errand *errand, sl_event *event);
