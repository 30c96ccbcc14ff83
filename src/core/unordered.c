#include "core/unordered.h"

#include "base/memory.h"

typedef struct {
    sl_waiter waiter;
    sl_list *lists[SL_MAX_ORDERED_LISTS];
    uint32_t list_count;
    sl_event *done;
    sl_event *failed;                /* Among those whose fault counts. */
    bool follows;                    /* Another queue has promised one of those. */
    uint32_t count, counted, passed; /* The faults of the first `counted` events count. */
    sl_event *events[];
} sl_held;

static void end_uses(sl_list *const *lists, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        sl_list_end_use(lists[i]);
}

static sl_status begin_uses(sl_list *const *lists, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        sl_status status = sl_list_begin_use(lists[i]);
        if (status != SL_OK) {
            end_uses(lists, i);
            return status;
        }
    }
    return SL_OK;
}

/* Each event is set or promised by now, so the device does the waiting. */
static sl_status submit_waits(const sl_held *held) {
    sl_list *list;
    SL_TRY(sl_list_create(NULL, held->waiter.queue->stream->device, false, &list));
    sl_status status = SL_OK;
    for (uint32_t i = 0; i < held->counted && status == SL_OK; i++)
        status = sl_list_wait(list, held->events[i]);
    if (status == SL_OK)
        status = sl_queue_submit(held->waiter.queue, &list, 1);
    sl_list_release(list);
    return status;
}

static void let_go(sl_held *held) {
    sl_status status = held->failed ? sl_event_status(held->failed) : SL_OK;
    if (status == SL_OK && held->follows)
        status = submit_waits(held);
    if (status == SL_OK)
        status = sl_queue_submit(held->waiter.queue, held->lists, held->list_count);
    if (status != SL_OK)
        sl_event_conclude(held->done, status);
    for (uint32_t i = 0; i < held->count; i++)
        sl_event_release(held->events[i]);
    end_uses(held->lists, held->list_count);
    sl_free(held);
}

static void note_verdict(sl_held *held) {
    if (held->waiter.status != SL_OK && held->passed < held->counted)
        held->failed = held->events[held->passed];
    held->follows |= held->waiter.point.queue && held->waiter.point.queue != held->waiter.queue;
    held->passed++;
}

static void proceed(sl_held *held) {
    while (held->passed < held->count) {
        if (!sl_event_pass(held->events[held->passed], &held->waiter))
            return;
        note_verdict(held);
    }
    let_go(held);
}

static void heard(sl_waiter *waiter) {
    note_verdict((sl_held *)waiter);
    proceed((sl_held *)waiter);
}

/* Sees to it that one more event fits among the open ones. */
static bool make_room(sl_unordered *unordered) {
    if (unordered->count < unordered->capacity)
        return true;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < unordered->count; i++)
        if (unordered->open[i]->status == SL_NOT_READY)
            unordered->open[kept++] = unordered->open[i];
        else
            sl_event_release(unordered->open[i]);
    unordered->count = kept;
    uint32_t capacity = 2 * kept + 16;
    sl_event **open = (sl_event **)sl_realloc((void *)unordered->open, capacity, sizeof *open);
    if (!open)
        return false;
    unordered->open = open;
    unordered->capacity = capacity;
    return true;
}

/* Runs under the lock. Gives null if memory runs out. */
static sl_held *take_place(sl_unordered *unordered, const sl_order *order) {
    if (!make_room(unordered))
        return NULL;
    size_t most = (size_t)order->wait_count + 1 + (order->after_all ? unordered->count : 0);
    sl_held *held = sl_calloc(1, sizeof *held + most * sizeof *held->events);
    if (!held)
        return NULL;
    for (; held->counted < order->wait_count; held->counted++)
        held->events[held->count++] = sl_event_share(order->waits[held->counted]);
    if (unordered->barrier)
        held->events[held->count++] = sl_event_share(unordered->barrier);
    /* From now on, this list stands for all those before it. */
    while (order->after_all && unordered->count)
        held->events[held->count++] = unordered->open[--unordered->count];
    unordered->open[unordered->count++] = sl_event_share(order->done);
    if (order->is_barrier) {
        sl_event_release(unordered->barrier);
        unordered->barrier = sl_event_share(order->done);
    }
    return held;
}

sl_status sl_unordered_submit(sl_unordered *unordered, sl_queue *queue, sl_list *const *lists, uint32_t count,
                              const sl_order *order) {
    SL_TRY(sl_queue_check_process(queue));
    SL_TRY(begin_uses(lists, count));
    pthread_mutex_lock(&unordered->lock);
    sl_held *held = take_place(unordered, order);
    pthread_mutex_unlock(&unordered->lock);
    if (!held) {
        end_uses(lists, count);
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a submission");
    }
    held->waiter = (sl_waiter){.heard = heard, .queue = queue, .follows = queue->waiter.follows};
    for (; held->list_count < count; held->list_count++)
        held->lists[held->list_count] = lists[held->list_count];
    held->done = order->done;
    proceed(held);
    return SL_OK;
}

void sl_unordered_release(sl_unordered *unordered) {
    while (unordered->count)
        sl_event_release(unordered->open[--unordered->count]);
    sl_event_release(unordered->barrier);
    sl_free((void *)unordered->open);
}
