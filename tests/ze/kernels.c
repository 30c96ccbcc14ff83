/* Modules, kernels and launches. */
#include "ze/objects.h"

#include <elf.h>

static const char source[] =
    "kernel void ids(global uint *out) {"
    "    size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);"
    "    out[y * get_global_size(0) + x] = get_global_id(0) + 1000 * get_global_id(1) + 1000000 * get_global_id(2); }"
    "__attribute__((reqd_work_group_size(8, 1, 1))) kernel void mirror(global uint *p, local uint *t) {"
    "    size_t i = get_local_id(0); t[i] = p[i]; barrier(CLK_LOCAL_MEM_FENCE); p[i] = t[7 - i]; }";

static void modules_describe_their_kernels(void **state) {
    sl_test *test = *state;
    ze_module_handle_t module =
        sl_test_module(test, sl_test_spirv(test, source, NULL), " -g  -ze-opt-disable -igc_opts 'a b'");
    const char *names[4];
    uint32_t count = 4;
    ZE_OK(zeModuleGetKernelNames(module, &count, names));
    assert_int_equal(count, 2);
    ze_kernel_handle_t kernel;
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_KERNEL_NAME,
              zeKernelCreate(module, &(ze_kernel_desc_t){ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "no"}, &kernel));
    kernel = sl_test_kernel(test, module, "mirror");
    char text[64], *pointer = text;
    ZE_OK(zeKernelGetName(kernel, &(size_t){4}, text));
    assert_string_equal(text, "mir");
    ZE_OK(zeKernelGetSourceAttributes(kernel, &(uint32_t){sizeof text}, &pointer));
    assert_string_equal(text, "reqd_work_group_size(8,1,1)");
    uint32_t *data = sl_test_copy(test, (uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 32);
    SL_TEST_ARGS(kernel, SL_ARG(data), SL_LOCAL(32));
    ze_kernel_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    ZE_OK(zeKernelGetProperties(kernel, &properties));
    assert_true(properties.numKernelArgs == 2 && properties.requiredGroupSizeX == 8 && properties.localMemSize == 32);
    sl_test_launch(test, kernel, (sl_dim){.x = 8}, (sl_dim){0});
    assert_memory_equal(data, ((uint32_t[]){7, 6, 5, 4, 3, 2, 1, 0}), 32);
}

static void bad_modules_and_launches_are_refused(void **state) {
    skip_under_layers("the log of a failed build is an unknown handle");
    sl_test *test = *state;
    assert_true(strlen(sl_test_build_log(test, (sl_span){source, 64})) > 0);
    ze_module_handle_t module;
    ze_module_desc_t native = {ZE_STRUCTURE_TYPE_MODULE_DESC, .format = ZE_MODULE_FORMAT_NATIVE, .inputSize = 4,
                               .pInputModule = (const uint8_t *)source};
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
              zeModuleCreate(test->context, test->device, &native, &module, NULL));
    ze_kernel_handle_t kernel = new_kernel(test, source, "mirror");
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, zeKernelSetArgumentValue(kernel, 2, 8, NULL));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, zeKernelSetArgumentValue(kernel, 0, 4, source));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, zeKernelSetGroupSize(kernel, 4, 1, 1));
    ze_group_count_t one = {1, 1, 1}, huge = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zeCommandListAppendLaunchKernel(test->list, kernel, &one, NULL, 0, NULL));
    SL_TEST_ARGS(kernel, SL_LOCAL(8), SL_LOCAL(1 << 30));
    ZE_EXPECT(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
              zeCommandListAppendLaunchKernel(test->list, kernel, &one, NULL, 0, NULL));
    SL_TEST_ARGS(kernel, SL_LOCAL(8), SL_LOCAL(32));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zeCommandListAppendLaunchKernel(test->list, kernel, &huge, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendLaunchKernel(test->list, kernel, &(ze_group_count_t){0, 1, 1}, NULL, 0, NULL));
    kernel = new_kernel(test, source, "ids");
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, zeKernelSetGroupSize(kernel, 0, 1, 1));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, zeKernelSetGroupSize(kernel, 64, 64, 1));
}

static void suggested_groups_divide_the_range(void **state) {
    ze_kernel_handle_t kernel = new_kernel(*state, source, "ids");
    uint32_t x, y, z;
    for (uint32_t n = 1; n < 3000; n += 7) {
        ZE_OK(zeKernelSuggestGroupSize(kernel, n, n / 3 + 1, n % 5 + 1, &x, &y, &z));
        assert_int_equal(n % x + (n / 3 + 1) % y + (n % 5 + 1) % z, 0);
        ZE_OK(zeKernelSetGroupSize(kernel, x, y, z));
    }
    ZE_OK(zeKernelSuggestGroupSize(kernel, 1 << 24, 1, 1, &x, &y, &z));
    assert_int_equal(x, 256);
    ZE_OK(zeKernelSuggestGroupSize(kernel, 4096, 4096, 1, &x, &y, &z));
    assert_true(x == 64 && y == 4);
}

static void offsets_and_arguments_are_captured_at_each_append(void **state) {
    sl_test *test = *state;
    enum { WIDTH = 130, HEIGHT = 66 };
    ze_kernel_handle_t kernel = new_kernel(test, source, "ids");
    ze_command_list_handle_t list = new_list(test);
    ze_group_count_t groups = sl_test_groups(kernel, (sl_dim){WIDTH, HEIGHT, 1}, (sl_dim){10, 3, 1});
    uint32_t *out[3];
    for (uint32_t n = 0; n < 3; n++) {
        out[n] = sl_test_alloc(test, WIDTH * HEIGHT * sizeof **out);
        SL_TEST_ARGS(kernel, SL_ARG(out[n]));
        ZE_OK(zeKernelSetGlobalOffsetExp(kernel, 7 * n, 5 * n, 3 * n));
        ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL));
    }
    ZE_OK(zeCommandListClose(list));
    ze_command_queue_handle_t queue = new_queue(test);
    ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    ZE_OK(zeCommandQueueSynchronize(queue, FOREVER));
    for (uint32_t n = 0; n < 3; n++)
        for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
            assert_int_equal(out[n][i], i % WIDTH + 1000 * (i / WIDTH) + 3005007 * n);
}

static void ranges_hold_more_than_2_to_the_32_items(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(test,
                                           "kernel void last(global ulong *p) { if (get_group_id(0) == "
                                           "get_num_groups(0) - 1) p[get_local_id(0)] = get_global_id(0); }",
                                           "last");
    uint64_t *ids = sl_test_alloc(test, 1024 * sizeof *ids);
    SL_TEST_ARGS(kernel, SL_ARG(ids));
    ZE_OK(zeKernelSetGroupSize(kernel, 1024, 1, 1));
    ZE_OK(zeCommandListAppendLaunchKernel(test->list, kernel, &(ze_group_count_t){(1 << 22) + 1, 1, 1}, NULL, 0, NULL));
    assert_int_equal(ids[1023], (UINT64_C(1) << 32) + 1023);
}

static void binaries_are_machine_code(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(test, source, "ids");
    size_t size = 0, part = sizeof(Elf64_Ehdr);
    ZE_OK(DIRECT(test, zeKernelGetBinaryExp)(kernel, &size, NULL));
    assert_true(size > part);
    size_t again = 0;
    ZE_OK(DIRECT(test, zeKernelGetBinaryExp)(kernel, &again, &(uint8_t){0}));
    assert_int_equal(again, size);
    Elf64_Ehdr *header = sl_test_alloc(test, size);
    ZE_OK(DIRECT(test, zeKernelGetBinaryExp)(kernel, &part, (uint8_t *)header));
    assert_int_equal(part, sizeof *header);
    assert_memory_equal(header->e_ident, ELFMAG, SELFMAG);
    assert_int_equal(header->e_machine, test->is_cpu ? EM_X86_64 : EM_CUDA);
}

static void variables_last_from_launch_to_launch(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel =
        sl_test_kernel(test,
                       sl_test_build(test,
                                     "global uint first = 40, zero; global uint *global link = &first;"
                                     "kernel void next(global uint *out) { *out = ++*link + 100 * zero++; }",
                                     &(sl_producer_options){SL_LLVM_SPIRV_15, "-cl-std=CL2.0"}),
                       "next");
    uint32_t *out = sl_test_alloc(test, sizeof *out);
    SL_TEST_ARGS(kernel, SL_ARG(out));
    for (uint32_t n = 0; n < 3; n++) {
        sl_test_launch(test, kernel, (sl_dim){.x = 1}, (sl_dim){0});
        assert_int_equal(*out, 41 + 101 * n);
    }
}

static void specialization_constants_reach_the_kernel(void **state) {
    skip_under_layers("a module cannot go before its kernels");
    sl_test *test = *state;
    sl_span spirv = sl_test_spirv(test,
                                  "__attribute__((overloadable)) int __spirv_SpecConstant(int id, int fallback);"
                                  "kernel void get(global int *out) { *out = __spirv_SpecConstant(3, 1); }",
                                  &(sl_producer_options){.producer = SL_LLVM_SPIRV_15});
    ze_module_constants_t constants = {1, &(uint32_t){3}, &(const void *){&(int){42}}};
    ze_module_desc_t desc = {ZE_STRUCTURE_TYPE_MODULE_DESC, .inputSize = spirv.size, .pInputModule = spirv.data,
                             .pConstants = &constants};
    ze_module_handle_t module;
    ZE_OK(zeModuleCreate(test->context, test->device, &desc, &module, NULL));
    ze_kernel_handle_t kernel = sl_test_kernel(test, module, "get");
    ZE_OK(zeModuleDestroy(module)); /* The kernel keeps what it needs. */
    int *out = sl_test_alloc(test, sizeof *out);
    SL_TEST_ARGS(kernel, SL_ARG(out));
    sl_test_launch(test, kernel, (sl_dim){.x = 1}, (sl_dim){0});
    assert_int_equal(*out, 42);
}

static void an_empty_module_gets_a_log(void **state) {
    skip_under_layers("an empty module does not reach the driver");
    sl_test *test = *state;
    for (int is_null = 0; is_null < 2; is_null++) {
        ze_module_desc_t desc = {ZE_STRUCTURE_TYPE_MODULE_DESC,
                                 .pInputModule = is_null ? NULL : (const uint8_t *)source};
        ze_module_handle_t module;
        ze_module_build_log_handle_t log = NULL;
        ZE_EXPECT(is_null ? ZE_RESULT_ERROR_INVALID_NULL_POINTER : ZE_RESULT_ERROR_INVALID_SIZE,
                  zeModuleCreate(test->context, test->device, &desc, &module, &log));
        assert_non_null(log);
        char text[64];
        ZE_OK(zeModuleBuildLogGetString(log, &(size_t){sizeof text}, text));
        assert_non_null(strstr(text, is_null ? "null" : "empty"));
        ZE_OK(zeModuleBuildLogDestroy(log));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(modules_describe_their_kernels),
        SL_TEST(bad_modules_and_launches_are_refused),
        SL_TEST(suggested_groups_divide_the_range),
        SL_TEST(offsets_and_arguments_are_captured_at_each_append),
        SL_TEST(ranges_hold_more_than_2_to_the_32_items),
        SL_TEST(binaries_are_machine_code),
        SL_TEST(variables_last_from_launch_to_launch),
        SL_TEST(specialization_constants_reach_the_kernel),
        SL_TEST(an_empty_module_gets_a_log),
    };
    return SL_TEST_MAIN(tests);
}
