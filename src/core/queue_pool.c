/* Making and reusing queues. */
#include "core/queue.h"

#include "base/memory.h"

static sl_queue *_Atomic newest;

sl_queue *sl_queues(void) {
    return newest;
}

static bool try_to_take(sl_queue *queue, const sl_device *device) {
    if (queue->taken || queue->stream->device != device || queue->fork_depth != sl_fork_depth())
        return false;
    pthread_mutex_lock(&queue->lock);
    bool spare = !queue->taken && !queue->oldest && !queue->spoiled && !queue->jammed;
    if (spare) {
        queue->taken = true;
        queue->fault = SL_OK; /* An abort concerns only the user that caused it. */
    }
    pthread_mutex_unlock(&queue->lock);
    return spare;
}

static sl_status queue_init(sl_queue *queue, sl_device *device) {
    *queue = (sl_queue){.fork_depth = sl_fork_depth(),
                        .taken = true,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .waiter = {.queue = queue, .follows = device->ops->follow ? device->ops : NULL}};
    SL_TRY(sl_list_create(NULL, device, false, &queue->marker));
    SL_TRY(sl_list_observe(queue->marker));
    SL_TRY(device->ops->open(device, &queue->stream));
    queue->stream->device = device;
    queue->stream->queue = queue;
    return SL_OK;
}

static sl_status make_queue(sl_device *device, sl_queue **out) {
    sl_queue *queue = sl_calloc(1, sizeof *queue);
    if (!queue)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a queue");
    sl_status status = queue_init(queue, device);
    if (status != SL_OK) {
        sl_list_release(queue->marker);
        sl_free(queue);
        return status;
    }
    while (!atomic_compare_exchange_weak(&newest, &queue->older, queue)) {
    }
    *out = queue;
    return SL_OK;
}

sl_status sl_queue_create(const sl_context *context, sl_device *device, sl_queue **out) {
    sl_queue *queue = newest;
    while (queue && !try_to_take(queue, device))
        queue = queue->older;
    if (!queue)
        SL_TRY(make_queue(device, &queue));
    queue->context = context;
    queue->stream->priority = 0;
    *out = queue;
    return SL_OK;
}

void sl_queue_destroy(sl_queue *queue) {
    if (!queue)
        return;
    sl_point end;
    sl_queue_mark(queue, &end); /* So that it is seen to fall idle. */
    queue->taken = false;
}
