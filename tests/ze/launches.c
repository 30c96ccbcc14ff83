/* Launches with arguments, indirect and cooperative ones, and those that print. */
#include "ze/objects.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void a_launch_may_bring_its_arguments(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel =
        new_kernel(test,
                   "kernel void turn(global uint *p, local uint *t, ushort3 v, global uint *q) {"
                   "    size_t i = get_local_id(0); t[i] = i; barrier(CLK_LOCAL_MEM_FENCE);"
                   "    p[get_global_id(0)] = t[get_local_size(0) - 1 - i] + v.z + (q != 0); }",
                   "turn");
    uint32_t *data = sl_test_alloc(test, 48 * sizeof *data), *none = NULL;
    size_t local_bytes = 16 * sizeof *data;
    uint16_t vector[4] = {1, 2, 100};
    void *values[] = {(void *)&data, &local_bytes, vector, (void *)&none};
    ze_group_count_t groups = {3, 1, 1};
    ZE_OK(zeCommandListAppendLaunchKernelWithArguments(test->list, kernel, groups, (ze_group_size_t){16, 1, 1}, values,
                                                       NULL, NULL, 0, NULL));
    for (uint32_t i = 0; i < 48; i++)
        assert_int_equal(data[i], 115 - i % 16);
    /* The kernel keeps them. */
    data[47] = 0;
    ZE_OK(zeCommandListAppendLaunchKernelWithParameters(test->list, kernel, &groups, NULL, NULL, 0, NULL));
    assert_int_equal(data[47], 100);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
              zeCommandListAppendLaunchKernelWithArguments(test->list, kernel, groups, (ze_group_size_t){0, 1, 1},
                                                           values, NULL, NULL, 0, NULL));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_NULL_POINTER,
              zeCommandListAppendLaunchKernelWithArguments(test->list, kernel, groups, (ze_group_size_t){16, 1, 1},
                                                           NULL, NULL, NULL, 0, NULL));
}

static void an_integer_may_have_another_size_if_it_fits(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(test, "kernel void k(global int *p, int n, float x) { *p = n; }", "k");
    int *data = sl_test_alloc(test, sizeof *data);
    int64_t fits = -5, too_large = INT64_C(1) << 32;
    SL_TEST_ARGS(kernel, SL_ARG(data), SL_ARG(fits), {sizeof(float), NULL});
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, zeKernelSetArgumentValue(kernel, 1, 8, &too_large));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, zeKernelSetArgumentValue(kernel, 2, 8, &(double){0}));
    sl_test_launch(test, kernel, (sl_dim){.x = 1}, (sl_dim){0});
    assert_int_equal(*data, -5);
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, zeKernelSetArgumentValue(kernel, 1, 2, &(short){-1}));
    ZE_OK(zeKernelSetArgumentValue(kernel, 1, 2, &(short){300}));
    sl_test_launch(test, kernel, (sl_dim){.x = 1}, (sl_dim){0});
    assert_int_equal(*data, 300);
}

static void an_indirect_launch_reads_its_count_when_it_is_due(void **state) {
    sl_test *test = *state;
    enum { ROOM = 4096 };
    ze_kernel_handle_t kernel = new_kernel(test,
                                           "kernel void mark(global uint *p) {"
                                           "    p[get_global_id(0) + get_global_size(0) * (get_global_id(1) +"
                                           "      get_global_size(1) * get_global_id(2))] += get_work_dim(); }",
                                           "mark");
    uint32_t *data = sl_test_alloc(test, ROOM * sizeof *data);
    SL_TEST_ARGS(kernel, SL_ARG(data));
    ZE_OK(zeKernelSetGroupSize(kernel, 3, 2, 1));
    ze_group_count_t *wanted = sl_test_alloc(test, sizeof *wanted);
    ze_group_count_t *groups = new_memory(test, ZE_MEMORY_TYPE_DEVICE, sizeof *groups);
    ze_command_list_handle_t list = new_list(test);
    ZE_OK(zeCommandListAppendMemoryFill(list, data, "", 1, ROOM * sizeof *data, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendMemoryCopy(list, groups, wanted, sizeof *groups, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendLaunchKernelIndirect(list, kernel, groups, NULL, 0, NULL));
    ZE_OK(zeCommandListClose(list));
    const ze_group_count_t cases[] = {{1, 1, 1}, {70, 9, 1}, {4, 0, 1}, {5, 3, 2}};
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        *wanted = cases[i];
        run_list(test, list);
        uint32_t items = 6 * wanted->groupCountX * wanted->groupCountY * wanted->groupCountZ;
        assert_all(data, items, wanted->groupCountZ > 1 ? 3 : 2);
        assert_all(data + items, ROOM - items, 0);
    }
    *wanted = (ze_group_count_t){UINT32_MAX, UINT32_MAX, UINT32_MAX};
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zeCommandListAppendLaunchKernelIndirect(test->list, kernel, wanted, NULL, 0, NULL));
}

static void memory_tells_how_many_kernels_run(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, 192 * sizeof *data), *count = sl_test_alloc(test, sizeof *count);
    ze_kernel_handle_t kernel = new_increment(test, data), kernels[] = {kernel, kernel, kernel};
    const ze_group_count_t counts[] = {{1, 1, 1}, {2, 1, 1}, {3, 1, 1}};
    ze_event_handle_t gate = new_event(test, 0), done = new_event(test, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    ZE_OK(zeCommandListAppendLaunchMultipleKernelsIndirect(new_immediate_list(test), 3, kernels, count,
                                                           sl_test_copy(test, counts, sizeof counts), done, 1, &gate));
    *count = 2;
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeEventHostSynchronize(done, FOREVER));
    for (size_t i = 0; i < 3; i++)
        assert_all(data + 64 * i, 64, 2 - i);
    ze_kernel_timestamp_result_t times;
    ZE_OK(zeEventQueryKernelTimestamp(done, &times));
    assert_in_range(times.global.kernelStart, 1, times.global.kernelEnd - 1);
}

/* No group can leave before all have come. */
static ze_kernel_handle_t new_meeting(sl_test *test, uint32_t *state) {
    ze_kernel_handle_t kernel = new_kernel(test,
                                           "kernel void meet(global uint *state) {"
                                           "    if (get_local_id(0) == 0) {"
                                           "        atomic_inc(state);"
                                           "        while (atomic_or(state, 0) < get_num_groups(0)) {}"
                                           "        atomic_inc(state + 1); } }",
                                           "meet");
    SL_TEST_ARGS(kernel, SL_ARG(state));
    ZE_OK(zeKernelSetGroupSize(kernel, 8, 1, 1));
    return kernel;
}

static void cooperative_groups_run_at_the_same_time(void **state) {
    sl_test *test = *state;
    uint32_t *first = sl_test_alloc(test, 8), *second = sl_test_alloc(test, 8), suggested;
    ze_kernel_handle_t kernels[] = {new_meeting(test, first), new_meeting(test, second)};
    ZE_OK(zeKernelSuggestMaxCooperativeGroupCount(kernels[0], &suggested));
    ze_group_count_t groups[] = {{suggested, 1, 1}, {test->is_cpu ? suggested + 5 : suggested, 1, 1}};
    ze_command_list_append_launch_kernel_param_cooperative_desc_t together = {
        ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC, .isCooperative = true};
    ze_command_list_handle_t other = new_immediate_list(test);
    for (int round = 0; round < 2; round++) {
        memset(first, 0, 8);
        memset(second, 0, 8);
        ZE_OK(zeCommandListAppendLaunchCooperativeKernel(other, kernels[0], &groups[0], NULL, 0, NULL));
        ZE_OK(zeCommandListAppendLaunchKernelWithParameters(test->list, kernels[1], &groups[1], &together, NULL, 0,
                                                            NULL));
        ZE_OK(zeCommandListHostSynchronize(other, FOREVER));
        assert_all(first, 2, groups[0].groupCountX);
        assert_all(second, 2, groups[1].groupCountX);
    }
    ZE_EXPECT(
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        zeCommandListAppendLaunchCooperativeKernel(other, kernels[0], &(ze_group_count_t){999, 999, 1}, NULL, 0, NULL));
}

/* Closes the file too. */
static char *read_text(int file) {
    static char text[1 << 14];
    ssize_t size = file < 0 ? 0 : pread(file, text, sizeof text - 1, 0);
    text[SL_MAX(size, 0)] = '\0';
    assert_true(size > 0 && close(file) == 0);
    return text;
}

static size_t mapped_bytes(void) {
    return strtoul(read_text(open("/proc/self/statm", O_RDONLY | O_CLOEXEC)), NULL, 10) * getpagesize();
}

static char *printed_after(ze_event_handle_t gate, ze_command_list_handle_t list) {
    int output = memfd_create("output", MFD_CLOEXEC), terminal = dup(STDOUT_FILENO);
    if (output < 0 || terminal < 0 || fflush(stdout) != 0)
        abort();
    dup2(output, STDOUT_FILENO);
    ze_result_t signalled = zeEventHostSignal(gate), ended = zeCommandListHostSynchronize(list, FOREVER);
    dup2(terminal, STDOUT_FILENO);
    close(terminal);
    ZE_OK(signalled);
    ZE_OK(ended);
    return read_text(output);
}

static void queued_launches_share_one_buffer_for_printf(void **state) {
    sl_test *test = *state;
    enum { LAUNCHES = 2000 };
    ze_kernel_handle_t kernel = new_kernel(test, "kernel void say(int n) { printf(\"%d\\n\", n); }", "say");
    ze_event_handle_t gate = new_event(test, 0);
    ze_command_list_handle_t list = new_immediate_list(test);
    size_t before = 0;
    for (int n = 0; n < LAUNCHES; n++) {
        SL_TEST_ARGS(kernel, SL_ARG(n));
        ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, n == 0, &gate));
        before = n ? before : mapped_bytes();
    }
    assert_true(mapped_bytes() < before + (size_t)LAUNCHES * 65536);
    char *text = printed_after(gate, list);
    for (int n = 0; n < LAUNCHES; n++)
        assert_int_equal(strtol(text, &text, 10), n);
    assert_string_equal(text, "\n");
}

static void a_kernel_tells_its_largest_group_and_takes_hints(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_increment(test, sl_test_alloc(test, 4));
    ze_kernel_max_group_size_properties_ext_t largest = {.stype =
                                                             ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES};
    ze_kernel_properties_t properties = {ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, .pNext = &largest};
    ZE_OK(zeKernelGetProperties(kernel, &properties));
    ZE_OK(zeKernelSetGroupSize(kernel, largest.maxGroupSize, 1, 1));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
              zeKernelSetGroupSize(kernel, largest.maxGroupSize + 1, 1, 1));
    ZE_OK(zeKernelSetCacheConfig(kernel, ZE_CACHE_CONFIG_FLAG_LARGE_SLM));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ENUMERATION, zeKernelSetCacheConfig(kernel, 64));
    ZE_OK(zeKernelSchedulingHintExp(
        kernel, &(ze_scheduling_hint_exp_desc_t){ZE_STRUCTURE_TYPE_SCHEDULING_HINT_EXP_DESC, .flags = 1}));
    kernel = new_kernel(
        test, "__attribute__((reqd_work_group_size(4, 3, 2), intel_reqd_sub_group_size(8))) kernel void fixed() {}",
        "fixed");
    ZE_OK(zeKernelGetProperties(kernel, &properties));
    assert_int_equal(largest.maxGroupSize, 24);
    char text[100], *pointer = text;
    ZE_OK(zeKernelGetSourceAttributes(kernel, &(uint32_t){sizeof text}, &pointer));
    assert_string_equal(text, "reqd_work_group_size(4,3,2) intel_reqd_sub_group_size(8)");
}

static void a_kernel_lists_the_allocations_of_its_arguments(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(test, "kernel void k(long n, global char *p, global char *q) {}", "k");
    char *memory = new_memory(test, ZE_MEMORY_TYPE_DEVICE, 1000), *inner = memory + 10, *none = NULL;
    SL_TEST_ARGS(kernel, SL_ARG(memory), SL_ARG(none), SL_ARG(inner));
    ze_kernel_allocation_exp_properties_t found[4] = {0};
    uint32_t count = 4;
    ZE_OK(zeKernelGetAllocationPropertiesExp(kernel, &count, found));
    assert_int_equal(count, 1);
    assert_int_equal(found->base, (uintptr_t)memory);
    assert_true(found->size == 1000 && found->type == ZE_MEMORY_TYPE_DEVICE && found->argIndex == 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(a_launch_may_bring_its_arguments),
        SL_TEST(an_integer_may_have_another_size_if_it_fits),
        SL_TEST(an_indirect_launch_reads_its_count_when_it_is_due),
        SL_TEST(memory_tells_how_many_kernels_run),
        SL_TEST(cooperative_groups_run_at_the_same_time),
        SL_TEST(queued_launches_share_one_buffer_for_printf),
        SL_TEST(a_kernel_tells_its_largest_group_and_takes_hints),
        SL_TEST(a_kernel_lists_the_allocations_of_its_arguments),
    };
    return SL_TEST_MAIN(tests);
}
