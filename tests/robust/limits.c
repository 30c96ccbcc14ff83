/* What passes a limit of docs/limits.md is refused with its reason, and the process goes on. Each case runs in a child
 * whose memory and time are capped, as are those of the compilers that it starts. */
#include "compiler/portable/stored.h"
#include "doors.h"
#include "spirv/modules.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { MIB = 1 << 20 };

static sl_arena arena;

static void cap(int resource, rlim_t amount) {
    assert_int_equal(setrlimit(resource, &(struct rlimit){amount, resource == RLIMIT_CPU ? 30 : amount}), 0);
}

static void cap_all(void) {
    cap(RLIMIT_CPU, 20);
    if (!SANITIZED)
        cap(RLIMIT_DATA, 1024 * MIB);
}

static void expect_refusal(void *session, sl_span input, const char *pattern) {
    int code = api->build(session, input, &(void *){0});
    if (code != api->build_failure || fnmatch(pattern, door_log, 0) != 0)
        fail_msg("Expected \"%s\", and got %#x with \"%s\".", pattern, code, door_log);
}

static void pass_the_limits_on_modules(void *session) {
    cap_all();
    sl_span module = assemble(&arena, (module_text){0});
    expect_refusal(session, (sl_span){memcpy(calloc(129, MIB), module.data, module.size), 129 * MIB},
                   "*the module has * bytes, and the limit is*");
    ((uint32_t *)module.data)[3] = UINT32_MAX;
    expect_refusal(session, module, "*id bound is 4294967295, and the limit is*");
    const char *types =
        sl_arena_printf(&arena, "%%t0 = OpTypeStruct %s", repeat(&arena, 5000, "%%t%2$d = OpTypeStruct %%t%1$d "));
    expect_refusal(session, assemble(&arena, (module_text){.globals = types}), "*types nest more than 255 deep*");
    expect_refusal(session, call_chain(&arena, 5000, 1, ""), "*calls nest more than 256 deep*");
    expect_refusal(session, call_chain(&arena, 60, 2, ""), "*more than * instructions once its calls are inlined*");
    expect_refusal(session, input_for("kernel void k(global int *p) { int own[1 << 29]; own[*p] = 1; *p = own[1]; }"),
                   "*private variables take * bytes*, and the limit is*");
    if (api->takes_text) { /* The producer of SPIR-V would spell out every element. */
        expect_refusal(session, SPAN("constant int t[1 << 28] = {1}; kernel void k(global int *p) { *p = t[*p]; }"),
                       "*constants and initializers take more than*");
        const char *wrapping = repeat(&arena, 32, "local long a%1$d[1L << 56]; a%1$d[*p] = %2$d; *p = a%1$d[1];");
        expect_refusal(session, SPAN(sl_arena_printf(&arena, "kernel void k(global int *p) { %s }", wrapping)),
                       "*variables take more than*");
    }
    expect_to_work(session);
}

static void modules_past_a_limit_are_refused(void **state) {
    (void)state;
    in_child(pass_the_limits_on_modules);
}

static void unroll_a_million_times(void *session) {
    cap_all();
    int data[] = {0, 3};
    build_and_run(session,
                  input_for("kernel void k(volatile global int *p) {\n#pragma unroll 1000000\n"
                            "for (int i = 0; i < 1000000; i++) if (p[1]) p[0] += i & 1; }"),
                  (door_job){data, SL_COUNT(data), .items = 1});
    assert_int_equal(data[0], 500000);
}

static void a_count_for_unrolling_is_only_a_hint(void **state) {
    (void)state;
    in_child(unroll_a_million_times);
}

static void load_large_variables(void *session) {
    const char *source = "global int large[1 << 28]; kernel void k(global int *p) { *p += large[*p]++ + 1; }";
    int data[] = {1 << 27};
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    build_and_run(session, sl_produce_spirv(source, &(sl_producer_options){SL_LLVM_SPIRV_15, "-cl-std=CL2.0"}),
                  (door_job){data, .count = 1});
    getrusage(RUSAGE_SELF, &after);
    assert_true(data[0] == (1 << 27) + 1 && after.ru_maxrss < before.ru_maxrss + (256 << 10));
}

static void variables_take_memory_only_when_they_are_written(void **state) {
    (void)state;
    in_child(load_large_variables);
}

/* A kernel within every limit on size, which takes minutes and gigabytes to compile. */
static void expect_no_launch(void *session) {
    void *program = must_build(session, call_chain(&arena, 17, 2,
                                                   "%old = OpLoad %int %v Volatile %new = OpSDiv %int %i4 %old "
                                                   "OpStore %v %new Volatile"));
    door_job job = {(int[]){0}, 1, .value = {&(void *){0}, sizeof(void *)}};
    assert_int_equal(api->run(session, program, job), api->no_memory[1]);
    expect_to_work(session);
}

static void run_out_of_time(void *session) {
    cap(RLIMIT_CPU, 1);
    expect_no_launch(session);
}

static void run_out_of_memory(void *session) {
    cap(RLIMIT_RSS, (SANITIZED ? 400 : 160) * MIB);
    expect_no_launch(session);
}

static void a_compilation_past_its_budget_fails_the_launch(void **state) {
    (void)state;
    in_child(api == &opencl ? run_out_of_time : run_out_of_memory);
}

#define DOUBLINGS(count) repeat(&arena, count, "#define M%2$d M%1$d M%1$d\n")

static void keep_clang_busy(void *session) {
    char pipe[PATH_MAX];
    sl_test_path(pipe, "robust-pipe");
    mkfifo(pipe, S_IRUSR);
    cap(RLIMIT_CPU, 1);
    expect_refusal(session, SPAN(sl_arena_printf(&arena, "#include \"%s\"", pipe)), "*made no progress for 1 s*");
    expect_refusal(session, SPAN(sl_arena_printf(&arena, "#define M0\n%s M60", DOUBLINGS(60))), "*CPU time*");
    expect_refusal(session, SPAN("#pragma clang __debug crash"), "*error*");
    cap(RLIMIT_CPU, 20);
    cap(RLIMIT_RSS, 200 * MIB);
    expect_refusal(session, SPAN(sl_arena_printf(&arena, "#define M0 1,\n%s constant int a[] = {M60};", DOUBLINGS(60))),
                   "*limit of 200 MiB of memory*");
    expect_to_work(session);
    cap(RLIMIT_FSIZE, 10);
    assert_int_equal(api->build(session, SPAN(increment), &(void *){0}), api->no_memory[0]);
}

static void text_that_keeps_clang_busy_is_refused(void **state) {
    (void)state;
    if (!api->takes_text)
        skip();
    in_child(keep_clang_busy);
}

/* LLVM trusts its bitcode, and a few of these end the compiler's process. */
static void load_forged_binaries(void *session) {
    cap_all();
    cap(RLIMIT_CPU, 2);
    sl_span bitcode = sl_produce_spirv(increment, &(sl_producer_options){SL_BITCODE, ""}), binary;
    unsigned refusals = 0;
    for (size_t at = 0; at < bitcode.size; at += 7) {
        void *program;
        ((uint8_t *)bitcode.data)[at] ^= 0x14;
        assert_int_equal(sl_store_binary(&(sl_stored){.source = {.objects = &bitcode, 1}}, &arena, &binary), SL_OK);
        ((uint8_t *)bitcode.data)[at] ^= 0x14;
        if (api->build(session, binary, &program) == 0)
            api->release(program);
        else
            refusals++;
    }
    assert_true(refusals > 10);
    expect_to_work(session);
}

static void forged_bitcode_ends_no_process(void **state) {
    (void)state;
    in_child(load_forged_binaries);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DOOR_TEST(modules_past_a_limit_are_refused),
        DOOR_TEST(a_count_for_unrolling_is_only_a_hint),
        DOOR_TEST(variables_take_memory_only_when_they_are_written),
        DOOR_TEST(a_compilation_past_its_budget_fails_the_launch),
        DOOR_TEST(text_that_keeps_clang_busy_is_refused),
        DOOR_TEST(forged_bitcode_ends_no_process),
    };
    return DOOR_TESTS_MAIN(tests);
}
