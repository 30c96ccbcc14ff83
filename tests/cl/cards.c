/* Contexts of several devices, on the two cards of mock_cuda.c. */
#include "client.h"

#include <dlfcn.h>
#include <limits.h>

enum { ROOMY, TIGHT, CPU };
#define MIB ((size_t)1 << 20)

static void expect_room(cl_context context, size_t room) {
    for (int round = 0; round < 2; round++) {
        REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer(context, 0, room + 1, NULL, &cl.error));
        assert_null(clSVMAlloc(context, 0, room + 1, 0));
        cl_mem buffer = clCreateBuffer(context, 0, room - MIB, NULL, NULL);
        void *rest = clSVMAlloc(context, 0, MIB, 0);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(buffers_fit_in_what_the_card_has_free),
        CL_TEST(buffers_fit_in_every_card),
        CL_TEST(a_pointer_out_of_reach_is_not_blamed_on_the_range),
    };
    /* Its soname is that of NVIDIA's library, which is then never looked for. */
    char mock[PATH_MAX];
    sl_test_path(mock, "lib/libcl_mock_cuda.so");
    assert_non_null(dlopen(mock, RTLD_NOW));
    return CL_TEST_MAIN(tests);
}
