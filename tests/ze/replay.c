/* Closed lists that run again and again, which a GPU does from graphs. */
#include "ze/objects.h"

#include <stdio.h>
#include <unistd.h>

enum { ITEMS = 256, BYTES = 4 * ITEMS, RUNS = 9, ROW = 8 };

/* A step's result tells the order of all before it. */
static const char source[] = "kernel void mix_in(global uint *p, uint n, local uint *passed) {"
                             "    passed[get_local_id(0)] = p[get_global_id(0)];"
                             "    barrier(CLK_LOCAL_MEM_FENCE);"
                             "    p[get_global_id(0)] = 3 * passed[63 - get_local_id(0)] + n; }"
                             "kernel void churn(global uint *p, uint rounds) {"
                             "    uint x = p[get_global_id(0)];"
                             "    for (uint i = 0; i < rounds; i++) x = (x ^ x >> 7) * 5 + i;"
                             "    p[get_global_id(0)] = x; }"
                             "kernel void tell(global uint *p) { if (!get_global_id(0)) printf(\"%u\\n\", *p); }";

static uint32_t after_steps(uint32_t value, uint32_t count) {
    for (uint32_t n = 0; n < count; n++)
        value = 3 * value + n;
    return value;
}

static ze_kernel_handle_t kernel_on(sl_test *test, const char *name, uint32_t *data) {
    ze_kernel_handle_t kernel = new_kernel(test, source, name);
    ZE_OK(zeKernelSetArgumentValue(kernel, 0, sizeof data, (const void *)&data));
    ZE_OK(zeKernelSetGroupSize(kernel, 64, 1, 1));
    return kernel;
}

static void append_steps(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t count) {
    ZE_OK(zeKernelSetArgumentValue(kernel, 2, 64 * sizeof(uint32_t), NULL));
    for (uint32_t n = 0; n < count; n++) {
        ZE_OK(zeKernelSetArgumentValue(kernel, 1, sizeof n, &n));
        append_increment(list, kernel, ITEMS, NULL, NULL);
    }
}

static void run_on(ze_command_queue_handle_t queue, ze_command_list_handle_t list) {
    ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    ZE_OK(zeCommandQueueSynchronize(queue, FOREVER));
}

static void a_long_list_keeps_its_order_on_any_queue(void **state) {
    enum { STEPS = 4100 };
    sl_test *test = *state;
    uint32_t *data = new_memory(test, ZE_MEMORY_TYPE_DEVICE, BYTES), expected = 1;
    ze_command_list_handle_t list = new_list(test);
    append_steps(list, kernel_on(test, "mix_in", data), STEPS);
    ZE_OK(zeCommandListClose(list));
    fill_words(test, data, BYTES, expected);
    for (int queues = 0; queues < 2; queues++) {
        ze_command_queue_handle_t queue = new_queue(test);
        for (int run = 0; run < 4; run++, expected = after_steps(expected, STEPS))
            ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
        ZE_OK(zeCommandQueueSynchronize(queue, FOREVER));
        expect_words(test, data, BYTES, expected);
    }
}

static void copies_and_fills_keep_their_places(void **state) {
    sl_test *test = *state;
    uint32_t *data = new_memory(test, ZE_MEMORY_TYPE_DEVICE, BYTES), *shared = sl_test_alloc(test, BYTES), plain[ITEMS];
    ze_kernel_handle_t kernel = kernel_on(test, "mix_in", data);
    ze_command_list_handle_t list = new_list(test);
    ZE_OK(zeCommandListAppendMemoryCopy(list, data, plain, BYTES, NULL, 0, NULL));
    append_steps(list, kernel, ROW);
    ZE_OK(zeCommandListAppendMemoryCopy(list, plain, data, BYTES, NULL, 0, NULL));
    append_steps(list, kernel, ROW);
    ZE_OK(zeCommandListAppendMemoryFill(list, data, &(uint32_t){77}, 4, BYTES, NULL, 0, NULL));
    append_steps(list, kernel, ROW);
    ZE_OK(zeCommandListAppendMemoryCopy(list, shared, data, BYTES, NULL, 0, NULL));
    append_steps(list, kernel_on(test, "mix_in", shared), ROW);
    ZE_OK(zeCommandListClose(list));
    ze_command_queue_handle_t queue = new_queue(test);
    for (uint32_t run = 0; run < RUNS; run++) {
        for (int i = 0; i < ITEMS; i++)
            plain[i] = run;
        run_on(queue, list);
        assert_all(plain, ITEMS, after_steps(run, ROW));
        assert_all(shared, ITEMS, after_steps(after_steps(77, ROW), ROW));
    }
}

static void events_within_a_list_work_in_every_run(void **state) {
    sl_test *test = *state;
    uint32_t *data = new_memory(test, ZE_MEMORY_TYPE_HOST, BYTES), expected = 0;
    ze_event_handle_t half = new_event(test, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP), gate = new_event(test, 0);
    ze_kernel_handle_t kernel = kernel_on(test, "mix_in", memset(data, 0, BYTES));
    ze_command_list_handle_t list = new_list(test);
    append_steps(list, kernel, ROW);
    ZE_OK(zeCommandListAppendBarrier(list, half, 0, NULL));
    ZE_OK(zeCommandListAppendWaitOnEvents(list, 1, &gate));
    append_steps(list, kernel, ROW);
    ZE_OK(zeCommandListAppendEventReset(list, gate));
    ZE_OK(zeCommandListClose(list));
    ze_command_queue_handle_t queue = new_queue(test);
    for (int run = 0; run < RUNS; run++) {
        ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
        ZE_OK(zeEventHostSynchronize(half, FOREVER));
        ZE_EXPECT(ZE_RESULT_NOT_READY, zeCommandQueueSynchronize(queue, MILLISECOND));
        assert_all(data, ITEMS, expected = after_steps(expected, ROW));
        ZE_OK(zeEventHostReset(half));
        ZE_OK(zeEventHostSignal(gate));
        ZE_OK(zeCommandQueueSynchronize(queue, FOREVER));
        assert_all(data, ITEMS, expected = after_steps(expected, ROW));
    }
}

static void a_change_reaches_a_list_that_has_run_often(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES), expected = 0;
    ze_kernel_handle_t kernel = kernel_on(test, "mix_in", data);
    ze_command_list_handle_t list = new_mutable_list(test);
    append_steps(list, kernel, ROW);
    uint32_t n = 0;
    ze_mutable_kernel_argument_exp_desc_t change = {ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC, .argIndex = 1,
                                                    .argSize = sizeof n, .pArgValue = &n};
    ZE_OK(zeCommandListGetNextCommandIdExp(
        list, &(ze_mutable_command_id_exp_desc_t){.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC},
        &change.commandId));
    append_steps(list, kernel, 1);
    ze_command_queue_handle_t queue = new_queue(test);
    while (n < 3) {
        ZE_OK(zeCommandListClose(list));
        for (int run = 0; run < RUNS; run++) {
            run_on(queue, list);
            assert_all(data, ITEMS, expected = 3 * after_steps(expected, ROW) + n);
        }
        n++;
        ZE_OK(zeCommandListUpdateMutableCommandsExp(
            list, &(ze_mutable_commands_exp_desc_t){ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC, .pNext = &change}));
    }
}

static void every_run_prints(void **state) {
    sl_test *test = *state;
    uint32_t *data = sl_test_alloc(test, BYTES), expected = 0;
    ze_command_list_handle_t list = new_list(test);
    append_steps(list, kernel_on(test, "mix_in", data), ROW);
    append_increment(list, kernel_on(test, "tell", data), ITEMS, NULL, NULL);
    ZE_OK(zeCommandListClose(list));
    ze_command_queue_handle_t queue = new_queue(test);
    FILE *printed = tmpfile();
    int output = dup(STDOUT_FILENO);
    assert_true(printed && fflush(stdout) == 0 && dup2(fileno(printed), STDOUT_FILENO) >= 0);
    for (int run = 0; run < RUNS; run++)
        run_on(queue, list);
    assert_true(fflush(stdout) == 0 && dup2(output, STDOUT_FILENO) >= 0 && fseek(printed, 0, SEEK_SET) == 0);
    char line[16];
    for (int run = 0; run < RUNS; run++)
        assert_int_equal(strtoul(fgets(line, sizeof line, printed) ? line : "", NULL, 10),
                         expected = after_steps(expected, ROW));
    assert_null(fgets(line, sizeof line, printed));
    fclose(printed);
    close(output);
}

/* It runs long enough to be compiled again, so its code changes between runs. */
static void a_hot_kernel_gives_the_same_results_throughout(void **state) {
    enum { HOT_RUNS = 130 };
    sl_test *test = *state;
    uint32_t *data = new_memory(test, ZE_MEMORY_TYPE_DEVICE, BYTES), expected = 5, rounds = 10000;
    ze_kernel_handle_t churn = kernel_on(test, "churn", data), step = kernel_on(test, "mix_in", data);
    ZE_OK(zeKernelSetArgumentValue(churn, 1, sizeof rounds, &rounds));
    ze_command_list_handle_t list = new_list(test);
    for (int part = 0; part < 4; part++) {
        append_steps(list, step, ROW);
        append_increment(list, churn, ITEMS, NULL, NULL);
    }
    ZE_OK(zeCommandListClose(list));
    fill_words(test, data, BYTES, expected);
    ze_command_queue_handle_t queue = new_queue(test);
    for (int run = 0; run < HOT_RUNS; run++)
        run_on(queue, list);
    for (int part = 0; part < 4 * HOT_RUNS; part++) {
        expected = after_steps(expected, ROW);
        for (uint32_t i = 0; i < rounds; i++)
            expected = (expected ^ expected >> 7) * 5 + i;
    }
    expect_words(test, data, BYTES, expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(a_long_list_keeps_its_order_on_any_queue),
        SL_TEST(copies_and_fills_keep_their_places),
        SL_TEST(events_within_a_list_work_in_every_run),
        SL_TEST(a_change_reaches_a_list_that_has_run_often),
        SL_TEST(every_run_prints),
        SL_TEST(a_hot_kernel_gives_the_same_results_throughout),
    };
    return SL_TEST_MAIN(tests);
}
