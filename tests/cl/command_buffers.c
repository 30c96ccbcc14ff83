/* cl_khr_command_buffer. */
#include "client.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KHR(name) ((name##KHR_fn)clGetExtensionFunctionAddressForPlatform(cl.platform, #name "KHR"))
#define RECORD(name, commands, ...) KHR(clCommand##name)(commands, NULL, NULL, __VA_ARGS__)
#define NO_POINTS 0, NULL, NULL, NULL

enum { ITEMS = 1000 };

static cl_command_buffer_khr make_commands(cl_command_queue queue) {
    cl_command_buffer_khr commands = KHR(clCreateCommandBuffer)(1, &queue, NULL, &cl.error);
    OK(cl.error);
    return commands;
}

static void finalize_and_run(cl_command_buffer_khr commands) {
    OK(KHR(clFinalizeCommandBuffer)(commands));
    OK(KHR(clEnqueueCommandBuffer)(0, NULL, commands, NO_EVENTS));
    OK(KHR(clReleaseCommandBuffer)(commands));
}

/* Each run appends the digits 1 and 2 to every number in the buffer. */
static cl_command_buffer_khr record_digits(cl_command_queue queue, cl_mem numbers) {
    cl_kernel kernel = build_kernel(make_program("kernel void k(global int *n, int digit) {"
                                                 "    n[get_global_id(0)] = n[get_global_id(0)] * 10 + digit;"
                                                 "}"),
                                    NULL);
    cl_command_buffer_khr commands = make_commands(queue);
    set_buffer(kernel, 0, numbers);
    cl_sync_point_khr point;
    for (cl_int digit = 1; digit <= 2; digit++) {
        OK(clSetKernelArg(kernel, 1, sizeof digit, &digit));
        OK(RECORD(NDRangeKernel, commands, kernel, 1, NULL, &(size_t){ITEMS}, NULL, digit - 1,
                  digit > 1 ? &point : NULL, &point, NULL));
    }
    OK(clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){9}));
    OK(KHR(clFinalizeCommandBuffer)(commands));
    return commands;
}

static cl_mem make_zeros(void) {
    return make_buffer(ITEMS * sizeof(cl_int), (cl_int[ITEMS]){0});
}

static void expect_all(cl_mem buffer, cl_int value) {
    cl_int numbers[ITEMS];
    read_buffer(buffer, sizeof numbers, numbers);
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(numbers[i], value);
}

TEST(runs_many_times_with_the_recorded_arguments) {
    cl_mem numbers = make_zeros();
    cl_command_buffer_khr commands = record_digits(cl.queue, numbers);
    expect_all(numbers, 0);
    for (int run = 0; run < 3; run++)
        OK(KHR(clEnqueueCommandBuffer)(0, NULL, commands, NO_EVENTS));
    OK(KHR(clReleaseCommandBuffer)(commands));
    expect_all(numbers, 121212);
}

TEST(waits_and_is_timed_on_any_queue_of_the_device) {
    for (int unordered = 0; unordered < 2; unordered++) {
        cl_command_queue queue =
            make_queue(cl.device, CL_QUEUE_PROFILING_ENABLE | (unordered ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0));
        cl_mem numbers = make_zeros();
        cl_command_buffer_khr commands = record_digits(cl.queue, numbers);
        cl_event gate = make_user_event(), first, second;
        OK(KHR(clEnqueueCommandBuffer)(1, &queue, commands, 1, &gate, &first));
        OK(KHR(clEnqueueCommandBuffer)(1, &queue, commands, 1, &first, &second));
        OK(KHR(clReleaseCommandBuffer)(commands));
        expect_all(numbers, 0);
        assert_int_equal(status_of(keep_event(first)), CL_SUBMITTED);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clWaitForEvents(1, (cl_event[]){keep_event(second)}));
        expect_all(numbers, 1212);
        assert_int_equal(INFO(cl_command_type, clGetEventInfo, first, CL_EVENT_COMMAND_TYPE),
                         CL_COMMAND_COMMAND_BUFFER_KHR);
        cl_ulong end = INFO(cl_ulong, clGetEventProfilingInfo, first, CL_PROFILING_COMMAND_END);
        assert_true(INFO(cl_ulong, clGetEventProfilingInfo, first, CL_PROFILING_COMMAND_START) < end);
        assert_true(INFO(cl_ulong, clGetEventProfilingInfo, second, CL_PROFILING_COMMAND_END) > end);
    }
}

TEST(a_failed_event_stops_one_run_only) {
    for (int unordered = 0; unordered < 2; unordered++) {
        cl_command_queue queue = make_queue(cl.device, unordered ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
        cl_mem numbers = make_zeros();
        cl_command_buffer_khr commands = record_digits(queue, numbers);
        cl_event gate = make_user_event(), done;
        OK(KHR(clEnqueueCommandBuffer)(0, NULL, commands, 1, &gate, &done));
        OK(clSetUserEventStatus(gate, -5));
        EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, (cl_event[]){keep_event(done)}));
        OK(KHR(clEnqueueCommandBuffer)(0, NULL, commands, NO_EVENTS));
        OK(clFinish(queue));
        expect_all(numbers, 12);
        OK(KHR(clReleaseCommandBuffer)(commands));
    }
}

TEST(records_fills_and_copies_and_keeps_their_buffers) {
    cl_mem scratch = clCreateBuffer(cl.context, 0, 8, NULL, NULL), text = make_buffer(12, "............");
    char *svm = clSVMAlloc(cl.context, 0, 8, 0), pattern[] = "abcd", result[13] = "";
    const size_t zero[3] = {0}, origin[] = {0, 1, 0}, region[] = {2, 2, 1};
    cl_command_buffer_khr commands = make_commands(cl.queue);
    OK(RECORD(FillBuffer, commands, scratch, pattern, 4, 0, 8, NO_POINTS));
    OK(RECORD(BarrierWithWaitList, commands, NO_POINTS));
    OK(RECORD(CopyBuffer, commands, scratch, text, 1, 0, 3, NO_POINTS));
    OK(RECORD(CopyBufferRect, commands, scratch, text, zero, origin, region, 2, 0, 4, 0, NO_POINTS));
    OK(RECORD(SVMMemFill, commands, svm, "xy", 2, 4, NO_POINTS));
    OK(RECORD(SVMMemcpy, commands, svm + 4, svm + 1, 3, NO_POINTS));
    OK(clReleaseMemObject(scratch));
    memset(pattern, '?', 4);
    finalize_and_run(commands);
    read_buffer(text, 12, result);
    assert_string_equal(result, "bcd.ab..cd..");
    OK(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, result, svm, 7, NO_EVENTS));
    assert_memory_equal(result, "xyxyyxy", 7);
    clSVMFree(cl.context, svm);
}

static cl_mem make_image(void) {
    const cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2};
    return keep_buffer(
        clCreateImage(cl.context, 0, &(cl_image_format){CL_R, CL_UNSIGNED_INT8}, &description, NULL, NULL));
}

TEST(records_image_commands) {
    cl_mem first = make_image(), second = make_image(), text = make_buffer(8, "abcdefgh");
    const size_t zero[3] = {0}, inner[] = {1, 0, 0}, whole[] = {4, 2, 1}, square[] = {2, 2, 1};
    cl_command_buffer_khr commands = make_commands(cl.queue);
    OK(RECORD(CopyBufferToImage, commands, text, first, 0, zero, whole, NO_POINTS));
    OK(RECORD(FillImage, commands, second, (cl_uint[4]){'.'}, zero, whole, NO_POINTS));
    OK(RECORD(CopyImage, commands, first, second, zero, inner, square, NO_POINTS));
    OK(RECORD(CopyImageToBuffer, commands, second, text, zero, whole, 0, NO_POINTS));
    finalize_and_run(commands);
    char result[9] = "";
    read_buffer(text, 8, result);
    assert_string_equal(result, ".ab..ef.");
}

TEST(prints_in_every_run) {
    cl_kernel kernel = build_kernel(make_program("kernel void k(global int *n) { printf(\"%d,\", ++*n); }"), NULL);
    set_buffer(kernel, 0, make_zeros());
    cl_command_buffer_khr commands = make_commands(cl.queue);
    OK(RECORD(NDRangeKernel, commands, kernel, 1, NULL, &(size_t){1}, NULL, NO_POINTS));
    int ends[2], terminal = dup(STDOUT_FILENO);
    if (terminal < 0 || pipe(ends))
        abort();
    dup2(ends[1], STDOUT_FILENO);
    OK(KHR(clRetainCommandBuffer)(commands));
    finalize_and_run(commands);
    OK(KHR(clEnqueueCommandBuffer)(0, NULL, commands, NO_EVENTS));
    OK(clFinish(cl.queue));
    dup2(terminal, STDOUT_FILENO);
    close(terminal);
    close(ends[1]);
    char text[16] = "";
    assert_int_equal(read(ends[0], text, sizeof text), 4);
    assert_string_equal(text, "1,2,");
    close(ends[0]);
    OK(KHR(clReleaseCommandBuffer)(commands));
}

TEST(a_refused_command_leaves_no_trace) {
    cl_mem numbers = make_zeros();
    char *svm = clSVMAlloc(cl.context, 0, 16, 0);
    cl_command_buffer_khr commands = make_commands(cl.queue);
    cl_mutable_command_khr handle;
    EXPECT(CL_MEM_COPY_OVERLAP, RECORD(SVMMemcpy, commands, svm, svm + 1, 8, NO_POINTS));
    EXPECT(CL_INVALID_VALUE, RECORD(FillBuffer, commands, numbers, "a", 1, 1, ITEMS * sizeof(cl_int), NO_POINTS));
    EXPECT(CL_INVALID_VALUE, RECORD(FillBuffer, commands, numbers, "a", 1, 0, 4, 0, NULL, NULL, &handle));
    EXPECT(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
           RECORD(FillBuffer, commands, numbers, "a", 1, 0, 4, 1, &(cl_sync_point_khr){1}, NULL, NULL));
    EXPECT(CL_INVALID_COMMAND_QUEUE, KHR(clCommandBarrierWithWaitList)(commands, cl.queue, NULL, NO_POINTS));
    clSVMFree(cl.context, svm);
    finalize_and_run(commands);
    expect_all(numbers, 0);
}

TEST(does_not_run_on_freed_svm) {
    char *svm = clSVMAlloc(cl.context, 0, 16, 0);
    cl_command_buffer_khr commands = make_commands(cl.queue);
    OK(RECORD(SVMMemFill, commands, svm, "a", 1, 16, NO_POINTS));
    OK(KHR(clFinalizeCommandBuffer)(commands));
    clSVMFree(cl.context, svm);
    cl_command_queue unordered = make_queue(cl.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    EXPECT(CL_INVALID_VALUE, KHR(clEnqueueCommandBuffer)(0, NULL, commands, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, KHR(clEnqueueCommandBuffer)(1, &unordered, commands, NO_EVENTS));
    OK(KHR(clReleaseCommandBuffer)(commands));
}

TEST(runs_that_wait_outlive_all_that_they_were_made_from) {
    const char *source = "global int runs;"
                         "kernel void k(image2d_t step, sampler_t s, global int *n) {"
                         "    atomic_add(n, read_imagei(step, s, (int2)9).x); atomic_max(n + 1, atomic_inc(&runs));"
                         "}";
    cl_program program = clCreateProgramWithSource(cl.context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem numbers = make_zeros(),
           step = clCreateImage2D(cl.context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_SIGNED_INT32}, 1, 1, 0,
                                  &(cl_int){3}, NULL);
    cl_sampler sampler = clCreateSampler(cl.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    set_buffer(kernel, 0, step);
    OK(clSetKernelArg(kernel, 1, sizeof sampler, (const void *)&sampler));
    set_buffer(kernel, 2, numbers);
    cl_command_queue home = clCreateCommandQueue(cl.context, cl.device, 0, NULL);
    cl_command_queue queues[] = {cl.queue, make_queue(cl.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), home};
    cl_command_buffer_khr commands = make_commands(home);
    OK(RECORD(NDRangeKernel, commands, kernel, 1, NULL, &(size_t){ITEMS}, NULL, NO_POINTS));
    OK(clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseSampler(sampler) | clReleaseMemObject(step));
    OK(KHR(clFinalizeCommandBuffer)(commands));
    cl_event gate = make_user_event(), runs[6];
    for (size_t i = 0; i < SL_COUNT(runs); i++) {
        OK(KHR(clEnqueueCommandBuffer)(1, &queues[i % 3], commands, 1, &gate, &runs[i]));
        keep_event(runs[i]);
    }
    OK(KHR(clReleaseCommandBuffer)(commands) | clReleaseCommandQueue(home));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(SL_COUNT(runs), runs));
    cl_int found[2];
    read_buffer(numbers, sizeof found, found);
    assert_memory_equal(found, ((cl_int[]){6 * 3 * ITEMS, 6 * ITEMS - 1}), sizeof found);
}

TEST(has_two_states) {
    const cl_command_buffer_properties_khr mutable[] = {CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_KHR, 0};
    REFUSED(CL_INVALID_PROPERTY, KHR(clCreateCommandBuffer)(1, &cl.queue, mutable, &cl.error));
    REFUSED(CL_INVALID_VALUE, KHR(clCreateCommandBuffer)(0, NULL, NULL, &cl.error));
    cl_command_buffer_khr commands = make_commands(cl.queue);
    assert_int_equal(INFO(cl_uint, KHR(clGetCommandBufferInfo), commands, CL_COMMAND_BUFFER_STATE_KHR),
                     CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
    EXPECT(CL_INVALID_OPERATION, KHR(clEnqueueCommandBuffer)(0, NULL, commands, NO_EVENTS));
    OK(KHR(clFinalizeCommandBuffer)(commands));
    assert_int_equal(INFO(cl_uint, KHR(clGetCommandBufferInfo), commands, CL_COMMAND_BUFFER_STATE_KHR),
                     CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
    EXPECT(CL_INVALID_OPERATION, KHR(clFinalizeCommandBuffer)(commands));
    EXPECT(CL_INVALID_OPERATION, RECORD(BarrierWithWaitList, commands, NO_POINTS));
    EXPECT(CL_INVALID_COMMAND_BUFFER_KHR, KHR(clReleaseCommandBuffer)((cl_command_buffer_khr)cl.queue));
    OK(KHR(clReleaseCommandBuffer)(commands));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(runs_many_times_with_the_recorded_arguments),
        CL_TEST(waits_and_is_timed_on_any_queue_of_the_device),
        CL_TEST(a_failed_event_stops_one_run_only),
        CL_TEST(records_fills_and_copies_and_keeps_their_buffers),
        CL_TEST(records_image_commands),
        CL_TEST(prints_in_every_run),
        CL_TEST(a_refused_command_leaves_no_trace),
        CL_TEST(does_not_run_on_freed_svm),
        CL_TEST(runs_that_wait_outlive_all_that_they_were_made_from),
        CL_TEST(has_two_states),
    };
    return CL_TEST_MAIN(tests);
}
