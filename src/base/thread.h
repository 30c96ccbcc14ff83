/* Time, threads and sleeping. */
#pragma once

#include "base/status.h"

#include <pthread.h>
#include <stdatomic.h>

#define SL_FOREVER UINT64_MAX

/* Nanoseconds on the monotonic clock, which all of the driver's timestamps and deadlines use. */
uint64_t sl_now(void);
uint64_t sl_deadline(uint64_t timeout_ns);

/* Starts a thread with every asynchronous signal blocked, so that the host's handlers run on the host's threads. */
sl_status sl_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *data);

/* How many forks lie between the process that loaded the driver and this one. Threads do not survive a fork, so an
 * object that depends on them remembers this number. */
uint32_t sl_fork_depth(void);

/* Sleeps while *word holds `value`, and may return early. */
void sl_futex_wait(_Atomic uint32_t *word, uint32_t value, uint64_t deadline);
void sl_futex_wake(_Atomic uint32_t *word, uint32_t threads);

/* Lets threads sleep until something changes, at almost no cost while none does. A zeroed bell is ready for use.
 * A waiter calls sl_bell_listen, tests its condition, and sleeps if that is false. Whoever makes the condition true
 * does so with a sequentially consistent store, and then rings. */
typedef struct {
    _Atomic uint32_t word; /* Bit 0 tells that someone listens; the rest counts rings. */
} sl_bell;

uint32_t sl_bell_listen(sl_bell *bell);
/* May return early. */
void sl_bell_sleep(sl_bell *bell, uint32_t ticket, uint64_t deadline);
void sl_bell_ring(sl_bell *bell);

/* Counts references. */
typedef _Atomic uint32_t sl_refs;

static inline void sl_ref(sl_refs *refs) {
    atomic_fetch_add_explicit(refs, 1, memory_order_relaxed);
}

/* Gives whether that was the last one. */
static inline bool sl_unref(sl_refs *refs) {
    return atomic_fetch_sub_explicit(refs, 1, memory_order_acq_rel) == 1;
}
