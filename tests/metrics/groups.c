/* Groups, their types, and which can be active together, in the standard form and in Intel's. */
#include "metrics/reports.h"

#include <dlfcn.h>
#include <limits.h>
#include <sealevel/zet_intel_gpu_metric.h>

static void groups_describe_themselves(void **state) {
    group_list groups = all_groups(*state);
    assert_true(groups.count >= 3);
    for (uint32_t i = 0; i < groups.count; i++) {
        zet_metric_global_timestamps_resolution_exp_t clock = {
            .stype = ZET_STRUCTURE_TYPE_METRIC_GLOBAL_TIMESTAMPS_RESOLUTION_EXP};
        zet_metric_group_properties_t properties = group_properties(groups.items[i], &clock);
        assert_true(*properties.description && clock.timerResolution == 1000000000 && clock.timestampValidBits == 64);
        assert_ptr_equal(find_group(*state, properties.name), groups.items[i]);
        uint32_t count = 0;
        ZE_OK(zetMetricGet(groups.items[i], &count, NULL));
        assert_int_equal(count, properties.metricCount);
        print_message("%s is in domain %u.\n", properties.name, properties.domain);
    }
}

static void a_conflict_is_refused_and_changes_nothing(void **state) {
    sl_test *test = *state;
    zet_metric_group_handle_t basic = activate(test, "ComputeBasic", NULL), counts = find_group(test, "KernelCounts");
    assert_int_equal(group_properties(basic, NULL).domain, group_properties(counts, NULL).domain);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, try_activating(test, (group_list){2, {counts, basic}}));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, try_activating(test, (group_list){2, {counts, counts}}));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, try_activating(test, (group_list){2, {counts, NULL}}));
    ZE_EXPECT(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE, zetDeviceDisableMetricsExp(test->device));
    ze_kernel_handle_t kernel = new_increment(test, sl_test_alloc(test, 256));
    assert_total(measure(test, basic, kernel, (sl_dim){.x = 64}, (sl_dim){.x = 64}), "Launches", 1);
}

static void sets_are_few_and_can_be_activated(void **state) {
    group_list all = all_groups(*state), reversed = {0}, twice = {0};
    for (uint32_t i = 0; i < all.count; i++)
        reversed.items[reversed.count++] = all.items[all.count - 1 - i];
    for (uint32_t i = 0; i < 6; i++)
        twice.items[twice.count++] = all.items[i % 3];
    assert_true(check_concurrent_sets(*state, all) >= 2);
    check_concurrent_sets(*state, reversed);
    assert_int_equal(check_concurrent_sets(*state, twice), 4);
    assert_int_equal(check_concurrent_sets(*state, (group_list){1, {all.items[1]}}), 1);
    assert_int_equal(check_concurrent_sets(*state, (group_list){0}), 0);
}

static void a_wrong_count_of_sets_is_refused(void **state) {
    sl_test *test = *state;
    group_list all = all_groups(test), given = all;
    for (uint32_t wrong = 1; wrong <= MOST_GROUPS; wrong += MOST_GROUPS - 1) {
        uint32_t sets = wrong, sizes[MOST_GROUPS] = {0};
        ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                  zetDeviceGetConcurrentMetricGroupsExp(test->device, given.count, given.items, sizes, &sets));
        assert_true(sets == 0 && sizes[0] == 0);
        assert_memory_equal(given.items, all.items, sizeof all.items);
    }
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_NULL_POINTER,
              zetDeviceGetConcurrentMetricGroupsExp(test->device, given.count, given.items, NULL, NULL));
}

static void expect_types(sl_test *test, const char *unless_set) {
    const char *setting = getenv("SEALEVEL_METRIC_TYPES");
    zet_metric_group_handle_t groups[] = {find_group(test, "ComputeBasic"), find_group(test, "LiveCounters")};
    const uint32_t standard[] = {ZET_METRIC_GROUP_TYPE_EXP_FLAG_OTHER, ZET_METRIC_GROUP_TYPE_EXP_FLAG_EXPORT_DMA_BUF};
    const uint32_t intel[] = {ZET_INTEL_METRIC_GROUP_TYPE_EXP_OTHER, ZET_INTEL_METRIC_GROUP_TYPE_EXP_EXPORT_DMA_BUF};
    for (int i = 0; i < 2; i++) {
        zet_intel_export_dma_buf_exp_properties_t exported = {.stype =
                                                                  ZET_INTEL_STRUCTURE_TYPE_EXPORT_DMA_PROPERTIES_EXP};
        zet_intel_metric_group_type_exp_t type = {ZET_INTEL_STRUCTURE_TYPE_METRIC_GROUP_TYPE_EXP, .pNext = &exported};
        group_properties(groups[i], &type);
        assert_int_equal(type.type, strcmp(setting ? setting : unless_set, "intel") == 0 ? intel[i] : standard[i]);
        assert_true(exported.fd == export_of(groups[i]).fd && exported.size == export_of(groups[i]).size);
        assert_true(i ? exported.fd >= 0 && exported.size : exported.fd == -1 && !exported.size);
    }
}

static bool dlsym_first;

static void *fetch_intel_function(sl_test *test, bool with_dlsym) {
    static const char name[] = "zetIntelDeviceGetConcurrentMetricGroupsExp";
    char path[PATH_MAX];
    sl_test_path(path, "lib/libsealevel.so");
    return with_dlsym ? dlsym(dlopen(path, RTLD_NOW), name) : find_function(test, name);
}

static void intels_function_swaps_two_arguments_and_the_type_bits(void **state) {
    sl_test *test = *state;
    expect_types(test, "standard");
    typeof(&zetIntelDeviceGetConcurrentMetricGroupsExp) function = fetch_intel_function(test, dlsym_first);
    expect_types(test, "intel");
    assert_ptr_equal(fetch_intel_function(test, !dlsym_first), function);

    group_list intel = all_groups(test), standard = intel;
    uint32_t sets = 0, sizes[2][MOST_GROUPS] = {0};
    ZE_OK(function(test->device, intel.count, intel.items, &sets, NULL));
    ZE_OK(function(test->device, intel.count, intel.items, &sets, sizes[0]));
    ZE_OK(zetDeviceGetConcurrentMetricGroupsExp(test->device, standard.count, standard.items, sizes[1], &sets));
    assert_true(sets >= 2);
    assert_memory_equal(sizes[0], sizes[1], sizeof *sizes);
    assert_memory_equal(intel.items, standard.items, sizeof intel.items);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, function(NULL, intel.count, intel.items, &sets, NULL));
}

static void the_debugger_is_unsupported(void **state) {
    zet_debug_session_handle_t session;
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
              zetDebugAttach(((sl_test *)*state)->device, &(zet_debug_config_t){1}, &session));
}

int main(int argc, [[maybe_unused]] char **argv) {
    dlsym_first = argc > 1;
    const struct CMUnitTest tests[] = {
        SL_TEST(groups_describe_themselves),
        SL_TEST(a_conflict_is_refused_and_changes_nothing),
        SL_TEST(sets_are_few_and_can_be_activated),
        SL_TEST(a_wrong_count_of_sets_is_refused),
        SL_TEST(intels_function_swaps_two_arguments_and_the_type_bits),
        SL_TEST(the_debugger_is_unsupported),
    };
    return SL_TEST_MAIN(tests);
}
