#include "host.h"

#include <CL/cl.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static cl_event gate;
static cl_mem buffers[8];
static unsigned buffer_count;
static cl_int error;

static bool is_ours(cl_platform_id platform) {
    char name[256];
    OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    return strstr(name, "Sealevel");
}

void api_open(void) {
    cl_platform_id platforms[16];
    cl_uint count;
    OK(clGetPlatformIDs(SL_COUNT(platforms), platforms, &count));
    while (count > 1 && !is_ours(platforms[count - 1]))
        count--;
    OK(clGetDeviceIDs(platforms[count - 1], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
    OK(error);
}

void api_close(void) {
    while (buffer_count)
        OK(clReleaseMemObject(buffers[--buffer_count]));
    OK((kernel && clReleaseKernel(kernel)) || clReleaseProgram(program));
    OK(clReleaseCommandQueue(queue) || clReleaseContext(context));
}

void *api_alloc(size_t bytes) {
    return clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 0);
}

void api_free(void *address) {
    clSVMFree(context, address);
}

void *api_buffer(buffer_kind kind, const int *contents) {
    cl_mem buffer = clCreateBuffer(context, kind == READ_ONLY ? CL_MEM_READ_ONLY : 0,
                                   (size_t)(kind == PART ? 3 : 1) * BYTES, NULL, &error);
    buffers[buffer_count++] = buffer;
    if (kind == PART)
        buffers[buffer_count++] = buffer =
            clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){BYTES, BYTES}, &error);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, contents, 0, NULL, NULL));
    return buffer;
}

void api_read(void *buffer, int *out) {
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, out, 0, NULL, NULL));
}

void api_build(sl_span code, const char *options) {
    const char *text = code.data;
    program = memchr(text, 0, code.size) ? clCreateProgramWithIL(context, text, code.size, &error)
                                         : clCreateProgramWithSource(context, 1, &text, NULL, &error);
    static char log[1 << 16];
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL)) {
        OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
        errx(2, "%s", log);
    }
}

void api_choose_kernel(const char *name) {
    OK(kernel && clReleaseKernel(kernel));
    kernel = clCreateKernel(program, name, &error);
    OK(error);
}

void api_set_value(unsigned index, const void *value, size_t size) {
    OK(clSetKernelArg(kernel, index, size, value));
}

void api_set_buffer(unsigned index, void *buffer) {
    api_set_value(index, (const void *)&buffer, sizeof buffer);
}

void api_set_pointer(unsigned index, void *address) {
    OK(clSetKernelArgSVMPointer(kernel, index, address));
}

bool api_launch(void) {
    return !clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){GROUP}, 0, NULL, NULL);
}

void api_finish(void) {
    OK(clFinish(queue));
}

void api_hold(void) {
    gate = clCreateUserEvent(context, &error);
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
}

void api_release(void) {
    OK(clSetUserEventStatus(gate, CL_COMPLETE) || clReleaseEvent(gate));
}

bool api_wait(void) {
    return !clFinish(queue);
}

bool api_copy(void *to, const void *from, size_t bytes) {
    return !clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, bytes, 0, NULL, NULL);
}

/* Three by five work-items from (10, 20), in groups of two by two, of which the last are smaller. */
static void launch_unevenly(void) {
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, (size_t[]){10, 20}, (size_t[]){3, 5}, (size_t[]){2, 2}, 0, NULL, NULL));
}

void api_play(const char *name) {
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, &error);
    if (strcmp(name, "leak-objects") == 0) {
        OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &gate) || clRetainMemObject(buffer));
    } else if (strcmp(name, "release-early") == 0) { /* The command keeps the buffer. */
        api_set_buffer(0, buffer);
        OK(!api_launch());
    } else if (strcmp(name, "overrun") == 0) {
        REFUSED(clEnqueueReadBuffer(queue, buffer, CL_TRUE, sizeof(int), BYTES, (int[ITEMS]){0}, 0, NULL, NULL));
    } else if (strcmp(name, "uneven") == 0) {
        api_set_pointer(0, NULL);
        launch_unevenly();
    } else {
        api_set_buffer(0, buffer);
    }
    OK(clReleaseMemObject(buffer));
    if (strcmp(name, "stale") == 0) {
        REFUSED(!api_launch());
        REFUSED(clReleaseMemObject(buffer));
    }
    api_finish();
}
