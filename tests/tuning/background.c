/* Tuning as it runs by default: behind the program's back. The log tells how far it has come. */
#include "support/harness.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ITEMS = 1 << 16, ROUNDS = 500, MOST_LAUNCHES = 200000 };

#define KERNEL                                                                                                         \
    "kernel void k(global uint *runs, global uint *out, int rounds) {"                                                 \
    "    uint x = get_global_id(0);"                                                                                   \
    "    for (int i = 0; i < rounds; i++) x = x * 5 + (x >> 7);"                                                       \
    "    out[get_global_id(0)] = x;"                                                                                   \
    "    runs[get_global_id(0)]++;"                                                                                    \
    "}"
static const char *source = KERNEL;
static int log_file;

static int log_lines(const char *words) {
    static char text[1 << 16];
    ssize_t size = pread(log_file, text, sizeof text - 1, 0);
    text[SL_MAX(size, 0)] = '\0';
    int count = 0;
    for (const char *at = text; (at = strstr(at, words)); at++)
        count++;
    return count;
}

static bool is_compiling(void) {
    glob_t threads;
    bool found = false;
    assert_int_equal(glob("/proc/self/task/*/comm", 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char name[32] = "";
        FILE *file = fopen(threads.gl_pathv[i], "re");
        found |= file && fgets(name, sizeof name, file) && strcmp(name, "sl-tuning\n") == 0;
        if (file)
            (void)fclose(file);
    }
    globfree(&threads);
    return found;
}

static bool has_held_two_trials(void) {
    return log_lines("of the time") >= 2;
}

/* Checks every launch, and that each ran exactly once. Gives false if that many were not enough. */
static bool launch_until(sl_test *test, bool (*done)(void), uint32_t most) {
    static uint32_t expected[ITEMS];
    for (uint32_t item = 0; item < ITEMS; item++) {
        expected[item] = item;
        for (int i = 0; i < ROUNDS; i++)
            expected[item] = expected[item] * 5 + (expected[item] >> 7);
    }
    ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_build(test, source, NULL), "k");
    uint32_t *runs = sl_test_alloc(test, sizeof expected), *out = sl_test_alloc(test, sizeof expected), launches = 0;
    int32_t rounds = ROUNDS;
    SL_TEST_ARGS(kernel, SL_ARG(runs), SL_ARG(out), SL_ARG(rounds));
    for (; launches < most && (!launches || !done()); launches++) {
        memset(out, 0, sizeof expected);
        sl_test_launch(test, kernel, (sl_dim){.x = ITEMS}, (sl_dim){.x = 64});
        assert_memory_equal(out, expected, sizeof expected);
    }
    for (uint32_t item = 0; item < ITEMS; item++)
        assert_int_equal(runs[item], launches);
    return launches < most;
}

/* On a busy machine all of a kernel's tuning can pass between two looks, and then it takes a new kernel. */
static void launch_until_compiling(sl_test *test) {
    for (uint32_t most = 1000; !launch_until(test, is_compiling, most); most *= 2)
        assert_true(most < MOST_LAUNCHES);
}

/* Gives a copy of standard error as it was. */
static int capture_log(void) {
    int errors = dup(STDERR_FILENO);
    log_file = memfd_create("log", MFD_CLOEXEC);
    if (errors < 0 || log_file < 0)
        abort();
    dup2(log_file, STDERR_FILENO);
    return errors;
}

static void rivals_give_the_same_results(void **state) {
    int errors = capture_log();
    bool held = launch_until(*state, has_held_two_trials, MOST_LAUNCHES);
    dup2(errors, STDERR_FILENO);
    assert_true(held && log_lines("compiled k") >= 3);
}

static void groups_that_cannot_merge_are_compiled_once(void **state) {
    const char *reverse = "kernel void reverse(global int *p) { local int tile[64]; int id = get_local_id(0);"
                          "tile[id] = id; barrier(CLK_LOCAL_MEM_FENCE); p[get_global_id(0)] = tile[63 - id]; }";
    ze_kernel_handle_t kernel = sl_test_kernel(*state, sl_test_build(*state, reverse, NULL), "reverse");
    int32_t *out = sl_test_alloc(*state, 4 * sizeof *out * ITEMS);
    SL_TEST_ARGS(kernel, SL_ARG(out));
    int errors = capture_log();
    sl_test_launch(*state, kernel, (sl_dim){.x = 64}, (sl_dim){.x = 64});
    sl_test_launch(*state, kernel, (sl_dim){.x = 4 * ITEMS}, (sl_dim){.x = 64});
    dup2(errors, STDERR_FILENO);
    assert_int_equal(log_lines("compiled reverse"), 1);
    assert_int_equal(out[4 * ITEMS - 2], 1);
}

static void the_module_may_go_meanwhile(void **state) {
    launch_until_compiling(*state);
    sl_test_clear(*state);
    launch_until_compiling(*state);
}

static int status_of_child(void (*body)(void)) {
    (void)fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        setenv("CMOCKA_TEST_ABORT", "1", true);
        body();
        exit(3);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void skip_on_gpu(const sl_test *test) {
    if (!test->is_cpu)
        skip(); /* A child cannot use it. */
}

static void start_compiling(void) {
    void *state;
    assert_int_equal(sl_test_setup(&state), 0);
    launch_until_compiling(state);
}

/* The child is forked while its parent compiles, and exits while it does so itself. */
static void fork_and_exit_meanwhile(void **state) {
    skip_on_gpu(*state);
    launch_until_compiling(*state);
    for (int i = 0; i < 3; i++)
        assert_int_equal(status_of_child(start_compiling), 3);
}

static void leave(void) {
    _exit(3);
}

static void fork_does_not_wait_for_the_compiler(void **state) {
    int errors = capture_log(), tries = 0;
    for (bool overtook = false; !overtook && tries < 20; tries++) {
        launch_until_compiling(*state);
        int compiled = log_lines("compiled k");
        overtook = status_of_child(leave) == 3 && is_compiling() && log_lines("compiled k") == compiled;
    }
    dup2(errors, STDERR_FILENO);
    assert_true(tries < 20);
}

/* The compiling thread is the last to hold the module, and so frees its large variable while fork waits for it. */
static void fork_while_the_module_goes(void **state) {
    skip_on_gpu(*state);
    launch_until_compiling(*state);
    source = KERNEL "global uint table[1 << 17]; kernel void other(int i) { table[i]++; }";
    while (is_compiling())
        usleep(1000);
    launch_until_compiling(*state);
    source = KERNEL;
    sl_test_clear(*state);
    assert_int_equal(status_of_child(start_compiling), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(rivals_give_the_same_results), SL_TEST(groups_that_cannot_merge_are_compiled_once),
        SL_TEST(the_module_may_go_meanwhile),  SL_TEST(fork_and_exit_meanwhile),
        SL_TEST(fork_while_the_module_goes),   SL_TEST(fork_does_not_wait_for_the_compiler),
    };
    return SL_TEST_MAIN(tests);
}
