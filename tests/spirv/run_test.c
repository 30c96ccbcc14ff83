/* Runs hand-written SPIR-V on a device, and the OpenCL C that producers translate loosely. */
#include "modules.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

enum { WORDS = 32 };

static void run(sl_test *test, ze_module_handle_t module, void *out, void *in, uint32_t items) {
    ze_kernel_handle_t kernel = sl_test_kernel(test, module, "k");
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_ARG(in));
    sl_test_launch(test, kernel, (sl_dim){.x = items}, (sl_dim){.x = items});
}

static void expect_results(sl_test *test, ze_module_handle_t module, uint32_t items, const char *name,
                           const char *results) {
    int *out = sl_test_alloc(test, WORDS * sizeof *out);
    int *in = sl_test_alloc(test, WORDS * sizeof *in);
    for (int i = 0; i < WORDS; i++)
        in[i] = i;
    run(test, module, out, in, items);
    for (int i = 0; *results; i++) {
        long expected = strtol(results, (char **)&results, 0);
        if (out[i] != expected)
            fail_msg("%s: result %d is %d, not %ld", name, i, out[i], expected);
    }
    sl_test_clear(test);
}

static void accepted_modules_run(void **state) {
    for (size_t i = 0; i < accepted_module_count; i++) {
        const accepted_module *accepted = &accepted_modules[i];
        sl_arena arena = {0};
        ze_module_handle_t module = sl_test_module(*state, assemble(&arena, accepted->text), NULL);
        sl_arena_release(&arena);
        expect_results(*state, module, 4, accepted->name, accepted->results ? accepted->results : "");
    }
}

/* The bytes of a result that are stored, as a mask. */
static uint64_t stored_bits(const char *type) {
    static const char *const by_size[] = {" bool char ", " short half bool2 ", " int float char4 short2 half2 "};
    for (unsigned i = 0; i < SL_COUNT(by_size); i++) {
        const char *found = strstr(by_size[i], type);
        if (found && found[strlen(type)] == ' ')
            return (UINT64_C(1) << (8U << i)) - 1;
    }
    return UINT64_MAX;
}

static void instructions_give_their_results(void **state) {
    for (size_t i = 0; i < instruction_case_count; i++) {
        const instruction_case *instruction = &instruction_cases[i];
        sl_arena arena = {0};
        ze_module_handle_t module = sl_test_module(*state, assemble_instruction(&arena, instruction), NULL);
        sl_arena_release(&arena);
        uint64_t *out = sl_test_alloc(*state, sizeof *out);
        run(*state, module, out, sl_test_copy(*state, instruction->operands, sizeof instruction->operands), 1);
        uint64_t expected = instruction->result & stored_bits(instruction->result_type);
        if (*out != expected)
            fail_msg("case %zu, %s: got 0x%zx, not 0x%zx", i, instruction->code, *out, expected);
        sl_test_clear(*state);
    }
}

static void loose_translations_run(void **state) {
    static const char source[] =
        "typedef struct { int a; char b, c, d, e, f; short g[3]; } record;"
        "global record r = {1, 2, 3, 4, 5, 6, {7, 8, 9}}; global int m[2][3] = {{10, 11, 12}, {13, 14, 15}};"
        "global char *b = &r.b; global short *g = &r.g[2]; global int *n = &m[1][1];"
        "kernel void k(global int *out, global int *in) {"
        "  out[0] = *b; out[1] = *g; out[2] = *n;"
        "  int4 v = vload4(0, in); out[3] = any(v); out[4] = any(v - 1); out[5] = all(v - 4);"
        "  work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);"
        "  atomic_min(in + 6, -5); out[6] = in[6]; atomic_min((global uint *)in + 7, -5u); out[7] = in[7];"
        "  atomic_fetch_max((global atomic_uint *)in + 8, -5u); out[8] = in[8]; atomic_dec(in + 9); out[9] = in[9];"
        "  local int l; int *p = in[1] ? &l : (int *)in; out[10] = to_local(p) != 0; out[11] = to_global(p) != 0; }";
    static const sl_producer_options builds[] = {
        {SL_CLANG_22, "-cl-std=CL2.0 -O0"}, {SL_CLANG_22, "-cl-std=CL2.0"}, {SL_LLVM_SPIRV_15, "-cl-std=CL2.0"}};
    for (size_t i = 0; i < SL_COUNT(builds); i++)
        expect_results(*state, sl_test_build(*state, source, &builds[i]), 1, builds[i].flags,
                       "2 9 14 0 1 1 -5 7 -5 8 1 0");
}

/* LLVM's producers pass a struct through a ByVal pointer, but SPIR-V also lets it be the parameter's own type. */
static void struct_parameter_arrives(void **state) {
    module_text text = {
        .head = "OpEntryPoint Kernel %f \"f\"",
        .globals = "%record = OpTypeStruct %char %long %type = OpTypeFunction %void %global_long %char %record",
        .functions = "%f = OpFunction %void None %type %p = OpFunctionParameter %global_long "
                     "%c = OpFunctionParameter %char %r = OpFunctionParameter %record %start = OpLabel "
                     "%x = OpCompositeExtract %long %r 1 OpStore %p %x OpReturn OpFunctionEnd"};
    sl_arena arena = {0};
    ze_kernel_handle_t kernel = sl_test_kernel(*state, sl_test_module(*state, assemble(&arena, text), NULL), "f");
    sl_arena_release(&arena);
    int64_t *out = sl_test_alloc(*state, sizeof *out);
    char small = 1;
    int64_t record[] = {2, -3};
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_ARG(small), SL_ARG(record));
    sl_test_launch(*state, kernel, (sl_dim){.x = 1}, (sl_dim){.x = 1});
    assert_int_equal(*out, -3);
}

/* Each work-item counts itself in, and between the barriers all see the whole count. */
static void a_cooperative_launch_has_barriers_across_groups(void **state) {
    sl_test *test = *state;
    module_text text = {.body = "%a = OpAtomicIAdd %int %in %i1 %i0 %i1 OpControlBarrier %i1 %i1 %i0 "
                                "%seen = OpAtomicLoad %int %in %i1 %i0 OpControlBarrier %i1 %i1 %i0 "
                                "%b = OpAtomicIAdd %int %in %i1 %i0 %i1 %c = OpAtomicIAdd %int %out %i1 %i0 %seen"};
    sl_arena arena = {0};
    ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_module(test, assemble(&arena, text), NULL), "k");
    sl_arena_release(&arena);
    int *out = sl_test_alloc(test, sizeof *out), *in = sl_test_alloc(test, sizeof *in);
    SL_TEST_ARGS(kernel, SL_ARG(out), SL_ARG(in));
    ze_group_count_t groups = sl_test_groups(kernel, (sl_dim){.x = 3 * 40}, (sl_dim){.x = 40});
    for (int round = 0; round < 2; round++) {
        *out = *in = 0;
        ZE_OK(zeCommandListAppendLaunchCooperativeKernel(test->list, kernel, &groups, NULL, 0, NULL));
        assert_int_equal(*out, 120 * 120);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SL_TEST(accepted_modules_run), SL_TEST(instructions_give_their_results),
                                       SL_TEST(loose_translations_run), SL_TEST(struct_parameter_arrives),
                                       SL_TEST(a_cooperative_launch_has_barriers_across_groups)};
    return SL_TEST_MAIN(tests);
}
