/* Programs from source, SPIR-V and binaries, and cl_khr_il_program as LWJGL uses it. */
#include "client.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

static const char answer_source[] = "kernel void k(global int *p) { *p = 42; }";

static cl_int result_of(cl_kernel kernel) {
    cl_mem buffer = make_buffer(4, &(cl_int){0});
    set_buffer(kernel, 0, buffer);
    OK(clEnqueueTask(cl.queue, kernel, NO_EVENTS));
    return first_int(buffer);
}

static cl_program_binary_type binary_type(cl_program program) {
    return INFO(cl_program_binary_type, clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BINARY_TYPE);
}

static cl_program through_binary(cl_program program) {
    size_t sizes[MAX_DEVICES];
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    size_t size = sizes[0];
    unsigned char *bytes = test_malloc(size);
    const unsigned char *binaries[MAX_DEVICES] = {bytes};
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, (void *)binaries, NULL));
    cl_program copy = clCreateProgramWithBinary(cl.context, 1, &cl.device, &size, binaries, NULL, NULL);
    cl_int status;
    bytes[size / 2] ^= 1;
    REFUSED(CL_INVALID_BINARY,
            clCreateProgramWithBinary(cl.context, 1, &cl.device, &size, binaries, &status, &cl.error));
    EXPECT(CL_INVALID_BINARY, status);
    test_free(bytes);
    assert_int_equal(binary_type(keep_program(copy)), binary_type(program));
    return copy;
}

static void expect_no_il(cl_program program) {
    char untouched[] = "untouched";
    size_t size = 1;
    OK(clGetProgramInfo(program, CL_PROGRAM_IL_KHR, sizeof untouched, untouched, &size));
    assert_int_equal(size, 0);
    assert_string_equal(untouched, "untouched");
}

TEST(il_program_is_found_by_both_lookups_beside_another_platform) {
    assert_non_null(strstr(TEXT(clGetPlatformInfo, cl.platform, CL_PLATFORM_EXTENSIONS), "cl_khr_il_program"));
    assert_non_null(strstr(TEXT(clGetDeviceInfo, cl.device, CL_DEVICE_EXTENSIONS), "cl_khr_il_program"));
    assert_string_equal(TEXT(clGetDeviceInfo, cl.device, CL_DEVICE_IL_VERSION_KHR),
                        "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4 SPIR-V_1.5 SPIR-V_1.6");
    const clCreateProgramWithILKHR_fn creators[] = {
        (clCreateProgramWithILKHR_fn)clGetExtensionFunctionAddressForPlatform(cl.platform, "clCreateProgramWithILKHR"),
        (clCreateProgramWithILKHR_fn)clGetExtensionFunctionAddress("clCreateProgramWithILKHR"), clCreateProgramWithIL};
    sl_span spirv = sl_produce_spirv(answer_source, NULL);
    for (size_t i = 0; i < SL_COUNT(creators); i++) {
        assert_non_null(creators[i]);
        cl_program program = keep_program(creators[i](cl.context, spirv.data, spirv.size, NULL));
        assert_int_equal(result_of(build_kernel(program, NULL)), 42);
        size_t size;
        OK(clGetProgramInfo(program, CL_PROGRAM_IL_KHR, sizeof client_text, client_text, &size));
        assert_int_equal(size, spirv.size);
        assert_memory_equal(client_text, spirv.data, size);
        assert_string_equal(TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE), "");
        expect_no_il(through_binary(program));
        REFUSED(CL_INVALID_VALUE, creators[i](cl.context, answer_source, 40, &cl.error));
        REFUSED(CL_INVALID_VALUE, creators[i](cl.context, spirv.data, 0, &cl.error));
        REFUSED(CL_INVALID_VALUE, creators[i](cl.context, NULL, spirv.size, &cl.error));
    }
    REFUSED(CL_INVALID_CONTEXT, creators[1]((cl_context)cl.other_platform, spirv.data, spirv.size, &cl.error));
    expect_no_il(make_program(answer_source));
    cl_program cut = keep_program(clCreateProgramWithIL(cl.context, spirv.data, spirv.size - 8, NULL));
    EXPECT(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(cut, 0, NULL, NULL, NULL, NULL));
    assert_string_not_equal(TEXT(clGetProgramBuildInfo, cut, cl.device, CL_PROGRAM_BUILD_LOG), "");
    free((void *)spirv.data);
}

TEST(specializes_constants) {
    const char *source = "int __attribute__((overloadable)) __spirv_SpecConstant(int, int);"
                         "kernel void k(global int *p) { *p = __spirv_SpecConstant(7, 5); }";
    sl_span spirv = sl_produce_spirv(source, &(sl_producer_options){.producer = SL_LLVM_SPIRV_15});
    cl_program plain = keep_program(clCreateProgramWithIL(cl.context, spirv.data, spirv.size, NULL));
    cl_program special = keep_program(clCreateProgramWithIL(cl.context, spirv.data, spirv.size, NULL));
    free((void *)spirv.data);
    OK(clSetProgramSpecializationConstant(special, 7, 4, &(cl_int){8}));
    OK(clSetProgramSpecializationConstant(special, 7, 4, &(cl_int){9}));
    EXPECT(CL_INVALID_SPEC_ID, clSetProgramSpecializationConstant(special, 6, 4, &(cl_int){1}));
    EXPECT(CL_INVALID_VALUE, clSetProgramSpecializationConstant(special, 7, 8, &(cl_long){1}));
    EXPECT(CL_INVALID_PROGRAM, clSetProgramSpecializationConstant(make_program(source), 7, 4, &(cl_int){1}));
    assert_int_equal(result_of(build_kernel(plain, NULL)), 5);
    assert_int_equal(result_of(build_kernel(special, NULL)), 9);
    assert_int_equal(result_of(build_kernel(through_binary(special), NULL)), 9);
    assert_int_equal(result_of(keep_kernel(clCreateKernel(through_binary(special), "k", NULL))), 9);
}

static void count_call([[maybe_unused]] cl_program program, void *calls) {
    ++*(int *)calls;
}

TEST(builds_again_after_a_failure_but_not_under_a_kernel) {
    const char *strings[] = {"kernel void k(global int *p) {\nignored", "*p = VALUE; } kernel void other() {}"};
    cl_program program = keep_program(clCreateProgramWithSource(cl.context, 2, strings, (size_t[]){31, 0}, NULL));
    REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "k", &cl.error));
    EXPECT(CL_INVALID_BUILD_OPTIONS, clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL));
    int calls = 0;
    EXPECT(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 1, &cl.device, NULL, count_call, &calls));
    assert_int_equal(calls, 1);
    EXPECT(CL_BUILD_ERROR, INFO(cl_build_status, clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_STATUS));
    assert_non_null(strstr(TEXT(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_LOG), ":2:"));
    assert_int_equal(result_of(build_kernel(program, "-DVALUE=3")), 3);
    assert_string_equal(TEXT(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_OPTIONS), "-DVALUE=3");
    assert_string_equal(TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k;other");
    REFUSED(CL_INVALID_KERNEL_NAME, clCreateKernel(program, "missing", &cl.error));
    EXPECT(CL_INVALID_OPERATION, clBuildProgram(program, 0, NULL, "-DVALUE=4", NULL, NULL));
    cl_kernel kernels[2];
    EXPECT(CL_INVALID_VALUE, clCreateKernelsInProgram(program, 1, kernels, NULL));
    OK(clCreateKernelsInProgram(program, 2, kernels, NULL));
    assert_int_equal(result_of(keep_kernel(kernels[0])), 3);
    assert_string_equal(TEXT(clGetKernelInfo, keep_kernel(kernels[1]), CL_KERNEL_FUNCTION_NAME), "other");
}

static cl_program link_programs(const char *options, cl_uint count, const cl_program *inputs) {
    return clLinkProgram(cl.context, 1, &cl.device, options, count, inputs, NULL, NULL, &cl.error);
}

TEST(compiles_and_links_apart) {
    cl_program header = make_program("int twice(int);"), helper = make_program("int twice(int x) { return 2 * x; }");
    cl_program user = make_program("#include \"a/b.h\"\nkernel void k(global int *p) { *p = twice(8); }");
    REFUSED(CL_INVALID_OPERATION, link_programs(NULL, 1, &helper));
    OK(clCompileProgram(user, 0, NULL, NULL, 1, &header, (const char *[]){"a/b.h"}, NULL, NULL));
    OK(clCompileProgram(helper, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(binary_type(user), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    cl_program broken = keep_program(link_programs(NULL, 1, &user));
    EXPECT(CL_LINK_PROGRAM_FAILURE, cl.error);
    assert_non_null(strstr(TEXT(clGetProgramBuildInfo, broken, cl.device, CL_PROGRAM_BUILD_LOG), "twice"));
    REFUSED(CL_INVALID_LINKER_OPTIONS, link_programs("-no-such-option", 1, &helper));
    cl_program library = keep_program(link_programs("-create-library", 1, &helper));
    assert_int_equal(binary_type(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    cl_program whole =
        keep_program(link_programs(NULL, 2, (cl_program[]){through_binary(user), through_binary(library)}));
    assert_int_equal(result_of(keep_kernel(clCreateKernel(whole, "k", NULL))), 16);
}

static cl_program compile_object(const char *source, bool through_spirv) {
    sl_span spirv =
        through_spirv ? sl_produce_spirv(source, &(sl_producer_options){.producer = SL_LLVM_SPIRV_15}) : (sl_span){0};
    cl_program program = through_spirv ? keep_program(clCreateProgramWithIL(cl.context, spirv.data, spirv.size, NULL))
                                       : make_program(source);
    free((void *)spirv.data);
    OK(clCompileProgram(program, 0, NULL, "-cl-std=CL3.0", 0, NULL, NULL, NULL, NULL));
    return program;
}

TEST(spirv_and_opencl_c_link_with_each_other) {
    const char *user = "extern global int base; constant int factor = 3; int scale(int2, global int *);"
                       "__attribute__((noinline)) int back(int x) { return x + 1; }"
                       "kernel void k(global int *p) { base += 100; *p = scale((int2)(2, 5), p); }";
    const char *helper = "global int base = 1000; extern constant int factor; int back(int);"
                         "int scale(int2 v, global int *p) { return base + back(v.x * v.y * factor) + *p; }";
    for (int spirv = 1; spirv < 4; spirv++) {
        cl_program parts[] = {compile_object(user, spirv & 1), compile_object(helper, spirv & 2)};
        cl_program library = keep_program(link_programs("-create-library", 2, parts));
        cl_program whole = keep_program(link_programs(NULL, 1, (cl_program[]){through_binary(library)}));
        assert_int_equal(result_of(keep_kernel(clCreateKernel(whole, "k", NULL))), 1131);
    }
}

TEST(a_link_across_languages_checks_names_and_types) {
    const char *caller = "int f(int); kernel void k(global int *p) { *p = f(*p); }";
    const char *const cases[][3] = {{caller, "int f(float x) { return x; }", "another"},
                                    {caller, "global int f = 1;", "both a function and a variable"},
                                    {caller, "int g(int x) { return x; }", "\"f\""},
                                    {"int f(int x) { return 1; }", "int f(int x) { return 2; }", "defined both"}};
    for (size_t i = 0; i < 2 * SL_COUNT(cases); i++) {
        cl_program parts[] = {compile_object(cases[i / 2][0], i % 2), compile_object(cases[i / 2][1], !(i % 2))};
        cl_program broken = keep_program(link_programs(NULL, 2, parts));
        EXPECT(CL_LINK_PROGRAM_FAILURE, cl.error);
        assert_non_null(strstr(TEXT(clGetProgramBuildInfo, broken, cl.device, CL_PROGRAM_BUILD_LOG), cases[i / 2][2]));
    }
}

static void build_declaring(SpvOp opcode, const void *operand, size_t size) {
    const uint32_t rest[] = {3 << 16 | SpvOpMemoryModel, SpvAddressingModelPhysical64, SpvMemoryModelOpenCL};
    uint32_t words[64] = {SpvMagicNumber, 0x10600, 0, 1, 0, (1 + sl_div_up(size, 4)) << 16 | opcode};
    memcpy(&words[6], operand, size);
    char *end = mempcpy(&words[6 + sl_div_up(size, 4)], rest, sizeof rest);
    cl_program program = clCreateProgramWithIL(cl.context, words, end - (char *)words, NULL);
    OK(clBuildProgram(program, 1, &cl.device, NULL, NULL, NULL));
    OK(clReleaseProgram(program));
}

TEST(the_spirv_that_the_device_offers_is_accepted) {
    const char *extensions[64];
    cl_uint capabilities[128];
    size_t size;
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_SPIRV_EXTENSIONS_KHR, sizeof extensions, (void *)extensions, &size));
    assert_true(size > 0);
    for (size_t i = 0; i < size / sizeof *extensions; i++)
        build_declaring(SpvOpExtension, extensions[i], strlen(extensions[i]) + 1);
    OK(clGetDeviceInfo(cl.device, CL_DEVICE_SPIRV_CAPABILITIES_KHR, sizeof capabilities, capabilities, &size));
    assert_true(size > 0);
    for (size_t i = 0; i < size / sizeof *capabilities; i++)
        build_declaring(SpvOpCapability, &capabilities[i], sizeof *capabilities);
}

TEST(lengths_may_count_the_final_nul) {
    static const char first[] = "#define VALUE 3\n", second[] = "kernel void k(global int *p) { *p = VALUE; }";
    cl_program program = keep_program(clCreateProgramWithSource(cl.context, 2, (const char *[]){first, second},
                                                                (size_t[]){sizeof first, sizeof second}, NULL));
    assert_int_equal(result_of(build_kernel(program, "-Werror")), 3);
    assert_string_equal(TEXT(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_LOG), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(il_program_is_found_by_both_lookups_beside_another_platform),
        CL_TEST(specializes_constants),
        CL_TEST(builds_again_after_a_failure_but_not_under_a_kernel),
        CL_TEST(compiles_and_links_apart),
        CL_TEST(spirv_and_opencl_c_link_with_each_other),
        CL_TEST(a_link_across_languages_checks_names_and_types),
        CL_TEST(the_spirv_that_the_device_offers_is_accepted),
        CL_TEST(lengths_may_count_the_final_nul),
    };
    return CL_TEST_MAIN(tests);
}
