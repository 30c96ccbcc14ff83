#include "doors.h"

#include "cl/client.h"

#include <glob.h>
#include <sys/wait.h>

_Thread_local char door_log[1 << 15];
const door *api;

const char increment[] = CL(kernel void k(volatile global int *p) {
    for (size_t i = get_global_id(0); i < get_global_size(0); i += get_global_size(0))
        p[i] += 1;
});

bool doors_start(void) {
    return sl_test_start() && client_start();
}

int door_tests_main(const struct CMUnitTest *tests, size_t count) {
    if (!doors_start())
        return SL_TEST_SKIPPED;
    const door *const doors[] = {&level_zero, &opencl};
    int failed = 0;
    for (size_t i = 0; i < SL_COUNT(doors); i++) {
        api = doors[i];
        print_message("Through %s\n", api->name);
        failed += _cmocka_run_group_tests(api->name, tests, count, NULL, NULL);
    }
    return failed != 0;
}

int door_setup(void **state) {
    return api->open(state);
}

int door_teardown(void **state) {
    api->close(*state);
    return 0;
}

bool starts_with(sl_span input, const char *magic) {
    return input.size >= strlen(magic) && memcmp(input.data, magic, strlen(magic)) == 0;
}

sl_span input_for(const char *source) {
    static sl_span spirv;
    if (api->takes_text)
        return SPAN(source);
    free((void *)spirv.data);
    spirv = sl_produce_spirv(source, &(sl_producer_options){SL_LLVM_SPIRV_15, "-O0"});
    assert_non_null(spirv.data);
    return spirv;
}

void *must_build(void *session, sl_span input) {
    void *program = NULL;
    int code = api->build(session, input, &program);
    if (code)
        fail_msg("The build gave %d: %s", code, door_log);
    return program;
}

void build_and_run(void *session, sl_span input, door_job job) {
    void *program = must_build(session, input);
    assert_int_equal(api->run(session, program, job), 0);
    api->release(program);
}

void expect_increments(void *session, void *program, door_job job) {
    job.data = malloc(job.count * sizeof *job.data);
    for (size_t i = 0; i < job.count; i++)
        job.data[i] = (int)i;
    assert_int_equal(api->run(session, program, job), 0);
    for (size_t i = 0; i < job.count; i++)
        assert_int_equal(job.data[i], i + SL_MAX(job.launches, 1));
    free(job.data);
}

void expect_to_work(void *session) {
    void *program = must_build(session, input_for(increment));
    expect_increments(session, program, (door_job){.count = 1 << 14});
    api->release(program);
}

pid_t start_child(void) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(500);
        setenv("CMOCKA_TEST_ABORT", "1", true);
    }
    return child;
}

int status_of_child(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void in_child(void (*body)(void *session)) {
    pid_t child = start_child();
    if (child == 0) {
        void *session;
        assert_int_equal(api->open(&session), 0);
        body(session);
        _exit(EXIT_SUCCESS);
    }
    assert_int_equal(status_of_child(child), 0);
}

size_t count_paths(const char *pattern) {
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}
