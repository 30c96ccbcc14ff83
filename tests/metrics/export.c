/* The page of live counters, as another process and as kernels see it. */
#include "metrics/reports.h"

#include <fcntl.h>
#include <sealevel/live_counters.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ITEMS = 4096, READER_FILE = 100, CHANGES = 200 };

static const sealevel_counter_page *map_page(int file) {
    const sealevel_counter_page *page = mmap(NULL, sizeof *page, PROT_READ, MAP_SHARED, file, 0);
    return page == MAP_FAILED ? NULL : page;
}

static sealevel_counter_sample sample_of(const sealevel_counter_page *page) {
    sealevel_counter_sample sample;
    while (!sealevel_read_counters(page, &sample))
        sched_yield();
    return sample;
}

/* The other process, which has no driver. A torn sample would break the ratios between the counters. */
static int watch(void) {
    const sealevel_counter_page *page = map_page(READER_FILE);
    if (!page)
        return 2;
    int launches = sealevel_find_counter(page, "Launches"), items = sealevel_find_counter(page, "WorkItems");
    int bytes = sealevel_find_counter(page, "GlobalBytesStored");
    if (launches < 0 || items < 0 || bytes < 0)
        return 2;
    sealevel_counter_sample last = sample_of(page);
    for (int changes = 0; changes < CHANGES;) {
        sealevel_counter_sample now = sample_of(page);
        if (now.values[items] != now.values[launches] * ITEMS || now.values[bytes] != 4 * now.values[items] ||
            now.values[bytes] < last.values[bytes] || now.timestamp < last.timestamp || !(now.counting >> bytes & 1))
            return 3;
        changes += now.values[launches] != last.values[launches];
        last = now;
    }
    return 0;
}

static pid_t start_reader(int file) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, READER_FILE);
    pid_t reader;
    assert_int_equal(
        posix_spawn(&reader, "/proc/self/exe", &actions, NULL, (char *[]){"reader", "watch", NULL}, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return reader;
}

static void another_process_reads_while_kernels_run(void **state) {
    sl_test *test = *state;
    int file = export_of(activate(test, "LiveCounters", "KernelCounts")).fd, status;
    ze_kernel_handle_t kernel = new_increment(test, new_memory(test, ZE_MEMORY_TYPE_DEVICE, ITEMS * sizeof(uint32_t)));
    uint64_t launches = 0;
    for (pid_t reader = start_reader(file); waitpid(reader, &status, WNOHANG) == 0; launches++)
        append_increment(test->list, kernel, ITEMS, NULL, NULL);
    assert_int_equal(status, 0);
    const sealevel_counter_page *page = map_page(file);
    assert_int_equal(sample_of(page).values[sealevel_find_counter(page, "GlobalBytesStored")], launches * ITEMS * 4);

    ZE_OK(try_activating(test, (group_list){0}));
    append_increment(test->list, kernel, ITEMS, NULL, NULL);
    assert_int_equal(sample_of(page).counting, 0);
    assert_int_equal(sample_of(page).values[sealevel_find_counter(page, "Launches")], launches);
}

static bool has_streamed_a_store(sl_test *test, zet_metric_group_handle_t group,
                                 zet_metric_streamer_handle_t streamer) {
    uint8_t raw[4096];
    size_t size = sizeof raw;
    ZE_OK(zetMetricStreamerReadData(streamer, UINT32_MAX, &size, raw));
    return size && total_of(calculate(test, group, raw, size), "GlobalBytesStored");
}

/* The last group waits until the host has seen the work of the others. */
static void a_running_cpu_kernel_shows_in_a_stream_and_not_in_the_page(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(
        test, "kernel void hold(volatile global uint *p) { p[1] = 1; while (get_group_id(0) == 63 && !p[0]); }",
        "hold");
    if (!test->is_cpu)
        skip();
    zet_metric_group_handle_t group = activate(test, "KernelCounts", "LiveCounters");
    const sealevel_counter_page *page = map_page(export_of(find_group(test, "LiveCounters")).fd);
    int bytes = sealevel_find_counter(page, "GlobalBytesStored");
    volatile uint32_t *words = sl_test_alloc(test, 8);
    SL_TEST_ARGS(kernel, SL_ARG(words));
    ZE_OK(zeKernelSetGroupSize(kernel, 64, 1, 1));
    zet_metric_streamer_handle_t streamer;
    zet_metric_streamer_desc_t desc = {ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC, .samplingPeriod = 10 * MILLISECOND};
    ZE_OK(zetMetricStreamerOpen(test->context, test->device, group, &desc, NULL, &streamer));
    ze_command_list_handle_t list = new_immediate_list(test);
    sealevel_counter_sample before = sample_of(page);
    append_increment(list, kernel, ITEMS, NULL, NULL);
    while (!has_streamed_a_store(test, group, streamer))
        usleep(1000);
    sealevel_counter_sample during = sample_of(page);
    for (uint64_t then = during.timestamp; during.timestamp < then + 20 * MILLISECOND; during = sample_of(page))
        usleep(1000);
    words[0] = 1;
    ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
    ZE_OK(zetMetricStreamerClose(streamer));
    assert_int_equal(during.values[bytes], before.values[bytes]);
    assert_int_equal(sample_of(page).values[bytes], before.values[bytes] + 4ULL * ITEMS);
}

static void the_counters_of_linux_come_with_their_launch(void **state) {
    sl_test *test = *state;
    if (!find_group(test, "CpuThreads"))
        skip();
    const sealevel_counter_page *page = map_page(export_of(activate(test, "LiveCounters", "CpuThreads")).fd);
    ze_kernel_handle_t kernel = new_increment(test, sl_test_alloc(test, ITEMS * sizeof(uint32_t)));
    for (int i = 0, place = sealevel_find_counter(page, "CpuTime"); i < 10; i++) {
        uint64_t before = sample_of(page).values[place];
        append_increment(test->list, kernel, ITEMS, NULL, NULL);
        assert_true(sample_of(page).values[place] > before);
    }
}

static void a_kernel_reads_the_imported_page(void **state) {
    sl_test *test = *state;
    zet_export_dma_buf_exp_properties_t exported = export_of(activate(test, "LiveCounters", NULL));
    sealevel_counter_page *page = import_as_device_memory(test, exported), *copy = sl_test_alloc(test, sizeof *copy);
    ZE_OK(zeCommandListAppendMemoryCopy(test->list, copy, page, sizeof *page, NULL, 0, NULL));
    int found = sealevel_find_counter(copy, "Launches"), place = SL_MAX(found, 0);
    assert_true(found >= 0 && copy->sample.counting >> place & 1);
    uint64_t *launches = &page->sample.values[place], *seen = sl_test_alloc(test, sizeof *seen);
    ze_kernel_handle_t kernel =
        new_kernel(test, "kernel void peek(global ulong *a, global ulong *b) { *b = *a; }", "peek");
    SL_TEST_ARGS(kernel, SL_ARG(launches), SL_ARG(seen));
    for (uint64_t i = 0; i < 3; i++) {
        sl_test_launch(test, kernel, (sl_dim){.x = 1}, (sl_dim){.x = 1});
        assert_int_equal(*seen, copy->sample.values[place] + i);
    }
}

static void the_descriptor_may_be_closed_or_left(void **state) {
    zet_metric_group_handle_t group = find_group(*state, "LiveCounters");
    zet_export_dma_buf_exp_properties_t first = export_of(group);
    assert_int_equal(export_of(group).fd, first.fd);
    assert_true(first.size >= sizeof(sealevel_counter_page) && (fcntl(first.fd, F_GETFD) & FD_CLOEXEC));
    assert_int_not_equal(ftruncate(first.fd, 0), 0);
    close(first.fd);
    int stranger = open("/dev/null", O_RDONLY | O_CLOEXEC);
    assert_true(sealevel_find_counter(map_page(export_of(group).fd), "WorkGroups") >= 0);
    close(stranger);
}

static void one_metric_stands_for_the_page(void **state) {
    zet_metric_group_handle_t group = find_group(*state, "LiveCounters");
    zet_metric_handle_t metrics[MOST_METRICS];
    uint32_t count = MOST_METRICS, found = 0;
    ZE_OK(zetMetricGet(group, &count, metrics));
    for (uint32_t i = 0; i < count; i++) {
        zet_export_dma_buf_exp_properties_t exported = {.stype = ZET_STRUCTURE_TYPE_EXPORT_DMA_EXP_PROPERTIES};
        zet_metric_properties_t properties = {ZET_STRUCTURE_TYPE_METRIC_PROPERTIES, .pNext = &exported};
        ZE_OK(zetMetricGetProperties(metrics[i], &properties));
        found += properties.metricType == ZET_METRIC_TYPE_EXP_EXPORT_DMA_BUF;
        assert_true(exported.fd == export_of(group).fd && exported.size == export_of(group).size);
    }
    assert_int_equal(found, 1);
}

int main(int argc, [[maybe_unused]] char **argv) {
    const struct CMUnitTest tests[] = {
        SL_TEST(another_process_reads_while_kernels_run),
        SL_TEST(a_running_cpu_kernel_shows_in_a_stream_and_not_in_the_page),
        SL_TEST(the_counters_of_linux_come_with_their_launch),
        SL_TEST(a_kernel_reads_the_imported_page),
        SL_TEST(the_descriptor_may_be_closed_or_left),
        SL_TEST(one_metric_stands_for_the_page),
    };
    return argc > 1 ? watch() : SL_TEST_MAIN(tests);
}
