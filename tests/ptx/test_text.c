/* What the PTX must say, where a run on a GPU would show a fault only by chance. */
#include "compile.h"
#include "support/producer.h"

#include <string.h>

static sl_arena arena;

static sl_request request_from(const char *source) {
    sl_producer_options options = {.producer = SL_LLVM_SPIRV_15};
    return request_for(read_program(&arena, sl_produce_spirv(source, &options)), 0);
}

static const char *ptx_of(sl_request request) {
    return compile(&arena, &request).image.data;
}

/* Gives what follows the match. */
static const char *expect(const char *ptx, const char *wanted) {
    const char *match = strstr(ptx, wanted);
    if (match)
        return match + strlen(wanted);
    fail_msg("no \"%s\" in:\n%s", wanted, ptx);
    return "";
}

static void forbid(const char *ptx, const char *unwanted) {
    if (strstr(ptx, unwanted))
        fail_msg("\"%s\" in:\n%s", unwanted, ptx);
}

/* NVIDIA's assembler gets a test of their result wrong. */
static void minima_and_maxima_have_32_bits(void **state) {
    (void)state;
    const char *ptx = ptx_of(request_from("kernel void k(global short *p, global ushort *q, global uchar *r) {"
                                          "*p = clamp(*p, (short)-3, p[1]); *q = sub_sat(*q, (ushort)7);"
                                          "*r = min(*r, r[1]); }"));
    static const char *const narrow[] = {"min.s16", "max.s16", "min.u16", "max.u16"};
    for (size_t i = 0; i < SL_COUNT(narrow); i++)
        forbid(ptx, narrow[i]);
    expect(ptx, "cvt.s32.s16 right, -3; max.s32");
    expect(ptx, "cvt.u32.u16 right, 7; max.u32");
}

static void target_follows_card_and_driver(void **state) {
    (void)state;
    static const struct {
        uint32_t sm, ptx_version;
        const char *header;
    } cases[] = {
        {70, 80, ".version 8.0\n.target sm_70\n"},   {87, 84, ".version 8.4\n.target sm_86\n"},
        {120, 85, ".version 8.5\n.target sm_90\n"},  {103, 89, ".version 8.8\n.target sm_100\n"},
        {150, 99, ".version 9.0\n.target sm_120\n"},
    };
    sl_request request = request_from("kernel void k(global int *p) { *p = 1; }");
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        request.target = (sl_target){SL_ISA_PTX, cases[i].sm, cases[i].ptx_version};
        expect(ptx_of(request), cases[i].header);
    }
    request.target.sm = 61;
    assert_int_equal(sealevel_compiler.compile(&request, &arena, &(sl_code){0}), SL_UNSUPPORTED);
}

static void denormals_are_flushed_on_request(void **state) {
    (void)state;
    sl_request request = request_from("kernel void k(global float *p) { p[0] = p[1] * p[2] / p[3]; }");
    forbid(ptx_of(request), ".ftz");
    request.options.flush_denormals = true;
    expect(expect(ptx_of(request), ".ftz.f32"), "div.full.ftz.f32");
}

static void small_halves_are_never_flushed(void **state) {
    (void)state;
    sl_request request =
        request_from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                     "kernel void k(global half *p) { p[0] = p[1] < p[2] ? p[3] + p[4] : -p[5] * p[6]; }");
    request.options.flush_denormals = true;
    expect(ptx_of(request), "add.rn.f16 ");
    forbid(ptx_of(request), ".ftz");
}

static void entry_has_a_plain_name_and_no_bounds(void **state) {
    (void)state;
    sl_request request = request_from("kernel void k(global int *p) { *p = 1; }");
    sl_kernel_info renamed = *request.kernel;
    renamed.name = "a.b<\xc3\xa9>";
    request.kernel = &renamed;
    sl_code code = compile(&arena, &request);
    assert_string_equal(code.symbol, "sl_a_b____");
    forbid(expect(code.image.data, ".entry sl_a_b____("), "ntid");
}

static void division_is_exact_only_on_request(void **state) {
    (void)state;
    sl_request request = request_from("kernel void k(global float4 *p) { p[0] = p[1] / p[2]; }");
    expect(ptx_of(request), "div.full.f32");
    forbid(ptx_of(request), "div.rn");
    request.options.exact_divide_sqrt = true;
    expect(ptx_of(request), "div.rn.f32");
    forbid(ptx_of(request), "div.full");
}

/* The assembler may fuse any product and sum that name no rounding mode. */
static void unfused_arithmetic_stays_so(void **state) {
    (void)state;
    const char *ptx = ptx_of(request_from("#pragma OPENCL FP_CONTRACT OFF\n"
                                          "kernel void k(global float *p) { p[0] = p[1] * p[2] + p[3]; }"));
    expect(expect(ptx, "mul.rn.f32"), "add.rn.f32");
}

static void updates_keep_ordering_and_scope(void **state) {
    (void)state;
    const char *ptx = ptx_of(
        request_from("kernel void k(global atomic_int *p, global int *out) {"
                     "    out[0] = atomic_fetch_add_explicit(p, 1, memory_order_seq_cst, memory_scope_device);"
                     "    out[1] = atomic_fetch_max_explicit(p, 2, memory_order_relaxed, memory_scope_all_svm_devices);"
                     "}"));
    ptx = expect(expect(expect(ptx, "fence.sc.gpu"), "atom.global.add"), "fence.acq");
    expect(ptx, "atom.relaxed.sys.global.max.s32");
    forbid(ptx, "fence");
}

static void struct_arguments_stay_in_the_constant_bank(void **state) {
    (void)state;
    const char *ptx = ptx_of(request_from("typedef struct { int table[64]; } big;"
                                          "kernel void k(global int *p, big b) { *p = b.table[*p]; }"));
    forbid(ptx, ".local");
}

static void local_variables_precede_local_arguments(void **state) {
    (void)state;
    sl_request request = request_from("kernel void k(global int *p, local int *argument) {"
                                      "    local int variable[20001];"
                                      "    variable[p[0]] = argument[p[1]] = 1;"
                                      "    barrier(CLK_LOCAL_MEM_FENCE);"
                                      "    p[2] = variable[p[3]];"
                                      "}");
    sl_code code = compile(&arena, &request);
    assert_int_equal(code.scratch_bytes, sl_round_up(20001 * sizeof(int), SL_MAX_ALIGNMENT));
    expect(expect(code.image.data, ".extern .shared .align 128"), "barrier.sync");
}

static void constant_vectors_of_three_are_padded(void **state) {
    (void)state;
    const char *ptx = ptx_of(request_from("constant uchar3 table[] = {(uchar3)(1, 2, 3), (uchar3)(4, 5, 6)};"
                                          "kernel void k(global uchar3 *p, int i) { *p = table[i]; }"));
    expect(ptx, "{1, 2, 3, 0, 4, 5, 6");
}

/* NVIDIA's assembler would convert the number in a wider register, and not take its bits. */
static void low_bits_of_a_float_are_stored_from_their_own_register(void **state) {
    (void)state;
    const char *ptx = ptx_of(request_from("kernel void k(global uchar *p, global ushort *q, float x) {"
                                          "    *p = as_uint(x + 1); *q = as_uint(x * x); }"));
    assert_memory_equal(expect(expect(ptx, "st.global.b8"), "], "), "%rs", 3);
    assert_memory_equal(expect(expect(ptx, "st.global.b16"), "], "), "%rs", 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(minima_and_maxima_have_32_bits),
        cmocka_unit_test(target_follows_card_and_driver),
        cmocka_unit_test(denormals_are_flushed_on_request),
        cmocka_unit_test(small_halves_are_never_flushed),
        cmocka_unit_test(entry_has_a_plain_name_and_no_bounds),
        cmocka_unit_test(division_is_exact_only_on_request),
        cmocka_unit_test(unfused_arithmetic_stays_so),
        cmocka_unit_test(low_bits_of_a_float_are_stored_from_their_own_register),
        cmocka_unit_test(updates_keep_ordering_and_scope),
        cmocka_unit_test(struct_arguments_stay_in_the_constant_bank),
        cmocka_unit_test(local_variables_precede_local_arguments),
        cmocka_unit_test(constant_vectors_of_three_are_padded),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sl_arena_release(&arena);
    return failures != 0;
}
