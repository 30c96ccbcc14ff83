/* Metrics as a client gets them, by name. Whatever goes wrong fails the running test. */
#pragma once

#include "ze/objects.h"

#include <level_zero/zet_api.h>

enum { MOST_GROUPS = 16, MOST_METRICS = 64 };

typedef struct {
    uint32_t count;
    zet_metric_group_handle_t items[MOST_GROUPS];
} group_list;

group_list all_groups(sl_test *test);
zet_metric_group_properties_t group_properties(zet_metric_group_handle_t group, void *chain);
/* Null if the device has no such group. */
zet_metric_group_handle_t find_group(sl_test *test, const char *name);
ze_result_t try_activating(sl_test *test, group_list groups);
/* Up to two, or null. They are active until the test ends. Gives the first. */
zet_metric_group_handle_t activate(sl_test *test, const char *first, const char *second);
/* Checks, with activation as the judge, that the device's sets hold these groups and are as few as they can be. */
uint32_t check_concurrent_sets(sl_test *test, group_list groups);

typedef struct {
    zet_metric_group_handle_t group;
    uint32_t count; /* Of reports. */
    const zet_typed_value_t *values;
} reports;

reports calculate(sl_test *test, zet_metric_group_handle_t group, const void *raw, size_t size);
zet_value_t value_in(reports all, uint32_t index, const char *name);
uint64_t total_of(reports all, const char *name);
#define assert_total(all, name, expected) assert_int_equal(total_of(all, name), (uint64_t)(expected))

zet_metric_query_handle_t new_query(sl_test *test, zet_metric_group_handle_t group);
reports read_query(sl_test *test, zet_metric_group_handle_t group, zet_metric_query_handle_t query);
/* Of one launch. */
reports measure(sl_test *test, zet_metric_group_handle_t group, ze_kernel_handle_t kernel, sl_dim global, sl_dim size);

/* Gives the descriptor of the live counters. */
zet_export_dma_buf_exp_properties_t export_of(zet_metric_group_handle_t group);
void *import_as_device_memory(sl_test *test, zet_export_dma_buf_exp_properties_t exported);
