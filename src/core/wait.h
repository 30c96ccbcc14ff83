/* Waiting on the host. A waiter spins for a moment and then sleeps. With a timeout of SL_FOREVER it also works for a
 * device that can use it. Each function gives SL_NOT_READY when time runs out, or the fault that the work met. */
#pragma once

#include "core/queue.h"

sl_status sl_event_wait(sl_event *event, uint64_t timeout_ns);
/* For all that was submitted before the call. */
sl_status sl_queue_wait(sl_queue *queue, uint64_t timeout_ns);
/* Runs a list on a queue of its own, and waits for it. */
sl_status sl_list_run(sl_list *list);
/* As sl_queue_wait, for every queue of a context, or of a device. One of the two is null. Faults are left to the
 * queues' users. A queue that has been destroyed counts only up to a wait that holds it. */
sl_status sl_queues_wait(const sl_context *context, const sl_device *device);
/* As sl_queue_abandon, for every queue of a context. */
void sl_queues_abandon(const sl_context *context);
/* Has the devices report when the work so far in a context's queues ends, so that what it holds is let go even if
 * nobody waits. Does not wait. */
void sl_queues_observe(const sl_context *context);
/* Waits until a context's queues have no work on any device, and keeps them from starting more until sl_queues_resume.
 * Only one thread at a time may do this. After a failure there is no pause. */
sl_status sl_queues_pause(const sl_context *context);
void sl_queues_resume(const sl_context *context);
/* Keeps an allocation's memory until the work so far in a context's queues has ended. Does not wait. */
sl_status sl_queues_hold(const sl_context *context, sl_allocation *allocation);
/* Fails if one of a context's or a device's queues has lost its device. Does not wait. */
sl_status sl_queues_check(const sl_context *context, const sl_device *device);
