#include "core/event.h"

#include "base/memory.h"

#include <stdio.h>

sl_status sl_event_create(bool timed, sl_event **out) {
    sl_event *event = sl_calloc(1, sizeof *event);
    if (!event)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for an event");
    *event = (sl_event){.refs = 1, .timed = timed, .status = SL_NOT_READY, .lock = PTHREAD_MUTEX_INITIALIZER};
    *out = event;
    return SL_OK;
}

void sl_event_release(sl_event *event) {
    if (!event || !sl_unref(&event->refs))
        return;
    sl_free(event->message);
    sl_free(event);
}

void sl_event_reset(sl_event *event) {
    pthread_mutex_lock(&event->lock);
    event->status = SL_NOT_READY;
    pthread_mutex_unlock(&event->lock);
}

sl_interval sl_event_times(sl_event *event) {
    pthread_mutex_lock(&event->lock);
    sl_interval times = event->times;
    pthread_mutex_unlock(&event->lock);
    return times;
}

sl_status sl_event_status(sl_event *event) {
    sl_status status = event->status;
    if (status == SL_OK || status == SL_NOT_READY)
        return status;
    pthread_mutex_lock(&event->lock);
    sl_set_message("%s", event->message ? event->message : "an event's command failed");
    pthread_mutex_unlock(&event->lock);
    return status;
}

sl_point sl_event_point(sl_event *event) {
    pthread_mutex_lock(&event->lock);
    sl_point point = event->promise;
    pthread_mutex_unlock(&event->lock);
    return point;
}

static bool lets_pass(const sl_event *event, sl_waiter *waiter) {
    sl_status status = event->status;
    bool set = status != SL_NOT_READY;
    waiter->status = set ? status : SL_OK;
    waiter->point = set ? (sl_point){0} : event->promise;
    return set ||
           (event->promise.queue && (event->promise.queue == waiter->queue || event->promiser == waiter->follows));
}

bool sl_event_pass(sl_event *event, sl_waiter *waiter) {
    pthread_mutex_lock(&event->lock);
    bool passes = lets_pass(event, waiter);
    if (!passes) {
        waiter->next = event->waiters;
        event->waiters = waiter;
    }
    pthread_mutex_unlock(&event->lock);
    return passes;
}

/* The verdict is given here, under the lock, so that a reset that follows at once cannot strand a waiter. */
static void wake(sl_event *event, sl_waiter **woken) {
    for (sl_waiter **link = &event->waiters; *link;) {
        sl_waiter *waiter = *link;
        if (lets_pass(event, waiter)) {
            *link = waiter->next;
            waiter->next = *woken;
            *woken = waiter;
        } else {
            link = &waiter->next;
        }
    }
}

void sl_event_promise(sl_event *event, const sl_device *device, sl_point point, sl_waiter **woken) {
    pthread_mutex_lock(&event->lock);
    event->promise = point;
    event->promiser = device;
    wake(event, woken);
    pthread_mutex_unlock(&event->lock);
}

static void keep_message(sl_event *event, const char *message) {
    if (!event->message)
        event->message = sl_calloc(1, SL_MESSAGE_BYTES);
    if (event->message)
        (void)snprintf(event->message, SL_MESSAGE_BYTES, "%s", message);
}

void sl_event_finish(sl_event *event, sl_point point, sl_interval times, sl_status status, const char *message,
                     sl_waiter **woken) {
    pthread_mutex_lock(&event->lock);
    if (event->promise.queue == point.queue && event->promise.number == point.number)
        event->promise = (sl_point){0};
    if (status != SL_OK)
        keep_message(event, message);
    event->times = times;
    event->status = status;
    wake(event, woken);
    sl_bell_ring(&event->bell);
    pthread_mutex_unlock(&event->lock);
}
