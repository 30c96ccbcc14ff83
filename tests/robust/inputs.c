/* Source as people save it, SPIR-V in the other byte order, and the binaries that release 0.1 stored. */
#include "cl/client.h"
#include "doors.h"

#include <limits.h>
#include <sys/stat.h>

#define BOM "\xef\xbb\xbf"
#define KERNEL(newline) "#define SEVEN \\" newline "7" newline "kernel void k(global int *p) { *p = SEVEN; }"

static int result_of(void *session, sl_span input) {
    int data[] = {0};
    build_and_run(session, input, (door_job){data, .count = 1});
    return data[0];
}

static void text_builds_without_a_warning_however_it_was_saved(void **state) {
    static const char *const texts[] = {
        KERNEL("\r\n") "\r\n",
        KERNEL("\r"),
        BOM KERNEL("\n"),
        "#define FROM_THE_HOST 1\n" BOM KERNEL("\r\n"),
        "/* caf\xe9 */ // na\xefve \xb5s\n" KERNEL("\n"),
        KERNEL("\n") " // no final newline",
    };
    for (size_t i = 0; api->takes_text && i < SL_COUNT(texts); i++) {
        assert_int_equal(result_of(*state, SPAN(texts[i])), 7);
        assert_string_equal(door_log, "");
    }
    if (!api->takes_text)
        skip();
}

static void headers_may_lie_in_folders_with_spaces_and_accents(void **state) {
    static const char *const folders[] = {"my caf\xc3\xa9", "caf\xe9 $1 #2"};
    if (!api->takes_text)
        skip();
    client_setup(state);
    for (int i = 0; i < 4; i++) {
        char folder[PATH_MAX], text[2 * PATH_MAX];
        sl_test_path(folder, folders[i % 2]);
        mkdir(folder, 0777);
        (void)snprintf(text, sizeof text, "%s/d\xc3\xa9j\xc3\xa0 vu.h", folder);
        FILE *header = fopen(text, "we");
        if (!header)
            abort();
        fprintf(header, BOM "// \xe9\r\n#define VALUE %d", i);
        assert_int_equal(fclose(header), 0);
        char options[2 * PATH_MAX];
        (void)snprintf(options, sizeof options, "-Werror -I \"%s\"", folder);
        cl_kernel kernel = build_kernel(
            make_program("#include \"d\xc3\xa9j\xc3\xa0 vu.h\"\r\nkernel void k(global int *p) { *p = VALUE; }"),
            options);
        cl_mem buffer = make_buffer(sizeof(int), NULL);
        set_buffer(kernel, 0, buffer);
        launch(cl.queue, kernel, 1);
        assert_int_equal(first_int(buffer), i);
        assert_true(unlink(text) == 0 && rmdir(folder) == 0);
    }
    client_teardown(state);
}

static void spirv_may_have_the_other_byte_order(void **state) {
    sl_span spirv = sl_produce_spirv("constant char text[] = \"abcde\"; kernel void k(global int *p) {"
                                     "*p = text[*p + 4] + ((*p + 0x1200000000) >> 32); }",
                                     &(sl_producer_options){SL_LLVM_SPIRV_15, "-O0"});
    uint32_t *words = (uint32_t *)spirv.data;
    for (size_t i = 0; i < spirv.size / sizeof *words; i++)
        words[i] = __builtin_bswap32(words[i]);
    assert_int_equal(result_of(*state, spirv), 'e' + 0x12);
    free(words);
}

static sl_span fixture(const char *name) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, FIXTURES "/release-0.1/%s.bin", name);
    sl_span binary = sl_test_read_file(path);
    assert_non_null(binary.data);
    return binary;
}

/* These files must open for ever, so never make them again. release-0.1/README.md says what they hold. */
static void executables_of_release_0_1_run(void **state) {
    static const char *const names[] = {"executable-opencl-c", "executable-spirv", "executable-mixed",
                                        "executable-steppable"};
    for (size_t i = 0; i < SL_COUNT(names); i++) {
        sl_span binary = fixture(names[i]);
        assert_int_equal(result_of(*state, binary), 1234);
        free((void *)binary.data);
    }
}

static cl_program load(const char *name, cl_program_binary_type type) {
    sl_span binary = fixture(name);
    cl_program program = keep_program(clCreateProgramWithBinary(cl.context, 1, &cl.device, &binary.size,
                                                                (const unsigned char **)&binary.data, NULL, NULL));
    free((void *)binary.data);
    assert_int_equal(INFO(cl_program_binary_type, clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BINARY_TYPE),
                     type);
    return program;
}

static void objects_and_libraries_of_release_0_1_link(void **state) {
    if (api != &opencl)
        skip();
    client_setup(state);
    for (int i = 0; i < 4; i++) {
        cl_program parts[] = {load(i & 1 ? "object-spirv" : "object-opencl-c", CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT),
                              load(i & 2 ? "library-spirv" : "library-opencl-c", CL_PROGRAM_BINARY_TYPE_LIBRARY)};
        cl_program linked = keep_program(clLinkProgram(cl.context, 0, NULL, NULL, 2, parts, NULL, NULL, NULL));
        cl_kernel kernel = keep_kernel(clCreateKernel(linked, "k", NULL));
        cl_mem buffer = make_buffer(sizeof(int), &(int){0});
        set_buffer(kernel, 0, buffer);
        launch(cl.queue, kernel, 1);
        assert_int_equal(first_int(buffer), 1234);
    }
    client_teardown(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DOOR_TEST(text_builds_without_a_warning_however_it_was_saved),
        DOOR_TEST(headers_may_lie_in_folders_with_spaces_and_accents),
        DOOR_TEST(spirv_may_have_the_other_byte_order),
        DOOR_TEST(executables_of_release_0_1_run),
        DOOR_TEST(objects_and_libraries_of_release_0_1_link),
    };
    return DOOR_TESTS_MAIN(tests);
}
