/* What OpenCL leaves to the driver, or adds by a small extension: denormals, the error callback and the like. */
#include "client.h"

#include <immintrin.h>
#include <stdio.h>
#include <string.h>

static const char halving[] =
    "kernel void k(global float *p) { p[0] *= 0.5f; p[1] *= 0x1p30f; p[2] = fmod(p[2], p[3]); }";

static void expect_denormals(cl_kernel kernel, bool kept) {
    float values[] = {0x1p-126F, 0x1p-140F, 0x1.ecccdp-118F, 0x1.19999cp-120F};
    cl_mem buffer = make_buffer(sizeof values, values);
    set_buffer(kernel, 0, buffer);
    unsigned mode = _mm_getcsr();
    OK(clEnqueueTask(cl.queue, kernel, NO_EVENTS));
    read_buffer(buffer, sizeof values, values);
    assert_int_equal(_mm_getcsr(), mode);
    /* The last quotient rounds up to 7, which leaves a denormal below zero on the way. */
    const float expected[] = {kept ? 0x1p-127F : 0, kept ? 0x1p-110F : 0, 0x1.199998p-120F};
    assert_memory_equal(values, expected, sizeof expected);
}

static cl_kernel link_with(const char *first_options, const char *second_options, const char *options) {
    cl_program objects[] = {make_program(halving), make_program("void f() {}")};
    OK(clCompileProgram(objects[0], 0, NULL, first_options, 0, NULL, NULL, NULL, NULL));
    OK(clCompileProgram(objects[1], 0, NULL, second_options, 0, NULL, NULL, NULL, NULL));
    cl_program linked = keep_program(clLinkProgram(cl.context, 0, NULL, options, 2, objects, NULL, NULL, NULL));
    return keep_kernel(clCreateKernel(linked, "k", NULL));
}

TEST(denormals_are_flushed_only_in_programs_that_ask) {
    const char *flush = "-cl-denorms-are-zero";
    expect_denormals(build_kernel(make_program(halving), flush), false);
    expect_denormals(build_kernel(make_program(halving), NULL), true);
    expect_denormals(link_with(flush, flush, NULL), false);
    expect_denormals(link_with(NULL, flush, NULL), true);
    expect_denormals(link_with(NULL, NULL, flush), false);
}

TEST(built_in_functions_agree_with_flushed_arithmetic) {
    const char *source = "kernel void k(global int *out, float tiny, float x, float y) {"
                         "  out[0] = ilogb(tiny) == FP_ILOGB0 && logb(tiny) == -INFINITY && !as_int(cbrt(tiny));"
                         "  out[1] = as_int(nextafter(tiny, -1)); remquo(x, y, out + 2); }";
    cl_kernel kernel = build_kernel(make_program(source), "-cl-denorms-are-zero");
    const float arguments[] = {0x1p-140F, 0x1.cp-126F, 0x1p-126F};
    cl_int results[3];
    cl_mem buffer = make_buffer(sizeof results, NULL);
    set_buffer(kernel, 0, buffer);
    for (cl_uint i = 0; i < 3; i++)
        OK(clSetKernelArg(kernel, i + 1, sizeof(float), &arguments[i]));
    OK(clEnqueueTask(cl.queue, kernel, NO_EVENTS));
    read_buffer(buffer, sizeof results, results);
    assert_memory_equal(results, ((cl_int[]){1, 0x1ff, 2}), sizeof results);
}

TEST(a_product_with_one_flushes) {
    const char *source = "kernel void k(global float *p, int n) { *p *= n; }";
    cl_kernel kernel = build_kernel(make_program(source), "-cl-denorms-are-zero");
    cl_mem buffer = make_buffer(sizeof(float), &(float){0x1p-140F});
    set_buffer(kernel, 0, buffer);
    OK(clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){1}));
    launch(cl.queue, kernel, 1);
    assert_int_equal(first_int(buffer), 0);
}

TEST(too_much_local_memory_fails_the_build) {
    const char *source = "kernel void k(global char *p) { local char tile[SIZE]; tile[*p] = 1; *p = tile[p[1]]; }";
    cl_ulong limit = INFO(cl_ulong, clGetDeviceInfo, cl.device, CL_DEVICE_LOCAL_MEM_SIZE);
    cl_program program = make_program(source);
    char options[64];
    (void)snprintf(options, sizeof options, "-DSIZE=%lu", limit + 1);
    EXPECT(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 1, &cl.device, options, NULL, NULL));
    assert_non_null(strstr(TEXT(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_LOG), "local variables"));
    (void)snprintf(options, sizeof options, "-DSIZE=%lu", limit);
    OK(clBuildProgram(program, 1, &cl.device, options, NULL, NULL));
}

static void note_error(const char *message, [[maybe_unused]] const void *details, [[maybe_unused]] size_t size,
                       void *calls) {
    EXPECT(CL_INVALID_KERNEL, clRetainKernel(NULL));
    (void)snprintf(client_text, sizeof client_text, "%s", message);
    ++*(int *)calls;
}

TEST(a_context_hears_why_a_command_fails) {
    int calls = 0;
    cl_context context = clCreateContext(NULL, 1, &cl.device, note_error, &calls, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, cl.device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, 4, NULL, NULL);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, "abc", NO_EVENTS));
    assert_int_equal(calls, 0);
    EXPECT(CL_INVALID_VALUE, clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 2, 4, "abc", NO_EVENTS));
    assert_int_equal(calls, 1);
    assert_non_null(strstr(client_text, "do not fit in a buffer of 4"));
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 16384, 16384, .image_array_size = 2048};
    REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE,
            clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, &desc, NULL, &cl.error));
    assert_int_equal(calls, 2);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
}

TEST(a_queue_changes_its_properties) {
    const cl_command_queue_properties both = CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    cl_command_queue_properties old;
    OK(clSetCommandQueueProperty(cl.queue, both, CL_TRUE, &old));
    assert_int_equal(old, 0);
    cl_mem buffer = make_buffer(4, NULL);
    cl_event gate = make_user_event(), first;
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, 4, &(cl_int){1}, 1, &gate, NULL));
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, 0, 4, &(cl_int){2}, 0, NULL, &first));
    assert_true(INFO(cl_ulong, clGetEventProfilingInfo, keep_event(first), CL_PROFILING_COMMAND_END) > 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clSetCommandQueueProperty(cl.queue, both, CL_FALSE, &old));
    assert_int_equal(old, both);
    assert_int_equal(first_int(buffer), 1);
}

TEST(the_suggested_local_size_is_the_one_used) {
    clGetKernelSuggestedLocalWorkSizeKHR_fn suggest = INTEL(clGetKernelSuggestedLocalWorkSizeKHR);
    const char *source = "kernel void k(global ulong2 *p) { *p = (ulong2)(get_local_size(0), get_local_size(1)); }";
    cl_kernel kernel = build_kernel(make_program(source), NULL);
    size_t global[] = {360, 28}, suggested[2], used[2];
    EXPECT(CL_INVALID_KERNEL_ARGS, suggest(cl.queue, kernel, 2, NULL, global, suggested));
    cl_mem buffer = make_buffer(sizeof used, NULL);
    set_buffer(kernel, 0, buffer);
    EXPECT(CL_INVALID_GLOBAL_WORK_SIZE, suggest(cl.queue, kernel, 2, NULL, NULL, suggested));
    OK(suggest(cl.queue, kernel, 2, NULL, global, suggested));
    OK(clEnqueueNDRangeKernel(cl.queue, kernel, 2, NULL, global, NULL, NO_EVENTS));
    read_buffer(buffer, sizeof used, used);
    assert_memory_equal(suggested, used, sizeof used);
}

TEST(only_a_card_has_a_place_on_the_bus) {
    bool is_card = INFO(cl_device_type, clGetDeviceInfo, cl.device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU;
    assert_int_equal(!!strstr(TEXT(clGetDeviceInfo, cl.device, CL_DEVICE_EXTENSIONS), "cl_khr_pci_bus_info"), is_card);
    cl_device_pci_bus_info_khr place;
    EXPECT(is_card ? CL_SUCCESS : CL_INVALID_VALUE,
           clGetDeviceInfo(cl.device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof place, &place, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(denormals_are_flushed_only_in_programs_that_ask),
        CL_TEST(built_in_functions_agree_with_flushed_arithmetic),
        CL_TEST(a_product_with_one_flushes),
        CL_TEST(too_much_local_memory_fails_the_build),
        CL_TEST(a_context_hears_why_a_command_fails),
        CL_TEST(a_queue_changes_its_properties),
        CL_TEST(the_suggested_local_size_is_the_one_used),
        CL_TEST(only_a_card_has_a_place_on_the_bus),
    };
    return CL_TEST_MAIN(tests);
}
