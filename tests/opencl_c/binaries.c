/* Linking, and stored binaries. */
#include "opencl_c/builds.h"

#include <stdlib.h>

#define LINK(test, expected, options, ...)                                                                             \
    link_builds(test, expected, options, (sl_build *[]){__VA_ARGS__}, SL_COUNT(((sl_build *[]){__VA_ARGS__})))

static sl_build *link_builds(sl_test *test, sl_status expected, const char *options, sl_build **inputs,
                             uint32_t count) {
    sl_build *build;
    sl_status status = sl_build_link(inputs, count, options, &build);
    return expect_build(test, expected, status, build);
}

static sl_build *load(sl_test *test, sl_status expected, sl_span binary) {
    sl_build *build;
    sl_status status = sl_build_load(binary, &build);
    return expect_build(test, expected, status, build);
}

static void objects_and_libraries_link(void **state) {
    sl_build *user = compile_text(*state, "int f(int); static int own(void) { return 100; }"
                                          "kernel void k(global int *p) { *p = f(2) + own(); }");
    sl_build *function = compile_text(*state, "extern constant int table[]; static int own(void) { return 20; }"
                                              "int f(int i) { return table[i] + own(); }");
    sl_build *table = compile_text(*state, "constant int table[] = {1, 2, 3};");
    sl_build *library = LINK(*state, SL_OK, "-create-library -enable-link-options", function, table);
    library = load(*state, SL_OK, library->binary);
    assert_int_equal(library->kind, SL_BUILD_LIBRARY);
    assert_int_equal(result_of(*state, LINK(*state, SL_OK, "-cl-fast-relaxed-math", library, user)->binary), 123);

    assert_contains(LINK(*state, SL_BUILD_FAILED, NULL, user, function)->log, "\"table\"");
    assert_contains(LINK(*state, SL_BUILD_FAILED, NULL, user, library, table)->log, "multiply defined");
    sl_build *other = compile_text(*state, "float f(float x) { return x; }");
    assert_contains(LINK(*state, SL_BUILD_FAILED, NULL, user, other)->log, "defined with another");
    LINK(*state, SL_INVALID, "-DA", user, library);
}

static void level_zero_gives_back_a_binary(void **state) {
    sl_test *test = *state;
    ze_module_handle_t module = sl_test_build(test, "kernel void k(global int *p) { *p = 6; }", NULL);
    size_t size = 0, too_small = 8;
    ZE_OK(zeModuleGetNativeBinary(module, &size, NULL));
    uint8_t *bytes = (uint8_t *)sl_test_alloc(test, size + 1) + 1;
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SIZE, zeModuleGetNativeBinary(module, &too_small, bytes));
    ZE_OK(zeModuleGetNativeBinary(module, &size, bytes));
    assert_int_equal(result_of(test, (sl_span){bytes, size}), 6);

    for (size_t i = 0; i < size; i++) {
        load(test, SL_INVALID, (sl_span){bytes, i});
        bytes[i] ^= 4;
        load(test, SL_INVALID, (sl_span){bytes, size});
        bytes[i] ^= 4;
    }
    bytes[16] = UINT8_MAX;
    memcpy(bytes + 8, &(uint64_t){sl_checksum((sl_span){bytes + 16, size - 16})}, sizeof(uint64_t));
    assert_contains(load(test, SL_INVALID, (sl_span){bytes, size})->log, "later release");
}

static void release_bytes(sl_test *test, void *bytes) {
    (void)test;
    free(bytes);
}

static sl_span fixture(sl_test *test, const char *path) {
    sl_span binary = sl_test_read_file(path);
    sl_test_defer(test, release_bytes, (void *)binary.data);
    return binary;
}

/* These files must load for ever, so never make them again. The first is the program of objects_and_libraries_link.
 * The second stores its specialization constant 7, which is 5 in the SPIR-V and 42 in the binary. */
static void binaries_of_format_1_still_run(void **state) {
    assert_int_equal(result_of(*state, fixture(*state, FIXTURES "/format-1-opencl-c.bin")), 123);
    assert_int_equal(result_of(*state, fixture(*state, FIXTURES "/format-1-spirv.bin")), 42);
}

static void constants_are_stored_with_their_module(void **state) {
    sl_source source = {.spirv = load(*state, SL_OK, fixture(*state, FIXTURES "/format-1-spirv.bin"))->source.spirv};
    assert_int_equal(sl_spec_constant_size(source.spirv, 7), sizeof(int));
    assert_int_equal(sl_spec_constant_size(source.spirv, 8), 0);
    source.constants = &(sl_spec_constant){7, &(int){-9}};
    for (; source.constant_count < 2; source.constant_count++) {
        sl_build *object;
        sl_status status = sl_build_spirv(&source, NULL, SL_BUILD_OBJECT, &object);
        sl_build *linked = LINK(*state, SL_OK, NULL, expect_build(*state, SL_OK, status, object));
        assert_int_equal(result_of(*state, linked->binary), source.constant_count ? -9 : 5);
        sl_build *text = compile_text(*state, "int f(void) { return 1; }");
        sl_build *mixed = LINK(*state, SL_OK, NULL, text, object);
        assert_int_equal(result_of(*state, mixed->binary), source.constant_count ? -9 : 5);
    }
}

int run_binary_tests(void) {
    const struct CMUnitTest tests[] = {SL_TEST(objects_and_libraries_link), SL_TEST(level_zero_gives_back_a_binary),
                                       SL_TEST(binaries_of_format_1_still_run),
                                       SL_TEST(constants_are_stored_with_their_module)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
