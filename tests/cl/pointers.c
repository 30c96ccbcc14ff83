/* Shared virtual memory and cl_intel_unified_shared_memory. */
#include "client.h"

typedef struct node {
    struct node *next;
    cl_long value;
} node;

static cl_kernel sum_list(void) {
    return build_kernel(make_program("typedef struct node { global struct node *next; long value; } node;"
                                     "kernel void k(global node *head) {"
                                     "    for (global node *n = head->next; n; n = n->next) head->value += n->value;"
                                     "}"),
                        NULL);
}

static cl_uint type_of(const void *address) {
    return INFO(cl_uint, INTEL(clGetMemAllocInfoINTEL), cl.context, address, CL_MEM_ALLOC_TYPE_INTEL);
}

TEST(kernels_follow_pointers_in_svm) {
    assert_null(clSVMAlloc(cl.context, CL_MEM_SVM_ATOMICS, 8, 0));
    assert_null(clSVMAlloc(cl.context, 0, 8, 3));
    assert_null(clSVMAlloc(cl.context, 0, 0, 0));
    node *nodes = clSVMAlloc(cl.context, 0, 2 * sizeof(node), 0), *far = clSVMAlloc(cl.context, 0, sizeof(node), 4096);
    assert_int_equal((uintptr_t)far % 4096, 0);
    OK(clEnqueueSVMMemFill(cl.queue, far, &(node){NULL, 20}, sizeof *far, sizeof *far, NO_EVENTS));
    OK(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_WRITE, nodes, 2 * sizeof(node), NO_EVENTS));
    nodes[1] = (node){&nodes[0], 1};
    nodes[0] = (node){far, 300};
    OK(clEnqueueSVMUnmap(cl.queue, nodes, NO_EVENTS));
    cl_kernel kernel = sum_list();
    OK(clSetKernelArgSVMPointer(kernel, 0, &nodes[1]));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void *), (const void *)&far));
    OK(clEnqueueSVMMigrateMem(cl.queue, 1, (const void *[]){far}, NULL, 0, NO_EVENTS));
    launch(cl.queue, kernel, 1);
    node head;
    OK(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, &head, &nodes[1], sizeof head, NO_EVENTS));
    assert_int_equal(head.value, 321);
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueSVMMemcpy(cl.queue, CL_TRUE, nodes, &nodes->value, sizeof head, NO_EVENTS));

    cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 8, &nodes[1].value, NULL);
    assert_true(INFO(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
    assert_int_equal(first_int(buffer), 321);
    OK(clReleaseMemObject(buffer));
    clSVMFree(cl.context, nodes);
    clSVMFree(cl.context, far);
}

TEST(fills_a_buffer_that_starts_anywhere_in_svm) {
    char *svm = clSVMAlloc(cl.context, 0, 32, 0), text[9] = "";
    cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 16, svm + 3, NULL);
    EXPECT(CL_INVALID_VALUE, clEnqueueFillBuffer(cl.queue, buffer, "abcd", 4, 1, 8, NO_EVENTS));
    EXPECT(CL_INVALID_VALUE, clEnqueueSVMMemFill(cl.queue, svm + 7, "abcd", 4, 8, NO_EVENTS));
    OK(clEnqueueFillBuffer(cl.queue, buffer, "abcd", 4, 4, 8, NO_EVENTS));
    OK(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, text, svm + 7, 8, NO_EVENTS));
    assert_string_equal(text, "abcdabcd");
    OK(clReleaseMemObject(buffer));
    clSVMFree(cl.context, svm);
}

TEST(kernels_use_any_host_memory_where_that_is_reported) {
    if (!(INFO(cl_bitfield, clGetDeviceInfo, cl.device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
        skip();
    node tail = {NULL, 2}, head = {&tail, 40};
    cl_kernel kernel = sum_list();
    OK(clSetKernelArgSVMPointer(kernel, 0, &head));
    launch(cl.queue, kernel, 1);
    OK(clFinish(cl.queue));
    assert_int_equal(head.value, 42);
}

static void free_and_count([[maybe_unused]] cl_command_queue queue, cl_uint count, void *addresses[], void *freed) {
    for (cl_uint i = 0; i < count; i++)
        clSVMFree(cl.context, addresses[i]);
    *(cl_uint *)freed += count;
}

TEST(frees_in_the_order_of_the_queue) {
    for (cl_command_queue_properties flags = 0; flags <= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE; flags++) {
        cl_command_queue queue = make_queue(cl.device, flags);
        void *blocks[] = {clSVMAlloc(cl.context, 0, 8, 0), clSVMAlloc(cl.context, 0, 8, 0)};
        cl_event start = make_user_event(), freed;
        cl_uint count = 0;
        OK(clEnqueueSVMFree(queue, 1, &blocks[0], free_and_count, &count, 1, &start, NULL));
        OK(clEnqueueSVMFree(queue, 1, &blocks[1], NULL, NULL, 1, &start, &freed));
        assert_true(type_of(blocks[0]) == CL_MEM_TYPE_SHARED_INTEL && type_of(blocks[1]) == CL_MEM_TYPE_SHARED_INTEL);
        OK(clSetUserEventStatus(start, CL_COMPLETE));
        OK(clFinish(queue));
        assert_true(count == 1 && status_of(keep_event(freed)) == CL_COMPLETE);
        assert_true(type_of(blocks[0]) == CL_MEM_TYPE_UNKNOWN_INTEL && type_of(blocks[1]) == CL_MEM_TYPE_UNKNOWN_INTEL);
    }
}

TEST(unified_memory_of_each_kind_works_together) {
    REFUSED(CL_INVALID_DEVICE, INTEL(clDeviceMemAllocINTEL)(cl.context, NULL, NULL, 8, 0, &cl.error));
    REFUSED(CL_INVALID_BUFFER_SIZE, INTEL(clHostMemAllocINTEL)(cl.context, NULL, 0, 0, &cl.error));
    REFUSED(CL_INVALID_PROPERTY, INTEL(clHostMemAllocINTEL)(cl.context, (cl_ulong[]){1, 1, 0}, 8, 0, &cl.error));
    const cl_mem_properties_intel combined[] = {CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0};
    node *host = INTEL(clHostMemAllocINTEL)(cl.context, combined, sizeof(node), 0, NULL);
    node *device = INTEL(clDeviceMemAllocINTEL)(cl.context, cl.device, NULL, sizeof(node), 0, NULL);
    node *shared = INTEL(clSharedMemAllocINTEL)(cl.context, cl.device, NULL, sizeof(node), 0, NULL);
    assert_true(type_of(host) == CL_MEM_TYPE_HOST_INTEL && type_of(&device->value) == CL_MEM_TYPE_DEVICE_INTEL);
    clGetMemAllocInfoINTEL_fn describe = INTEL(clGetMemAllocInfoINTEL);
    assert_ptr_equal(INFO(void *, describe, cl.context, &shared->value, CL_MEM_ALLOC_BASE_PTR_INTEL), shared);
    assert_ptr_equal(INFO(cl_device_id, describe, cl.context, shared, CL_MEM_ALLOC_DEVICE_INTEL), cl.device);
    assert_int_equal(INFO(cl_bitfield, describe, cl.context, host, CL_MEM_ALLOC_FLAGS_INTEL), combined[1]);

    *shared = (node){host, 1};
    *host = (node){device, 20};
    OK(INTEL(clEnqueueMemsetINTEL)(cl.queue, device, 0, sizeof(node), NO_EVENTS));
    OK(INTEL(clEnqueueMemcpyINTEL)(cl.queue, CL_TRUE, &device->value, &(cl_long){300}, 8, NO_EVENTS));
    OK(INTEL(clEnqueueMigrateMemINTEL)(cl.queue, shared, sizeof(node), 0, NO_EVENTS));
    cl_kernel kernel = sum_list();
    OK(INTEL(clSetKernelArgMemPointerINTEL)(kernel, 0, shared));
    launch(cl.queue, kernel, 1);
    OK(INTEL(clMemBlockingFreeINTEL)(cl.context, device));
    assert_int_equal(shared->value, 321);
    EXPECT(CL_INVALID_VALUE, INTEL(clMemFreeINTEL)(cl.context, &host->value));
    OK(INTEL(clMemFreeINTEL)(cl.context, host));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(kernels_follow_pointers_in_svm),
        CL_TEST(kernels_use_any_host_memory_where_that_is_reported),
        CL_TEST(fills_a_buffer_that_starts_anywhere_in_svm),
        CL_TEST(frees_in_the_order_of_the_queue),
        CL_TEST(unified_memory_of_each_kind_works_together),
    };
    return CL_TEST_MAIN(tests);
}
