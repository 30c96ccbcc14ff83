/* Hardware counters and true dma-bufs, on mocks. The argument is how many counters each device has: none, enough for
 * one group at a time, or enough for all. */
#include "metrics/mocks.h"
#include "metrics/reports.h"

#include <dlfcn.h>
#include <sealevel/live_counters.h>
#include <sys/stat.h>

static mock_cupti *cupti;
static unsigned counters;

static int on_the_cpu(void **state) {
    sl_test_setup(state);
    sl_test *test = *state;
    ze_device_handle_t devices[8];
    uint32_t count = SL_COUNT(devices);
    ZE_OK(zeDeviceGet(test->driver, &count, devices));
    test->device = devices[count - 1];
    return 0;
}

static void expect_groups(sl_test *test, const char *first, const char *second) {
    zet_metric_group_handle_t a = find_group(test, first), b = find_group(test, second);
    assert_int_equal(check_concurrent_sets(test, all_groups(test)), counters == 4 ? 3 : 2);
    assert_true(counters ? a && b : !a && !b);
    if (!counters)
        return;
    assert_int_equal(group_properties(a, NULL).domain == group_properties(b, NULL).domain, counters == 4);
    ZE_EXPECT(counters == 4 ? ZE_RESULT_ERROR_INVALID_ARGUMENT : ZE_RESULT_SUCCESS,
              try_activating(test, (group_list){3, {a, b, find_group(test, "ComputeBasic")}}));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              try_activating(test, (group_list){2, {find_group(test, "KernelCounts"), b}}));
    ZE_OK(try_activating(test, (group_list){0}));
}

static void skip_without_perf(sl_test *test) {
    if (!find_group(test, "CpuThreads"))
        skip(); /* The mock stands on the software counters. */
}

static void cpu_groups_follow_the_counters(void **state) {
    skip_without_perf(*state);
    expect_groups(*state, "CpuPipeline", "CpuCaches");
}

static void gpu_groups_follow_the_counters(void **state) {
    expect_groups(*state, "GpuCores", "GpuMemory");
    assert_true(cupti->hosts == 0 && cupti->samplers == 0);
}

static void threads_count_and_close_their_events(void **state) {
    sl_test *test = *state;
    skip_without_perf(test);
    if (!counters)
        skip();
    zet_metric_group_handle_t group = activate(test, "CpuCaches", "CpuThreads");
    zet_metric_query_handle_t query = new_query(test, group);
    ze_command_list_handle_t list = new_immediate_list(test);
    static uint32_t data[1 << 16];
    ZE_OK(zetCommandListAppendMetricQueryBegin(list, query));
    append_increment(list, new_increment(test, data), SL_COUNT(data), NULL, NULL);
    ZE_OK(zetCommandListAppendMetricQueryEnd(list, query, NULL, 0, NULL));
    ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
    reports one = read_query(test, group, query);
    assert_true(total_of(one, "L1LoadMisses") && total_of(one, "TlbLoadMisses") && linux_machine.open_events);
    ZE_OK(try_activating(test, (group_list){0}));
    assert_int_equal(linux_machine.open_events, 0);
}

static void samples_of_a_card_add_up(void **state) {
    enum { SAMPLES = 1000 };
    sl_test *test = *state;
    if (!counters)
        skip();
    zet_metric_group_handle_t group = activate(test, "GpuMemory", NULL);
    zet_metric_query_handle_t query = new_query(test, group);
    cupti->waiting += 77;
    ZE_OK(zetCommandListAppendMetricQueryBegin(test->list, query));
    cupti->waiting += SAMPLES;
    ZE_OK(zetCommandListAppendMetricQueryEnd(test->list, query, NULL, 0, NULL));
    assert_total(read_query(test, group, query), "DramBytesRead", 3 * SAMPLES);
    assert_total(read_query(test, group, query), "PcieBytesWritten", 6 * SAMPLES);
}

static void a_group_belongs_to_its_device(void **state) {
    sl_test *test = *state, card = *test;
    ZE_OK(zeDeviceGet(test->driver, &(uint32_t){1}, &card.device));
    group_list groups = all_groups(&card);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, try_activating(test, (group_list){1, {groups.items[0]}}));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zetDeviceGetConcurrentMetricGroupsExp(test->device, groups.count, groups.items, NULL, &(uint32_t){0}));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zetCommandListAppendMetricQueryBegin(test->list, new_query(test, find_group(test, "ComputeBasic"))));
}

/* The mock's dma-buf is empty, so the card must have been given the pages behind it. */
static void the_export_is_a_dma_buf_where_there_are_any(void **state) {
    zet_export_dma_buf_exp_properties_t exported = export_of(find_group(*state, "LiveCounters"));
    struct stat given, made;
    assert_true(fstat(exported.fd, &given) == 0 && fstat(linux_machine.dma_buf, &made) == 0 &&
                given.st_ino == made.st_ino);
    assert_true(sealevel_find_counter(import_as_device_memory(*state, exported), "Launches") >= 0);
}

int main(int argc, char **argv) {
#define CPU_TEST(function) cmocka_unit_test_setup_teardown(function, on_the_cpu, sl_test_teardown)
    const struct CMUnitTest tests[] = {
        CPU_TEST(cpu_groups_follow_the_counters),       SL_TEST(gpu_groups_follow_the_counters),
        CPU_TEST(threads_count_and_close_their_events), SL_TEST(samples_of_a_card_add_up),
        CPU_TEST(a_group_belongs_to_its_device),        SL_TEST(the_export_is_a_dma_buf_where_there_are_any),
    };
    counters = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    load_mock("lib/libcl_mock_cuda.so");
    cupti = dlsym(load_mock("lib/libmetrics_mock_cupti.so"), "cupti_machine");
    linux_machine.counters = cupti->counters = counters;
    return SL_TEST_MAIN(tests);
}
