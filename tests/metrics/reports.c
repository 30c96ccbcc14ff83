#include "metrics/reports.h"

group_list all_groups(sl_test *test) {
    group_list groups = {.count = MOST_GROUPS};
    ZE_OK(zetMetricGroupGet(test->device, &groups.count, groups.items));
    return groups;
}

zet_metric_group_properties_t group_properties(zet_metric_group_handle_t group, void *chain) {
    zet_metric_group_properties_t properties = {ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES, .pNext = chain};
    ZE_OK(zetMetricGroupGetProperties(group, &properties));
    return properties;
}

zet_metric_group_handle_t find_group(sl_test *test, const char *name) {
    group_list groups = all_groups(test);
    for (uint32_t i = 0; i < groups.count; i++)
        if (strcmp(group_properties(groups.items[i], NULL).name, name) == 0)
            return groups.items[i];
    return NULL;
}

ze_result_t try_activating(sl_test *test, group_list groups) {
    return zetContextActivateMetricGroups(test->context, test->device, groups.count, groups.items);
}

static void deactivate(sl_test *test, void *device) {
    ZE_OK(zetContextActivateMetricGroups(test->context, device, 0, NULL));
}

zet_metric_group_handle_t activate(sl_test *test, const char *first, const char *second) {
    group_list groups = {second ? 2 : 1, {find_group(test, first), second ? find_group(test, second) : NULL}};
    ZE_OK(try_activating(test, groups));
    sl_test_defer(test, deactivate, test->device);
    return groups.items[0];
}

/* No partition has fewer sets than the most groups of which no two go together. */
static uint32_t most_in_conflict(sl_test *test, group_list groups) {
    uint32_t conflicts[MOST_GROUPS] = {0}, most = 0;
    for (uint32_t a = 0; a < groups.count; a++)
        for (uint32_t b = 0; b < groups.count; b++)
            if (a == b || try_activating(test, (group_list){2, {groups.items[a], groups.items[b]}}))
                conflicts[a] |= 1U << b;
    for (uint32_t subset = 1; subset < 1U << groups.count; subset++) {
        bool all = true;
        for (uint32_t a = 0; a < groups.count; a++)
            all = all && (!(subset >> a & 1) || (conflicts[a] & subset) == subset);
        most = all ? SL_MAX(most, (uint32_t)__builtin_popcount(subset)) : most;
    }
    return most;
}

static uint32_t copies_of(group_list groups, zet_metric_group_handle_t group) {
    uint32_t copies = 0;
    for (uint32_t i = 0; i < groups.count; i++)
        copies += groups.items[i] == group;
    return copies;
}

uint32_t check_concurrent_sets(sl_test *test, group_list groups) {
    group_list sorted = groups;
    uint32_t sets = 0, sizes[MOST_GROUPS], first = 0;
    ZE_OK(zetDeviceGetConcurrentMetricGroupsExp(test->device, sorted.count, sorted.items, NULL, &sets));
    assert_memory_equal(sorted.items, groups.items, sizeof groups.items);
    assert_int_equal(sets, most_in_conflict(test, groups));
    ZE_OK(zetDeviceGetConcurrentMetricGroupsExp(test->device, sorted.count, sorted.items, sizes, &sets));
    for (uint32_t i = 0; i < sets; first += sizes[i++])
        ZE_OK(zetContextActivateMetricGroups(test->context, test->device, sizes[i], sorted.items + first));
    assert_int_equal(first, groups.count);
    for (uint32_t i = 0; i < groups.count; i++)
        assert_int_equal(copies_of(sorted, groups.items[i]), copies_of(groups, groups.items[i]));
    deactivate(test, test->device);
    return sets;
}

static void release([[maybe_unused]] sl_test *test, void *memory) {
    free(memory);
}

reports calculate(sl_test *test, zet_metric_group_handle_t group, const void *raw, size_t size) {
    const zet_metric_group_calculation_type_t type = ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES;
    uint32_t count = 0;
    ZE_OK(zetMetricGroupCalculateMetricValues(group, type, size, raw, &count, NULL));
    zet_typed_value_t *values = calloc(count + 1, sizeof *values);
    sl_test_defer(test, release, values);
    ZE_OK(zetMetricGroupCalculateMetricValues(group, type, size, raw, &count, values));
    return (reports){group, count / group_properties(group, NULL).metricCount, values};
}

zet_value_t value_in(reports all, uint32_t index, const char *name) {
    zet_metric_handle_t metrics[MOST_METRICS];
    uint32_t count = MOST_METRICS;
    ZE_OK(zetMetricGet(all.group, &count, metrics));
    assert_true(index < all.count);
    for (uint32_t i = 0; i < count; i++) {
        zet_metric_properties_t properties = {.stype = ZET_STRUCTURE_TYPE_METRIC_PROPERTIES};
        ZE_OK(zetMetricGetProperties(metrics[i], &properties));
        assert_int_equal(all.values[index * count + i].type, properties.resultType);
        if (strcmp(properties.name, name) == 0)
            return all.values[index * count + i].value;
    }
    fail_msg("there is no metric %s", name);
    return (zet_value_t){0};
}

uint64_t total_of(reports all, const char *name) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < all.count; i++)
        total += value_in(all, i, name).ui64;
    return total;
}

static void destroy_pool([[maybe_unused]] sl_test *test, void *pool) {
    ZE_OK(zetMetricQueryPoolDestroy(pool));
}

static void destroy_query([[maybe_unused]] sl_test *test, void *query) {
    ZE_OK(zetMetricQueryDestroy(query));
}

zet_metric_query_handle_t new_query(sl_test *test, zet_metric_group_handle_t group) {
    zet_metric_query_pool_desc_t desc = {ZET_STRUCTURE_TYPE_METRIC_QUERY_POOL_DESC, .count = 1};
    zet_metric_query_pool_handle_t pool;
    zet_metric_query_handle_t query;
    ZE_OK(zetMetricQueryPoolCreate(test->context, test->device, group, &desc, &pool));
    sl_test_defer(test, destroy_pool, pool);
    ZE_OK(zetMetricQueryCreate(pool, 0, &query));
    sl_test_defer(test, destroy_query, query);
    return query;
}

reports read_query(sl_test *test, zet_metric_group_handle_t group, zet_metric_query_handle_t query) {
    uint8_t raw[4096];
    size_t size = sizeof raw;
    ZE_OK(zetMetricQueryGetData(query, &size, raw));
    reports one = calculate(test, group, raw, size);
    assert_int_equal(one.count, 1);
    return one;
}

reports measure(sl_test *test, zet_metric_group_handle_t group, ze_kernel_handle_t kernel, sl_dim global, sl_dim size) {
    zet_metric_query_handle_t query = new_query(test, group);
    ZE_OK(zetCommandListAppendMetricQueryBegin(test->list, query));
    sl_test_launch(test, kernel, global, size);
    ZE_OK(zetCommandListAppendMetricQueryEnd(test->list, query, NULL, 0, NULL));
    return read_query(test, group, query);
}

zet_export_dma_buf_exp_properties_t export_of(zet_metric_group_handle_t group) {
    zet_export_dma_buf_exp_properties_t exported = {.stype = ZET_STRUCTURE_TYPE_EXPORT_DMA_EXP_PROPERTIES};
    group_properties(group, &exported);
    return exported;
}

static void free_memory(sl_test *test, void *memory) {
    ZE_OK(zeMemFree(test->context, memory));
}

void *import_as_device_memory(sl_test *test, zet_export_dma_buf_exp_properties_t exported) {
    ze_external_memory_import_fd_t import = {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, NULL,
                                             ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, exported.fd};
    ze_device_mem_alloc_desc_t desc = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, .pNext = &import};
    void *memory;
    ZE_OK(zeMemAllocDevice(test->context, &desc, exported.size, 1, test->device, &memory));
    sl_test_defer(test, free_memory, memory);
    ze_memory_allocation_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    ze_device_handle_t device;
    ZE_OK(zeMemGetAllocProperties(test->context, memory, &properties, &device));
    assert_true(properties.type == ZE_MEMORY_TYPE_DEVICE && device == test->device);
    return memory;
}
