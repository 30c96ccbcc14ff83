/* Contexts of several devices, on the two cards of mock_cuda.c. */
#include "client.h"
#include "mock_machine.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { ROOMY, TIGHT, CPU };
#define MIB ((size_t)1 << 20)
static mock_machine *mock;

static void expect_room(cl_context context, size_t room) {
    for (int round = 0; round < 2; round++) {
        REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer(context, 0, room + 1, NULL, &cl.error));
        assert_null(clSVMAlloc(context, 0, room + 1, 0));
        cl_mem buffer = clCreateBuffer(context, 0, room - MIB, NULL, NULL);
        void *rest = clSVMAlloc(context, 0, MIB - 1, 0); /* A spare byte follows it. */
        assert_true(buffer && rest);
        REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer(context, 0, 1, NULL, &cl.error));
        clSVMFree(context, rest);
        OK(clReleaseMemObject(buffer));
    }
}

TEST(buffers_fit_in_what_the_card_has_free) {
    cl_context context =
        clCreateContext(NULL, 2, (cl_device_id[]){cl.devices[CPU], cl.devices[ROOMY]}, NULL, NULL, NULL);
    expect_room(context, 48 * MIB);
    OK(clReleaseContext(context));
}

TEST(buffers_fit_in_every_card) {
    expect_room(cl.context, 16 * MIB);
    make_buffer(16 * MIB, NULL);
    assert_null(INTEL(clDeviceMemAllocINTEL)(cl.context, cl.devices[TIGHT], NULL, MIB, 0, NULL));
}

TEST(a_pointer_out_of_reach_is_not_blamed_on_the_range) {
    cl_kernel kernel = build_kernel(make_program("kernel void k(global int *p) { *p = 1; }"), NULL);
    const size_t one = 1, too_many = (size_t)1 << 40;
    for (int owner = ROOMY; owner <= CPU; owner++) {
        cl_command_queue queue = make_queue(cl.devices[(owner + 1) % 3], 0);
        void *memory = INTEL(clDeviceMemAllocINTEL)(cl.context, cl.devices[owner], NULL, 4, 0, NULL);
        OK(INTEL(clSetKernelArgMemPointerINTEL)(kernel, 0, memory));
        EXPECT(CL_INVALID_OPERATION, clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, NO_EVENTS));
        OK(INTEL(clSetKernelArgMemPointerINTEL)(kernel, 0, NULL));
        EXPECT(CL_INVALID_GLOBAL_WORK_SIZE, clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &too_many, &one, NO_EVENTS));
    }
}

TEST(a_range_is_cut_to_what_the_card_takes) {
    cl_kernel kernel = build_kernel(make_program("kernel void k(void) {}"), NULL);
    cl_command_queue queue = make_queue(cl.devices[ROOMY], 0);
    const size_t groups[] = {32, 65, 33}, ones[] = {1, 1, 1}; /* The mock takes 32 in each dimension. */
    mock->launches = mock->blocks = 0;
    OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, groups, ones, NO_EVENTS));
    OK(clFinish(queue));
    assert_true(mock->launches == 3 * 2 && mock->blocks == 32 * 65 * 33);
}

TEST(an_out_of_order_queue_leaves_its_waits_to_the_card) {
    cl_kernel kernel = build_kernel(make_program("kernel void k(void) {}"), NULL);
    cl_command_queue first = make_queue(cl.devices[ROOMY], 0);
    cl_command_queue second = make_queue(cl.devices[ROOMY], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event events[2];
    mock->launches = mock->waits = 0;
    mock->stalled[ROOMY] = true;
    for (int i = 0; i < 2; i++)
        OK(clEnqueueTask(i ? second : first, kernel, i, i ? events : NULL, &events[i]));
    bool has_both = mock->launches == 2 && mock->waits == 1 && status_of(events[1]) > CL_COMPLETE;
    mock->stalled[ROOMY] = false;
    OK(clWaitForEvents(1, &events[1]));
    assert_true(has_both && status_of(keep_event(events[0])) == CL_COMPLETE);
    keep_event(events[1]);
}

/* The second card is busy, and its memory is held by a command of the first. */
TEST(a_caller_that_sees_work_end_does_not_wait_to_free_its_memory) {
    cl_command_queue queue = make_queue(cl.devices[ROOMY], 0);
    void *memory = INTEL(clDeviceMemAllocINTEL)(cl.context, cl.devices[TIGHT], NULL, 8, 0, NULL);
    mock->frees = 0;
    mock->stalled[ROOMY] = mock->stalled[TIGHT] = true;
    OK(INTEL(clEnqueueMemcpyINTEL)(queue, CL_FALSE, memory, (char *)memory + 4, 4, NO_EVENTS));
    OK(INTEL(clMemFreeINTEL)(cl.context, memory));
    mock->stalled[ROOMY] = false;
    OK(clFinish(queue));
    mock->stalled[TIGHT] = false;
    await_count(&mock->frees, 1);
}

static void count_call([[maybe_unused]] cl_event event, [[maybe_unused]] cl_int status, void *count) {
    ++*(atomic_int *)count;
}

TEST(an_event_is_set_unasked_whatever_comes_behind_it) {
    cl_kernel kernel = build_kernel(make_program("kernel void k(void) {}"), NULL);
    cl_command_queue queue = make_queue(cl.devices[ROOMY], 0);
    for (int later = 0; later < 40; later += 3) {
        atomic_int calls = 0;
        cl_event event;
        mock->stalled[ROOMY] = true;
        for (int i = 0; i <= later; i++)
            OK(clEnqueueTask(queue, kernel, 0, NULL, i ? NULL : &event));
        OK(clSetEventCallback(keep_event(event), CL_COMPLETE, count_call, &calls));
        usleep(1000);
        int early = calls;
        mock->stalled[ROOMY] = false;
        assert_int_equal(early, 0);
        await_count(&calls, 1);
    }
    OK(clFinish(queue));
}

static void count_mentions(const char *message, [[maybe_unused]] const void *details, [[maybe_unused]] size_t size,
                           void *count) {
    *(int *)count += strstr(message, "kernel culprit") != NULL;
}

/* The card is lost to the process after this. */
TEST(a_fault_fails_its_event_and_is_named_by_the_next_call) {
    int mentions = 0;
    cl_context context = clCreateContext(NULL, 1, &cl.devices[TIGHT], count_mentions, &mentions, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, cl.devices[TIGHT], 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){"kernel void culprit() {}"}, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "culprit", NULL);
    OK(clEnqueueTask(queue, kernel, NO_EVENTS));
    mock->faulted[TIGHT] = true;
    assert_null(clCreateBuffer(context, 0, 1, NULL, NULL));
    assert_int_equal(mentions, 1);
    cl_event event;
    OK(clEnqueueMarker(queue, &event));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &event));
    assert_true(status_of(event) < 0 && mentions == 2);
    OK(clReleaseEvent(event) | clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(buffers_fit_in_what_the_card_has_free),
        CL_TEST(buffers_fit_in_every_card),
        CL_TEST(a_pointer_out_of_reach_is_not_blamed_on_the_range),
        CL_TEST(a_range_is_cut_to_what_the_card_takes),
        CL_TEST(an_out_of_order_queue_leaves_its_waits_to_the_card),
        CL_TEST(a_caller_that_sees_work_end_does_not_wait_to_free_its_memory),
        CL_TEST(an_event_is_set_unasked_whatever_comes_behind_it),
        CL_TEST(a_fault_fails_its_event_and_is_named_by_the_next_call),
    };
    /* Its soname is that of NVIDIA's library, which is then never looked for. */
    char path[PATH_MAX];
    sl_test_path(path, "lib/libcl_mock_cuda.so");
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    mock = dlsym(library, "machine");
    return CL_TEST_MAIN(tests);
}
