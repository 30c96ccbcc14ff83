/* Living in someone else's process. */
#include "ze/objects.h"

#include <fenv.h>
#include <glob.h>
#include <immintrin.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ITEMS = 1 << 16, BYTES = 4 * ITEMS };

static size_t count_paths(const char *pattern) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* This one runs first. */
static void starting_makes_no_thread(void **state) {
    if (!((sl_test *)*state)->is_cpu)
        skip(); /* NVIDIA's driver has threads of its own. */
    assert_int_equal(count_paths("/proc/self/task/*"), 1);
}

static uint32_t *run_increment(sl_test *test) {
    uint32_t *data = sl_test_alloc(test, BYTES);
    append_increment(test->list, new_increment(test, data), ITEMS, NULL, NULL);
    return data;
}

static void signal_handlers_stay_as_they_were(void **state) {
    struct sigaction before[SIGSYS + 1], after;
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    assert_all(run_increment(*state), ITEMS, 1);
    for (int number = 1; number <= SIGSYS; number++) {
        sigaction(number, NULL, &after);
        assert_true(after.sa_handler == before[number].sa_handler);
    }
}

static void kernels_ignore_and_keep_the_callers_float_mode(void **state) {
    sl_test *test = *state;
    ze_kernel_handle_t kernel = new_kernel(
        test,
        "kernel void f(global float *p) { p[3] = p[0] * 0.5f; p[4] = fma(p[1], p[1], p[0]); p[5] = p[2] * p[2]; }",
        "f");
    uint32_t *bits = sl_test_copy(test, (uint32_t[6]){0x00800000, 0x3f800000, 0x7f000000}, 24);
    SL_TEST_ARGS(kernel, SL_ARG(bits));
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID | FE_DIVBYZERO);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    unsigned before = _mm_getcsr();
    ze_result_t result =
        zeCommandListAppendLaunchKernel(test->list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL);
    unsigned after = _mm_getcsr();
    int rounding = fegetround();
    fesetenv(FE_DFL_ENV);
    ZE_OK(result);
    assert_true(after == before && rounding == FE_UPWARD);
    assert_memory_equal(bits + 3, ((uint32_t[]){0x00400000, 0x3f800000, 0x7f800000}), 12);
}

/* Runs `body` in a child, which then exits in the ordinary way, and gives its status. */
static int in_child(sl_test *test, int (*body)(sl_test *test)) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        setenv("CMOCKA_TEST_ABORT", "1", true);
        exit(body(test));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int use_the_driver(sl_test *test) {
    ZE_EXPECT(ZE_RESULT_ERROR_DEVICE_LOST, zeCommandListAppendBarrier(test->list, NULL, 0, NULL));
    void *own;
    if (test->is_cpu && sl_test_setup(&own) == 0)
        assert_all(run_increment(own), ITEMS, 1);
    return 42;
}

static void a_child_works_or_fails_at_once(void **state) {
    run_increment(*state);
    assert_int_equal(in_child(*state, use_the_driver), 42);
    assert_all(run_increment(*state), ITEMS, 1);
}

static void *late;

static void release_late(void) {
    sl_test_teardown(&late);
}

static int leave_work_in_flight(sl_test *parent) {
    (void)parent;
    sl_test_setup(&late);
    assert_int_equal(atexit(release_late), 0);
    ze_kernel_handle_t kernel = new_increment(late, sl_test_alloc(late, 64 * BYTES));
    ZE_OK(zeKernelSetArgumentValue(kernel, 1, 4, &(uint32_t){UINT32_MAX}));
    append_increment(new_immediate_list(late), kernel, 64 * ITEMS, NULL, NULL);
    return 43;
}

static void a_process_ends_with_work_in_flight(void **state) {
    if (!((sl_test *)*state)->is_cpu)
        skip(); /* A child cannot use its parent's GPU. */
    assert_int_equal(in_child(*state, leave_work_in_flight), 43);
}

static void waiting_and_idling_use_no_processor(void **state) {
    assert_all(run_increment(*state), ITEMS, 1);
    ze_event_handle_t never = new_event(*state, 0);
    ZE_OK(zeCommandListAppendWaitOnEvents(new_immediate_list(*state), 1, &never));
    clock_t start = clock();
    ZE_EXPECT(ZE_RESULT_NOT_READY, zeEventHostSynchronize(never, 400 * MILLISECOND));
    assert_true(clock() - start < CLOCKS_PER_SEC / 5);
    ZE_OK(zeEventHostSignal(never));
}

static void a_lack_of_private_memory_is_an_error_that_passes(void **state) {
    sl_test *test = *state;
    if (!test->is_cpu || SANITIZED) /* A sanitizer ends the process when its own mappings fail. */
        skip();
    uint32_t *data = run_increment(test);
    ze_kernel_handle_t kernel = new_kernel(test,
                                           "kernel void big(global uint *p) {"
                                           "    uint a[1 << 14]; size_t id = get_global_id(0);"
                                           "    for (uint i = 0; i <= p[id]; i++) a[i] = 7;"
                                           "    barrier(CLK_GLOBAL_MEM_FENCE); p[id] = a[p[id]]; }",
                                           "big");
    SL_TEST_ARGS(kernel, SL_ARG(data));
    ze_group_count_t groups = sl_test_groups(kernel, (sl_dim){.x = 2048}, (sl_dim){.x = 1024});
    ze_command_queue_handle_t queue = new_queue(test);
    ze_command_list_handle_t list = new_list(test);
    ze_event_handle_t done = new_event(test, 0);
    ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &groups, done, 0, NULL));
    ZE_OK(zeCommandListClose(list));

    struct rlimit usual;
    assert_true(getrlimit(RLIMIT_AS, &usual) == 0 && setrlimit(RLIMIT_AS, &(struct rlimit){1, usual.rlim_max}) == 0);
    ze_result_t submitted = zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL);
    ze_result_t result = zeCommandQueueSynchronize(queue, FOREVER);
    setrlimit(RLIMIT_AS, &usual);
    ZE_OK(submitted);
    assert_true(result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY || result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
    ZE_EXPECT(result, zeEventQueryStatus(done));

    ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    ZE_OK(zeCommandQueueSynchronize(queue, FOREVER));
    assert_all(data, 2048, 7);
}

static void churn(sl_test *test, int rounds) {
    for (int round = 0; round < rounds; round++) {
        ze_kernel_handle_t kernel = new_increment(test, sl_test_alloc(test, BYTES));
        for (int i = 0; i < 20; i++) {
            ze_event_handle_t done = new_event(test, 0);
            ze_command_list_handle_t list = new_immediate_list(test);
            for (int launch = 0; launch < 10; launch++)
                append_increment(list, kernel, 64, launch == 9 ? done : NULL, NULL);
            ZE_OK(zeEventHostSynchronize(done, FOREVER));
        }
        sl_test_clear(test);
    }
}

static void long_runs_stay_bounded(void **state) {
    skip_under_layers("the events checker remembers every command");
    churn(*state, 10);
    size_t heap = mallinfo2().uordblks, files = count_paths("/proc/self/fd/*"),
           threads = count_paths("/proc/self/task/*");
    churn(*state, 60);
    assert_true(mallinfo2().uordblks < heap + (1 << 20));
    assert_true(count_paths("/proc/self/fd/*") <= files + 8); /* A hot kernel may just be compiling. */
    assert_true(count_paths("/proc/self/task/*") <= threads + 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(starting_makes_no_thread),
        SL_TEST(signal_handlers_stay_as_they_were),
        SL_TEST(kernels_ignore_and_keep_the_callers_float_mode),
        SL_TEST(a_child_works_or_fails_at_once),
        SL_TEST(a_process_ends_with_work_in_flight),
        SL_TEST(waiting_and_idling_use_no_processor),
        SL_TEST(a_lack_of_private_memory_is_an_error_that_passes),
        SL_TEST(long_runs_stay_bounded),
    };
    return SL_TEST_MAIN(tests);
}
