/* A bad module fails when it is built, with a log that says why, and the process goes on. */
#include "kernels/builds.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

enum { HEADER_WORDS = 5 };

static const char good_source[] = CL(kernel void k(global int *out, int n) { out[get_global_id(0)] = n * n; });

static void expect_refusal(sl_test *test, sl_span spirv, const char *cause) {
    const char *log = sl_test_build_log(test, spirv);
    if (!*log || !strcasestr(log, cause))
        fail_msg("The log does not mention \"%s\": %s", cause, log);
    int *out = sl_test_alloc(test, sizeof *out), n = 6;
    ze_kernel_handle_t kernel = build_kernel(test, good_source);
    RUN(test, kernel, 1, 1, SL_ARG(out), SL_ARG(n));
    assert_int_equal(*out, 36);
}

static uint32_t *find_instruction(sl_span spirv, SpvOp opcode) {
    skip_producer(SL_BITCODE);
    uint32_t *word = (uint32_t *)spirv.data + HEADER_WORDS;
    while ((*word & SpvOpCodeMask) != opcode) {
        word += *word >> SpvWordCountShift;
        assert_true((const char *)word < (const char *)spirv.data + spirv.size);
    }
    return word;
}

static void not_spirv(void **state) {
    expect_refusal(*state, (sl_span){good_source, sizeof good_source / 4 * 4}, "SPIR-V");
}

static void cut_short(void **state) {
    sl_span spirv = produce(*state, good_source);
    size_t inside_function = (const char *)(find_instruction(spirv, SpvOpIMul) + 2) - (const char *)spirv.data;
    expect_refusal(*state, (sl_span){spirv.data, inside_function}, "OpIMul");
    expect_refusal(*state, (sl_span){spirv.data, spirv.size - sizeof(uint32_t)}, "function");
}

static void undefined_id(void **state) {
    sl_span spirv = produce(*state, good_source);
    find_instruction(spirv, SpvOpIMul)[3] = 99999;
    expect_refusal(*state, spirv, "99999");
}

static void operand_of_the_wrong_type(void **state) {
    sl_span spirv = produce(*state, good_source);
    find_instruction(spirv, SpvOpIMul)[3] = find_instruction(spirv, SpvOpTypeVoid)[1];
    expect_refusal(*state, spirv, "OpIMul");
}

static void unknown_extension(void **state) {
    sl_test *test = *state;
    sl_span spirv = produce(test, good_source);
    const struct {
        uint32_t head;
        char name[20];
    } extension = {6 << SpvWordCountShift | SpvOpExtension, "SPV_KHR_ray_tracing"};
    size_t before = (const char *)find_instruction(spirv, SpvOpExtInstImport) - (const char *)spirv.data;
    char *longer = sl_test_alloc(test, spirv.size + sizeof extension);
    char *rest = mempcpy(mempcpy(longer, spirv.data, before), &extension, sizeof extension);
    memcpy(rest, (const char *)spirv.data + before, spirv.size - before);
    expect_refusal(test, (sl_span){longer, spirv.size + sizeof extension}, extension.name);
}

static void type_that_the_device_lacks(void **state) {
    const char *source = CL(kernel void k(read_only pipe int in, global int *out) { *out = get_pipe_num_packets(in); });
    expect_refusal(*state, produce(*state, source), "pipe");
}

/* Level Zero lets a module of SPIR-V wait for a link, which tests/spirv/link_test.c covers. */
static void function_that_nobody_defines(void **state) {
    const char *source = CL(int elsewhere(int); kernel void k(global int *out) { *out = elsewhere(*out); });
    expect_refusal(*state, sl_test_spirv(*state, source, &(sl_producer_options){.producer = SL_BITCODE}), "elsewhere");
}

static void recursion(void **state) {
    const char *source = "int paths(int n) { return n < 2 ? 1 : paths(n - 1) ^ paths(n - 2) * 3; }"
                         "kernel void k(global int *out) { *out = paths(*out); }";
    expect_refusal(*state, produce(*state, source), "recurs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(not_spirv),
        SL_TEST(cut_short),
        SL_TEST(undefined_id),
        SL_TEST(operand_of_the_wrong_type),
        SL_TEST(unknown_extension),
        SL_TEST(type_that_the_device_lacks),
        SL_TEST(function_that_nobody_defines),
        SL_TEST(recursion),
    };
    return KERNEL_TESTS_MAIN(tests);
}
