#include "core/event.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static sl_status make_event(size_t size, bool timed, sl_event **out) {
    sl_event *event = sl_calloc(1, size);
    if (!event)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for an event");
    *event = (sl_event){.refs = 1, .timed = timed, .status = SL_NOT_READY, .lock = PTHREAD_MUTEX_INITIALIZER};
    *out = event;
    return SL_OK;
}

sl_status sl_event_create(bool timed, sl_event **out) {
    return make_event(sizeof **out, timed, out);
}

static void release_storage(const sl_storage *storage) {
    if (storage && storage->release)
        storage->release(storage->keeper);
}

sl_status sl_event_create_stored(bool timed, const sl_storage *storage, sl_event **out) {
    sl_status status = make_event(sizeof **out + sizeof *storage, timed, out);
    if (status == SL_OK)
        (*out)->storage = memcpy(*out + 1, storage, sizeof *storage);
    else
        release_storage(storage);
    return status;
}

sl_event *sl_event_share(sl_event *event) {
    sl_ref(&event->refs);
    return event;
}

static void write_mirrors(sl_event *event) {
    for (sl_mirror *mirror; (mirror = event->mirrors);) {
        event->mirrors = mirror->next;
        *mirror->word = mirror->value;
        mirror->done(mirror);
    }
}

void sl_event_release(sl_event *event) {
    while (event && sl_unref(&event->refs)) {
        sl_event *latest = event->latest;
        write_mirrors(event);
        release_storage(event->storage);
        sl_free(event->message);
        sl_free(event);
        event = latest;
    }
}

static sl_status status_of(const sl_event *event) {
    if (!event->storage)
        return event->status;
    if (*event->storage->word < event->storage->goal)
        return SL_NOT_READY;
    sl_status status = event->status;
    return status == SL_NOT_READY ? SL_OK : status;
}

bool sl_event_is_set(const sl_event *event) {
    return status_of(event) != SL_NOT_READY;
}

void sl_event_mirror(sl_event *event, sl_mirror *mirror) {
    pthread_mutex_lock(&event->lock);
    mirror->next = event->mirrors;
    event->mirrors = mirror;
    if (sl_event_is_set(event))
        write_mirrors(event);
    pthread_mutex_unlock(&event->lock);
}

void sl_event_reset(sl_event *event) {
    pthread_mutex_lock(&event->lock);
    if (event->storage)
        *event->storage->word = 0;
    event->status = SL_NOT_READY;
    pthread_mutex_unlock(&event->lock);
}

static sl_interval *times_of(sl_event *event) {
    return event->storage && event->storage->times ? event->storage->times : &event->times;
}

sl_interval sl_event_times(sl_event *event) {
    pthread_mutex_lock(&event->lock);
    sl_interval times = *times_of(event);
    pthread_mutex_unlock(&event->lock);
    return times;
}

sl_status sl_event_status(sl_event *event) {
    sl_status status = status_of(event);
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
    sl_status status = status_of(event);
    bool set = status != SL_NOT_READY;
    waiter->status = set ? status : SL_OK;
    waiter->point = set ? (sl_point){0} : event->promise;
    bool passes = set || (event->promise.queue &&
                          (event->promise.queue == waiter->queue || event->promiser->ops == waiter->follows));
    atomic_store_explicit(&waiter->parked, !passes, memory_order_release);
    return passes;
}

bool sl_event_pass(sl_event *event, sl_waiter *waiter) {
    pthread_mutex_lock(&event->lock);
    bool passes = lets_pass(event, waiter);
    if (!passes) {
        sl_waiter **link = &event->waiters; /* They are woken from the last to the first. */
        while (waiter->urgent && *link)
            link = &(*link)->next;
        waiter->next = *link;
        *link = waiter;
    }
    pthread_mutex_unlock(&event->lock);
    return passes;
}

static bool find_waiter(sl_event *event, const sl_waiter *waiter, bool removes) {
    pthread_mutex_lock(&event->lock);
    sl_waiter **link = &event->waiters;
    while (*link && *link != waiter)
        link = &(*link)->next;
    bool found = *link != NULL;
    if (found && removes)
        *link = waiter->next;
    pthread_mutex_unlock(&event->lock);
    return found;
}

bool sl_event_keeps(sl_event *event, const sl_waiter *waiter) {
    return find_waiter(event, waiter, false);
}

bool sl_event_withdraw(sl_event *event, const sl_waiter *waiter) {
    return find_waiter(event, waiter, true);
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

void sl_event_look_again(sl_event *event, sl_waiter **woken) {
    pthread_mutex_lock(&event->lock);
    wake(event, woken);
    pthread_mutex_unlock(&event->lock);
}

void sl_event_promise(sl_event *event, const sl_device *device, sl_point point, sl_waiter **woken) {
    if (event->storage && event->storage->increment)
        return; /* It may take other commands too to set it. */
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

/* An event that many commands add to spans them all, and keeps the fault of any. */
static void add_to_sum(sl_event *event, sl_interval times, sl_status status) {
    const sl_storage *storage = event->storage;
    bool continues = *storage->word && event->times.end;
    event->times =
        continues ? (sl_interval){SL_MIN(event->times.start, times.start), SL_MAX(event->times.end, times.end)} : times;
    if (status != SL_OK || !*storage->word)
        event->status = status;
    *storage->word += storage->increment;
}

static void set(sl_event *event, sl_interval times, sl_status status) {
    *times_of(event) = times;
    write_mirrors(event);
    event->status = status;
    if (event->storage)
        *event->storage->word = event->storage->goal;
}

void sl_event_finish(sl_event *event, sl_point point, sl_interval times, sl_status status, const char *message,
                     sl_waiter **woken) {
    pthread_mutex_lock(&event->lock);
    if (event->promise.queue == point.queue && event->promise.number == point.number)
        event->promise = (sl_point){0};
    if (status != SL_OK)
        keep_message(event, message);
    (event->storage && event->storage->increment ? add_to_sum : set)(event, times, status);
    wake(event, woken);
    sl_bell_ring(&event->bell);
    pthread_mutex_unlock(&event->lock);
}
