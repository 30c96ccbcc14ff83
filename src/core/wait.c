#include "core/wait.h"

#include "core/check/check.h"
#include "core/counted.h"
#include "core/watch.h"

#include <immintrin.h>

/* Longer than it takes to fall asleep and be woken, so that short work never pays for that. */
enum { SPIN_NS = 100000 };
/* A polled device wakes a sleeper through an interrupt and two threads, which takes up to a tenth of this. */
enum { POLLING_SPIN_NS = 2000000 };

enum { STALL_CHECK_NS = 1000000 };

/* An event with the point that will set it, once known; or a point alone. */
typedef struct {
    sl_event *event;
    sl_point point;
} sl_goal;

static bool is_met(const sl_goal *goal) {
    return goal->event ? sl_event_is_set(goal->event) : goal->point.queue->reached >= goal->point.number;
}

/* Looks at the device that has the work, or works for it. */
static sl_status attend(sl_goal *goal, bool may_work, bool *worked) {
    if (goal->event && (!goal->point.queue || goal->point.queue->reached >= goal->point.number))
        goal->point = sl_event_point(goal->event);
    if (!goal->point.queue)
        return SL_OK;
    SL_TRY(sl_queue_check_process(goal->point.queue));
    sl_stream *stream = goal->point.queue->stream;
    const sl_device_ops *ops = stream->device->ops;
    if (ops->poll)
        ops->poll(stream);
    *worked = may_work && ops->help && ops->help(stream, goal->point.number);
    return SL_OK;
}

static uint64_t spin_time(const sl_goal *goal) {
    return goal->point.queue && goal->point.queue->stream->device->ops->poll ? POLLING_SPIN_NS : SPIN_NS;
}

static sl_status sleep_for(const sl_goal *goal, uint64_t since, uint64_t deadline) {
    uint64_t next_look = goal->event && goal->event->storage ? sl_watch_deadline(since) : SL_FOREVER;
    sl_bell *bell = goal->event ? &goal->event->bell : &goal->point.queue->bell;
    uint32_t ticket = sl_bell_listen(bell);
    if (is_met(goal))
        return SL_OK;
    if (sl_checking && SL_MIN(deadline, next_look) == SL_FOREVER)
        return sl_sleep_unless_stuck(bell, ticket, goal->event ? "an event" : "a queue");
    sl_bell_sleep(bell, ticket, SL_MIN(deadline, next_look));
    return SL_OK;
}

static sl_status pursue(sl_goal goal, uint64_t timeout_ns) {
    uint64_t deadline = 0, spin_end = 0;
    while (!is_met(&goal)) {
        bool worked = false;
        /* A piece of work can take any time, so a caller with a deadline takes none. */
        SL_TRY(attend(&goal, timeout_ns == SL_FOREVER, &worked));
        if (is_met(&goal))
            break;
        if (!deadline)
            deadline = sl_deadline(timeout_ns);
        uint64_t now = sl_now();
        if (now >= deadline)
            return SL_NOT_READY;
        if (worked || !spin_end)
            spin_end = now + spin_time(&goal);
        /* A sleep ends late, so the last stretch before a deadline is a spin again. */
        if (now < spin_end || deadline - now <= SPIN_NS)
            _mm_pause();
        else
            SL_TRY(sleep_for(&goal, spin_end, deadline == SL_FOREVER ? SL_FOREVER : deadline - SPIN_NS));
    }
    if (sl_checking)
        sl_check_waited();
    return SL_OK;
}

static sl_status await(sl_event *event, uint64_t timeout_ns) {
    SL_TRY(pursue((sl_goal){.event = event}, timeout_ns));
    sl_status status = sl_event_status(event);
    return status == SL_NOT_READY ? SL_OK : status; /* It was set, and someone has reset it since. */
}

sl_status sl_event_wait(sl_event *event, uint64_t timeout_ns) {
    if (event->kind == SL_EVENT_FLAG)
        return await(event, timeout_ns);
    sl_event *latest = sl_event_latest(event);
    sl_status status = await(latest, timeout_ns);
    sl_event_release(latest);
    return status;
}

static sl_status drain(sl_queue *queue, uint64_t timeout_ns) {
    sl_goal goal = {0};
    SL_TRY(sl_queue_mark(queue, &goal.point));
    return pursue(goal, timeout_ns);
}

sl_status sl_queue_wait(sl_queue *queue, uint64_t timeout_ns) {
    SL_TRY(drain(queue, timeout_ns));
    return sl_queue_take_fault(queue);
}

sl_status sl_list_run(sl_list *list) {
    SL_TRY(sl_list_observe(list));
    sl_queue *queue;
    SL_TRY(sl_queue_create(NULL, list->device, &queue));
    sl_status status = sl_queue_submit(queue, &list, 1);
    if (status == SL_OK)
        status = sl_queue_wait(queue, SL_FOREVER);
    sl_queue_destroy(queue);
    return status;
}

static bool belongs(const sl_queue *queue, const sl_context *context, const sl_device *device) {
    return queue->fork_depth == sl_fork_depth() &&
           (context ? queue->context == context : queue->stream->device == device);
}

/* The event that holds a destroyed queue may never be set, so this gives SL_NOT_READY for one that has stalled. */
static sl_status drain_destroyed(sl_queue *queue) {
    sl_goal goal = {0};
    SL_TRY(sl_queue_mark(queue, &goal.point));
    sl_status status = SL_NOT_READY;
    while (status == SL_NOT_READY && !sl_queue_is_stalled(queue))
        status = pursue(goal, STALL_CHECK_NS);
    return status;
}

/* One of them may release another, so this goes on until a whole round has brought no change. */
static sl_status drain_all_destroyed(const sl_context *context, const sl_device *device) {
    for (uint64_t before = UINT64_MAX;;) {
        uint64_t steps = 0;
        bool stalled = false;
        for (sl_queue *queue = sl_queues(); queue; queue = queue->older) {
            if (!belongs(queue, context, device) || queue->taken)
                continue;
            sl_status status = drain_destroyed(queue);
            if (status != SL_OK && status != SL_NOT_READY)
                return status;
            stalled |= status == SL_NOT_READY;
            steps += queue->reached;
        }
        if (!stalled || steps == before)
            return SL_OK;
        before = steps;
    }
}

sl_status sl_queues_wait(const sl_context *context, const sl_device *device) {
    for (sl_queue *queue = sl_queues(); queue; queue = queue->older)
        if (belongs(queue, context, device) && queue->taken)
            SL_TRY(drain(queue, SL_FOREVER));
    return drain_all_destroyed(context, device);
}

void sl_queues_abandon(const sl_context *context) {
    for (sl_queue *queue = sl_queues(); queue; queue = queue->older)
        if (belongs(queue, context, NULL))
            sl_queue_abandon(queue);
}

void sl_queues_observe(const sl_context *context) {
    for (sl_queue *queue = sl_queues(); queue; queue = queue->older)
        if (belongs(queue, context, NULL) && !queue->jammed)
            (void)sl_queue_mark(queue, &(sl_point){0}); /* Without the mark, the next wait lets go. */
}

sl_status sl_queues_check(const sl_context *context, const sl_device *device) {
    for (sl_queue *queue = sl_queues(); queue; queue = queue->older)
        if (belongs(queue, context, device) && queue->fault == SL_DEVICE_LOST)
            return sl_queue_take_fault(queue);
    return SL_OK;
}
