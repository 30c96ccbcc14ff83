/* Counter-based events. */
#include "ze/objects.h"

#include <stdatomic.h>

enum { ITEMS = 4096, BYTES = 4 * ITEMS };

static void assert_pending(ze_event_handle_t event) {
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventHostSynchronize(event, MILLISECOND));
}

static void waits_keep_the_use_that_they_were_appended_for(sl_test *test, ze_event_handle_t event) {
    uint32_t *data = sl_test_alloc(test, BYTES);
    ze_kernel_handle_t kernel = new_increment(test, data);
    ze_event_handle_t early = new_event(test, 0), late = new_event(test, 0), followed = new_event(test, 0);
    ZE_OK(zeEventQueryStatus(event));
    ZE_OK(zeCommandListAppendWaitOnEvents(test->list, 1, &event));
    append_increment(new_immediate_list(test), kernel, ITEMS, event, early);
    assert_pending(event);
    append_increment(new_immediate_list(test), kernel, ITEMS, followed, event);
    ZE_OK(zeCommandListAppendSignalEvent(test->list, event));
    ZE_OK(zeEventQueryStatus(event));
    assert_pending(followed);
    append_increment(new_immediate_list(test), kernel, ITEMS, event, late);
    ZE_OK(zeEventHostSignal(early));
    ZE_OK(zeEventHostSynchronize(followed, FOREVER));
    assert_all(data, ITEMS, 2);
    assert_pending(event);
    ZE_OK(zeEventHostSignal(late));
    ZE_OK(zeEventHostSynchronize(event, FOREVER));
    assert_all(data, ITEMS, 3);
}

static void an_event_stands_for_its_latest_use(void **state) {
    waits_keep_the_use_that_they_were_appended_for(*state, new_counted_event(*state, 0, NULL));
}

static void so_does_one_from_a_pool(void **state) {
    sl_test *test = *state;
    ze_event_pool_counter_based_exp_desc_t counted = {.stype = ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC};
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    ZE_OK(zeEventPoolCreate(test->context,
                            &(ze_event_pool_desc_t){ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .pNext = &counted, .count = 1},
                            0, NULL, &pool));
    ZE_OK(zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &event));
    waits_keep_the_use_that_they_were_appended_for(test, event);
    ZE_OK(zeEventDestroy(event));
    ZE_OK(zeEventPoolDestroy(pool));
}

static void one_event_chains_work_across_lists(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES);
    ze_kernel_handle_t kernel = new_increment(test, data);
    ze_event_handle_t event = new_counted_event(test, 0, NULL);
    ze_command_list_handle_t lists[] = {new_immediate_list(test), new_immediate_list(test), new_immediate_list(test)};
    for (int i = 0; i < 300; i++)
        append_increment(lists[i % 3], kernel, ITEMS, event, event);
    ZE_OK(zeEventHostSynchronize(event, FOREVER));
    assert_all(data, ITEMS, 300);
}

static void each_run_of_a_regular_list_sets_it_afresh(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES);
    ze_kernel_handle_t kernel = new_increment(test, data);
    ze_event_handle_t gate = new_event(test, 0);
    ze_event_handle_t middle = new_counted_event(test, ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE, NULL);
    ze_event_handle_t done = new_counted_event(test, ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE, NULL);
    ze_command_list_handle_t lists[] = {new_list(test), new_mutable_list(test)};
    ze_command_queue_handle_t queues[] = {new_queue(test), new_queue(test)};
    append_increment(lists[0], kernel, ITEMS, middle, gate);
    append_increment(lists[1], kernel, ITEMS, done, middle);
    ZE_OK(zeCommandListClose(lists[0]));
    ZE_OK(zeCommandListClose(lists[1]));
    assert_pending(middle);
    for (uint32_t run = 1; run <= 4; run++) {
        for (uint32_t i = 0; i < 2; i++) /* Before the first run, a wait may be submitted ahead of its signal. */
            ZE_OK(zeCommandQueueExecuteCommandLists(queues[i ^ (run == 1)], 1, &lists[i ^ (run == 1)], NULL));
        assert_pending(middle);
        assert_pending(done);
        ZE_OK(zeEventHostSignal(gate));
        ZE_OK(zeEventHostSynchronize(done, FOREVER));
        assert_all(data, ITEMS, 2 * run);
        ZE_OK(zeEventHostReset(gate));
        ZE_OK(zeCommandListAppendSignalEvent(test->list, middle));
    }
}

static void each_use_has_its_own_timestamps(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_increment(test, sl_test_alloc(test, BYTES));
    ze_event_handle_t event = new_counted_event(test, ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP, NULL);
    ze_event_handle_t gate = new_event(test, 0);
    ze_kernel_timestamp_result_t first, second, *copy = sl_test_alloc(test, sizeof *copy);
    ze_command_list_handle_t reader = new_immediate_list(test);
    append_increment(test->list, kernel, ITEMS, event, NULL);
    ZE_OK(zeEventQueryKernelTimestamp(event, &first));
    ZE_OK(zeCommandListAppendQueryKernelTimestamps(reader, 1, &event, copy, NULL, NULL, 1, &gate));
    append_increment(test->list, kernel, ITEMS, event, NULL);
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeCommandListHostSynchronize(reader, FOREVER));
    assert_memory_equal(copy, &first, sizeof first);
    uint32_t count = 0;
    ZE_OK(zeEventQueryTimestampsExp(event, test->device, &count, NULL));
    assert_int_equal(count, 1);
    ZE_OK(zeEventQueryTimestampsExp(event, test->device, &count, &second));
    assert_true(second.global.kernelStart >= first.global.kernelEnd);
    ze_synchronized_timestamp_result_ext_t on_host;
    ze_event_query_kernel_timestamps_results_ext_properties_t results = {
        ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_RESULTS_EXT_PROPERTIES,
        .pSynchronizedTimestampsBuffer = &on_host};
    ZE_OK(zeEventQueryKernelTimestampsExt(event, test->device, &count, &results));
    assert_int_equal(on_host.global.kernelEnd, second.global.kernelEnd);
}

static void a_counter_in_memory_tells_when_a_use_is_over(void **state) {
    sl_test *test = *state;
    ze_event_handle_t gate = new_event(test, 0), event = new_counted_event(test, 0, NULL);
    ZE_OK(zeCommandListAppendBarrier(new_immediate_list(test), event, 1, &gate));
    uint64_t value, address, again[2];
    ZE_OK(zeEventCounterBasedGetDeviceAddress(event, &value, &address));
    ZE_OK(zeEventCounterBasedGetDeviceAddress(event, &again[0], &again[1]));
    assert_true(again[0] == value && again[1] == address);
    ze_event_counter_based_external_sync_allocation_desc_t external = {
        ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC, NULL, (uint64_t *)address,
        (uint64_t *)address, value};
    ze_event_handle_t view = new_counted_event(test, 0, &external);
    ZE_OK(zeCommandListAppendSignalEvent(test->list, event));
    ZE_OK(zeEventCounterBasedGetDeviceAddress(event, &again[0], &again[1]));
    assert_true(*(_Atomic uint64_t *)again[1] >= again[0]);
    assert_true(*(_Atomic uint64_t *)address < value);
    assert_pending(view);
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeEventHostSynchronize(view, FOREVER));
    assert_true(*(_Atomic uint64_t *)address >= value);
}

static void a_store_by_the_application_releases_a_list(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES);
    uint64_t *word = new_memory(test, ZE_MEMORY_TYPE_HOST, sizeof *word);
    *word = 6;
    ze_event_counter_based_external_sync_allocation_desc_t external = {
        ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC, NULL, word, word, 7};
    ze_event_handle_t event = new_counted_event(test, 0, &external), done = new_event(test, 0);
    append_increment(new_immediate_list(test), new_increment(test, data), ITEMS, done, event);
    assert_pending(event);
    ZE_OK(zeCommandListAppendSignalEvent(test->list, event)); /* A new use, which leaves the word alone. */
    ZE_OK(zeEventQueryStatus(event));
    assert_pending(done);
    atomic_store((_Atomic uint64_t *)word, 9);
    ZE_OK(zeEventHostSynchronize(done, FOREVER));
    assert_all(data, ITEMS, 1);
}

static void many_commands_add_up_to_one_event(void **state) {
    sl_test *test = *state;
    uint64_t *word = new_memory(test, ZE_MEMORY_TYPE_HOST, sizeof *word);
    uint32_t increment;
    ZE_OK(zeDeviceGetAggregatedCopyOffloadIncrementValue(test->device, &increment));
    ze_event_counter_based_external_aggregate_storage_desc_t sum = {
        ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC, NULL, word, 5 * increment,
        15 * increment};
    *word = sum.completionValue;
    ze_event_handle_t event = new_counted_event(test, 0, &sum), cleared = new_event(test, 0), done = new_event(test, 0);
    ZE_OK(zeEventQueryStatus(event));
    /* The wait must see the word as the fill before it leaves it. */
    ze_command_list_handle_t waiter = new_immediate_list(test);
    append_increment(waiter, new_increment(test, sl_test_alloc(test, 256 * BYTES)), 256 * ITEMS, NULL, NULL);
    ZE_OK(zeCommandListAppendMemoryFill(waiter, word, "", 1, sizeof *word, cleared, 0, NULL));
    ZE_OK(zeCommandListAppendBarrier(waiter, done, 1, &event));
    ZE_OK(zeEventHostSynchronize(cleared, FOREVER));
    for (int i = 0; i < 3; i++) {
        assert_pending(event);
        assert_pending(done);
        ZE_OK(zeCommandListAppendSignalEvent(test->list, event));
    }
    ZE_OK(zeEventHostSynchronize(done, FOREVER));
    assert_int_equal(*word, sum.completionValue);
}

static void only_commands_change_it(void **state) {
    sl_test *test = *state;
    ze_event_handle_t event = new_counted_event(test, 0, NULL);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, zeEventHostSignal(event));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, zeEventHostReset(event));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, zeCommandListAppendEventReset(test->list, event));
    char *bytes = sl_test_alloc(test, 8);
    ZE_EXPECT(ZE_RESULT_ERROR_OVERLAPPING_REGIONS,
              zeCommandListAppendMemoryCopy(test->list, bytes + 1, bytes, 4, event, 0, NULL));
    ZE_OK(zeEventQueryStatus(event));
    ze_event_counter_based_desc_t both = {ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
                                          .flags = ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP |
                                                   ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP};
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeEventCounterBasedCreate(test->context, test->device, &both, &event));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(an_event_stands_for_its_latest_use),
        SL_TEST(so_does_one_from_a_pool),
        SL_TEST(one_event_chains_work_across_lists),
        SL_TEST(each_run_of_a_regular_list_sets_it_afresh),
        SL_TEST(each_use_has_its_own_timestamps),
        SL_TEST(a_counter_in_memory_tells_when_a_use_is_over),
        SL_TEST(a_store_by_the_application_releases_a_list),
        SL_TEST(many_commands_add_up_to_one_event),
        SL_TEST(only_commands_change_it),
    };
    return SL_TEST_MAIN(tests);
}
