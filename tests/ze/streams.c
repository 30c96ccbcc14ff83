/* What reaches NVIDIA's driver, on the mock cards of tests/cl. */
#include "cl/mock_machine.h"
#include "ze/objects.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

enum { FIRST, SECOND, CARDS, ROW = 10 };
static ze_device_handle_t cards[CARDS];
static mock_machine *mock;

static const char source[] = "kernel void harmless(global uint *p, uint n) { *p += n; }"
                             "kernel void culprit(global uint *p, uint n) { p[n] = 0; }";

static int plug_in(void **state) {
    *mock = (mock_machine){0};
    sl_test_setup(state);
    ZE_OK(zeDeviceGet(((sl_test *)*state)->driver, &(uint32_t){CARDS}, cards));
    return 0;
}

/* Each has another argument. */
static void append_launches(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t count,
                            ze_event_handle_t signal, ze_event_handle_t wait) {
    for (uint32_t n = 0; n < count; n++) {
        SL_TEST_ARGS(kernel, {sizeof(void *), NULL}, SL_ARG(n));
        append_increment(list, kernel, 64, n + 1 == count ? signal : NULL, n ? NULL : wait);
    }
}

/* Two rows that are worth a graph, around a copy, and one that is too short. */
static ze_command_list_handle_t record_rows(sl_test *test) {
    ze_kernel_handle_t kernel = new_kernel(test, source, "harmless");
    char *memory = new_memory(test, ZE_MEMORY_TYPE_DEVICE, 8);
    ze_command_list_handle_t list = new_list(test);
    append_launches(list, kernel, ROW, NULL, NULL);
    ZE_OK(zeCommandListAppendMemoryCopy(list, memory, memory + 4, 4, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendMemoryFill(list, memory, "ab", 2, 8, NULL, 0, NULL));
    append_launches(list, kernel, ROW - 1, new_event(test, 0), NULL);
    append_launches(list, kernel, 1, NULL, NULL);
    ZE_OK(zeCommandListClose(list));
    return list;
}

static uint64_t trace_of(ze_command_queue_handle_t queue, ze_command_list_handle_t list) {
    mock->trace = mock->launches = mock->graph_launches = mock->copies = 0;
    ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    ZE_OK(zeCommandQueueSynchronize(queue, FOREVER));
    return mock->trace;
}

static void graphs_run_what_the_first_run_did(void **state) {
    ze_command_list_handle_t list = record_rows(*state);
    for (int queues = 1; queues <= 2; queues++) {
        ze_command_queue_handle_t queue = new_queue(*state);
        uint64_t first = trace_of(queue, list);
        assert_true(mock->launches == 2 * ROW + 1 && mock->graph_launches == 0);
        for (int run = 0; run < 5; run++) {
            assert_int_equal(trace_of(queue, list), first);
            assert_true(mock->launches == 1 && mock->graph_launches == 2 && mock->copies == 1);
        }
        assert_int_equal(mock->graphs, 2 * queues);
    }
    sl_test_clear(*state);
    for (int patience = 10000; mock->graphs && patience; patience--) /* A queue's thread may be the last to let go. */
        usleep(1000);
    assert_int_equal(mock->graphs, 0);
}

static void a_list_runs_without_the_graphs_that_it_cannot_have(void **state) {
    mock->refuses_graphs = true;
    ze_command_list_handle_t list = record_rows(*state);
    ze_command_queue_handle_t queue = new_queue(*state);
    uint64_t first = trace_of(queue, list);
    for (int run = 0; run < 3; run++)
        assert_int_equal(trace_of(queue, list), first);
    assert_true(mock->graph_launches == 0 && mock->graphs == 0);
}

static void send_and_fetch(sl_test *test, size_t size) {
    size_t words = size / 4 + 1;
    uint32_t *sent = malloc(4 * words), *back = calloc(words, 4);
    for (uint32_t i = 0; i < words; i++)
        sent[i] = ~i;
    char *on_card = new_memory(test, ZE_MEMORY_TYPE_DEVICE, size + 1);
    ZE_OK(zeCommandListAppendMemoryCopy(test->list, on_card + 1, sent, size, NULL, 0, NULL));
    ZE_OK(zeCommandListAppendMemoryCopy(test->list, back, on_card + 1, size, NULL, 0, NULL));
    assert_true(memcmp(sent, back, size) == 0 && ((char *)back)[size] == 0);
    free(sent);
    free(back);
}

static void copies_of_plain_memory_arrive_whole(void **state) {
    for (size_t size = 1 << 14; size <= 1 << 24; size *= 4) {
        send_and_fetch(*state, size);
        send_and_fetch(*state, size + 5);
    }
}

/* The queue's thread dozes while its caller polls, and must take over when that stops. */
static void work_ends_that_nobody_waits_for(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(test, source, "harmless");
    ze_command_list_handle_t list = new_immediate_list(test);
    int *on_card = new_memory(test, ZE_MEMORY_TYPE_DEVICE, sizeof *on_card);
    for (int round = 1; round <= 200; round++) {
        for (int i = 0; i < round % 8; i++) {
            append_launches(list, kernel, 1, NULL, NULL);
            ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
        }
        _Atomic int arrived = 0;
        ZE_OK(zeCommandListAppendMemoryCopy(list, on_card, &round, sizeof round, NULL, 0, NULL));
        append_launches(list, kernel, round % 2, NULL, NULL);
        ZE_OK(zeCommandListAppendMemoryCopy(list, &arrived, on_card, sizeof round, NULL, 0, NULL));
        while (arrived != round)
            usleep(10);
        ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
    }
}

static void a_timed_launch_lasts_as_long_as_the_card_says(void **state) {
    sl_test *test = *state;
    ze_event_handle_t done = new_event(test, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    mock->milliseconds = 0.5F;
    mock->stalled[FIRST] = true;
    append_launches(new_immediate_list(test), new_kernel(test, source, "harmless"), 1, done, NULL);
    ze_result_t early = zeEventHostSynchronize(done, 5 * MILLISECOND);
    mock->stalled[FIRST] = false;
    ZE_EXPECT(ZE_RESULT_NOT_READY, early);
    ZE_OK(zeEventHostSynchronize(done, FOREVER));
    ze_kernel_timestamp_result_t times;
    ZE_OK(zeEventQueryKernelTimestamp(done, &times));
    assert_int_equal(times.global.kernelEnd - times.global.kernelStart, MILLISECOND / 2);
}

static void launch_and_wait(ze_command_list_handle_t list, ze_kernel_handle_t kernel) {
    append_launches(list, kernel, 1, NULL, NULL);
    ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
}

static void brief_launches_are_seldom_timed(void **state) {
    ze_kernel_handle_t kernel = new_kernel(*state, source, "harmless");
    ze_command_list_handle_t list = new_immediate_list(*state);
    mock->milliseconds = 0.005F;
    for (int i = 0; i < 3000; i++)
        launch_and_wait(list, kernel);
    assert_in_range(mock->timings, 2, 4);

    /* A hiccup that makes the kernel look hot does not change that. */
    mock->milliseconds = 100;
    for (int before = mock->timings; mock->timings < before + 2;)
        launch_and_wait(list, kernel);
    mock->milliseconds = 0.005F;
    mock->timings = 0;
    for (int i = 0; i < 3000; i++)
        launch_and_wait(list, kernel);
    assert_in_range(mock->timings, 2, 50);
}

static void tuned_code_is_loaded_while_the_card_is_idle_and_reaches_graphs(void **state) {
    ze_kernel_handle_t kernel = new_kernel(*state, source, "harmless");
    ze_command_list_handle_t immediate = new_immediate_list(*state), list = new_list(*state);
    ze_command_queue_handle_t queue = new_queue(*state);
    for (int i = 0; i < 2; i++)
        append_launches(list, kernel, 1, NULL, NULL);
    ZE_OK(zeCommandListClose(list));
    int plain_loads = mock->loads;
    mock->milliseconds = 100;
    for (int i = 0; i < 2; i++)
        trace_of(queue, list);
    assert_true(mock->launches == 2 && mock->timings == 4);
    mock->stalled[FIRST] = true;
    append_launches(immediate, kernel, 1, NULL, NULL);
    usleep(300000);
    mock->stalled[FIRST] = false;
    assert_int_equal(mock->blocked_loads, 0);
    for (int patience = 70000; !mock->graph_launches && patience; patience--, usleep(1000))
        trace_of(queue, list);
    assert_true(mock->graph_launches == 1 && mock->loads > plain_loads);
}

static void the_plain_code_runs_where_tuned_code_lacks_memory(void **state) {
    ze_kernel_handle_t kernel = new_kernel(*state, source, "harmless");
    ze_command_list_handle_t list = new_immediate_list(*state);
    mock->milliseconds = 100;
    launch_and_wait(list, kernel);
    mock->most_loads = mock->loads;
    int launches = 1;
    for (; mock->refusals < 2 && launches < 70000; launches++, usleep(1000))
        launch_and_wait(list, kernel);
    assert_true(mock->refusals == 2 && mock->launches == launches);
}

/* No earlier test may use the second card. */
static void peers_are_joined_once_both_are_in_use(void **state) {
    sl_test *test = *state;
    mock->peers = true;
    test->device = cards[SECOND];
    new_memory(test, ZE_MEMORY_TYPE_DEVICE, 1);
    assert_true(mock->joined[FIRST] && mock->joined[SECOND]);
}

/* Gives a list on the second card, whose launch waits for one that the stalled first card has. */
static ze_command_list_handle_t wait_across_cards(sl_test *test, const char *name, ze_event_handle_t done) {
    ze_event_handle_t between = new_event(test, 0);
    ze_command_list_handle_t lists[CARDS];
    mock->stalled[FIRST] = true;
    for (int card = FIRST; card < CARDS; card++) {
        test->device = cards[card];
        lists[card] = new_immediate_list(test);
        append_launches(lists[card], new_kernel(test, source, card ? "harmless" : name), 1, card ? done : between,
                        card ? between : NULL);
    }
    return lists[SECOND];
}

static void one_card_waits_for_another_without_the_host(void **state) {
    ze_command_list_handle_t list = wait_across_cards(*state, "harmless", NULL);
    ze_result_t early = zeCommandListHostSynchronize(list, MILLISECOND);
    bool has_both = mock->launches == 2 && mock->waits == 1;
    mock->stalled[FIRST] = false;
    assert_true(early == ZE_RESULT_NOT_READY && has_both);
    ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
}

static void expect_loss(sl_test *test, ze_result_t result) {
    ZE_EXPECT(ZE_RESULT_ERROR_DEVICE_LOST, result);
    const char *message;
    ZE_OK(zeDriverGetLastErrorDescription(test->driver, &message));
    assert_non_null(strstr(message, "culprit"));
}

/* The first card is lost to the process after this. */
static void a_fault_is_named_to_all_whom_it_stops(void **state) {
    sl_test *test = *state;
    ze_command_list_handle_t bystander = new_immediate_list(test);
    ze_kernel_handle_t kernel = new_kernel(test, source, "harmless");
    ze_event_handle_t done = new_event(test, 0);
    wait_across_cards(test, "culprit", done);
    append_launches(bystander, kernel, 1, NULL, NULL);
    mock->faulted[FIRST] = true;
    mock->stalled[FIRST] = false;
    expect_loss(test, zeCommandListHostSynchronize(bystander, FOREVER));
    expect_loss(test, zeEventHostSynchronize(done, FOREVER));
}

static void *unstall_later(void *unused) {
    usleep(200000);
    mock->stalled[FIRST] = false;
    return unused;
}

/* Nothing asks for the end of the first launch, and the second waits for the caller. */
static void host_memory_is_shared_once_the_card_s_work_has_ended(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(test, source, "harmless");
    ze_command_list_handle_t list = new_immediate_list(test);
    ze_event_handle_t gate = new_event(test, 0);
    void *memory = new_memory(test, ZE_MEMORY_TYPE_HOST, 1 << 20);
    mock->stalled[FIRST] = true;
    append_launches(list, kernel, 1, NULL, NULL);
    append_launches(list, kernel, 1, NULL, gate);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, unstall_later, NULL), 0);
    ZE_OK(zeMemGetIpcHandle(test->context, memory, &(ze_ipc_mem_handle_t){0}));
    assert_true(!mock->stalled[FIRST] && mock->launches == 1);
    pthread_join(thread, NULL);
    ZE_OK(zeEventHostSignal(gate));
    ZE_OK(zeCommandListHostSynchronize(list, FOREVER));
    assert_int_equal(mock->launches, 2);
}

static void modules_leave_the_card_when_they_are_released(void **state) {
    enum { ROUNDS = 10 };
    for (int round = 0; round < ROUNDS; round++) {
        run_list(*state, record_rows(*state));
        sl_test_clear(*state);
    }
    for (int waited = 0; mock->unloads < ROUNDS && waited < 60000; waited++)
        usleep(1000);
    assert_true(mock->unloads >= ROUNDS && mock->loads <= ROUNDS + 1);
}

int main(void) {
#define TEST(function) cmocka_unit_test_setup_teardown(function, plug_in, sl_test_teardown)
    const struct CMUnitTest tests[] = {
        TEST(graphs_run_what_the_first_run_did),
        TEST(a_list_runs_without_the_graphs_that_it_cannot_have),
        TEST(copies_of_plain_memory_arrive_whole),
        TEST(work_ends_that_nobody_waits_for),
        TEST(a_timed_launch_lasts_as_long_as_the_card_says),
        TEST(tuned_code_is_loaded_while_the_card_is_idle_and_reaches_graphs),
        TEST(peers_are_joined_once_both_are_in_use),
        TEST(one_card_waits_for_another_without_the_host),
        TEST(brief_launches_are_seldom_timed),
        TEST(host_memory_is_shared_once_the_card_s_work_has_ended),
        TEST(modules_leave_the_card_when_they_are_released),
        TEST(the_plain_code_runs_where_tuned_code_lacks_memory),
        TEST(a_fault_is_named_to_all_whom_it_stops),
    };
    mock = dlsym(load_mock("lib/libcl_mock_cuda.so"), "machine");
    return SL_TEST_MAIN(tests);
}
