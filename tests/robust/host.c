/* Living in someone else's process, through both APIs. tests/ze/process.c has the cases of Level Zero alone. */
#include "doors.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <immintrin.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

/* This one runs first, when both loaders have found the device. */
static void loading_starts_no_thread(void **state) {
    (void)state;
    if (api == &opencl)
        skip();
    assert_int_equal(count_paths("/proc/self/task/*"), 1);
}

static void on_signal(int number) {
    _exit(number);
}

static void keep_handlers(void *session) {
    for (int number = 1; number <= SIGSYS; number++)
        signal(number, number == SIGCHLD ? SIG_IGN : on_signal);
    expect_to_work(session);
    for (int number = 1; number <= SIGSYS; number++)
        if (number != SIGKILL && number != SIGSTOP)
            assert_true(signal(number, SIG_DFL) == (number == SIGCHLD ? SIG_IGN : on_signal));
}

static void handlers_stay_as_they_were(void **state) {
    expect_to_work(*state); /* This makes the SPIR-V, which needs SIGCHLD. */
    in_child(keep_handlers);
}

static void a_build_and_a_launch_ignore_and_keep_the_float_mode(void **state) {
    sl_span input = input_for(CL(kernel void k(global float *p) {
        p[1] = p[0] * 0.5f;
        p[2] = 1.0f / 3 + 1e-30f;
        p[3] = p[3] * 1e38f * 1e38f;
    }));
    int bits[] = {0x00800000, 0, 0, 0x3f800000};
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID | FE_DIVBYZERO);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    unsigned before = _mm_getcsr();
    build_and_run(*state, input, (door_job){bits, SL_COUNT(bits), .items = 1});
    unsigned after = _mm_getcsr();
    fesetenv(FE_DFL_ENV);
    assert_int_equal(after & ~_MM_EXCEPT_MASK, before & ~_MM_EXCEPT_MASK);
    assert_memory_equal(bits + 1, ((int[]){0x00400000, 0x3eaaaaab, 0x7f800000}), 3 * sizeof(int));
}

static void use_a_comma(void *session) {
    char folder[PATH_MAX], sample[8];
    sl_test_path(folder, "locales");
    setenv("LOCPATH", folder, true);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    int data[] = {100};
    build_and_run(session, input_for("#define RATE 1.25f\nkernel void k(global int *p) { *p = *p * RATE * 2.5; }"),
                  (door_job){data, .count = 1});
    (void)snprintf(sample, sizeof sample, "%.1f", 0.5);
    assert_true(data[0] == 312 && strcmp(sample, "0,5") == 0);
}

static void a_decimal_comma_changes_no_literal(void **state) {
    (void)state;
    if (!count_paths("/usr/share/i18n/charmaps/*"))
        skip(); /* The build cannot make the locale. */
    in_child(use_a_comma);
}

static void use_llvm(const char *name) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
    assert_non_null(library);
    void (*parse)(int, const char *const *, const char *) = dlsym(library, "LLVMParseCommandLineOptions");
    void *(*create)(void) = dlsym(library, "LLVMContextCreate");
    parse(2, (const char *[]){"host", "-unroll-runtime-epilog"}, NULL);
    assert_non_null(create());
}

static void load_llvm_first(void *session) {
    use_llvm("libLLVM-15.so.1");
    expect_to_work(session);
}

static void load_llvm_afterwards(void *session) {
    expect_to_work(session);
    use_llvm("libLLVM.so.22.1");
    expect_to_work(session);
}

static void the_host_may_have_its_own_llvm(void **state) {
    (void)state;
    in_child(load_llvm_first);
    in_child(load_llvm_afterwards);
}

static void have_no_children(void *session) {
    expect_to_work(session);
    assert_true(wait(NULL) < 0 && errno == ECHILD);
}

static void a_child_builds_for_itself_and_has_no_child_of_the_drivers(void **state) {
    expect_to_work(*state);
    in_child(have_no_children);
    expect_to_work(*state);
}

static void adopt_orphans(void *session) {
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    expect_to_work(session);
    closefrom(STDERR_FILENO + 1); /* This ends the compiler. */
    siginfo_t ended;
    assert_int_equal(waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT), 0);
    expect_to_work(session);
    assert_true(waitpid(ended.si_pid, NULL, WNOHANG) < 0);
}

static void the_first_process_of_a_container_gathers_no_zombies(void **state) {
    (void)state;
    if (!count_paths("/proc/thread-self/children"))
        skip();
    in_child(adopt_orphans);
}

static void reap_all([[maybe_unused]] int number) {
    int before = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0) {
    }
    errno = before;
}

static void be_restless(void *session) {
    sl_span input = input_for(increment);
    char folder[] = "/tmp/sealevel-gone-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0 && rmdir(folder) == 0);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_all}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = reap_all}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 1000}, {.tv_usec = 1000}}, NULL);
    expect_increments(session, must_build(session, input), (door_job){.count = 64});
    assert_int_equal(api->build(session, SPAN("no program"), &(void *){0}), api->build_failure);
}

static void a_host_may_reap_every_child_interrupt_every_call_and_have_no_folder(void **state) {
    (void)state;
    in_child(be_restless);
}

static void reuse_descriptors(void *session) {
    enum { LAST = 40 };
    expect_to_work(session);
    int file = open("/tmp", O_TMPFILE | O_RDWR, S_IRUSR);
    if (file < 0)
        abort();
    for (int number = STDERR_FILENO + 1; number <= LAST; number++)
        dup2(file, number);
    expect_to_work(session);
    struct stat info;
    for (int number = STDERR_FILENO + 1; number <= LAST; number++)
        assert_true(fstat(number, &info) == 0 && S_ISREG(info.st_mode) && info.st_size == 0);
}

static void a_daemon_may_take_over_every_descriptor(void **state) {
    (void)state;
    in_child(reuse_descriptors);
}

static void forbid_programs(void *session) {
    sl_span spirv = sl_produce_spirv(increment, NULL);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){SL_COUNT(rules), rules}), 0);
    expect_increments(session, must_build(session, spirv), (door_job){.count = 64});
}

static void a_sandbox_that_forbids_new_programs_still_builds_spirv(void **state) {
    (void)state;
    in_child(forbid_programs);
}

static void *late_session;

static void work_late(void) {
    expect_to_work(late_session);
    api->close(late_session);
}

static void an_exit_handler_may_build_launch_and_release(void **state) {
    (void)state;
    pid_t child = start_child();
    if (child == 0) {
        assert_true(atexit(work_late) == 0 && api->open(&late_session) == 0);
        expect_to_work(late_session);
        exit(42);
    }
    assert_int_equal(status_of_child(child), 42);
}

static void *run_for_ever(void *flag) {
    void *session;
    assert_int_equal(api->open(&session), 0);
    build_and_run(session, input_for("kernel void k(volatile global int *p) { for (;;) *p = 1; }"),
                  (door_job){flag, 1, .in_place = true});
    return NULL;
}

static void a_process_ends_with_work_in_flight(void **state) {
    (void)state;
    pid_t child = start_child();
    if (child == 0) {
        static atomic_int running;
        pthread_t thread;
        assert_true(pthread_create(&thread, NULL, run_for_ever, (void *)&running) == 0 && pthread_detach(thread) == 0);
        while (!running)
            usleep(1000);
        exit(43);
    }
    assert_int_equal(status_of_child(child), 43);
}

static void an_idle_driver_uses_no_processor(void **state) {
    expect_to_work(*state);
    clock_t start = clock();
    usleep(300000);
    assert_true(clock() - start < CLOCKS_PER_SEC / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DOOR_TEST(loading_starts_no_thread),
        DOOR_TEST(handlers_stay_as_they_were),
        DOOR_TEST(a_build_and_a_launch_ignore_and_keep_the_float_mode),
        DOOR_TEST(a_decimal_comma_changes_no_literal),
        DOOR_TEST(the_host_may_have_its_own_llvm),
        DOOR_TEST(a_child_builds_for_itself_and_has_no_child_of_the_drivers),
        DOOR_TEST(the_first_process_of_a_container_gathers_no_zombies),
        DOOR_TEST(a_host_may_reap_every_child_interrupt_every_call_and_have_no_folder),
        DOOR_TEST(a_daemon_may_take_over_every_descriptor),
        DOOR_TEST(a_sandbox_that_forbids_new_programs_still_builds_spirv),
        DOOR_TEST(an_exit_handler_may_build_launch_and_release),
        DOOR_TEST(a_process_ends_with_work_in_flight),
        DOOR_TEST(an_idle_driver_uses_no_processor),
    };
    return DOOR_TESTS_MAIN(tests);
}
