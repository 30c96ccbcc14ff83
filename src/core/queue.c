#include "core/queue.h"

#include "base/log.h"
#include "base/memory.h"

#include <stdio.h>

/* A run of unobserved steps is cut at this length, so that their lists do not pile up. */
enum { MAX_UNOBSERVED = 256 };

/* One run of one step. */
typedef struct sl_entry {
    struct sl_entry *next;
    sl_step *step;
    sl_batch batch;
    bool on_device;             /* It ends when the device says so. Otherwise it ends with those before it. */
    sl_point followed;          /* It also ends no sooner than this, so that events are set in the order of causes. */
    struct sl_submission *ends; /* Set in a submission's last entry. */
} sl_entry;

typedef struct sl_submission {
    struct sl_submission *next;
    sl_list *list;
    sl_entry entries[];
} sl_submission;

/* What is left to do once a queue's lock is dropped. */
typedef struct {
    sl_waiter *woken;
    sl_submission *finished;
    sl_queue *lagging; /* Has passed a followed point, but has not reported it. */
} sl_chores;

static void record_fault(sl_queue *queue, sl_status status) {
    if (status == SL_OK || (queue->fault != SL_OK && queue->fault != SL_ABORTED))
        return;
    queue->fault = status;
    queue->spared = 0;
    queue->spoiled = queue->spoiled || status != SL_ABORTED;
    (void)snprintf(queue->message, sizeof queue->message, "%s", sl_message());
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
    if (entry->step->kind == SL_STEP_RUN && entry->step->event)
        sl_event_finish(entry->step->event, (sl_point){queue, batch->number}, (sl_interval){batch->start, batch->end},
                        batch->number <= queue->spared ? SL_OK : queue->fault, queue->message, &chores->woken);
}

/* Sending steps to the device */

static bool send_wait(sl_queue *queue, sl_entry *entry) {
    if (queue->state == SL_MOVING && queue->fault == SL_OK) {
        bool passes = sl_event_pass(entry->step->event, &queue->waiter);
        queue->state = passes ? SL_RELEASED : SL_HELD;
    }
    if (queue->state != SL_RELEASED)
        return queue->state == SL_MOVING;
    queue->state = SL_MOVING;
    sl_point point = queue->waiter.point;
    if (queue->waiter.status != SL_OK) {
        sl_event_status(entry->step->event); /* For its message. */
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
    if (!batch->commands && !batch->timed && entry == queue->oldest)
        return;
    if (queue->fault == SL_OK && start_batch(queue, entry)) {
        if (entry->step->event && queue->ended < batch->number)
            sl_event_promise(entry->step->event, queue->stream->device, (sl_point){queue, batch->number},
                             &chores->woken);
        return;
    }
    /* After a fault, commands are dropped, but the work before them must still be seen to end. */
    *batch = (sl_batch){.number = batch->number, .observed = true};
    if (entry == queue->oldest || start_batch(queue, entry))
        return;
    queue->jammed = true;
    finish_event(queue, entry, chores);
}

static bool send_next(sl_queue *queue, sl_chores *chores) {
    sl_entry *entry = queue->unsent;
    if (!entry)
        return false;
    switch (entry->step->kind) {
    case SL_STEP_WAIT:
        if (!send_wait(queue, entry))
            return false;
        break;
    case SL_STEP_RUN: send_batch(queue, entry, chores); break;
    case SL_STEP_CALL:
        if (entry != queue->oldest)
            return false;
        entry->step->call(entry->step->data);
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

static bool retire_oldest(sl_queue *queue, sl_chores *chores) {
    sl_entry *entry = queue->oldest;
    if (!entry || entry == queue->unsent || !has_ended(queue, entry, chores))
        return false;
    if (entry->step->kind == SL_STEP_RUN && entry->step->call)
        entry->step->call(entry->step->data);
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

static void discard(sl_submission *submission) {
    while (submission) {
        sl_submission *next = submission->next;
        sl_list_end_use(submission->list);
        sl_free(submission);
        submission = next;
    }
}

/* Takes the lock held, and drops it. Adds the queues that this one has released to *woken. */
static void advance(sl_queue *queue, sl_waiter **woken) {
    for (;;) {
        sl_chores chores = {.woken = *woken};
        while (retire_oldest(queue, &chores) || send_next(queue, &chores)) {
        }
        pthread_mutex_unlock(&queue->lock);
        sl_bell_ring(&queue->bell);
        *woken = chores.woken;
        discard(chores.finished);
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

/* Submitting */

/* Puts a submission for the list at the front of *chain. */
static sl_status prepare(sl_list *list, sl_submission **chain) {
    if (!list->step_count)
        return SL_OK;
    SL_TRY(sl_list_begin_use(list));
    sl_submission *submission = sl_calloc(1, sizeof *submission + list->step_count * sizeof(sl_entry));
    if (!submission) {
        sl_list_end_use(list);
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a submission");
    }
    submission->list = list;
    submission->next = *chain;
    *chain = submission;
    return SL_OK;
}

static void enqueue_step(sl_queue *queue, sl_entry *entry, sl_step *step, bool replayed) {
    entry->step = step;
    entry->batch.number = ++queue->submitted;
    if (step->kind == SL_STEP_RUN) {
        entry->batch.commands = step->commands;
        entry->batch.timed = step->event && step->event->timed;
        entry->batch.observed = step->observed || queue->submitted - queue->observed >= MAX_UNOBSERVED;
        entry->batch.replay = replayed && step->commands ? &step->replay : NULL;
    }
    if (entry->batch.observed)
        queue->observed = queue->submitted;
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = entry;
    queue->newest = entry;
    if (!queue->unsent)
        queue->unsent = entry;
}

static void enqueue(sl_queue *queue, sl_submission *chain) {
    for (; chain; chain = chain->next) {
        sl_entry *entry = chain->entries;
        for (sl_step *step = chain->list->first; step; step = step->next)
            enqueue_step(queue, entry++, step, chain->list->replayed);
        queue->newest->ends = chain;
    }
}

sl_status sl_queue_submit(sl_queue *queue, sl_list *const *lists, uint32_t count) {
    sl_status status = sl_queue_check_process(queue);
    sl_submission *chain = NULL;
    while (status == SL_OK && count)
        status = prepare(lists[--count], &chain);
    if (status == SL_OK) {
        pthread_mutex_lock(&queue->lock);
        status = take_fault(queue);
        if (status == SL_OK) {
            enqueue(queue, chain);
            advance_all(queue);
            return SL_OK;
        }
        pthread_mutex_unlock(&queue->lock);
    }
    discard(chain);
    return status;
}

sl_status sl_queue_mark(sl_queue *queue, sl_point *out) {
    SL_TRY(sl_queue_check_process(queue));
    pthread_mutex_lock(&queue->lock);
    sl_submission *marker = NULL;
    sl_status status = queue->oldest && queue->observed < queue->submitted ? prepare(queue->marker, &marker) : SL_OK;
    enqueue(queue, marker);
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
