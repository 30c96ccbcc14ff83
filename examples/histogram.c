/* Counts the bytes of a buffer on every OpenCL device, from OpenCL C, and checks the counts.
 *
 *     sealevel exec -- build/bin/example-histogram */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = 1 << 20, BINS = 256, MAX_HANDLES = 16 };

static const char *source = "kernel void count(global uint *bins, global const uchar *bytes) {\n"
                            "    local uint own[256];\n"
                            "    size_t bin = get_local_id(0);\n"
                            "    own[bin] = 0;\n"
                            "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                            "    atomic_inc(&own[bytes[get_global_id(0)]]);\n"
                            "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                            "    atomic_add(&bins[bin], own[bin]);\n"
                            "}\n";

static void check(cl_int result, const char *doing) {
    if (result != CL_SUCCESS)
        errx(1, "%s gave %d", doing, result);
}

static cl_kernel build(cl_context context, cl_device_id device) {
    cl_int result;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &result);
    check(result, "making the program");
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) {
        char log[4096] = "";
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        errx(1, "the build failed: %s", log);
    }
    cl_kernel kernel = clCreateKernel(program, "count", &result);
    check(result, "making the kernel");
    clReleaseProgram(program);
    return kernel;
}

static cl_mem bind_copy(cl_context context, cl_kernel kernel, cl_uint index, void *data, size_t size) {
    cl_int result;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, data, &result);
    check(result, "making a buffer");
    check(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer), "setting an argument");
    return buffer;
}

static void count(cl_device_id device, cl_uchar *bytes, cl_uint *bins) {
    cl_int result;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &result);
    check(result, "making the context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &result);
    check(result, "making the queue");
    cl_kernel kernel = build(context, device);
    cl_mem output = bind_copy(context, kernel, 0, bins, sizeof(cl_uint[BINS]));
    cl_mem input = bind_copy(context, kernel, 1, bytes, BYTES);
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){BYTES}, &(size_t){BINS}, 0, NULL, NULL),
          "launching");
    check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof(cl_uint[BINS]), bins, 0, NULL, NULL), "reading");
    clReleaseMemObject(input);
    clReleaseMemObject(output);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static void run_on(cl_device_id device) {
    static cl_uchar bytes[BYTES];
    cl_uint expected[BINS] = {0}, bins[BINS] = {0};
    for (size_t i = 0; i < BYTES; i++) {
        bytes[i] = (cl_uchar)(i * i / 7);
        expected[bytes[i]]++;
    }
    count(device, bytes, bins);
    char name[256];
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "asking for the name");
    if (memcmp(bins, expected, sizeof bins) != 0)
        errx(1, "%s: the histogram is wrong", name);
    printf("%s: the histogram of %d bytes is right\n", name, BYTES);
}

int main(void) {
    cl_platform_id platforms[MAX_HANDLES] = {0};
    if (clGetPlatformIDs(MAX_HANDLES, platforms, NULL) != CL_SUCCESS)
        errx(1, "found no OpenCL platform; try `sealevel exec`");
    int runs = 0;
    for (int i = 0; i < MAX_HANDLES && platforms[i]; i++) {
        cl_device_id devices[MAX_HANDLES] = {0};
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_HANDLES, devices, NULL); /* A platform may have none. */
        for (int j = 0; j < MAX_HANDLES && devices[j]; j++, runs++)
            run_on(devices[j]);
    }
    if (!runs)
        errx(1, "found no OpenCL device");
    return 0;
}
