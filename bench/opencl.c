/* The runner's API on OpenCL, with kernels as OpenCL C or SPIR-V. */
#include "opencl.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl_ext.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call) check((call), #call)
static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS)
        errx(1, "%s: OpenCL error %d", what, status);
}

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static api_range sizes;

void api_open(const char *kind) {
    cl_uint platforms;
    CHECK(clGetPlatformIDs(1, &platform, &platforms));
    if (platforms != 1)
        errx(1, "%u OpenCL platforms are visible, not one", platforms);
    CHECK(clGetDeviceIDs(platform, strcmp(kind, "gpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "clCreateCommandQueueWithProperties");
}

void api_close(void) {
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
}

const char *api_device_name(void) {
    static char name[1024];
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    return name;
}

static void build_program(const char *options) {
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) == CL_SUCCESS)
        return;
    static char log[1 << 20];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    errx(1, "build failed:\n%s", log);
}

bool api_choose_kernel(const char *name) {
    if (kernel)
        CHECK(clReleaseKernel(kernel));
    cl_int status;
    kernel = clCreateKernel(program, name, &status);
    if (status != CL_INVALID_KERNEL_NAME)
        check(status, "clCreateKernel");
    return kernel;
}

void api_build(const char *code, size_t size, const char *options) {
    const bool is_spirv = !strncmp(code, "\x03\x02\x23\x07", 4);
    cl_int status;
    program = is_spirv ? clCreateProgramWithIL(context, code, size, &status)
                       : clCreateProgramWithSource(context, 1, &code, &size, &status);
    check(status, "creating a program");
    build_program(is_spirv ? "" : options);
    if (!api_choose_kernel("k"))
        errx(1, "there is no kernel named k");
}

static void save_binary(const char *path) {
    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    char *binary = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    FILE *file = fopen(path, "wb");
    if (!binary || !file || fwrite(binary, 1, size, file) != size || fclose(file))
        err(1, "%s", path);
    free(binary);
}

void api_build_kept(const char *source_path, const char *binary_path) {
    const bool is_kept = access(binary_path, F_OK) == 0;
    size_t size;
    const char *code = read_file(is_kept ? binary_path : source_path, &size);
    cl_int status;
    program = is_kept ? clCreateProgramWithBinary(context, 1, &device, &size, (const cl_uchar **)&code, NULL, &status)
                      : clCreateProgramWithSource(context, 1, &code, &size, &status);
    check(status, "creating a program");
    free((void *)code);
    build_program("-cl-std=CL3.0 -w");
    if (!is_kept)
        save_binary(binary_path);
}

void api_set_arg(unsigned index, const void *value, size_t size) {
    CHECK(clSetKernelArg(kernel, index, size, value));
}

void api_set_range(const api_range *range) {
    sizes = *range;
}

void *api_new_buffer(size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    check(status, "clCreateBuffer");
    return buffer;
}

void api_free_buffer(void *buffer) {
    CHECK(clReleaseMemObject(buffer));
}

void api_write(void *buffer, const void *data, size_t bytes) {
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

void api_read(void *buffer, void *data, size_t bytes) {
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

void api_launch(void) {
    const size_t *local = sizes.local[0] ? sizes.local : NULL;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, sizes.dims, NULL, sizes.global, local, 0, NULL, NULL));
}

void api_finish(void) {
    CHECK(clFinish(queue));
}

#define KHR(name) ((name##KHR_fn)clGetExtensionFunctionAddressForPlatform(platform, #name "KHR"))

static cl_command_buffer_khr recording;
static unsigned recorded_launches;

/* The extension's functions had other parameters before version 0.9.5. */
static bool has_command_buffers(void) {
    static cl_name_version extensions[256];
    size_t size = 0;
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof extensions, extensions, &size);
    const size_t count = size <= sizeof extensions ? size / sizeof *extensions : 0;
    for (size_t i = 0; i < count; i++)
        if (!strcmp(extensions[i].name, "cl_khr_command_buffer"))
            return extensions[i].version >= CL_MAKE_VERSION(0, 9, 5);
    return false;
}

void api_record(unsigned launches) {
    recorded_launches = launches;
    if (!has_command_buffers())
        return;
    cl_int status;
    recording = KHR(clCreateCommandBuffer)(1, &queue, NULL, &status);
    check(status, "clCreateCommandBufferKHR");
    const size_t *local = sizes.local[0] ? sizes.local : NULL;
    for (unsigned i = 0; i < launches; i++)
        CHECK(KHR(clCommandNDRangeKernel)(recording, NULL, NULL, kernel, sizes.dims, NULL, sizes.global, local, 0, NULL,
                                          NULL, NULL));
    CHECK(KHR(clFinalizeCommandBuffer)(recording));
}

void api_replay(void) {
    if (recording)
        CHECK(KHR(clEnqueueCommandBuffer)(0, NULL, recording, 0, NULL, NULL));
    for (unsigned i = 0; !recording && i < recorded_launches; i++)
        api_launch();
}
