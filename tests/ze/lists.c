/* Mutable lists, clones, lists within immediate lists, and host functions. */
#include "ze/objects.h"

enum { ITEMS = 4096, BYTES = 4 * ITEMS };

static const char source[] = "kernel void add(global uint *p, uint n) { p[get_global_id(0)] += n * get_local_size(0); }"
                             "kernel void set(uint n, global uint *p) { p[get_global_id(0)] = n; }";

static uint64_t next_id(ze_command_list_handle_t list) {
    uint64_t id;
    ZE_OK(zeCommandListGetNextCommandIdExp(
        list, &(ze_mutable_command_id_exp_desc_t){.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC}, &id));
    return id;
}

static ze_result_t update(ze_command_list_handle_t list, const void *chain) {
    return zeCommandListUpdateMutableCommandsExp(
        list, &(ze_mutable_commands_exp_desc_t){ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC, .pNext = chain});
}

static ze_result_t update_arg(ze_command_list_handle_t list, uint64_t id, uint32_t index, sl_test_arg arg) {
    return update(list, &(ze_mutable_kernel_argument_exp_desc_t){ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC,
                                                                 NULL, id, index, arg.size, arg.value});
}

static void close_and_run(sl_test *test, ze_command_list_handle_t list) {
    ZE_OK(zeCommandListClose(list));
    run_list(test, list);
}

static void a_launch_changes_and_its_neighbours_stay(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(test, source, "add");
    uint32_t *data = sl_test_alloc(test, BYTES), *copy = sl_test_alloc(test, BYTES), n = 1;
    SL_TEST_ARGS(kernel, SL_ARG(data), SL_ARG(n));
    ZE_OK(zeKernelSetGroupSize(kernel, 64, 1, 1));
    ze_command_list_handle_t list = new_mutable_list(test);
    ZE_OK(zeCommandListAppendMemoryFill(list, data, "", 1, BYTES, NULL, 0, NULL));
    uint64_t id = next_id(list);
    append_increment(list, kernel, 128, NULL, NULL);
    append_increment(list, kernel, ITEMS, NULL, NULL);
    ZE_OK(zeCommandListAppendMemoryCopy(list, copy, data, BYTES, NULL, 0, NULL));
    close_and_run(test, list);
    assert_all(copy, 128, 128);
    assert_all(copy + 128, ITEMS - 128, 64);

    ze_mutable_global_offset_exp_desc_t offset = {ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC, NULL, id, 7, 0, 0};
    ze_mutable_group_size_exp_desc_t size = {ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC, &offset, id, 10, 1, 1};
    ze_mutable_group_count_exp_desc_t count = {ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC, &size, id,
                                               &(ze_group_count_t){5, 1, 1}};
    ZE_OK(update(list, &count));
    ZE_OK(update_arg(list, id, 1, (sl_test_arg){4, &(uint32_t){3}}));
    close_and_run(test, list);
    assert_all(copy, 7, 64);
    assert_all(copy + 7, 50, 94);
    assert_all(copy + 57, ITEMS - 57, 64);
}

static void local_arguments_grow_with_the_group(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(test,
                                           "kernel void sum(global uint *p, local uint *a, local uint *b) {"
                                           "    size_t i = get_local_id(0); a[i] = i; b[i] = get_local_size(0) - i;"
                                           "    barrier(CLK_LOCAL_MEM_FENCE); p[get_global_id(0)] = a[i] + b[i]; }",
                                           "sum");
    uint32_t *data = sl_test_alloc(test, BYTES);
    SL_TEST_ARGS(kernel, SL_ARG(data), SL_LOCAL(4), SL_LOCAL(4));
    ze_command_list_handle_t list = new_mutable_list(test);
    uint64_t id = next_id(list);
    append_increment(list, kernel, 128, NULL, NULL);
    close_and_run(test, list);
    assert_all(data, 2, 1);
    ZE_OK(update(
        list, &(ze_mutable_group_size_exp_desc_t){ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC, NULL, id, 256, 1, 1}));
    for (uint32_t index = 1; index <= 2; index++)
        ZE_OK(update_arg(list, id, index, (sl_test_arg)SL_LOCAL(256 * sizeof *data)));
    close_and_run(test, list);
    assert_all(data, 512, 256);
}

static void a_launch_takes_another_kernel_and_lets_go_of_freed_memory(void **state) {
    sl_test *test = *state, maker = *test;
    maker.objects = NULL;
    uint32_t *data = sl_test_alloc(test, BYTES), n = 9;
    ze_command_list_handle_t list = new_mutable_list(test);
    uint64_t id = next_id(list);
    append_increment(list, new_increment(test, sl_test_alloc(&maker, BYTES)), ITEMS, NULL, NULL);
    close_and_run(test, list);
    sl_test_clear(&maker);
    ZE_OK(update_arg(list, id, 1, (sl_test_arg)SL_ARG(n)));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandListClose(list));
    ze_kernel_handle_t other = new_kernel(test, source, "set");
    ZE_OK(zeKernelSetGroupSize(other, 32, 1, 1));
    ZE_OK(zeCommandListUpdateMutableCommandKernelsExp(list, 1, &id, &other));
    ZE_OK(update_arg(list, id, 0, (sl_test_arg)SL_ARG(n)));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandListClose(list));
    ZE_OK(update_arg(list, id, 1, (sl_test_arg)SL_ARG(data)));
    close_and_run(test, list);
    assert_all(data, ITEMS / 2, 9);
    assert_all(data + ITEMS / 2, ITEMS / 2, 0);
}

static void a_command_takes_other_events(void **state) {
    sl_test *test = *state;
    ze_event_handle_t never = new_event(test, 0), gate = new_event(test, 0), first = new_event(test, 0);
    ze_event_handle_t second = new_counted_event(test, ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE, NULL);
    ze_command_list_handle_t list = new_mutable_list(test);
    uint64_t id = next_id(list);
    ZE_OK(zeCommandListAppendBarrier(list, first, 2, (ze_event_handle_t[]){never, never}));
    ZE_OK(zeCommandListClose(list));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SIZE, zeCommandListUpdateMutableCommandWaitEventsExp(list, id, 1, &gate));
    ZE_OK(DIRECT(test, zeCommandListUpdateMutableCommandWaitEventsExp)(list, id, 2, (ze_event_handle_t[]){NULL, gate}));
    ZE_OK(zeCommandListUpdateMutableCommandSignalEventExp(list, id, second));
    ZE_OK(zeCommandListClose(list));
    ZE_OK(zeCommandQueueExecuteCommandLists(new_queue(test), 1, &list, NULL));
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventHostSynchronize(second, MILLISECOND));
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeEventHostSynchronize(second, FOREVER));
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventQueryStatus(first));
    ZE_OK(zeEventHostReset(gate));
    ZE_OK(zeCommandListUpdateMutableCommandWaitEventsExp(list, id, 0, NULL));
    ZE_OK(zeCommandListUpdateMutableCommandSignalEventExp(list, id, first));
    close_and_run(test, list);
    ZE_OK(zeEventQueryStatus(first));
}

static void bad_updates_are_refused_and_change_nothing(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES), n = 5;
    ze_command_list_handle_t list = new_mutable_list(test);
    uint64_t barrier = next_id(list);
    ZE_OK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    uint64_t id = next_id(list);
    append_increment(list, new_increment(test, data), ITEMS, NULL, NULL);
    ZE_OK(zeCommandListClose(list));
    sl_test_arg arg = SL_ARG(n);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, update_arg(list, barrier, 1, arg));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, update_arg(list, id + 1, 1, arg));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, update_arg(new_list(test), id, 1, arg));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, update_arg(list, id, 2, arg));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, update_arg(list, id, 0, arg));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
              update(list, &(ze_mutable_group_size_exp_desc_t){ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC, NULL, id,
                                                               0, 1, 1}));
    run_list(test, list);
    assert_all(data, ITEMS, 1);
}

static void a_clone_goes_its_own_way(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES), n = 10;
    ze_command_list_handle_t list = new_mutable_list(test), clone;
    uint64_t id = next_id(list);
    append_increment(list, new_increment(test, data), ITEMS, NULL, NULL);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandListCreateCloneExp(list, &clone));
    ZE_OK(zeCommandListClose(list));
    ZE_OK(zeCommandListCreateCloneExp(list, &clone));
    if (has_layers()) /* The handle checker takes a clone for open. */
        ZE_OK(zeCommandListClose(clone));
    run_list(test, own_list(test, clone));
    ZE_OK(update_arg(clone, id, 1, (sl_test_arg)SL_ARG(n)));
    ZE_OK(zeCommandListClose(clone));
    run_list(test, list);
    ZE_OK(zeCommandListReset(list));
    close_and_run(test, list);
    run_list(test, clone);
    assert_all(data, ITEMS, 12);
}

static void an_immediate_list_runs_regular_ones_between_its_events(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES);
    ze_event_handle_t gate = new_event(test, 0), inner = new_event(test, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    ze_event_handle_t outer = new_event(test, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    ze_kernel_handle_t kernel = new_increment(test, data);
    ze_command_list_handle_t lists[] = {new_list(test), new_list(test)}, immediate = new_immediate_list(test);
    append_increment(lists[0], kernel, ITEMS, NULL, NULL);
    append_increment(lists[1], kernel, ITEMS, inner, NULL);
    ZE_OK(zeCommandListClose(lists[0]));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zeCommandListImmediateAppendCommandListsExp(immediate, 2, lists, NULL, 0, NULL));
    ZE_OK(zeCommandListClose(lists[1]));
    ZE_OK(zeCommandListImmediateAppendCommandListsExp(immediate, 2, lists, outer, 1, &gate));
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventHostSynchronize(inner, MILLISECOND));
    assert_all(data, ITEMS, 0);
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeEventHostSynchronize(outer, FOREVER));
    assert_all(data, ITEMS, 2);
    ze_kernel_timestamp_result_t part, whole;
    ZE_OK(zeEventQueryKernelTimestamp(inner, &part));
    ZE_OK(zeEventQueryKernelTimestamp(outer, &whole));
    assert_in_range(whole.global.kernelStart, 1, part.global.kernelStart - 1);
    assert_true(whole.global.kernelEnd >= part.global.kernelEnd);
}

static void triple(void *data) {
    for (uint32_t *element = data; element < (uint32_t *)data + ITEMS; element++)
        *element *= 3;
}

static void a_host_function_runs_in_its_place(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES);
    ze_kernel_handle_t kernel = new_increment(test, data);
    ze_command_list_handle_t list = new_list(test);
    append_increment(list, kernel, ITEMS, NULL, NULL);
    ZE_OK(DIRECT(test, zeCommandListAppendHostFunction)(list, triple, data, NULL, NULL, 0, NULL));
    append_increment(list, kernel, ITEMS, NULL, NULL);
    close_and_run(test, list);
    assert_all(data, ITEMS, 4);
    run_list(test, list);
    assert_all(data, ITEMS, 16);
}

/* The fills are brief, so each runs as soon as its list is released. */
static void an_event_releases_an_urgent_list_first(void **state) {
    sl_test *test = *state;
    if (!test->is_cpu)
        skip();
    char *byte = sl_test_alloc(test, 1);
    ze_event_handle_t gate = new_event(test, 0);
    ze_command_list_handle_t usual = new_immediate_list(test);
    ze_command_queue_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = 1,
                                    .priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH};
    ze_command_list_handle_t urgent = new_immediate_list_as(test, desc);
    ZE_OK(zeCommandListAppendMemoryFill(usual, byte, "1", 1, 1, NULL, 1, &gate));
    ZE_OK(zeCommandListAppendMemoryFill(urgent, byte, "2", 1, 1, NULL, 1, &gate));
    uint32_t *data = sl_test_alloc(test, BYTES), *more = sl_test_alloc(test, BYTES);
    append_increment(usual, new_increment(test, data), ITEMS, NULL, NULL);
    append_increment(urgent, new_increment(test, more), ITEMS, NULL, NULL);
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeCommandListHostSynchronize(usual, FOREVER - 1));
    ZE_OK(zeDeviceSynchronize(test->device));
    assert_int_equal(*byte, '1');
    assert_all(data, ITEMS, 1);
    assert_all(more, ITEMS, 1);
}

static void handles_tell_how_they_were_made(void **state) {
    sl_test *test = *state;
    ze_command_queue_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .index = 3,
                                    .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER, .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
                                    .priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH},
                            told = {0};
    ze_command_list_handle_t list = new_immediate_list_as(test, desc);
    ZE_OK(zeCommandListImmediateGetIndex(list, &told.index));
    ZE_OK(DIRECT(test, zeCommandListImmediateGetFlags)(list, &told.flags));
    ZE_OK(DIRECT(test, zeCommandListImmediateGetMode)(list, &told.mode));
    ZE_OK(DIRECT(test, zeCommandListImmediateGetPriority)(list, &told.priority));
    assert_true(told.index == 3 && told.flags == desc.flags && told.mode == desc.mode &&
                told.priority == desc.priority);
    ze_command_list_flags_t flags;
    ZE_OK(DIRECT(test, zeCommandListGetFlags)(list, &flags));
    assert_int_equal(flags, ZE_COMMAND_LIST_FLAG_IN_ORDER);
    ze_bool_t is_mutable;
    ZE_OK(DIRECT(test, zeCommandListIsMutableExp)(new_mutable_list(test), &is_mutable));
    assert_true(is_mutable);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT, zeCommandListImmediateGetIndex(new_list(test), &told.index));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(a_launch_changes_and_its_neighbours_stay),
        SL_TEST(local_arguments_grow_with_the_group),
        SL_TEST(a_launch_takes_another_kernel_and_lets_go_of_freed_memory),
        SL_TEST(a_command_takes_other_events),
        SL_TEST(bad_updates_are_refused_and_change_nothing),
        SL_TEST(a_clone_goes_its_own_way),
        SL_TEST(an_immediate_list_runs_regular_ones_between_its_events),
        SL_TEST(a_host_function_runs_in_its_place),
        SL_TEST(an_event_releases_an_urgent_list_first),
        SL_TEST(handles_tell_how_they_were_made),
    };
    return SL_TEST_MAIN(tests);
}
