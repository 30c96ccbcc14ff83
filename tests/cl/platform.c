/* The platform, devices, contexts and queues, and the features that are absent. */
#include "client.h"

#include <CL/cl_icd.h>
#include <string.h>

TEST(fills_the_dispatch_table) {
    const cl_icd_dispatch *table = *(const cl_icd_dispatch **)cl.platform;
    void *const *slots = (void *const *)table;
    for (void *const *slot = slots; slot < slots + sizeof *table / sizeof *slot; slot++) {
        bool for_windows =
            (slot >= &table->clGetDeviceIDsFromD3D10KHR && slot <= &table->clEnqueueReleaseD3D10ObjectsKHR) ||
            (slot >= &table->clGetDeviceIDsFromD3D11KHR && slot <= &table->clEnqueueReleaseDX9MediaSurfacesKHR);
        assert_true(*slot || for_windows);
    }
}

TEST(answers_every_device_query) {
    static const cl_device_info ranges[][2] = {
        {CL_DEVICE_TYPE, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE},
        {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT},
        {CL_DEVICE_OPENCL_C_FEATURES, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED}};
    for (size_t i = 0; i < SL_COUNT(ranges); i++)
        for (cl_device_info name = ranges[i][0]; name <= ranges[i][1]; name++) {
            size_t size;
            OK(clGetDeviceInfo(cl.device, name, 0, NULL, &size));
            OK(clGetDeviceInfo(cl.device, name, size, client_text, NULL));
            if (size)
                EXPECT(CL_INVALID_VALUE, clGetDeviceInfo(cl.device, name, size - 1, client_text, NULL));
        }
    EXPECT(CL_INVALID_VALUE, clGetDeviceInfo(cl.device, CL_PLATFORM_NAME, 0, NULL, NULL));
    assert_string_equal(TEXT(clGetDeviceInfo, cl.device, CL_DEVICE_VERSION), "OpenCL 3.0 Sealevel");
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN), 1024);
    assert_in_range(INFO(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_MAX_CLOCK_FREQUENCY), 100, 10000);
}

TEST(finds_devices_by_type) {
    cl_device_id device;
    cl_uint count;
    OK(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, &count));
    assert_true(device == cl.device && count == 1);
    EXPECT(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL));
    EXPECT(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(cl.platform, 0, 1, &device, NULL));
    EXPECT(CL_INVALID_VALUE, clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ALL, 0, &device, NULL));
}

TEST(checks_and_keeps_context_properties) {
    cl_context_properties platform = (cl_context_properties)cl.platform, back[3];
    const cl_context_properties good[] = {CL_CONTEXT_PLATFORM, platform, 0};
    const cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_PLATFORM, platform, 0};
    const cl_context_properties unknown[] = {CL_CONTEXT_PLATFORM, platform, 1, 1, 0};
    REFUSED(CL_INVALID_PROPERTY, clCreateContext(twice, 1, &cl.device, NULL, NULL, &cl.error));
    REFUSED(CL_INVALID_PROPERTY, clCreateContextFromType(unknown, CL_DEVICE_TYPE_ALL, NULL, NULL, &cl.error));
    REFUSED(CL_INVALID_VALUE, clCreateContext(good, 1, &cl.device, NULL, back, &cl.error));
    cl_context context = clCreateContext(good, 2, (cl_device_id[]){cl.device, cl.device}, NULL, NULL, NULL);
    assert_int_equal(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES), 1);
    OK(clGetContextInfo(context, CL_CONTEXT_PROPERTIES, sizeof back, back, NULL));
    assert_memory_equal(back, good, sizeof good);
    cl_mem stranger = keep_buffer(clCreateBuffer(context, 0, 4, NULL, NULL));
    EXPECT(CL_INVALID_CONTEXT, clEnqueueReadBuffer(cl.queue, stranger, CL_TRUE, 0, 4, back, NO_EVENTS));
    OK(clReleaseContext(context));
}

TEST(counts_only_the_references_of_the_client) {
    assert_int_equal(INFO(cl_uint, clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT), 1);
    OK(clRetainContext(cl.context));
    assert_int_equal(INFO(cl_uint, clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT), 2);
    OK(clReleaseContext(cl.context));
    OK(clReleaseContext(cl.context));
    EXPECT(CL_INVALID_CONTEXT, clReleaseContext(cl.context));
    OK(clRetainContext(INFO(cl_context, clGetCommandQueueInfo, cl.queue, CL_QUEUE_CONTEXT)));
    EXPECT(CL_INVALID_MEM_OBJECT, clRetainMemObject((cl_mem)cl.queue));
}

TEST(checks_queue_properties) {
    REFUSED(CL_INVALID_VALUE, clCreateCommandQueue(cl.context, cl.device, 1 << 20, &cl.error));
    REFUSED(CL_INVALID_DEVICE, clCreateCommandQueue(cl.context, NULL, 0, &cl.error));
    const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES,
                                             CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    REFUSED(CL_INVALID_QUEUE_PROPERTIES,
            clCreateCommandQueueWithProperties(cl.context, cl.device, on_device, &cl.error));
    size_t size;
    OK(clGetCommandQueueInfo(cl.queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size));
    assert_int_equal(size, 3 * sizeof(cl_queue_properties));
}

TEST(reports_absent_features_as_absent) {
    assert_false(INFO(cl_bool, clGetDeviceInfo, cl.device, CL_DEVICE_PIPE_SUPPORT));
    REFUSED(CL_INVALID_OPERATION, clCreatePipe(cl.context, 0, 4, 4, NULL, &cl.error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CL_TEST(fills_the_dispatch_table),
        CL_TEST(answers_every_device_query),
        CL_TEST(finds_devices_by_type),
        CL_TEST(checks_and_keeps_context_properties),
        CL_TEST(counts_only_the_references_of_the_client),
        CL_TEST(checks_queue_properties),
        CL_TEST(reports_absent_features_as_absent),
    };
    return CL_TEST_MAIN(tests);
}
