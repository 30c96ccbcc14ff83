/* Out-of-order execution over one queue. A list stays on the host until each event that it needs is set, or is
 * promised by that queue or one that it can follow. The queue therefore waits only for work that a device has. */
#pragma once

#include "core/queue.h"

/* Starts as {.lock = PTHREAD_MUTEX_INITIALIZER}. */
typedef struct {
    pthread_mutex_t lock;
    sl_event *barrier; /* The latest, or null. */
    sl_event **open;   /* The events of the lists that may not have ended. */
    uint32_t count, capacity;
} sl_unordered;

typedef struct {
    sl_event *const *waits; /* A fault in one of these fails `done`, and the list does not run. */
    uint32_t wait_count;
    bool after_all;  /* It also comes after every list before it. */
    bool is_barrier; /* Every later list comes after it. */
    sl_event *done;  /* That the list sets at its end. */
} sl_order;

enum { SL_MAX_ORDERED_LISTS = 3 };

/* The lists count as one, and run one after another. The queue must stay the caller's until the last is released. A
 * fault in submitting later on goes to `done`. */
sl_status sl_unordered_submit(sl_unordered *unordered, sl_queue *queue, sl_list *const *lists, uint32_t count,
                              const sl_order *order);
/* Lists that are still held back run all the same. */
void sl_unordered_release(sl_unordered *unordered);
