/* What is particular to the NVIDIA device. */
#include "support/harness.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

static const char source[] = "kernel void fill_local(global int *out, local int *rest, int count) {"
                             "    local int first[16384];"
                             "    for (int i = get_local_id(0); i < 16384; i += 64) first[i] = i;"
                             "    for (int i = get_local_id(0); i < count; i += 64) rest[i] = -i;"
                             "    barrier(CLK_LOCAL_MEM_FENCE);"
                             "    out[get_local_id(0)] = first[16383 - get_local_id(0)] + rest[count - 1];"
                             "}"
                             "kernel void huge_private(global int *p) {"
                             "    volatile int own[200000];"
                             "    own[p[0]] = 1;"
                             "    p[1] = own[p[2]];"
                             "}"
                             "kernel void wait_for_host(volatile global int *flag, global int *out) {"
                             "    while (!*flag) {}"
                             "    *out = *flag;"
                             "}"
                             "kernel void hold_values(volatile global uint *p) {"
                             "    uint values[120];"
                             "    p += 120 * get_local_id(0);"
                             "    __attribute__((opencl_unroll_hint(120)))"
                             "    for (int i = 0; i < 120; i++) values[i] = p[i];"
                             "    __attribute__((opencl_unroll_hint(120)))"
                             "    for (int i = 0; i < 120; i++) p[i] = values[119 - i];"
                             "}"
                             "kernel void stray_store(global int *p) { p[1L << 40] = 1; }";

static ze_kernel_handle_t kernel_named(sl_test *test, const char *name) {
    return sl_test_kernel(test, sl_test_build(test, source, NULL), name);
}

static void destroy_list(sl_test *test, void *list) {
    (void)test;
    ZE_OK(zeCommandListDestroy(list));
}

static ze_command_list_handle_t asynchronous_list(sl_test *test) {
    ze_command_list_handle_t list;
    ze_command_queue_desc_t description = {.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    ZE_OK(zeCommandListCreateImmediate(test->context, test->device, &description, &list));
    sl_test_defer(test, destroy_list, list);
    return list;
}

static void machine_code_is_a_cubin(void **state) {
    ze_kernel_handle_t kernel = kernel_named(*state, "fill_local");
    size_t size = 0;
    ZE_OK(zeKernelGetBinaryExp(kernel, &size, NULL));
    Elf64_Ehdr *header = sl_test_alloc(*state, size);
    ZE_OK(zeKernelGetBinaryExp(kernel, &size, (uint8_t *)header));
    assert_memory_equal(header->e_ident, ELFMAG, SELFMAG);
    assert_int_equal(header->e_machine, EM_CUDA);
}

static void local_memory_reaches_the_opt_in_limit(void **state) {
    sl_test *test = *state;
    ze_device_compute_properties_t properties = {0};
    ZE_OK(zeDeviceGetComputeProperties(test->device, &properties));
    int count = (int)(properties.maxSharedLocalMemory / sizeof(int)) - 16384;
    if (count == 0)
        skip();
    ze_kernel_handle_t kernel = kernel_named(test, "fill_local");
    int *out = sl_test_alloc(test, 64 * sizeof *out);
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_LOCAL(count * sizeof(int)), SL_ARG(count));
    sl_test_launch(test, kernel, (sl_dim){.x = 64}, (sl_dim){.x = 64});
    for (int i = 0; i < 64; i++)
        assert_int_equal(out[i], 16383 - i - (count - 1));
}

static void a_kernel_that_wants_many_registers_runs_in_any_group(void **state) {
    static const uint32_t sizes[] = {64, 513, 641, 769, 897, 1024};
    ze_kernel_handle_t kernel = kernel_named(*state, "hold_values");
    for (size_t n = 0; n < SL_COUNT(sizes); n++) {
        uint32_t *data = sl_test_alloc(*state, 120 * sizes[n] * sizeof *data);
        for (uint32_t i = 0; i < 120 * sizes[n]; i++)
            data[i] = i;
        SL_TEST_ARGS(kernel, SL_ARG(data));
        sl_test_launch(*state, kernel, (sl_dim){.x = sizes[n]}, (sl_dim){.x = sizes[n]});
        for (uint32_t i = 0; i < 120 * sizes[n]; i++)
            assert_int_equal(data[i], i / 120 * 120 + 119 - i % 120);
    }
}

static void too_much_private_memory_is_refused(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = kernel_named(test, "huge_private");
    int *data = sl_test_alloc(test, 3 * sizeof *data);
    SL_TEST_ARGS(kernel, SL_ARG(data));
    assert_int_not_equal(
        zeCommandListAppendLaunchKernel(test->list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL),
        ZE_RESULT_SUCCESS);
    const char *message;
    ZE_OK(zeDriverGetLastErrorDescription(test->driver, &message));
    assert_non_null(strstr(message, "private memory"));
}

/* The kernel ends only after the host has made all its calls, so any of them that waited would hang. */
static void copies_to_plain_memory_do_not_block(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = kernel_named(test, "wait_for_host");
    ze_command_list_handle_t list = asynchronous_list(test);
    volatile int *flag;
    int *on_device;
    int results[2] = {0};
    ZE_OK(zeMemAllocHost(test->context, &(ze_host_mem_alloc_desc_t){0}, sizeof *flag, 0, (void **)&flag));
    ZE_OK(zeMemAllocDevice(test->context, &(ze_device_mem_alloc_desc_t){0}, sizeof *on_device, 0, test->device,
                           (void **)&on_device));
    *flag = 0;
    SL_TEST_ARGS(kernel, SL_ARG(flag), SL_ARG(on_device));
    ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendMemoryCopy(list, &results[0], on_device, sizeof(int), NULL, 0, NULL));
    ZE_OK(zeCommandListAppendMemoryCopy(list, &results[1], &results[0], sizeof(int), NULL, 0, NULL));
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeCommandListHostSynchronize(list, 1000000));
    *flag = 42;
    ZE_OK(zeCommandListHostSynchronize(list, UINT64_MAX));
    assert_int_equal(results[1], 42);
    ZE_OK(zeMemFree(test->context, on_device));
    ZE_OK(zeMemFree(test->context, (void *)flag));
}

/* The GPU is lost to the process after this. */
static void a_fault_names_its_kernel(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = kernel_named(test, "stray_store");
    ze_command_list_handle_t list = asynchronous_list(test);
    int *data = NULL;
    SL_TEST_ARGS(kernel, SL_ARG(data));
    ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
    ZE_EXPECT(ZE_RESULT_ERROR_DEVICE_LOST, zeCommandListHostSynchronize(list, UINT64_MAX));
    const char *message;
    ZE_OK(zeDriverGetLastErrorDescription(test->driver, &message));
    assert_non_null(strstr(message, "kernel stray_store"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(machine_code_is_a_cubin),
        SL_TEST(local_memory_reaches_the_opt_in_limit),
        SL_TEST(a_kernel_that_wants_many_registers_runs_in_any_group),
        SL_TEST(too_much_private_memory_is_refused),
        SL_TEST(copies_to_plain_memory_do_not_block),
        SL_TEST(a_fault_names_its_kernel),
    };
    return SL_TEST_MAIN(tests);
}
