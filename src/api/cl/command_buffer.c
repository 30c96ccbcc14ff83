/* cl_khr_command_buffer. A command buffer is one of the core's lists, recorded once and submitted many times.
 * Each command is recorded by its clEnqueue twin, which is given a queue that keeps commands and does not run them.
 * Commands run in the order of their recording, which satisfies every sync point. */
#include "api/cl/command.h"
#include "base/memory.h"

struct _cl_command_buffer_khr {
    sl_cl_object object;
    cl_command_queue queue;
    sl_span properties;
    _Atomic cl_command_buffer_state_khr state;
    pthread_mutex_t lock; /* Held while a command is recorded. */
    struct _cl_command_queue recorder;
    cl_sync_point_khr last_point; /* They count from 1. */
};

static void destroy_command_buffer(void *object) {
    cl_command_buffer_khr buffer = object;
    sl_list_release(buffer->recorder.recording);
    sl_free((void *)buffer->properties.data);
    sl_cl_drop(buffer->queue);
}

static cl_int check_properties(const cl_command_buffer_properties_khr *property) {
    const cl_command_buffer_flags_khr known =
        CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
    for (; property && property[0]; property += 2) {
        SL_CL_REQUIRE(property[0] == CL_COMMAND_BUFFER_FLAGS_KHR && !(property[1] & ~known), CL_INVALID_VALUE,
                      "command buffer property %#lx is unknown or has a bad value", property[0]);
        SL_CL_REQUIRE(!property[1], CL_INVALID_PROPERTY, "flags %#lx need an extension that the device lacks",
                      property[1]);
    }
    return CL_SUCCESS;
}

static cl_int create(cl_uint count, const cl_command_queue *queues, const cl_command_buffer_properties_khr *properties,
                     cl_command_buffer_khr *out) {
    SL_CL_REQUIRE(count == 1 && queues, CL_INVALID_VALUE, "a command buffer is for one queue");
    cl_command_queue queue = queues[0];
    SL_CL_CHECK(queue);
    cl_command_buffer_khr buffer = SL_CL_NEW(*out, destroy_command_buffer);
    if (!buffer)
        return sl_cl_no_memory();
    buffer->queue = sl_cl_share(queue);
    buffer->state = CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
    buffer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    buffer->recorder = (struct _cl_command_queue){
        .object = {.dispatch = &sl_cl_dispatch, .kind = CL_INVALID_COMMAND_QUEUE},
        .context = queue->context,
        .device = queue->device,
    };
    SL_CL_TRY(sl_cl_keep_properties(properties, CL_INVALID_VALUE, &buffer->properties));
    SL_CL_TRY(check_properties(properties));
    return sl_to_cl(sl_list_create(queue->context->core, queue->device->core, true, &buffer->recorder.recording));
}

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint count, const cl_command_queue *queues,
                                               const cl_command_buffer_properties_khr *properties, cl_int *error) {
    cl_command_buffer_khr buffer = NULL;
    return sl_cl_made(create(count, queues, properties, &buffer), &buffer, error);
}

cl_int clRetainCommandBufferKHR(cl_command_buffer_khr buffer) {
    return sl_cl_retain(buffer, CL_INVALID_COMMAND_BUFFER_KHR);
}

cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr buffer) {
    return sl_cl_release(buffer, CL_INVALID_COMMAND_BUFFER_KHR);
}

cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr buffer, cl_command_buffer_info_khr name, size_t size,
                                 void *value, size_t *size_out) {
    SL_CL_CHECK(buffer);
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_COMMAND_BUFFER_NUM_QUEUES_KHR, cl_uint, 1),
        SL_CL_VALUE(CL_COMMAND_BUFFER_QUEUES_KHR, cl_command_queue, buffer->queue),
        SL_CL_VALUE(CL_COMMAND_BUFFER_CONTEXT_KHR, cl_context, buffer->queue->context),
        SL_CL_VALUE(CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR, cl_uint, buffer->object.client_refs),
        SL_CL_VALUE(CL_COMMAND_BUFFER_STATE_KHR, cl_command_buffer_state_khr, buffer->state),
        {CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR, buffer->properties.size, buffer->properties.data},
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

/* Running */

cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr buffer) {
    SL_CL_CHECK(buffer);
    pthread_mutex_lock(&buffer->lock);
    cl_command_buffer_state_khr before = atomic_exchange(&buffer->state, CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
    pthread_mutex_unlock(&buffer->lock);
    SL_CL_REQUIRE(before == CL_COMMAND_BUFFER_STATE_RECORDING_KHR, CL_INVALID_OPERATION,
                  "the command buffer has been finalized before");
    return CL_SUCCESS;
}

cl_int clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue *queues, cl_command_buffer_khr buffer,
                                 cl_uint wait_count, const cl_event *waits, cl_event *event) {
    SL_CL_CHECK(buffer);
    SL_CL_REQUIRE(buffer->state == CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR, CL_INVALID_OPERATION,
                  "the command buffer has not been finalized");
    SL_CL_REQUIRE(count == (queues != NULL), CL_INVALID_VALUE,
                  "a command buffer runs on its own queue or on one other");
    cl_command_queue queue = queues ? queues[0] : buffer->queue;
    SL_CL_CHECK(queue);
    SL_CL_REQUIRE(queue->context == buffer->queue->context, CL_INVALID_CONTEXT,
                  "the command buffer and the queue belong to different contexts");
    SL_CL_REQUIRE(queue->device == buffer->queue->device, CL_INVALID_DEVICE,
                  "the command buffer was recorded for another device than the queue's");
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_COMMAND_BUFFER_KHR, wait_count, waits, event));
    command.body = buffer->recorder.recording;
    return sl_cl_finish(&command,
                        sl_to_cl(sl_list_create(queue->context->core, queue->device->core, false, &command.opening)));
}

/* Recording */

/* The parameters that every command has, before and after its own. */
#define HEAD cl_command_buffer_khr buffer, cl_command_queue queue, const cl_command_properties_khr *properties
#define TAIL                                                                                                           \
    cl_uint wait_count, const cl_sync_point_khr *waits, cl_sync_point_khr *point, cl_mutable_command_khr *handle

typedef struct {
    cl_command_buffer_khr buffer;
    const sl_hold *allocations; /* That the list had before. */
} sl_cl_recording;

static cl_int check_place(cl_command_buffer_khr buffer, cl_uint wait_count, const cl_sync_point_khr *waits) {
    SL_CL_REQUIRE(buffer->state == CL_COMMAND_BUFFER_STATE_RECORDING_KHR, CL_INVALID_OPERATION,
                  "the command buffer has been finalized");
    SL_CL_REQUIRE(!wait_count == !waits, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                  "the list of sync points and its length disagree");
    for (cl_uint i = 0; i < wait_count; i++)
        SL_CL_REQUIRE(waits[i] && waits[i] <= buffer->last_point, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                      "%u is not a sync point of this command buffer", waits[i]);
    return CL_SUCCESS;
}

/* Keeps the lock if it succeeds. */
static cl_int begin(sl_cl_recording *recording, HEAD, cl_uint wait_count, const cl_sync_point_khr *waits,
                    const cl_mutable_command_khr *handle) {
    SL_CL_CHECK(buffer);
    SL_CL_REQUIRE(!queue, CL_INVALID_COMMAND_QUEUE, "a recorded command may not name a queue");
    SL_CL_REQUIRE(!properties || !properties[0], CL_INVALID_VALUE, "%#lx is not a property of a command",
                  properties[0]);
    SL_CL_REQUIRE(!handle, CL_INVALID_VALUE, "recorded commands are not mutable, so they have no handles");
    pthread_mutex_lock(&buffer->lock);
    *recording = (sl_cl_recording){buffer, buffer->recorder.recording->allocations};
    cl_int code = check_place(buffer, wait_count, waits);
    if (code != CL_SUCCESS)
        pthread_mutex_unlock(&buffer->lock);
    return code;
}

/* A refused command must not tie the buffer to memory that the client may go on to free. */
static cl_int finish(const sl_cl_recording *recording, cl_sync_point_khr *point, cl_int code) {
    cl_command_buffer_khr buffer = recording->buffer;
    if (code == CL_SUCCESS)
        SL_CL_GIVE(point, ++buffer->last_point);
    else
        sl_list_drop_allocations(buffer->recorder.recording, recording->allocations);
    pthread_mutex_unlock(&buffer->lock);
    return code;
}

/* The body of a function that has HEAD and TAIL. */
#define RECORD(enqueue, ...)                                                                                           \
    sl_cl_recording recording;                                                                                         \
    SL_CL_TRY(begin(&recording, buffer, queue, properties, wait_count, waits, handle));                                \
    return finish(&recording, point, enqueue(&buffer->recorder __VA_OPT__(, ) __VA_ARGS__, 0, NULL, NULL))

cl_int clCommandBarrierWithWaitListKHR(HEAD, TAIL) {
    RECORD(clEnqueueBarrierWithWaitList);
}

cl_int clCommandNDRangeKernelKHR(HEAD, cl_kernel kernel, cl_uint dimensions, const size_t *offset, const size_t *global,
                                 const size_t *local, TAIL) {
    RECORD(clEnqueueNDRangeKernel, kernel, dimensions, offset, global, local);
}

cl_int clCommandCopyBufferKHR(HEAD, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size, TAIL) {
    RECORD(clEnqueueCopyBuffer, from, to, from_offset, to_offset, size);
}

cl_int clCommandCopyBufferRectKHR(HEAD, cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
                                  const size_t *region, size_t from_row_pitch, size_t from_slice_pitch,
                                  size_t to_row_pitch, size_t to_slice_pitch, TAIL) {
    RECORD(clEnqueueCopyBufferRect, from, to, from_origin, to_origin, region, from_row_pitch, from_slice_pitch,
           to_row_pitch, to_slice_pitch);
}

cl_int clCommandFillBufferKHR(HEAD, cl_mem to, const void *pattern, size_t pattern_size, size_t offset, size_t size,
                              TAIL) {
    RECORD(clEnqueueFillBuffer, to, pattern, pattern_size, offset, size);
}

cl_int clCommandCopyImageKHR(HEAD, cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
                             const size_t *region, TAIL) {
    RECORD(clEnqueueCopyImage, from, to, from_origin, to_origin, region);
}

cl_int clCommandCopyImageToBufferKHR(HEAD, cl_mem from, cl_mem to, const size_t *origin, const size_t *region,
                                     size_t offset, TAIL) {
    RECORD(clEnqueueCopyImageToBuffer, from, to, origin, region, offset);
}

cl_int clCommandCopyBufferToImageKHR(HEAD, cl_mem from, cl_mem to, size_t offset, const size_t *origin,
                                     const size_t *region, TAIL) {
    RECORD(clEnqueueCopyBufferToImage, from, to, offset, origin, region);
}

cl_int clCommandFillImageKHR(HEAD, cl_mem to, const void *color, const size_t *origin, const size_t *region, TAIL) {
    RECORD(clEnqueueFillImage, to, color, origin, region);
}

cl_int clCommandSVMMemcpyKHR(HEAD, void *to, const void *from, size_t size, TAIL) {
    RECORD(clEnqueueSVMMemcpy, CL_FALSE, to, from, size);
}

cl_int clCommandSVMMemFillKHR(HEAD, void *to, const void *pattern, size_t pattern_size, size_t size, TAIL) {
    RECORD(clEnqueueSVMMemFill, to, pattern, pattern_size, size);
}
