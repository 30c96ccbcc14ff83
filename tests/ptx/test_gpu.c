/* What is particular to the NVIDIA device. */
#include "ze/objects.h"

#include <elf.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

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

static void machine_code_is_a_cubin(void **state) {
    ze_kernel_handle_t kernel = new_kernel(*state, source, "fill_local");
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
    ze_kernel_handle_t kernel = new_kernel(test, source, "fill_local");
    int *out = sl_test_alloc(test, 64 * sizeof *out);
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_LOCAL(count * sizeof(int)), SL_ARG(count));
    sl_test_launch(test, kernel, (sl_dim){.x = 64}, (sl_dim){.x = 64});
    for (int i = 0; i < 64; i++)
        assert_int_equal(out[i], 16383 - i - (count - 1));
}

static void a_kernel_that_wants_many_registers_runs_in_any_group(void **state) {
    static const uint32_t sizes[] = {64, 513, 641, 769, 897, 1024};
    ze_kernel_handle_t kernel = new_kernel(*state, source, "hold_values");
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
    ze_kernel_handle_t kernel = new_kernel(test, source, "huge_private");
    int *data = sl_test_alloc(test, 3 * sizeof *data);
    SL_TEST_ARGS(kernel, SL_ARG(data));
    assert_int_not_equal(
        zeCommandListAppendLaunchKernel(test->list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL),
        ZE_RESULT_SUCCESS);
    const char *message;
    ZE_OK(zeDriverGetLastErrorDescription(test->driver, &message));
    assert_non_null(strstr(message, "private memory"));
}

/* Starts a kernel that ends when the flag is set, and then writes the flag's value to `out`. */
static volatile int *start_waiting(sl_test *test, ze_command_list_handle_t list, int *out) {
    ze_kernel_handle_t kernel = new_kernel(test, source, "wait_for_host");
    volatile int *flag = new_memory(test, ZE_MEMORY_TYPE_HOST, sizeof *flag);
    *flag = 0;
    SL_TEST_ARGS(kernel, SL_ARG(flag), SL_ARG(out));
    ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
    return flag;
}

/* Any call that waited for the kernel would hang. The value passes through three queues. */
static void copies_to_plain_memory_block_nobody(void **state) {
    sl_test *test = *state;
    ze_command_list_handle_t lists[] = {new_immediate_list(test), new_immediate_list(test), new_immediate_list(test)};
    ze_event_handle_t copied[] = {new_event(test, 0), new_event(test, 0)};
    static char small[64 << 10];
    int *on_device = new_memory(test, ZE_MEMORY_TYPE_DEVICE, sizeof *on_device + sizeof small);
    int plain[4] = {0};
    volatile int *flag = start_waiting(test, lists[0], on_device);
    ZE_OK(zeCommandListAppendMemoryCopy(lists[0], on_device + 1, small, sizeof small, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendMemoryCopy(lists[0], &plain[0], on_device, sizeof(int), copied[0], 0, NULL));
    ZE_OK(zeCommandListAppendMemoryCopy(lists[1], &plain[1], &plain[0], sizeof(int), copied[1], 1, &copied[0]));
    ZE_OK(zeCommandListAppendMemoryFill(lists[2], &plain[3], &(int){7}, sizeof(int), sizeof(int), NULL, 0, NULL));
    ZE_OK(zeCommandListHostSynchronize(lists[2], FOREVER));
    ZE_OK(zeCommandListAppendMemoryCopy(lists[2], &plain[2], &plain[1], sizeof(int), NULL, 1, &copied[1]));
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeCommandListHostSynchronize(lists[2], MILLISECOND));
    *flag = 42;
    ZE_OK(zeCommandListHostSynchronize(lists[2], FOREVER));
    assert_memory_equal(plain, ((int[]){42, 42, 42, 7}), sizeof plain);
}

static void large_copies_of_plain_memory_overlap_a_kernel(void **state) {
    enum { WORDS = (10 << 20) + 1, BYTES = 4 * WORDS };
    sl_test *test = *state;
    uint32_t *on_card = new_memory(test, ZE_MEMORY_TYPE_DEVICE, BYTES), *sent = malloc(BYTES), *back = malloc(BYTES);
    for (uint32_t i = 0; i < WORDS; i++)
        sent[i] = ~i;
    ze_command_list_handle_t computing = new_immediate_list(test), copying = new_immediate_list(test);
    volatile int *flag = start_waiting(test, computing, new_memory(test, ZE_MEMORY_TYPE_DEVICE, sizeof(int)));
    ZE_OK(zeCommandListAppendMemoryCopy(copying, on_card, sent, BYTES, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendMemoryCopy(copying, back, on_card, BYTES, NULL, 0, NULL));
    ze_result_t result = zeCommandListHostSynchronize(copying, UINT64_C(10000) * MILLISECOND);
    *flag = 1;
    ZE_OK(zeCommandListHostSynchronize(computing, FOREVER));
    ZE_OK(zeCommandListHostSynchronize(copying, FOREVER));
    ZE_OK(result);
    assert_true(memcmp(sent, back, BYTES) == 0);
    free(sent);
    free(back);
}

/* Loading the tuned code at once would wait for the first kernel, and hold up the launches before its flag. */
static void a_kernel_grows_hot_beside_one_that_waits(void **state) {
    enum { LAUNCHES = 500, ROUNDS = 4000 };
    sl_test *test = *state;
    uint32_t *counts = new_memory(test, ZE_MEMORY_TYPE_DEVICE, 64 * sizeof *counts);
    fill_words(test, counts, 64 * sizeof *counts, 0);
    ze_kernel_handle_t kernel = new_increment(test, counts);
    ZE_OK(zeKernelSetArgumentValue(kernel, 1, 4, &(uint32_t){ROUNDS}));
    append_increment(test->list, kernel, 64, NULL, NULL);
    volatile int *flag = start_waiting(test, new_immediate_list(test), new_memory(test, ZE_MEMORY_TYPE_DEVICE, 4));
    for (int i = 1; i < LAUNCHES; i++) {
        append_increment(test->list, kernel, 64, NULL, NULL);
        *flag = i > LAUNCHES / 2;
    }
    expect_words(test, counts, 64 * sizeof *counts, LAUNCHES * ROUNDS);
}

static void waiting_for_a_kernel_sleeps(void **state) {
    ze_command_list_handle_t list = new_immediate_list(*state);
    volatile int *flag = start_waiting(*state, list, new_memory(*state, ZE_MEMORY_TYPE_DEVICE, sizeof(int)));
    clock_t start = clock();
    ze_result_t result = zeCommandListHostSynchronize(list, 400 * MILLISECOND);
    clock_t used = clock() - start;
    *flag = 1;
    ZE_EXPECT(ZE_RESULT_NOT_READY, result);
    assert_true(used < CLOCKS_PER_SEC / 5);
    ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
}

static void the_cpu_and_the_gpu_share_memory_and_events(void **state) {
    enum { ITEMS = 1 << 16, BYTES = 4 * ITEMS };
    sl_test *test = *state;
    ze_device_handle_t devices[32];
    uint32_t count = SL_COUNT(devices);
    ZE_OK(zeDeviceGet(test->driver, &count, devices));
    ze_command_list_handle_t on_gpu = new_immediate_list(test);
    uint32_t *host = new_memory(test, ZE_MEMORY_TYPE_HOST, BYTES), *shared = sl_test_alloc(test, BYTES);
    ze_kernel_handle_t kernel = new_increment(test, host);
    ze_event_handle_t gate = new_event(test, 0), filled = new_event(test, 0), computed = new_event(test, 0);
    test->device = devices[count - 1];
    ze_command_list_handle_t on_cpu = new_immediate_list(test);
    append_increment(on_gpu, kernel, ITEMS, computed, filled);
    ZE_OK(zeCommandListAppendMemoryFill(on_cpu, host, &(uint32_t){5}, 4, BYTES, filled, 1, &gate));
    ZE_OK(zeCommandListAppendMemoryCopy(on_cpu, shared, host, BYTES, NULL, 1, &computed));
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeCommandListHostSynchronize(on_cpu, FOREVER));
    assert_all(shared, ITEMS, 6);
}

enum { OWN_STATUS = 43 };
static void *late;

static void release_late(void) {
    sl_test_teardown(&late);
}

/* The handler is older than NVIDIA's own, and so runs after it. */
static int leave_work_in_flight(void) {
    if (atexit(release_late) != 0 || !sl_test_start() || sl_test_setup(&late) != 0)
        return 1;
    ze_kernel_handle_t kernel = new_increment(late, sl_test_alloc(late, 4 << 16));
    ze_command_list_handle_t list = new_immediate_list(late);
    ZE_OK(zeKernelSetArgumentValue(kernel, 1, 4, &(uint32_t){1 << 17}));
    for (int i = 0; i < 8; i++)
        append_increment(list, kernel, 1 << 16, new_event(late, 0), NULL);
    return OWN_STATUS;
}

static void a_process_ends_with_work_in_flight(void **state) {
    (void)state;
    pid_t child;
    int status;
    char *arguments[] = {"ptx_gpu", "child", NULL};
    assert_int_equal(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), OWN_STATUS);
}

/* The GPU is lost to the process after this. */
static void a_fault_names_its_kernel(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(test, source, "stray_store");
    ze_command_list_handle_t list = new_immediate_list(test);
    int *data = NULL;
    SL_TEST_ARGS(kernel, SL_ARG(data));
    ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
    ZE_EXPECT(ZE_RESULT_ERROR_DEVICE_LOST, zeCommandListHostSynchronize(list, FOREVER));
    const char *message;
    ZE_OK(zeDriverGetLastErrorDescription(test->driver, &message));
    assert_non_null(strstr(message, "kernel stray_store"));
}

static bool has_gpu(void) {
    void *test;
    if (!sl_test_start() || sl_test_setup(&test) != 0)
        return false;
    bool is_cpu = ((sl_test *)test)->is_cpu;
    sl_test_teardown(&test);
    return !is_cpu;
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1)
        return leave_work_in_flight();
    const struct CMUnitTest tests[] = {
        SL_TEST(machine_code_is_a_cubin),
        SL_TEST(local_memory_reaches_the_opt_in_limit),
        SL_TEST(a_kernel_that_wants_many_registers_runs_in_any_group),
        SL_TEST(too_much_private_memory_is_refused),
        SL_TEST(copies_to_plain_memory_block_nobody),
        SL_TEST(large_copies_of_plain_memory_overlap_a_kernel),
        SL_TEST(a_kernel_grows_hot_beside_one_that_waits),
        SL_TEST(waiting_for_a_kernel_sleeps),
        SL_TEST(the_cpu_and_the_gpu_share_memory_and_events),
        cmocka_unit_test(a_process_ends_with_work_in_flight),
        SL_TEST(a_fault_names_its_kernel),
    };
    return has_gpu() ? cmocka_run_group_tests(tests, NULL, NULL) != 0 : SL_TEST_SKIPPED;
}
