#include "core/queue.h"

#include "base/log.h"
#include "core/late.h"
#include "core/meter.h"
#include "core/profile.h"
#include "core/submission.h"
#include "core/watch.h"

#include <stdio.h>

/* What is left to do once a queue's lock is dropped. */
typedef struct {
    sl_waiter *woken;
    sl_submission *finished;
    sl_queue *lagging; /* Has passed a followed point, but has not reported it. */
    bool has_errand;
} sl_chores;

static void record_fault(sl_queue *queue, sl_status status) {
    if (status == SL_OK || (queue->fault != SL_OK && queue->fault != SL_ABORTED))
        return;
    queue->spared = 0;
    queue->spoiled = queue->spoiled || status == SL_DEVICE_LOST || status == SL_INTERNAL;
    (void)snprintf(queue->message, sizeof queue->message, "%s", sl_message());
    queue->fault = status; /* After the message, which other queues read once they see a loss. */
    sl_log(SL_LOG_ERROR, "a queue has stopped: %s", queue->message);
}

static sl_status take_fault(sl_queue *queue) {
    sl_status fault = queue->fault;
    if (fault == SL_OK)
        return SL_OK;
    if (fault != SL_DEVICE_LOST && !queue->oldest) {
        queue->fault = SL_OK;
        queue->jammed = false;
    }
    return sl_fail(fault, "%s", queue->message);
}

static void finish_event(sl_queue *queue, const sl_entry *entry, sl_chores *chores) {
    const sl_batch *batch = &entry->batch;
    uint64_t *started = &queue->started[entry->step->spans];
    if (batch->timed) {
        if (!entry->step->continues)
            *started = batch->start;
        if (entry->step->profiled)
            sl_profile_end(queue, entry->step, batch);
    }
    if (entry->step->kind == SL_STEP_RUN && entry->event)
        sl_event_finish(entry->event, (sl_point){queue, batch->number},
                        (sl_interval){batch->timed ? *started : 0, batch->end},
                        batch->number <= queue->spared ? SL_OK : queue->fault, queue->message, &chores->woken);
}

/* Sending steps to the device */

static void come_to_wait(sl_queue *queue, sl_event *event) {
    if (event->storage)
        record_fault(queue, sl_watch_start());
    if (queue->fault != SL_OK)
        return;
    queue->waiter.urgent = queue->stream->priority > 0;
    queue->state = sl_event_pass(event, &queue->waiter) ? SL_RELEASED : SL_HELD;
    if (event->storage && queue->state == SL_HELD) {
        queue->watched = true;
        sl_watch_alert();
    }
}

static bool send_wait(sl_queue *queue, sl_entry *entry) {
    if (queue->state == SL_MOVING)
        come_to_wait(queue, entry->event);
    if (queue->state != SL_RELEASED)
        return queue->state == SL_MOVING;
    queue->state = SL_MOVING;
    sl_point point = queue->waiter.point;
    if (queue->waiter.status != SL_OK) {
        sl_event_status(entry->event); /* For its message. */
        bool first = queue->fault == SL_OK;
        record_fault(queue, queue->waiter.status);
        if (first && queue->fault == SL_ABORTED)
            queue->spared = entry->batch.number;
    } else if (point.queue && point.queue != queue) {
        entry->followed = point;
        record_fault(queue, queue->stream->device->ops->follow(queue->stream, point.queue->stream, point.number));
    }
    return true;
}

static bool start_batch(sl_queue *queue, sl_entry *entry) {
    sl_status status = queue->stream->device->ops->submit(queue->stream, &entry->batch);
    if (status == SL_OK)
        queue->ended = entry->batch.number;
    entry->on_device = status == SL_OK || status == SL_NOT_READY;
    if (!entry->on_device)
        record_fault(queue, status);
    return entry->on_device;
}

static void send_batch(sl_queue *queue, sl_entry *entry, sl_chores *chores) {
    sl_batch *batch = &entry->batch;
    if (entry->step->probe)
        sl_probe_sent(entry->step->probe);
    if (sl_is_late(batch->commands) && queue->fault == SL_OK)
        record_fault(queue, sl_stage_launch(&queue->stage, entry->step->commands, &batch->commands));
    if (!batch->commands && !batch->timed && entry == queue->oldest)
        return;
    if (queue->fault == SL_OK && start_batch(queue, entry)) {
        if (entry->event && queue->ended < batch->number)
            sl_event_promise(entry->event, queue->stream->device, (sl_point){queue, batch->number}, &chores->woken);
        return;
    }
    /* After a fault, commands are dropped, but the work before them must still be seen to end. */
    *batch = (sl_batch){.number = batch->number, .observed = true};
    if (entry == queue->oldest || start_batch(queue, entry))
        return;
    queue->jammed = true;
    finish_event(queue, entry, chores);
}

static bool send_errand(sl_queue *queue, sl_chores *chores) {
    if (queue->state == SL_MOVING && queue->fault == SL_OK) {
        queue->state = SL_CALLING;
        chores->has_errand = true;
    }
    if (queue->state == SL_CALLING)
        return false;
    queue->state = SL_MOVING;
    return true;
}

/* Whether a step starts only once all earlier ones have ended. */
static bool comes_alone(const sl_entry *entry) {
    const sl_step *step = entry->step;
    if (step->kind == SL_STEP_WAIT)
        return entry->event->storage != NULL;
    return step->kind != SL_STEP_RUN || sl_is_late(step->commands);
}

const sl_context *_Atomic sl_paused_context;
static _Thread_local const sl_queue *calling;

const sl_queue *sl_queue_calling(void) {
    return calling;
}

static bool send_next(sl_queue *queue, sl_chores *chores) {
    sl_entry *entry = queue->unsent;
    const sl_context *paused = sl_paused_context;
    if (!entry || (entry != queue->oldest && comes_alone(entry)) || (paused && paused == queue->context))
        return false;
    switch (entry->step->kind) {
    case SL_STEP_WAIT:
        if (!send_wait(queue, entry))
            return false;
        break;
    case SL_STEP_RUN: send_batch(queue, entry, chores); break;
    case SL_STEP_CALL:
        calling = queue;
        entry->step->call(entry->step->data);
        break;
    case SL_STEP_ERRAND:
        if (!send_errand(queue, chores))
            return false;
        break;
    }
    queue->unsent = entry->next;
    return true;
}

/* Retiring steps that have ended */

static bool has_ended(const sl_queue *queue, const sl_entry *entry, sl_chores *chores) {
    bool reported = queue->ended >= entry->batch.number;
    if (entry->on_device)
        return reported;
    if (!entry->followed.queue || queue->fault != SL_OK || entry->followed.queue->reached >= entry->followed.number)
        return true;
    if (reported)
        chores->lagging = entry->followed.queue;
    return false;
}

/* A device that has waited for a lost one knows nothing of that, and goes on with what it finds. */
static void inherit_loss(sl_queue *queue, const sl_queue *followed) {
    if (followed && followed->fault == SL_DEVICE_LOST)
        record_fault(queue, sl_fail(SL_DEVICE_LOST, "%s", followed->message));
}

static bool retire_oldest(sl_queue *queue, sl_chores *chores) {
    sl_entry *entry = queue->oldest;
    if (!entry || entry == queue->unsent || !has_ended(queue, entry, chores))
        return false;
    inherit_loss(queue, entry->followed.queue);
    if (sl_is_late(entry->batch.commands))
        sl_stage_finish(queue->stage);
    if (entry->step->probe)
        sl_probe_ended(entry->step->probe, queue, &entry->batch);
    finish_event(queue, entry, chores);
    queue->reached = entry->batch.number;
    queue->oldest = entry->next;
    if (entry->ends) {
        entry->ends->next = chores->finished;
        chores->finished = entry->ends;
    }
    return true;
}

/* Moving queues along */

static void run_errand(sl_errand *errand);

/* Takes the lock held, and drops it. Adds the queues that this one has released to *woken. */
static void advance(sl_queue *queue, sl_waiter **woken) {
    for (;;) {
        sl_chores chores = {.woken = *woken};
        while (retire_oldest(queue, &chores) || send_next(queue, &chores)) {
        }
        pthread_mutex_unlock(&queue->lock);
        sl_bell_ring(&queue->bell);
        *woken = chores.woken;
        sl_submissions_discard(chores.finished);
        if (chores.has_errand) {
            queue->errand = (sl_errand){.waiter.queue = queue, .run = run_errand};
            sl_errand_post(&queue->errand);
        }
        if (!chores.lagging)
            return;
        queue->stream->device->ops->poll(chores.lagging->stream);
        pthread_mutex_lock(&queue->lock);
    }
}

/* A listener may submit work that wakes others. They wait their turn, so that the stack stays shallow. */
static void tell(sl_waiter *listener) {
    static _Thread_local sl_waiter *first, *last;
    static _Thread_local bool telling;
    listener->next = NULL;
    *(first ? &last->next : &first) = listener;
    last = listener;
    if (telling)
        return;
    telling = true;
    while ((listener = first)) {
        first = listener->next;
        listener->heard(listener);
    }
    telling = false;
}

/* A loop and not a recursion, because one event can release a chain of any length. */
static void resume(sl_waiter *woken) {
    while (woken) {
        sl_waiter *waiter = woken;
        woken = waiter->next;
        if (waiter->heard) {
            tell(waiter);
            continue;
        }
        sl_queue *queue = waiter->queue;
        if (queue->fork_depth != sl_fork_depth())
            continue;
        pthread_mutex_lock(&queue->lock);
        queue->state = SL_RELEASED;
        advance(queue, &woken);
    }
}

static void advance_all(sl_queue *queue) {
    sl_waiter *woken = NULL;
    advance(queue, &woken);
    resume(woken);
}

static void run_errand(sl_errand *errand) {
    sl_queue *queue = errand->waiter.queue;
    const sl_step *step = queue->unsent->step;
    step->call(step->data);
    resume(&(sl_waiter){.queue = queue});
}

void sl_stream_reached(sl_stream *stream, uint64_t number) {
    sl_queue *queue = stream->queue;
    if (queue->reached >= number)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->ended = SL_MAX(queue->ended, number);
    advance_all(queue);
}

void sl_stream_fail(sl_stream *stream, sl_status status) {
    pthread_mutex_lock(&stream->queue->lock);
    record_fault(stream->queue, status);
    pthread_mutex_unlock(&stream->queue->lock);
}

void sl_event_conclude(sl_event *event, sl_status status) {
    uint64_t now = event->timed ? sl_now() : 0;
    sl_waiter *woken = NULL;
    sl_ref(&event->refs); /* A thread that sees it set may destroy it at once. */
    sl_event_finish(event, (sl_point){0}, (sl_interval){now, now}, status, sl_message(), &woken);
    sl_event_release(event);
    resume(woken);
}

void sl_event_signal(sl_event *event) {
    sl_event_conclude(event, SL_OK);
}

/* Queues that are held */

void sl_queue_move(sl_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    advance_all(queue);
}

bool sl_queue_is_stalled(sl_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    bool stalled = queue->state == SL_HELD && sl_event_keeps(queue->unsent->event, &queue->waiter);
    for (const sl_entry *entry = queue->oldest; stalled && entry != queue->unsent; entry = entry->next)
        stalled = !entry->on_device || (!entry->batch.observed && queue->stream->device->ops->poll);
    pthread_mutex_unlock(&queue->lock);
    return stalled;
}

bool sl_queue_look_again(sl_queue *queue) {
    if (!queue->watched || queue->fork_depth != sl_fork_depth())
        return false;
    sl_waiter *woken = NULL;
    pthread_mutex_lock(&queue->lock);
    bool watched = queue->watched = queue->state == SL_HELD && queue->unsent->event->storage;
    if (watched)
        sl_event_look_again(queue->unsent->event, &woken);
    pthread_mutex_unlock(&queue->lock);
    resume(woken);
    return watched;
}

void sl_queue_abandon(sl_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    if (!queue->taken && queue->state == SL_HELD && sl_event_withdraw(queue->unsent->event, &queue->waiter)) {
        queue->waiter.status = sl_fail(SL_ABORTED, "its context was destroyed while it waited for an event");
        queue->state = SL_RELEASED;
    }
    advance_all(queue);
}

/* Submitting */

/* Takes the lock held, and drops it. A busy submitter clears away its own earlier work, since another thread would
 * contend with it for every lock and cache line. */
static void start_chain(sl_queue *queue, sl_submission *chain) {
    enum { LOOK_BACK_STEPS = 4 }; /* Later ones are unlikely to have ended. */
    uint64_t earlier = queue->observed;
    sl_submissions_enqueue(queue, chain);
    bool looks_back = queue->observed != earlier && queue->reached + LOOK_BACK_STEPS <= earlier;
    advance_all(queue);
    if (looks_back && queue->stream->device->ops->poll)
        queue->stream->device->ops->poll(queue->stream);
}

sl_status sl_queue_submit(sl_queue *queue, sl_list *const *lists, uint32_t count) {
    sl_status status = sl_queue_check_process(queue);
    sl_submission *chain = NULL;
    while (status == SL_OK && count)
        status = queue->stream->device->metered ? sl_meter_prepare(queue, lists[--count], &chain)
                                                : sl_submission_prepare(lists[--count], &chain);
    if (status == SL_OK) {
        pthread_mutex_lock(&queue->lock);
        status = take_fault(queue);
        if (status == SL_OK) {
            start_chain(queue, chain);
            return SL_OK;
        }
        pthread_mutex_unlock(&queue->lock);
    }
    sl_submissions_discard(chain);
    return status;
}

sl_status sl_queue_mark(sl_queue *queue, sl_point *out) {
    SL_TRY(sl_queue_check_process(queue));
    pthread_mutex_lock(&queue->lock);
    sl_submission *marker = NULL;
    sl_status status =
        queue->oldest && queue->observed < queue->submitted ? sl_submission_prepare(queue->marker, &marker) : SL_OK;
    sl_submissions_enqueue(queue, marker);
    *out = (sl_point){queue, queue->submitted};
    advance_all(queue);
    return queue->jammed ? sl_queue_take_fault(queue) : status;
}

sl_status sl_queue_take_fault(sl_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    sl_status fault = take_fault(queue);
    pthread_mutex_unlock(&queue->lock);
    return fault;
}

sl_status sl_queue_check_process(const sl_queue *queue) {
    if (queue->fork_depth == sl_fork_depth())
        return SL_OK;
    return sl_fail(SL_DEVICE_LOST, "this queue was made before a fork; a child process must make its own");
}
