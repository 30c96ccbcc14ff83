/* Queues, lists, events and fences. */
#include "ze/objects.h"

#include <pthread.h>
#include <unistd.h>

enum { ITEMS = 4096, BYTES = 4 * ITEMS };

static void a_held_queue_blocks_neither_the_caller_nor_other_queues(void **state) {
    sl_test *test = *state;
    uint32_t *held = sl_test_alloc(test, BYTES), *other = sl_test_alloc(test, BYTES);
    ze_kernel_handle_t kernel = new_increment(test, held);
    ze_event_handle_t gate = new_event(test, 0), done = new_event(test, 0);
    ze_command_list_handle_t lists[40];
    for (size_t i = 0; i < SL_COUNT(lists); i++) {
        lists[i] = new_immediate_list(test);
        ZE_OK(zeCommandListAppendWaitOnEvents(lists[i], 1, &gate));
    }
    append_increment(lists[0], kernel, ITEMS, done, NULL);
    append_increment(test->list, new_increment(test, other), ITEMS, NULL, NULL);
    assert_all(other, ITEMS, 1);
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventHostSynchronize(done, MILLISECOND));
    ZE_EXPECT(ZE_RESULT_NOT_READY, DIRECT(test, zeCommandListHostSynchronize)(lists[1], 0));
    assert_all(held, ITEMS, 0);
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeEventHostReset(gate));
    for (size_t i = 0; i < SL_COUNT(lists); i++)
        ZE_OK(DIRECT(test, zeCommandListHostSynchronize)(lists[i], FOREVER));
    ZE_OK(zeEventQueryStatus(done));
    assert_all(held, ITEMS, 1);
}

/* The kernel cannot end until the host, back from the append and from a timed wait, lets it. */
static void a_running_kernel_leaves_the_caller_free(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel =
        new_kernel(test, "kernel void spin(global uint *go) { while (!atomic_or(go, 0)) {} }", "spin");
    if (!test->is_cpu)
        skip(); /* A GPU's atomics on host memory are not atomic with the host's stores. */
    _Atomic uint32_t *go = sl_test_alloc(test, sizeof *go);
    SL_TEST_ARGS(kernel, SL_ARG(go));
    ze_event_handle_t done = new_event(test, 0);
    ZE_OK(
        zeCommandListAppendLaunchKernel(new_immediate_list(test), kernel, &(ze_group_count_t){1, 1, 1}, done, 0, NULL));
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventHostSynchronize(done, 2 * MILLISECOND));
    *go = 1;
    while (zeEventQueryStatus(done) == ZE_RESULT_NOT_READY) {
    }
    ZE_OK(zeEventQueryStatus(done));
}

/* Once with every wait submitted after its signal, and once before. */
static void events_order_work_across_queues(void **state) {
    sl_test *test = *state;
    enum { STEPS = 50 };
    for (int backwards = 0; backwards < 2; backwards++) {
        uint32_t *data = sl_test_alloc(test, BYTES);
        ze_kernel_handle_t kernel = new_increment(test, data);
        ze_event_handle_t events[STEPS];
        for (int i = 0; i < STEPS; i++)
            events[i] = new_event(test, 0);
        ze_command_list_handle_t lists[2] = {new_immediate_list(test), new_immediate_list(test)};
        for (int n = 0; n < STEPS; n++) {
            int i = backwards ? n % (STEPS / 2) * 2 + (n < STEPS / 2) : n;
            append_increment(lists[i % 2], kernel, ITEMS, events[i], i ? events[i - 1] : NULL);
        }
        ZE_OK(zeEventHostSynchronize(events[STEPS - 1], FOREVER));
        for (int i = 0; i < STEPS; i++)
            ZE_OK(zeEventQueryStatus(events[i]));
        assert_all(data, ITEMS, STEPS);
    }
}

static void closed_lists_run_afresh_every_time(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES);
    ze_kernel_handle_t kernel = new_increment(test, data);
    ze_event_handle_t gate = new_event(test, 0), middle = new_event(test, 0);
    ze_command_list_handle_t lists[2] = {new_list(test), new_list(test)};
    append_increment(lists[0], kernel, ITEMS, middle, gate);
    ZE_OK(zeCommandListAppendEventReset(lists[0], gate));
    for (int i = 0; i < 3; i++)
        append_increment(lists[1], kernel, ITEMS, NULL, i ? NULL : middle);
    ze_command_queue_handle_t queue = new_queue(test);
    ze_fence_handle_t fence = new_fence(test, queue);
    ZE_OK(zeCommandListClose(lists[0]));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandQueueExecuteCommandLists(queue, 2, lists, fence));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandListAppendSignalEvent(lists[0], gate));
    ZE_OK(zeCommandListClose(lists[1]));
    for (uint32_t run = 1; run <= 200; run++) {
        ZE_OK(zeCommandQueueExecuteCommandLists(queue, 2, lists, fence));
        ZE_EXPECT(ZE_RESULT_NOT_READY, zeFenceQueryStatus(fence));
        ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventQueryStatus(middle));
        ZE_OK(zeEventHostSignal(gate));
        ZE_OK(zeFenceHostSynchronize(fence, run % 2 ? FOREVER : FOREVER - 1));
        assert_all(data, ITEMS, 4 * run);
        ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventQueryStatus(gate));
        ZE_OK(zeFenceReset(fence));
        ZE_OK(zeEventHostReset(middle));
    }
}

static void work_outlives_the_handles_that_made_it(void **state) {
    sl_test *test = *state, maker = *test;
    maker.objects = NULL;
    uint32_t *data = sl_test_alloc(test, BYTES);
    ze_event_handle_t gate = new_event(test, 0), done = new_event(test, 0);
    append_increment(new_immediate_list(&maker), new_increment(&maker, data), ITEMS, done, gate);
    sl_test_clear(&maker);
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeEventHostSynchronize(done, FOREVER));
    assert_all(data, ITEMS, 1);
}

static void a_destroyed_list_that_waits_for_ever_blocks_no_free(void **state) {
    sl_test *test = *state, maker = *test;
    maker.objects = NULL;
    uint32_t *data = sl_test_alloc(test, 256 * BYTES);
    ze_kernel_handle_t kernel = new_increment(test, data);
    ze_event_handle_t ran = new_event(test, 0);
    ze_command_list_handle_t first = new_immediate_list(&maker), second = new_immediate_list(&maker);
    append_increment(second, kernel, 256 * ITEMS, new_event(test, 0), ran);
    append_increment(second, kernel, 256 * ITEMS, NULL, new_event(&maker, 0));
    append_increment(first, kernel, 256 * ITEMS, ran, NULL);
    sl_test_clear(&maker);
    void *memory;
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, 1, 0, &memory));
    ze_memory_free_ext_desc_t blocking = {ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
                                          .freePolicy = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE};
    ZE_OK(DIRECT(test, zeMemFreeExt)(test->context, &blocking, memory));
    assert_all(data, (size_t)256 * ITEMS, 2);
}

static void timestamps_share_one_clock(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_increment(test, sl_test_alloc(test, 256 * BYTES));
    ze_event_handle_t event = new_event(test, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    ze_kernel_timestamp_result_t times, *copy = sl_test_alloc(test, 2 * sizeof times);
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventQueryKernelTimestamp(event, &times));
    uint64_t host, before, after, *written = sl_test_alloc(test, sizeof *written);
    ZE_OK(zeDeviceGetGlobalTimestamps(test->device, &host, &before));
    append_increment(test->list, kernel, 256 * ITEMS, event, NULL);
    ZE_OK(zeCommandListAppendWriteGlobalTimestamp(test->list, written, NULL, 0, NULL));
    ZE_OK(
        zeCommandListAppendQueryKernelTimestamps(test->list, 1, &event, copy, &(size_t){sizeof times}, NULL, 0, NULL));
    ZE_OK(zeDeviceGetGlobalTimestamps(test->device, &host, &after));
    ZE_OK(zeEventQueryKernelTimestamp(event, &times));
    assert_memory_equal(&copy[1], &times, sizeof times);
    uint64_t slack = test->is_cpu ? 0 : MILLISECOND; /* A GPU's own clock is only calibrated against the host's. */
    assert_in_range(times.global.kernelStart, before - slack, times.global.kernelEnd - 1);
    assert_in_range(*written, times.global.kernelEnd - slack, after);
}

enum { THREADS = 8, ROUNDS = 300 };

typedef struct {
    sl_test test;
    ze_kernel_handle_t kernel;
    uint32_t *data;
    ze_command_list_handle_t list;
    ze_event_handle_t event;
    uint32_t failures;
} client;

/* cmocka's assertions are for the main thread. */
static void *run_client(void *data) {
    client *self = data;
    for (int round = 0; round < ROUNDS; round++) {
        void *passing;
        self->failures += try_memory(&self->test, ZE_MEMORY_TYPE_DEVICE, 64, 0, &passing) ||
                          zeCommandListAppendLaunchKernel(self->list, self->kernel,
                                                          &(ze_group_count_t){ITEMS / 64, 1, 1}, NULL, 0, NULL) ||
                          zeCommandListAppendMemoryCopy(self->list, passing, self->data, 64, self->event, 0, NULL) ||
                          zeEventHostSynchronize(self->event, round % 2 ? FOREVER : FOREVER - 1) ||
                          zeEventHostReset(self->event) || zeMemFree(self->test.context, passing);
    }
    return NULL;
}

static void threads_share_a_context_and_a_module(void **state) {
    sl_test *test = *state;
    ze_module_handle_t module = sl_test_build(test,
                                              "kernel void add(global uint *p) { for (uint i = 0; i <= "
                                              "p[get_global_id(0)] >> 30; i++) p[get_global_id(0)]++; }",
                                              NULL);
    client clients[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        clients[i] = (client){*test,
                              sl_test_kernel(test, module, "add"),
                              sl_test_alloc(test, BYTES),
                              new_immediate_list(test),
                              new_event(test, 0),
                              0};
        SL_TEST_ARGS(clients[i].kernel, SL_ARG(clients[i].data));
        ZE_OK(zeKernelSetGroupSize(clients[i].kernel, 64, 1, 1));
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_client, &clients[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(clients[i].failures, 0);
        assert_all(clients[i].data, ITEMS, ROUNDS);
    }
}

static void *signal_event(void *event) {
    usleep(1000);
    zeEventHostSignal(event);
    return NULL;
}

/* The first wait leaves a listener, so that setting the event ends in a system call. Meanwhile a block of some size
 * takes over the event's memory, where a late unlock would show. */
static void a_waiter_may_destroy_an_event_that_the_host_has_just_set(void **state) {
    sl_test *test = *state;
    for (int round = 0; round < 200; round++) {
        sl_test maker = *test;
        maker.objects = NULL;
        ze_event_handle_t event = new_event(&maker, 0);
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, signal_event, event), 0);
        for (uint64_t timeout = MILLISECOND / 5; zeEventHostSynchronize(event, timeout) == ZE_RESULT_NOT_READY;)
            timeout = 0;
        sl_test_clear(&maker);
        uint32_t *blocks[16 * 16]; /* Of each size, more than malloc keeps at hand. */
        for (size_t i = 0; i < SL_COUNT(blocks); i++)
            blocks[i] = memset(malloc(i % 16 * 16 + 24), 1, i % 16 * 16 + 24);
        pthread_join(thread, NULL);
        for (size_t i = 0; i < SL_COUNT(blocks); i++) {
            assert_all(blocks[i], i % 16 * 4 + 6, 0x01010101);
            free(blocks[i]);
        }
    }
}

static void a_submission_arms_a_fence_that_was_left_set(void **state) {
    sl_test *test = *state;
    void *memory;
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, 1, 0, &memory));
    ze_event_handle_t gate = new_event(test, 0);
    ze_command_list_handle_t list = new_list(test);
    ZE_OK(zeCommandListAppendMemoryFill(list, memory, "", 1, 1, NULL, 1, &gate));
    ZE_OK(zeCommandListClose(list));
    ze_command_queue_handle_t queue = new_queue(test);
    ze_fence_handle_t fence = new_fence(test, queue);
    for (int run = 0; run < 2; run++) {
        ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
        ZE_EXPECT(ZE_RESULT_NOT_READY, zeFenceQueryStatus(fence));
        ZE_OK(zeEventHostSignal(gate));
        ZE_OK(zeFenceHostSynchronize(fence, FOREVER));
        ZE_OK(zeEventHostReset(gate));
    }
    /* One that is refused leaves the fence as it was. */
    ZE_OK(zeCommandListReset(list));
    ZE_OK(zeMemFree(test->context, memory));
    ZE_OK(try_memory(test, ZE_MEMORY_TYPE_DEVICE, 1, 0, &memory));
    ZE_OK(zeCommandListAppendMemoryFill(list, memory, "", 1, 1, NULL, 0, NULL));
    ZE_OK(zeCommandListClose(list));
    ZE_OK(zeMemFree(test->context, memory));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
    ZE_OK(zeFenceQueryStatus(fence));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(a_held_queue_blocks_neither_the_caller_nor_other_queues),
        SL_TEST(a_running_kernel_leaves_the_caller_free),
        SL_TEST(events_order_work_across_queues),
        SL_TEST(closed_lists_run_afresh_every_time),
        SL_TEST(work_outlives_the_handles_that_made_it),
        SL_TEST(a_destroyed_list_that_waits_for_ever_blocks_no_free),
        SL_TEST(timestamps_share_one_clock),
        SL_TEST(threads_share_a_context_and_a_module),
        SL_TEST(a_waiter_may_destroy_an_event_that_the_host_has_just_set),
        SL_TEST(a_submission_arms_a_fence_that_was_left_set),
    };
    return SL_TEST_MAIN(tests);
}
