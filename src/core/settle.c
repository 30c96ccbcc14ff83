/* Taking memory from under the work that a context has in flight. A kernel may reach memory through a stored pointer,
 * so any of that work may be using it. */
#include "core/submission.h"
#include "core/wait.h"

enum { FIRST_PATIENCE_NS = 50000000 };

static bool is_in(const sl_queue *queue, const sl_context *context) {
    return queue->context == context && queue->fork_depth == sl_fork_depth();
}

/* A device that is polled reports only the steps that are observed, and a marker that was submitted now would be held
 * up like any other step. Needs the lock, and gives what the device does. */
static sl_status ask_for_report(sl_queue *queue, const sl_batch *last) {
    const sl_device_ops *ops = queue->stream->device->ops;
    if (!ops->poll || last->observed || queue->sounding.number > queue->ended)
        return SL_NOT_READY;
    queue->sounding = (sl_batch){.number = last->number, .observed = true};
    sl_status status = ops->submit(queue->stream, &queue->sounding);
    if (status != SL_NOT_READY)
        queue->sounding.number = 0;
    return status;
}

/* Gives SL_NOT_READY while a queue that is paused has work on its device. */
static sl_status check_idle(sl_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    const sl_batch *last = NULL;
    for (const sl_entry *entry = queue->oldest; entry != queue->unsent; entry = entry->next)
        if (entry->on_device && entry->batch.number > queue->ended)
            last = &entry->batch;
    sl_status status = last ? ask_for_report(queue, last) : SL_OK;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

static sl_status await_idle(sl_queue *queue, uint64_t deadline) {
    for (;;) {
        uint32_t ticket = sl_bell_listen(&queue->bell);
        sl_status status = check_idle(queue);
        if (status != SL_NOT_READY || sl_now() >= deadline)
            return status;
        sl_bell_sleep(&queue->bell, ticket, deadline);
    }
}

/* A kernel that runs may be waiting for one that the pause holds up, so a pause that does not take effect is lifted,
 * and tried again for longer. */
sl_status sl_queues_pause(const sl_context *context) {
    sl_status status = SL_NOT_READY;
    for (uint64_t patience = FIRST_PATIENCE_NS; status == SL_NOT_READY; patience *= 2) {
        uint64_t deadline = sl_deadline(patience);
        sl_paused_context = context;
        status = SL_OK;
        for (sl_queue *queue = sl_queues(); queue && status == SL_OK; queue = queue->older)
            status = is_in(queue, context) ? await_idle(queue, deadline) : SL_OK;
        if (status != SL_OK)
            sl_queues_resume(context);
    }
    return status;
}

void sl_queues_resume(const sl_context *context) {
    sl_paused_context = NULL;
    for (sl_queue *queue = sl_queues(); queue; queue = queue->older)
        if (is_in(queue, context))
            sl_queue_move(queue);
}

static sl_status hold_behind(sl_queue *queue, sl_allocation *allocation) {
    sl_list *list;
    SL_TRY(sl_list_create(NULL, queue->stream->device, false, &list));
    sl_status status = sl_list_hold_allocation(list, allocation);
    if (status == SL_OK)
        status = sl_list_observe(list);
    if (status == SL_OK)
        status = sl_queue_submit(queue, &list, 1);
    sl_list_release(list);
    return status;
}

sl_status sl_queues_hold(const sl_context *context, sl_allocation *allocation) {
    for (sl_queue *queue = sl_queues(); queue; queue = queue->older) {
        sl_point end;
        /* A queue with a fault drops its work, and submitting would take the fault from its user. */
        if (!is_in(queue, context) || queue->fault != SL_OK)
            continue;
        SL_TRY(sl_queue_mark(queue, &end));
        if (queue->reached < end.number)
            SL_TRY(hold_behind(queue, allocation));
    }
    return SL_OK;
}
