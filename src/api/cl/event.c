#include "api/cl/command.h"
#include "base/memory.h"
#include "core/wait.h"

static void destroy_event(void *object) {
    cl_event event = object;
    sl_event_release(event->core);
    sl_cl_drop(event->queue);
    sl_cl_drop(event->context);
}

cl_int sl_cl_event_create(cl_context context, cl_command_queue queue, cl_command_type type, cl_event *out) {
    SL_CL_CHECK(context);
    cl_event event = SL_CL_NEW(*out, destroy_event);
    if (!event)
        return sl_cl_no_memory();
    bool timed = queue && (queue->flags & CL_QUEUE_PROFILING_ENABLE);
    event->context = sl_cl_share(context);
    event->queue = queue ? sl_cl_share(queue) : NULL;
    event->type = type;
    event->queued = timed ? sl_now() : 0;
    event->verdict = CL_SUBMITTED;
    return sl_to_cl(sl_event_create(timed, &event->core));
}

cl_event clCreateUserEvent(cl_context context, cl_int *error) {
    cl_event event = NULL;
    return sl_cl_made(sl_cl_event_create(context, NULL, CL_COMMAND_USER, &event), &event, error);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
    SL_CL_CHECK(event);
    SL_CL_REQUIRE(!event->queue, CL_INVALID_EVENT, "the event is not a user event");
    SL_CL_REQUIRE(status <= CL_COMPLETE, CL_INVALID_VALUE, "status %d is not CL_COMPLETE or negative", status);
    SL_CL_REQUIRE(atomic_compare_exchange_strong(&event->verdict, &(cl_int){CL_SUBMITTED}, status),
                  CL_INVALID_OPERATION, "the user event's status has been set before");
    sl_event_conclude(event->core, status ? sl_fail(SL_ABORTED, "a user event was set to %d", status) : SL_OK);
    return CL_SUCCESS;
}

cl_int clRetainEvent(cl_event event) {
    return sl_cl_retain(event, CL_INVALID_EVENT);
}

cl_int clReleaseEvent(cl_event event) {
    return sl_cl_release(event, CL_INVALID_EVENT);
}

cl_int sl_cl_check_events(cl_uint count, const cl_event *events, cl_context context, cl_int invalid) {
    for (cl_uint i = 0; i < count; i++) {
        SL_CL_REQUIRE(sl_cl_is(events[i], CL_INVALID_EVENT), invalid, "event %u is not a valid handle", i);
        SL_CL_REQUIRE(events[i]->context == context, CL_INVALID_CONTEXT, "event %u belongs to another context", i);
    }
    return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    SL_CL_REQUIRE(count && events, CL_INVALID_VALUE, "the list of events is null or empty");
    SL_CL_CHECK(events[0]);
    SL_CL_TRY(sl_cl_check_events(count, events, events[0]->context, CL_INVALID_EVENT));
    bool failed = false;
    for (cl_uint i = 0; i < count; i++)
        failed |= sl_event_wait(events[i]->core, SL_FOREVER) != SL_OK;
    return sl_cl_tell(events[0]->context, sl_to_cl(failed ? SL_ABORTED : SL_OK));
}

/* Devices do not report that a command has started, so none is seen to be CL_RUNNING. */
static cl_int execution_status(cl_event event) {
    if (event->core->status == SL_NOT_READY) /* A caller that keeps asking learns of the end sooner from the device. */
        (void)sl_event_wait(event->core, 0);
    sl_status status = event->core->status;
    if (status == SL_NOT_READY)
        return CL_SUBMITTED;
    if (sl_checking)
        sl_check_waited();
    if (status == SL_OK)
        return CL_COMPLETE;
    return event->queue ? sl_cl_code(status) : event->verdict;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value, size_t *size_out) {
    SL_CL_CHECK(event);
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int, execution_status(event)),
        SL_CL_VALUE(CL_EVENT_COMMAND_QUEUE, cl_command_queue, event->queue),
        SL_CL_VALUE(CL_EVENT_CONTEXT, cl_context, event->context),
        SL_CL_VALUE(CL_EVENT_COMMAND_TYPE, cl_command_type, event->type),
        SL_CL_VALUE(CL_EVENT_REFERENCE_COUNT, cl_uint, event->object.client_refs),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value, size_t *size_out) {
    SL_CL_CHECK(event);
    SL_CL_REQUIRE(event->core->timed && event->core->status == SL_OK, CL_PROFILING_INFO_NOT_AVAILABLE,
                  "the event is not complete, or is not from a queue with profiling");
    /* A GPU's times are converted to the host's clock, which can put them a little early. */
    sl_interval times = sl_event_times(event->core);
    uint64_t start = SL_MAX(times.start, event->queued), end = SL_MAX(times.end, start);
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_PROFILING_COMMAND_QUEUED, cl_ulong, event->queued),
        SL_CL_VALUE(CL_PROFILING_COMMAND_SUBMIT, cl_ulong, event->queued),
        SL_CL_VALUE(CL_PROFILING_COMMAND_START, cl_ulong, start),
        SL_CL_VALUE(CL_PROFILING_COMMAND_END, cl_ulong, end),
        SL_CL_VALUE(CL_PROFILING_COMMAND_COMPLETE, cl_ulong, end),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

/* Callbacks */

typedef struct {
    sl_errand errand;
    cl_event event;
    cl_int awaited;
    void (*function)(cl_event event, cl_int status, void *data);
    void *data;
} sl_cl_callback;

static void run_callback(sl_errand *errand) {
    sl_cl_callback *callback = (sl_cl_callback *)errand;
    cl_int status = execution_status(callback->event);
    callback->function(callback->event, status < 0 ? status : callback->awaited, callback->data);
    sl_cl_drop(callback->event);
    sl_free(callback);
}

cl_int clSetEventCallback(cl_event event, cl_int awaited, void (*function)(cl_event, cl_int, void *), void *data) {
    SL_CL_CHECK(event);
    SL_CL_REQUIRE(function, CL_INVALID_VALUE, "the callback is null");
    SL_CL_REQUIRE(awaited >= CL_COMPLETE && awaited <= CL_SUBMITTED, CL_INVALID_VALUE,
                  "%d is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE", awaited);
    sl_cl_callback *callback = sl_calloc(1, sizeof *callback);
    if (!callback)
        return sl_cl_no_memory();
    *callback = (sl_cl_callback){{.run = run_callback}, sl_cl_share(event), awaited, function, data};
    /* Never on the caller's thread, which may hold a lock that the callback takes. */
    if (awaited == CL_SUBMITTED)
        sl_errand_post(&callback->errand);
    else
        sl_errand_await(&callback->errand, event->core);
    return CL_SUCCESS;
}
