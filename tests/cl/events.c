/* Order in queues, events, callbacks and profiling. */
#include "client.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUT_OF_ORDER = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, LARGE = 8 << 20 };

static cl_event fill(cl_command_queue queue, cl_mem buffer, cl_int value, cl_event after) {
    cl_event event;
    size_t size = INFO(size_t, clGetMemObjectInfo, buffer, CL_MEM_SIZE);
    OK(clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, size, after != NULL, after ? &after : NULL, &event));
    return keep_event(event);
}

static cl_int wait_for(cl_event event) {
    return clWaitForEvents(1, &event);
}

TEST(a_user_event_holds_one_queue_only) {
    cl_mem buffer = make_buffer(4, &(cl_int){1});
    cl_event start = make_user_event(), held = fill(make_queue(cl.device, 0), buffer, 2, start);
    assert_int_equal(first_int(buffer), 1);
    assert_true(status_of(held) > CL_RUNNING);
    EXPECT(CL_INVALID_VALUE, clSetUserEventStatus(start, CL_RUNNING));
    EXPECT(CL_INVALID_EVENT, clSetUserEventStatus(held, CL_COMPLETE));
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    EXPECT(CL_INVALID_OPERATION, clSetUserEventStatus(start, CL_COMPLETE));
    OK(wait_for(held));
    assert_int_equal(first_int(buffer), 2);
    EXPECT(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(cl.queue, 1, NULL, NULL));
    EXPECT(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(cl.queue, 1, (cl_event *)&buffer, NULL));
}

TEST(a_failed_event_ends_what_waits_for_it_and_nothing_earlier_or_later) {
    for (cl_command_queue_properties flags = 0; flags <= OUT_OF_ORDER; flags++) {
        cl_command_queue queue = make_queue(cl.device, flags);
        cl_mem buffer = make_buffer(4, &(cl_int){1}), large = make_buffer(LARGE, NULL);
        cl_event start = make_user_event(), earlier = fill(queue, large, 5, NULL),
                 ended = fill(queue, buffer, 2, start);
        OK(clSetUserEventStatus(start, -1234));
        OK(wait_for(fill(queue, large, 6, earlier)));
        EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, wait_for(ended));
        assert_true(status_of(start) == -1234 && status_of(ended) < 0 && status_of(earlier) == CL_COMPLETE);
        EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
               clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &(cl_int){3}, 1, &ended, NULL));
        OK(clFinish(queue));
        assert_true(first_int(buffer) == 1 && first_int(large) == 6);
    }
}

TEST(out_of_order_commands_overtake_up_to_a_barrier) {
    cl_command_queue queue = make_queue(cl.device, OUT_OF_ORDER);
    cl_mem buffer = make_buffer(4, NULL), other = make_buffer(4, NULL);
    cl_event start = make_user_event(), marker;
    fill(queue, buffer, 1, start);
    OK(clEnqueueMarker(queue, &marker));
    OK(wait_for(fill(queue, buffer, 2, NULL)));
    assert_true(status_of(keep_event(marker)) > CL_RUNNING);
    OK(clEnqueueBarrier(queue));
    OK(clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 4, NO_EVENTS));
    assert_int_equal(first_int(buffer), 2);
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    OK(clFinish(queue));
    assert_true(status_of(marker) == CL_COMPLETE && first_int(other) == 1);
}

TEST(a_long_chain_runs_after_its_queue_is_released) {
    enum { LINKS = 30000 };
    cl_command_queue queue = clCreateCommandQueue(cl.context, cl.device, OUT_OF_ORDER, NULL);
    cl_mem buffer = make_buffer(4, NULL);
    cl_event start = make_user_event(), last = start;
    OK(clRetainEvent(last));
    for (cl_int i = 1; i <= LINKS; i++) {
        cl_event before = last;
        OK(clEnqueueFillBuffer(queue, buffer, &i, 4, 0, 4, 1, &before, &last));
        OK(clReleaseEvent(before));
    }
    OK(clReleaseCommandQueue(queue));
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    OK(wait_for(keep_event(last)));
    assert_int_equal(first_int(buffer), LINKS);
}

typedef struct {
    atomic_int calls;
    cl_int status, codes;
    cl_mem buffer;
    cl_event next;
} witness;

static void record([[maybe_unused]] cl_event event, cl_int status, void *data) {
    witness *seen = data;
    seen->status = status;
    seen->calls++;
}

static void meddle(cl_event event, cl_int status, void *data) {
    witness *seen = data;
    cl_command_type type = 0;
    seen->codes |= clReleaseEvent(event);
    seen->codes |= clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    seen->codes |= clEnqueueWriteBuffer(cl.queue, seen->buffer, CL_TRUE, 0, sizeof type, &type, NO_EVENTS);
    seen->codes |= clSetUserEventStatus(seen->next, CL_COMPLETE);
    record(event, status, data);
}

TEST(a_callback_may_enqueue_signal_and_release) {
    witness seen = {.buffer = make_buffer(LARGE, NULL), .next = make_user_event()};
    cl_event start = make_user_event(), event;
    OK(clEnqueueFillBuffer(cl.queue, seen.buffer, "x", 1, 0, LARGE, 1, &start, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, meddle, &seen));
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    OK(wait_for(seen.next));
    await_count(&seen.calls, 1);
    assert_true(seen.codes == CL_SUCCESS && seen.status == CL_COMPLETE);
    assert_int_equal(first_int(seen.buffer), CL_COMMAND_FILL_BUFFER);
}

TEST(callbacks_come_once_for_each_status_also_late_or_on_failure) {
    cl_event done = fill(cl.queue, make_buffer(4, NULL), 1, NULL), failing = make_user_event();
    OK(wait_for(done));
    witness late[CL_SUBMITTED + 1] = {0}, failed = {0};
    OK(clSetEventCallback(failing, CL_COMPLETE, record, &failed));
    for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        OK(clSetEventCallback(done, status, record, &late[status]));
    EXPECT(CL_INVALID_VALUE, clSetEventCallback(done, CL_QUEUED, record, NULL));
    OK(clSetUserEventStatus(failing, -7));
    await_count(&failed.calls, 1);
    assert_int_equal(failed.status, -7);
    for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        assert_true(late[status].calls == 1 && late[status].status == status);
}

TEST(profiles_on_the_clock_of_the_host) {
    cl_command_queue queue = make_queue(cl.device, CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = make_buffer(LARGE, NULL);
    cl_ulong before, released, time;
    OK(clGetHostTimer(cl.device, &before));
    cl_event start = make_user_event(), timed = fill(queue, buffer, 1, start), plain = fill(cl.queue, buffer, 1, timed);
    EXPECT(CL_PROFILING_INFO_NOT_AVAILABLE, clGetEventProfilingInfo(timed, CL_PROFILING_COMMAND_END, 8, &time, NULL));
    OK(clGetHostTimer(cl.device, &released));
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    OK(wait_for(plain));
    EXPECT(CL_PROFILING_INFO_NOT_AVAILABLE, clGetEventProfilingInfo(plain, CL_PROFILING_COMMAND_END, 8, &time, NULL));
    for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; name++) {
        time = INFO(cl_ulong, clGetEventProfilingInfo, timed, name);
        assert_true(name == CL_PROFILING_COMMAND_END ? time > SL_MAX(before, released) : time >= before);
        before = time;
    }
}

enum { THREADS = 4, ROUNDS = 300 };

/* Gives null if every value came back. */
static void *write_and_read_back(void *queue) {
    cl_mem buffer = clCreateBuffer(cl.context, 0, 1 << 18, NULL, NULL);
    cl_int wrong = 0;
    for (cl_int i = 0, back = -1; i < ROUNDS; i++) {
        cl_event gate = clCreateUserEvent(cl.context, NULL), filled;
        wrong |= clEnqueueFillBuffer(queue, buffer, &i, 4, 0, 1 << 18, 1, &gate, &filled);
        wrong |= clSetUserEventStatus(gate, CL_COMPLETE);
        wrong |= clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1 << 17, 4, &back, 1, &filled, NULL);
        wrong |= (back != i) | clReleaseEvent(filled) | clReleaseEvent(gate) | (i % 16 ? 0 : clFinish(queue));
    }
    return wrong | clReleaseMemObject(buffer) ? queue : NULL;
}

TEST(threads_share_a_queue) {
    for (cl_command_queue_properties flags = 0; flags <= OUT_OF_ORDER; flags++) {
        cl_command_queue queue = make_queue(cl.device, flags);
        pthread_t threads[THREADS];
        void *faults[THREADS];
        for (int i = 0; i < THREADS; i++)
            OK(pthread_create(&threads[i], NULL, write_and_read_back, queue));
        for (int i = 0; i < THREADS; i++)
            OK(pthread_join(threads[i], &faults[i]));
        for (int i = 0; i < THREADS; i++)
            assert_null(faults[i]);
    }
}

TEST(a_child_process_gets_an_error_from_the_queues_of_its_parent) {
    cl_command_queue unordered = make_queue(cl.device, OUT_OF_ORDER);
    pid_t child = fork();
    if (!child)
        _exit(clFinish(cl.queue) != CL_OUT_OF_RESOURCES || clFinish(unordered) != CL_OUT_OF_RESOURCES);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    OK(clFinish(unordered));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(a_user_event_holds_one_queue_only),
        CL_TEST(a_failed_event_ends_what_waits_for_it_and_nothing_earlier_or_later),
        CL_TEST(out_of_order_commands_overtake_up_to_a_barrier),
        CL_TEST(a_long_chain_runs_after_its_queue_is_released),
        CL_TEST(a_callback_may_enqueue_signal_and_release),
        CL_TEST(callbacks_come_once_for_each_status_also_late_or_on_failure),
        CL_TEST(profiles_on_the_clock_of_the_host),
        CL_TEST(threads_share_a_queue),
        CL_TEST(a_child_process_gets_an_error_from_the_queues_of_its_parent),
    };
    return CL_TEST_MAIN(tests);
}
