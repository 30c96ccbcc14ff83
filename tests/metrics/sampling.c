/* Queries, streamers, and the way from their reports to values. */
#include "metrics/reports.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { ITEMS = 1024, RAW_BYTES = 8 << 20 };

static ze_kernel_handle_t new_counter(sl_test *test) {
    return new_increment(test, sl_test_alloc(test, ITEMS * sizeof(uint32_t)));
}

static uint64_t now_of(zet_metric_group_handle_t group) {
    uint64_t global, now;
    ZE_OK(zetMetricGroupGetGlobalTimestampsExp(group, true, &global, &now));
    return now;
}

static void a_list_recorded_earlier_is_measured_at_each_run(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, ITEMS * sizeof *data), *copy = sl_test_alloc(test, ITEMS * sizeof *data);
    ze_kernel_handle_t kernel = new_increment(test, data);
    zet_metric_group_handle_t group = find_group(test, "KernelCounts");
    zet_metric_query_handle_t query = new_query(test, group);
    ze_event_handle_t timed = new_event(test, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    ze_command_list_handle_t list = new_list(test);
    append_increment(list, kernel, ITEMS, NULL, NULL);
    ZE_OK(zetCommandListAppendMetricQueryBegin(list, query));
    for (int i = 0; i < 10; i++)
        append_increment(list, kernel, ITEMS, i == 5 ? timed : NULL, NULL);
    ZE_OK(zeCommandListAppendMemoryCopy(list, copy, data, ITEMS * sizeof *data, NULL, 0, NULL));
    ZE_OK(zetCommandListAppendMetricQueryEnd(list, query, NULL, 0, NULL));
    ZE_OK(zetCommandListAppendMetricMemoryBarrier(list));
    ZE_OK(zeCommandListClose(list));
    for (uint32_t run = 1; run <= 6; run++) {
        ZE_OK(try_activating(test, (group_list){run >= 3 && run <= 5, {group}}));
        ZE_OK(zeEventHostReset(timed));
        run_list(test, list);
        assert_all(copy, ITEMS, 11 * run);
        if (run < 3 || run > 5) {
            ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zetMetricQueryGetData(query, &(size_t){4096}, (uint8_t *)copy));
            continue;
        }
        reports counts = read_query(test, group, query);
        assert_total(counts, "Launches", 10);
        assert_total(counts, "GlobalBytesStored", 10 * 4 * ITEMS);
        ze_kernel_timestamp_result_t times;
        ZE_OK(zeEventQueryKernelTimestamp(timed, &times));
        assert_in_range(times.global.kernelStart, total_of(counts, "QueryBeginTime") - MILLISECOND,
                        times.global.kernelEnd);
    }
}

static void a_query_has_the_times_of_its_launches(void **state) {
    sl_test *test = *state;
    zet_metric_group_handle_t group = activate(test, "ComputeBasic", NULL);
    ze_kernel_handle_t kernel = new_counter(test);
    uint64_t before = now_of(group);
    reports times = measure(test, group, kernel, (sl_dim){.x = ITEMS}, (sl_dim){.x = 64});
    assert_in_range(total_of(times, "QueryBeginTime"), before, now_of(group) - total_of(times, "GpuTime"));
    assert_in_range(total_of(times, "BusyTime"), 1, total_of(times, "GpuTime"));
    assert_in_range(total_of(times, "KernelTime"), 1, total_of(times, "GpuTime"));
    assert_true(value_in(times, 0, "GpuBusy").fp64 > 0 && value_in(times, 0, "GpuBusy").fp64 <= 100);
}

static void a_query_leaves_other_queues_out(void **state) {
    sl_test *test = *state;
    zet_metric_group_handle_t group = activate(test, "KernelCounts", NULL);
    zet_metric_query_handle_t own = new_query(test, group), across = new_query(test, group);
    ze_kernel_handle_t kernel = new_counter(test);
    ze_command_list_handle_t other = new_immediate_list(test);
    ZE_OK(zetCommandListAppendMetricQueryBegin(test->list, own));
    ZE_OK(zetCommandListAppendMetricQueryBegin(test->list, across));
    append_increment(test->list, kernel, 128, NULL, NULL);
    append_increment(other, kernel, 512, NULL, NULL);
    ZE_OK(zetCommandListAppendMetricQueryEnd(other, across, NULL, 0, NULL));
    ZE_OK(zeCommandListHostSynchronize(other, FOREVER));
    ZE_OK(zetCommandListAppendMetricQueryEnd(test->list, own, NULL, 0, NULL));
    assert_total(read_query(test, group, own), "GlobalBytesLoaded", 4 * 128);
    assert_total(read_query(test, group, across), "GlobalBytesLoaded", 4 * (128 + 512));
}

static void indirect_launches_count_as_they_ran(void **state) {
    sl_test *test = *state;
    zet_metric_group_handle_t group = activate(test, "KernelCounts", NULL);
    zet_metric_query_handle_t query = new_query(test, group);
    ze_kernel_handle_t kernel = new_counter(test), kernels[] = {kernel, kernel, kernel};
    ze_group_count_t *sizes =
        sl_test_copy(test, (ze_group_count_t[]){{3, 1, 1}, {0, 1, 1}, {5, 1, 1}}, 3 * sizeof *sizes);
    uint32_t *launches = sl_test_copy(test, &(uint32_t){3}, sizeof *launches);
    ZE_OK(zetCommandListAppendMetricQueryBegin(test->list, query));
    ZE_OK(zeCommandListAppendLaunchMultipleKernelsIndirect(test->list, 3, kernels, launches, sizes, NULL, 0, NULL));
    ZE_OK(zetCommandListAppendMetricQueryEnd(test->list, query, NULL, 0, NULL));
    reports counts = read_query(test, group, query);
    assert_total(counts, "Launches", 2);
    assert_total(counts, "WorkGroups", 8);
    assert_total(counts, "GlobalBytesStored", 8 * 64 * 4);
}

static void a_query_is_not_ready_before_its_end(void **state) {
    sl_test *test = *state;
    zet_metric_group_handle_t group = activate(test, "ComputeBasic", NULL);
    zet_metric_query_handle_t query = new_query(test, group);
    ze_event_handle_t gate = new_event(test, 0), done = new_counted_event(test, 0, NULL);
    ze_command_list_handle_t list = new_immediate_list_as(
        test, (ze_command_queue_desc_t){ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER});
    ZE_OK(zetCommandListAppendMetricQueryBegin(list, query));
    append_increment(list, new_counter(test), ITEMS, done, gate);
    ZE_OK(zetCommandListAppendMetricQueryEnd(list, query, done, 0, NULL));
    uint8_t raw[4096];
    ZE_EXPECT(ZE_RESULT_NOT_READY, zetMetricQueryGetData(query, &(size_t){sizeof raw}, raw));
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeEventHostSynchronize(done, FOREVER));
    assert_total(read_query(test, group, query), "WorkItems", ITEMS);
    ZE_OK(zetMetricQueryReset(query));
    ZE_EXPECT(ZE_RESULT_NOT_READY, zetMetricQueryGetData(query, &(size_t){sizeof raw}, raw));
}

typedef struct {
    ze_command_list_handle_t list;
    ze_kernel_handle_t kernel;
    _Atomic uint32_t *busy;
} launcher;

enum { LAUNCHERS = 3, LAUNCHES = 2000 };

static void *launch_many(void *data) {
    const launcher *self = data;
    for (int i = 0; i < LAUNCHES; i++)
        append_increment(self->list, self->kernel, ITEMS, NULL, NULL);
    ZE_OK(zeCommandListHostSynchronize(self->list, FOREVER));
    --*self->busy;
    return NULL;
}

static void groups_change_while_threads_launch(void **state) {
    sl_test *test = *state;
    group_list all = all_groups(test);
    _Atomic uint32_t busy = LAUNCHERS;
    launcher launchers[LAUNCHERS];
    pthread_t threads[LAUNCHERS];
    uint32_t *data = new_memory(test, ZE_MEMORY_TYPE_DEVICE, sizeof *data * ITEMS * LAUNCHERS);
    fill_words(test, data, sizeof *data * ITEMS * LAUNCHERS, 0);
    for (size_t i = 0; i < LAUNCHERS; i++)
        launchers[i] = (launcher){new_immediate_list(test), new_increment(test, data + i * ITEMS), &busy};
    for (size_t i = 0; i < LAUNCHERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, launch_many, &launchers[i]), 0);
    for (uint32_t turn = 0; atomic_load(&busy); turn++, usleep(100))
        ZE_OK(try_activating(test, (group_list){turn % 5 != 0, {all.items[turn % SL_MIN(all.count, 4)]}}));
    for (size_t i = 0; i < LAUNCHERS; i++)
        pthread_join(threads[i], NULL);
    ZE_OK(try_activating(test, (group_list){0}));
    expect_words(test, data, sizeof *data * ITEMS * LAUNCHERS, LAUNCHES);
}

/* Streamers */

static zet_metric_streamer_handle_t open_streamer(sl_test *test, zet_metric_group_handle_t group, uint32_t period,
                                                  uint32_t notify, ze_event_handle_t event) {
    zet_metric_streamer_desc_t desc = {ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC, NULL, notify, period};
    zet_metric_streamer_handle_t streamer;
    ZE_OK(zetMetricStreamerOpen(test->context, test->device, group, &desc, event, &streamer));
    assert_true(desc.notifyEveryNReports == notify && desc.samplingPeriod == SL_MAX(period, 100000));
    return streamer;
}

static void markers_divide_a_stream(void **state) {
    sl_test *test = *state;
    zet_metric_group_handle_t group = activate(test, "KernelCounts", NULL);
    ze_kernel_handle_t kernel = new_counter(test);
    ze_event_handle_t event = new_event(test, 0);
    zet_metric_streamer_handle_t streamer = open_streamer(test, group, 20 * MILLISECOND, 5, event);
    ze_command_list_handle_t list = new_list(test);
    for (uint32_t marker = 1; marker <= 3; marker++) {
        append_increment(list, kernel, 64 * marker, NULL, NULL);
        ZE_OK(zetCommandListAppendMetricStreamerMarker(list, streamer, marker));
    }
    ZE_OK(zeCommandListClose(list));
    run_list(test, list);
    ZE_OK(zeEventHostSynchronize(event, FOREVER));
    size_t size = RAW_BYTES;
    uint8_t *raw = sl_test_alloc(test, size);
    ZE_OK(zetMetricStreamerReadData(streamer, UINT32_MAX, &size, raw));
    ZE_OK(zetMetricStreamerClose(streamer));
    run_list(test, list);
    reports all = calculate(test, group, raw, size);
    assert_true(all.count >= 5);
    uint64_t markers = 0, bytes = 0, end = value_in(all, 0, "QueryBeginTime").ui64;
    for (uint32_t i = 0; i < all.count; end += value_in(all, i++, "GpuTime").ui64) {
        assert_int_equal(value_in(all, i, "QueryBeginTime").ui64, end);
        bytes += value_in(all, i, "GlobalBytesStored").ui64;
        if (!value_in(all, i, "StreamMarker").ui64)
            continue;
        assert_int_equal(value_in(all, i, "StreamMarker").ui64, ++markers);
        assert_int_equal(bytes, markers * 4 * 64);
        bytes = 0;
    }
    assert_true(markers == 3 && bytes == 0);
}

static void a_full_streamer_drops_its_oldest_reports(void **state) {
    sl_test *test = *state;
    zet_metric_group_handle_t group = activate(test, "ComputeBasic", NULL);
    zet_metric_streamer_handle_t streamer = open_streamer(test, group, UINT32_MAX, 1, NULL);
    size_t one = 0, size = 0;
    ZE_OK(zetMetricStreamerReadData(streamer, 1, &one, NULL));
    ZE_OK(zetMetricStreamerReadData(streamer, UINT32_MAX, &size, NULL));
    for (uint32_t marker = 1; marker <= size / one + 10; marker++)
        ZE_OK(zetCommandListAppendMetricStreamerMarker(test->list, streamer, marker));
    uint8_t *raw = sl_test_alloc(test, size);
    size = 3 * one - 1;
    ZE_EXPECT(ZE_RESULT_WARNING_DROPPED_DATA, zetMetricStreamerReadData(streamer, UINT32_MAX, &size, raw));
    assert_int_equal(size, 2 * one);
    assert_true(total_of(calculate(test, group, raw, size), "StreamMarker") > 10);
    ZE_OK(zetMetricStreamerReadData(streamer, 1, &size, raw));
    assert_int_equal(size, one);
    ZE_OK(zetMetricStreamerClose(streamer));
    ZE_OK(zetMetricStreamerClose(open_streamer(test, group, 1, 1, NULL)));
    zet_metric_streamer_desc_t desc = {ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC, NULL, 1, MILLISECOND};
    ZE_EXPECT(
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        zetMetricStreamerOpen(test->context, test->device, find_group(test, "KernelCounts"), &desc, NULL, &streamer));
}

/* Values */

static void exported_reports_give_the_same_values(void **state) {
    sl_test *test = *state;
    const zet_metric_group_calculation_type_t type = ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES;
    zet_metric_group_handle_t group = activate(test, "ComputeBasic", NULL);
    zet_metric_streamer_handle_t streamer = open_streamer(test, group, UINT32_MAX, 1, NULL);
    for (uint32_t marker = 1; marker <= 3; marker++)
        ZE_OK(zetCommandListAppendMetricStreamerMarker(test->list, streamer, marker));
    uint8_t raw[4096], exported[sizeof raw + 1];
    size_t size = sizeof raw, exported_size = 0;
    ZE_OK(zetMetricStreamerReadData(streamer, 3, &size, raw));
    ZE_OK(zetMetricStreamerClose(streamer));
    reports expected = calculate(test, group, raw, size);
    uint32_t each = group_properties(group, NULL).metricCount, sets = 0, count = 0, sizes[2];
    zet_typed_value_t values[3 * MOST_METRICS];
    ZE_OK(zetMetricGroupCalculateMultipleMetricValuesExp(group, type, size, raw, &sets, &count, NULL, NULL));
    ZE_OK(zetMetricGroupCalculateMultipleMetricValuesExp(group, type, size, raw, &sets, &count, sizes, values));
    assert_true(sets == 1 && count == 3 * each && sizes[0] == count);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(values[i].value.ui64, expected.values[i].value.ui64);

    ZE_OK(zetMetricGroupGetExportDataExp(group, raw, size, &exported_size, NULL));
    ZE_OK(zetMetricGroupGetExportDataExp(group, raw, size, &exported_size, exported + 1));
    zet_metric_calculate_exp_desc_t skip = {ZET_STRUCTURE_TYPE_METRIC_CALCULATE_EXP_DESC, NULL, 1};
    ZE_OK(zetMetricGroupCalculateMetricExportDataExp(test->driver, type, exported_size, exported + 1, &skip, &sets,
                                                     &count, sizes, values));
    assert_true(count == 2 * each && sizes[0] == count);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(values[i].value.ui64, expected.values[each + i].value.ui64);

    ZE_OK(zetMetricGroupCalculateMetricValues(group, ZET_METRIC_GROUP_CALCULATION_TYPE_MAX_METRIC_VALUES, size, raw,
                                              &count, values));
    assert_true(value_in((reports){group, 2, values}, 1, "GpuBusy").fp64 == 100);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zetMetricGroupCalculateMetricExportDataExp(test->driver, type, exported_size - 1, exported + 1, &skip,
                                                         &sets, &count, sizes, values));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SIZE,
              zetMetricGroupCalculateMetricValues(group, type, size - 1, raw, &count, values));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zetMetricGroupCalculateMetricValues(find_group(test, "KernelCounts"), type, size, raw, &count, values));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(a_list_recorded_earlier_is_measured_at_each_run),
        SL_TEST(a_query_has_the_times_of_its_launches),
        SL_TEST(a_query_leaves_other_queues_out),
        SL_TEST(indirect_launches_count_as_they_ran),
        SL_TEST(a_query_is_not_ready_before_its_end),
        SL_TEST(groups_change_while_threads_launch),
        SL_TEST(markers_divide_a_stream),
        SL_TEST(a_full_streamer_drops_its_oldest_reports),
        SL_TEST(exported_reports_give_the_same_values),
    };
    return SL_TEST_MAIN(tests);
}
