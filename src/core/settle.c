/* Taking memory from under the work that a context has in flight. A kernel may reach memory through a stored pointer,
 * so any of that work may be using it. */
#include "core/wait.h"

static bool is_in(const sl_queue *queue, const sl_context *context) {
    return queue->context == context && queue->fork_depth == sl_fork_depth();
}

/* Steps that wait for an event do not count: the caller itself may be the one to set it. */
static bool is_running(sl_queue *queue, uint64_t *submitted) {
    pthread_mutex_lock(&queue->lock);
    bool released = queue->state == SL_HELD && !queue->waiter.parked;
    bool running = (queue->oldest != queue->unsent || released) && !queue->jammed;
    *submitted = queue->submitted;
    pthread_mutex_unlock(&queue->lock);
    return running;
}

/* Gives how far the queue has come. Work that is submitted meanwhile is not waited for. */
static uint64_t settle(sl_queue *queue) {
    uint64_t goal;
    (void)is_running(queue, &goal);
    for (;;) {
        uint32_t ticket = sl_bell_listen(&queue->bell);
        if (queue->reached >= goal || !is_running(queue, &(uint64_t){0}))
            return queue->reached;
        sl_bell_sleep(&queue->bell, ticket, SL_FOREVER);
    }
}

void sl_queues_settle(const sl_context *context, const sl_allocation *allocation) {
    /* The end of one queue's work can start another's, so it takes a round in which none has moved. */
    uint64_t before, progress = 0;
    do {
        before = progress;
        progress = 0;
        for (sl_queue *queue = sl_queues(); queue; queue = queue->older)
            if (is_in(queue, context) && queue->stream->device == allocation->memory.device)
                progress += settle(queue);
    } while (progress != before && allocation->uses > 1);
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
