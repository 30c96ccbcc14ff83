#include "cl/client.h"
#include "doors.h"

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        cl_int result = (call);                                                                                        \
        if (result)                                                                                                    \
            return result;                                                                                             \
    } while (0)
/* For a call that makes something, and reports through `code`. */
#define MAKE(assignment) TRY(((assignment), code))

typedef struct {
    cl_context context;
    cl_command_queue queue;
} session;

typedef struct {
    cl_kernel kernel;
    cl_mem buffer;
    cl_event done;
} objects;

static void close_session(void *data) {
    session *own = data;
    OK(own->queue ? clReleaseCommandQueue(own->queue) : 0);
    OK(own->context ? clReleaseContext(own->context) : 0);
    free(own);
}

static int open_session(void **out) {
    cl_int code;
    session *own = *out = calloc(1, sizeof *own);
    own->context = clCreateContext(NULL, 1, &cl.device, NULL, NULL, &code);
    if (!code)
        own->queue = clCreateCommandQueue(own->context, cl.device, CL_QUEUE_PROFILING_ENABLE, &code);
    if (code)
        close_session(own);
    return code;
}

static cl_program create(cl_context context, sl_span input, cl_int *code) {
    if (starts_with(input, "SEALEVEL"))
        return clCreateProgramWithBinary(context, 1, &cl.device, &input.size, (const unsigned char **)&input.data, NULL,
                                         code);
    if (starts_with(input, "\3\2\x23\7") || starts_with(input, "\7\x23\2\3"))
        return clCreateProgramWithIL(context, input.data, input.size, code);
    return clCreateProgramWithSource(context, 1, (const char **)&input.data, &input.size, code);
}

static void release(void *program) {
    OK(clReleaseProgram(program));
}

static int build(void *data, sl_span input, void **program) {
    cl_int code;
    door_log[0] = '\0';
    MAKE(*program = create(((session *)data)->context, input, &code));
    code = clBuildProgram(*program, 0, NULL, NULL, NULL, NULL);
    clGetProgramBuildInfo(*program, cl.device, CL_PROGRAM_BUILD_LOG, sizeof door_log, door_log, NULL);
    if (code)
        release(*program);
    return code;
}

static int set_arguments(const session *own, door_job job, objects *made) {
    cl_int code;
    if (job.value.size)
        TRY(clSetKernelArg(made->kernel, 1, job.value.size, job.value.data));
    if (job.in_place)
        return clSetKernelArgSVMPointer(made->kernel, 0, job.data);
    MAKE(made->buffer = clCreateBuffer(own->context, 0, job.count * sizeof(int), NULL, &code));
    TRY(clEnqueueWriteBuffer(own->queue, made->buffer, CL_FALSE, 0, job.count * sizeof(int), job.data, NO_EVENTS));
    return clSetKernelArg(made->kernel, 0, sizeof(cl_mem), (const void *)&made->buffer);
}

static int submit(const session *own, void *program, door_job job, objects *made) {
    cl_int code;
    size_t bytes = job.count * sizeof(int);
    MAKE(made->kernel = clCreateKernel(program, "k", &code));
    TRY(set_arguments(own, job, made));
    for (unsigned left = SL_MAX(job.launches, 1); left-- > 0;)
        TRY(clEnqueueNDRangeKernel(own->queue, made->kernel, 1, NULL, job.items ? &job.items : &job.count,
                                   job.group ? &job.group : NULL, 0, NULL, left ? NULL : &made->done));
    TRY(clWaitForEvents(1, &made->done));
    if (job.in_place)
        return CL_SUCCESS;
    void *map;
    MAKE(map = clEnqueueMapBuffer(own->queue, made->buffer, CL_TRUE, CL_MAP_READ, 0, bytes, NO_EVENTS, &code));
    memcpy(job.data, map, bytes);
    return clEnqueueUnmapMemObject(own->queue, made->buffer, map, NO_EVENTS);
}

static int run(void *data, void *program, door_job job) {
    const session *own = data;
    objects made = {0};
    int code = submit(own, program, job, &made);
    if (code) {
        cl_int cause = clFinish(own->queue);
        if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
            code = cause ? cause : status_of(made.done);
    }
    OK(made.kernel ? clReleaseKernel(made.kernel) : 0);
    OK(made.buffer ? clReleaseMemObject(made.buffer) : 0);
    OK(made.done ? clReleaseEvent(made.done) : 0);
    return code;
}

const door opencl = {
    "OpenCL",
    true,
    open_session,
    close_session,
    build,
    release,
    run,
    CL_BUILD_PROGRAM_FAILURE,
    {CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE},
};
