/* Options, logs and headers, and hosts in which it is hard to run clang. */
#include "opencl_c/builds.h"

#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char value_kernel[] = "kernel void k(global int *p) { *p = VALUE; }";

static int value_with(sl_test *test, const char *options) {
    return result_of(test, build_text(test, SL_OK, value_kernel, options)->binary);
}

static void options_take_effect(void **state) {
    assert_int_equal(value_with(*state, " -D VALUE=\"1 + 2\"\t"), 3);
    assert_int_equal(value_with(*state, "-DVALUE=sizeof(\\\"ab\\\")"), 3);
    assert_int_equal(value_with(*state, "-DVALUE"), 1);
    assert_int_equal(value_with(*state, "-DVALUE=__OPENCL_C_VERSION__"), 120);
    assert_int_equal(value_with(*state, "-DVALUE=__OPENCL_VERSION__ -cl-std=CL1.0"), 300);
    assert_int_equal(value_with(*state, "-DVALUE=__OPENCL_C_VERSION__ -cl-std=CL2.0"), 200);
    assert_int_equal(value_with(*state, "-DVALUE=__opencl_c_generic_address_space -cl-std=CL3.0"), 1);
    assert_int_equal(value_with(*state, "-DVALUE=sizeof(1.0) -cl-single-precision-constant"), 4);
    assert_int_equal(value_with(*state, "-DVALUE=__FAST_RELAXED_MATH__ -cl-fast-relaxed-math -cl-mad-enable -g -w "
                                        "-cl-denorms-are-zero -cl-no-signed-zeros -cl-unsafe-math-optimizations "
                                        "-cl-finite-math-only -cl-uniform-work-group-size -cl-no-subgroup-ifp "
                                        "-cl-kernel-arg-info -cl-strict-aliasing -Werror"),
                     1);
    sl_build *build = build_text(*state, SL_OK, "", "-cl-opt-disable -cl-fp32-correctly-rounded-divide-sqrt");
    assert_true(build->options.unoptimized && build->options.exact_divide_sqrt);
}

static void bad_options_are_named(void **state) {
    static const char *const cases[][2] = {
        {"-o file", "\"-o\""},          {"-cl-std=CL4.0", "CL4.0"},  {"-create-library", "compiling"},
        {"-DA -I", "-I needs a value"}, {"-I \"open", "not closed"}, {"@file", "@file"}};
    for (size_t i = 0; i < SL_COUNT(cases); i++)
        assert_contains(build_text(*state, SL_INVALID, "", cases[i][0])->log, cases[i][1]);
}

static void sub_groups_are_there_from_2_0_on(void **state) {
    const char *source =
        "kernel void k(global int *p) {"
        "sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_sub_group); *p = sub_group_reduce_add(1); }";
    build_text(*state, SL_OK, source, "-cl-std=CL2.0");
    build_text(*state, SL_OK, source, "-cl-std=CL3.0");
}

static void only_what_works_has_a_macro(void **state) {
    const char *source = "#if defined __opencl_c_pipes || defined cl_khr_subgroups || defined cl_intel_subgroups || "
                         "defined __opencl_c_device_enqueue || "
                         "!defined __IMAGE_SUPPORT__ || !defined cl_khr_fp64 || !defined cl_khr_fp16\n#error\n#endif";
    build_text(*state, SL_OK, source, NULL);
    build_text(*state, SL_OK, source, "-cl-std=CL2.0");
    build_text(*state, SL_OK, source, "-cl-std=CL3.0");
}

static void bit_operations_and_dot_products_are_there_in_every_version(void **state) {
    const char *source = "#if cl_khr_extended_bit_ops && cl_khr_integer_dot_product && cl_khr_image2d_from_buffer\n"
                         "kernel void k(global uint *p) {"
                         "    *p = bit_reverse(*p) + dot((uchar4)2, as_uchar4(*p)) + dot_4x8packed_uu_uint(*p, *p);"
                         "}\n#else\n#error\n#endif";
    build_text(*state, SL_OK, source, "-Werror -cl-std=CL1.0");
    build_text(*state, SL_OK, source, "-Werror");
    build_text(*state, SL_OK, source, "-Werror -cl-std=CL3.0");
}

static void logs_have_the_users_lines(void **state) {
    const char *source = "\xef\xbb\xbf// caf\xe9\r\n#define A \\\r\n 1\r\n#warning careful\r\nconstant int x = A;\r\n";
    assert_contains(build_text(*state, SL_OK, source, NULL)->log, ":4:2: warning: careful");
    assert_string_equal(build_text(*state, SL_OK, source, "-w")->log, "");
    assert_contains(build_text(*state, SL_BUILD_FAILED, source, "-Werror")->log, ":4:2: error: careful");
}

static void what_cannot_run_is_refused(void **state) {
    static const char *const cases[][2] = {
        {"int f(int); kernel void k(global int *p) { *p = f(1); }", "in \"k\": the function \"f\""},
        {"extern constant int x; kernel void k(global int *p) { *p = x; }", "the variable \"x\""},
        {"int f(int n) { return n ? f(n - 1) : 0; } kernel void k() { f(3); }", "in \"f\": the function calls itself"},
        {"kernel void k() { __asm__(\"nop\"); }", "inline assembly"},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++)
        assert_contains(build_text(*state, SL_BUILD_FAILED, cases[i][0], NULL)->log, cases[i][1]);
}

static void embedded_headers_come_before_folders(void **state) {
    char folder[] = "/tmp/sealevel test XXXXXX", path[64], options[64];
    assert_non_null(mkdtemp(folder));
    (void)snprintf(path, sizeof path, "%s/value.h", folder);
    (void)snprintf(options, sizeof options, "-I \"%s\"", folder);
    int file = creat(path, 0600);
    assert_true(sl_write_all(file, TEXT("#define VALUE 1")));
    close(file);
    const sl_header headers[] = {{"value.h", TEXT("#include \"deep/er.h\"")},
                                 {"value.h", TEXT("#error")},
                                 {"deep/er.h", TEXT("#include \"near.h\"")},
                                 {"deep/near.h", TEXT("#define VALUE 2")}};
    sl_text text = {TEXT("#include <value.h>\nkernel void k(global int *p) { *p = VALUE; }"), headers, 0};
    sl_build *builds[2];
    sl_status plain = sl_build_text(&text, options, SL_BUILD_EXECUTABLE, &builds[0]);
    text.header_count = SL_COUNT(headers);
    sl_status embedded = sl_build_text(&text, options, SL_BUILD_EXECUTABLE, &builds[1]);
    unlink(path);
    rmdir(folder);
    assert_int_equal(result_of(*state, expect_build(*state, SL_OK, plain, builds[0])->binary), 1);
    assert_int_equal(result_of(*state, expect_build(*state, SL_OK, embedded, builds[1])->binary), 2);
}

static void kernels_are_described(void **state) {
    const char *source =
        "typedef uint4 quad; struct s { char c; double d; };"
        "__attribute__((vec_type_hint(uint2), reqd_work_group_size(4, 2, 1))) kernel void k("
        "global const quad *restrict a, constant float *b, local volatile uchar *c, struct s d, ushort e) {}";
    static const sl_arg_info expected[] = {
        {SL_ARG_GLOBAL, 8, 0, "a", "int4*", "quad*", SL_ARG_IS_CONST | SL_ARG_IS_RESTRICT, {0}},
        {SL_ARG_CONSTANT, 8, 8, "b", "float*", "float*", SL_ARG_IS_CONST, {0}},
        {SL_ARG_LOCAL, 8, 16, "c", "char*", "uchar*", SL_ARG_IS_VOLATILE, {0}},
        {SL_ARG_VALUE, 16, 24, "d", "struct", "struct s", 0, {0}},
        {SL_ARG_VALUE, 2, 40, "e", "short", "ushort", 0, {0}},
    };
    const sl_kernel_info *kernel = build_text(*state, SL_OK, source, NULL)->program.kernels;
    assert_string_equal(kernel->attributes, "vec_type_hint(uint2) reqd_work_group_size(4,2,1)");
    assert_int_equal(kernel->required_group_size[1], 2);
    assert_int_equal(kernel->arg_count, SL_COUNT(expected));
    for (size_t i = 0; i < SL_COUNT(expected); i++) {
        const sl_arg_info *arg = &kernel->args[i];
        assert_true(arg->kind == expected[i].kind && arg->size == expected[i].size);
        assert_int_equal(arg->offset - kernel->args[0].offset, expected[i].offset);
        assert_string_equal(arg->name, expected[i].name);
        assert_string_equal(arg->type, expected[i].type);
        assert_string_equal(arg->declared, expected[i].declared);
        assert_int_equal(arg->qualifiers, expected[i].qualifiers);
    }
}

static void a_host_without_sigchld_or_standard_streams(void **state) {
    int saved[3];
    for (int i = 0; i < 3; i++)
        saved[i] = dup(i);
    for (int i = 0; i < 3; i++)
        close(i);
    signal(SIGCHLD, SIG_IGN);
    sl_build *good, *bad;
    sl_status built = sl_build_text(&(sl_text){.text = TEXT(value_kernel)}, "-DVALUE=4", SL_BUILD_EXECUTABLE, &good);
    sl_status failed = sl_build_text(&(sl_text){.text = TEXT(value_kernel)}, NULL, SL_BUILD_EXECUTABLE, &bad);
    signal(SIGCHLD, SIG_DFL);
    for (int i = 0; i < 3; i++)
        if (saved[i] >= 0 && dup2(saved[i], i) == i)
            close(saved[i]);
    assert_int_equal(result_of(*state, expect_build(*state, SL_OK, built, good)->binary), 4);
    assert_contains(expect_build(*state, SL_BUILD_FAILED, failed, bad)->log, "VALUE");
}

int run_source_tests(void) {
    const struct CMUnitTest tests[] = {SL_TEST(options_take_effect),
                                       SL_TEST(bad_options_are_named),
                                       SL_TEST(only_what_works_has_a_macro),
                                       SL_TEST(sub_groups_are_there_from_2_0_on),
                                       SL_TEST(bit_operations_and_dot_products_are_there_in_every_version),
                                       SL_TEST(logs_have_the_users_lines),
                                       SL_TEST(what_cannot_run_is_refused),
                                       SL_TEST(embedded_headers_come_before_folders),
                                       SL_TEST(kernels_are_described),
                                       SL_TEST(a_host_without_sigchld_or_standard_streams)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
