#include "client.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cl_client cl;
char client_text[16384];

static struct {
    void *object;
    cl_int (*release)(void *object);
} kept[256];
static size_t kept_count;
static atomic_int contexts_ended;

static void find_platforms(void) {
    cl_platform_id platforms[2];
    cl_uint count = 0;
    clGetPlatformIDs(2, platforms, &count);
    for (cl_uint i = 0; count == 2 && i < count; i++) {
        bool ours = strcmp(TEXT(clGetPlatformInfo, platforms[i], CL_PLATFORM_NAME), "Sealevel") == 0;
        *(ours ? &cl.platform : &cl.other_platform) = platforms[i];
    }
}

bool client_start(void) {
    static const char *const libraries[] = {"lib/libsealevel.so", "lib/libcl_other_platform.so"};
    char folder[] = "/tmp/sealevel-vendors-XXXXXX", files[2][PATH_MAX], library[PATH_MAX];
    assert_non_null(mkdtemp(folder));
    for (int i = 0; i < 2; i++) {
        snprintf(files[i], PATH_MAX, "%s/%d.icd", folder, i);
        sl_test_path(library, libraries[i]);
        FILE *file = fopen(files[i], "we");
        if (!file)
            abort();
        fprintf(file, "%s\n", library);
        fclose(file);
    }
    snprintf(library, sizeof library, "%s/", folder); /* Khronos's loader needs the slash. */
    setenv("OCL_ICD_VENDORS", library, true);
    unsetenv("OCL_ICD_FILENAMES");
    find_platforms();
    unlink(files[0]);
    unlink(files[1]);
    rmdir(folder);
    assert_true(cl.platform && cl.other_platform);
    cmocka_set_test_filter(getenv("SL_TEST_FILTER"));
    cl_int code = clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, cl.devices, &cl.device_count);
    cl.device = cl.devices[0];
    return code != CL_DEVICE_NOT_FOUND;
}

static void count_ending([[maybe_unused]] cl_context context, void *counter) {
    ++*(atomic_int *)counter;
}

int client_setup([[maybe_unused]] void **state) {
    contexts_ended = 0;
    cl.context = clCreateContext(NULL, cl.device_count, cl.devices, NULL, NULL, &cl.error);
    OK(clSetContextDestructorCallback(cl.context, count_ending, (void *)&contexts_ended));
    cl.queue = make_queue(cl.device, 0);
    return 0;
}

int client_teardown([[maybe_unused]] void **state) {
    /* Objects go in the order that they were made, so most outlive the client's hold on their owner. */
    size_t count = kept_count;
    kept_count = 0;
    OK(clReleaseContext(cl.context));
    for (size_t i = 0; i < count; i++)
        OK(kept[i].release(kept[i].object));
    memset(kept, 0, sizeof kept);
    await_count(&contexts_ended, 1);
    return 0;
}

static void *keep(void *object, cl_int (*release)(void *object)) {
    assert_non_null(object);
    if (kept_count >= SL_COUNT(kept))
        abort();
    kept[kept_count++] = (typeof(*kept)){object, release};
    return object;
}

#define KEEPER(noun, type, function)                                                                                   \
    static cl_int release_##noun(void *object) {                                                                       \
        return function(object);                                                                                       \
    }                                                                                                                  \
    type keep_##noun(type noun) {                                                                                      \
        return keep(noun, release_##noun);                                                                             \
    }
KEEPER(buffer, cl_mem, clReleaseMemObject)
KEEPER(event, cl_event, clReleaseEvent)
KEEPER(program, cl_program, clReleaseProgram)
KEEPER(kernel, cl_kernel, clReleaseKernel)
KEEPER(queue, cl_command_queue, clReleaseCommandQueue)

cl_command_queue make_queue(cl_device_id device, cl_command_queue_properties flags) {
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, 0};
    return keep_queue(clCreateCommandQueueWithProperties(cl.context, device, properties, NULL));
}

cl_mem make_buffer(size_t size, const void *data) {
    return keep_buffer(clCreateBuffer(cl.context, data ? CL_MEM_COPY_HOST_PTR : 0, size, (void *)data, NULL));
}

cl_event make_user_event(void) {
    return keep_event(clCreateUserEvent(cl.context, NULL));
}

cl_program make_program(const char *source) {
    return keep_program(clCreateProgramWithSource(cl.context, 1, &source, NULL, NULL));
}

cl_kernel build_kernel(cl_program program, const char *options) {
    cl_int code = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (code != CL_SUCCESS)
        fail_msg("error %d: %s", code, TEXT(clGetProgramBuildInfo, program, cl.device, CL_PROGRAM_BUILD_LOG));
    return keep_kernel(clCreateKernel(program, "k", NULL));
}

void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
    OK(clSetKernelArg(kernel, index, sizeof buffer, (const void *)&buffer));
}

void launch(cl_command_queue queue, cl_kernel kernel, size_t items) {
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, NO_EVENTS));
}

void read_buffer(cl_mem buffer, size_t size, void *out) {
    OK(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, size, out, NO_EVENTS));
}

cl_int first_int(cl_mem buffer) {
    cl_int value;
    read_buffer(buffer, sizeof value, &value);
    return value;
}

cl_int status_of(cl_event event) {
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

void await_count(const atomic_int *counter, int value) {
    for (int i = 0; i < 60000 && *counter < value; i++)
        usleep(1000);
    assert_int_equal(*counter, value);
}
