#include "opencl_c/builds.h"

static void release(sl_test *test, void *build) {
    (void)test;
    sl_build_release(build);
}

sl_build *expect_build(sl_test *test, sl_status expected, sl_status status, sl_build *build) {
    sl_test_defer(test, release, build);
    if (status != expected)
        fail_msg("The build gave status %d, not %d: %s", status, expected, build->log);
    return build;
}

static sl_build *build_as(sl_test *test, sl_status expected, const char *text, const char *options,
                          sl_build_kind kind) {
    sl_build *build;
    sl_status status = sl_build_text(&(sl_text){.text = TEXT(text)}, options, kind, &build);
    return expect_build(test, expected, status, build);
}

sl_build *build_text(sl_test *test, sl_status expected, const char *text, const char *options) {
    return build_as(test, expected, text, options, SL_BUILD_EXECUTABLE);
}

sl_build *compile_text(sl_test *test, const char *text) {
    return build_as(test, SL_OK, text, NULL, SL_BUILD_OBJECT);
}

int result_of(sl_test *test, sl_span binary) {
    ze_kernel_handle_t kernel = sl_test_kernel(test, sl_test_module(test, binary, NULL), "k");
    int *out = sl_test_alloc(test, sizeof *out);
    SL_TEST_ARGS(kernel, SL_ARG(out));
    sl_test_launch(test, kernel, (sl_dim){.x = 1}, (sl_dim){.x = 1});
    return *out;
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in: %s", part, text);
}

int main(void) {
    return sl_test_start() ? run_source_tests() + run_binary_tests() != 0 : SL_TEST_SKIPPED;
}
