/* Command queues, and the commands that only give order. */
#include "api/cl/command.h"
#include "base/memory.h"
#include "core/wait.h"

static void destroy_queue(void *object) {
    cl_command_queue queue = object;
    sl_unordered_release(&queue->unordered);
    sl_queue_destroy(queue->core);
    sl_free((void *)queue->properties.data);
    sl_cl_drop(queue->context);
}

static cl_int check_flags(cl_command_queue_properties flags) {
    cl_command_queue_properties on_device = flags & ~(cl_command_queue_properties)SL_CL_QUEUE_PROPERTIES;
    if (!on_device)
        return CL_SUCCESS;
    bool valid = (on_device & ~CL_QUEUE_ON_DEVICE_DEFAULT) == CL_QUEUE_ON_DEVICE &&
                 (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    SL_CL_REQUIRE(valid, CL_INVALID_VALUE, "%#lx is not a valid set of queue properties", flags);
    return sl_cl_fail(CL_INVALID_QUEUE_PROPERTIES, "queues on the device are not supported");
}

static cl_int create_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                           const cl_queue_properties *properties, cl_command_queue *out) {
    SL_CL_CHECK(context);
    SL_CL_TRY(sl_cl_gather_devices(1, &device, &context->devices, &(sl_cl_devices){0}));
    cl_queue_properties unknown = 0;
    for (const cl_queue_properties *property = properties; property && property[0]; property += 2)
        if (property[0] == CL_QUEUE_PROPERTIES)
            flags = property[1];
        else
            unknown = property[0];
    SL_CL_TRY(check_flags(flags));
    SL_CL_REQUIRE(!unknown, CL_INVALID_VALUE, "%#lx is not a property of a queue on the host", unknown);
    cl_command_queue queue = SL_CL_NEW(*out, destroy_queue);
    if (!queue)
        return sl_cl_no_memory();
    queue->context = sl_cl_share(context);
    queue->device = device;
    queue->flags = flags;
    queue->unordered = (sl_unordered){.lock = PTHREAD_MUTEX_INITIALIZER};
    SL_CL_TRY(sl_cl_keep_properties(properties, CL_INVALID_VALUE, &queue->properties));
    return sl_to_cl(sl_queue_create(context->core, device->core, &queue->core));
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties, cl_int *error) {
    cl_command_queue queue = NULL;
    return sl_cl_made(create_queue(context, device, 0, properties, &queue), &queue, error);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                                      cl_int *error) {
    cl_command_queue queue = NULL;
    return sl_cl_made(create_queue(context, device, flags, NULL, &queue), &queue, error);
}

cl_int clRetainCommandQueue(cl_command_queue queue) {
    return sl_cl_retain(queue, CL_INVALID_COMMAND_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
    return sl_cl_release(queue, CL_INVALID_COMMAND_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size, void *value,
                             size_t *size_out) {
    SL_CL_CHECK(queue);
    SL_CL_REQUIRE(name != CL_QUEUE_SIZE, CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size");
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_QUEUE_CONTEXT, cl_context, queue->context),
        SL_CL_VALUE(CL_QUEUE_DEVICE, cl_device_id, queue->device),
        SL_CL_VALUE(CL_QUEUE_REFERENCE_COUNT, cl_uint, queue->object.client_refs),
        SL_CL_VALUE(CL_QUEUE_PROPERTIES, cl_command_queue_properties, queue->flags),
        {CL_QUEUE_PROPERTIES_ARRAY, queue->properties.size, queue->properties.data},
        SL_CL_VALUE(CL_QUEUE_DEVICE_DEFAULT, cl_command_queue, NULL),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

/* OpenCL 1.1 withdrew this because no other thread may use the queue meanwhile. */
cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties flags, cl_bool enable,
                                 cl_command_queue_properties *old) {
    SL_CL_CHECK(queue);
    SL_CL_TRY(check_flags(flags));
    SL_CL_GIVE(old, queue->flags);
    cl_command_queue_properties wanted = enable ? queue->flags | flags : queue->flags & ~flags;
    if ((wanted ^ queue->flags) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        SL_CL_TRY(clFinish(queue));
    queue->flags = wanted;
    return CL_SUCCESS;
}

/* Every command is submitted as it is enqueued. */
cl_int clFlush(cl_command_queue queue) {
    SL_CL_CHECK(queue);
    return CL_SUCCESS;
}

static cl_int enqueue_order(cl_command_queue queue, cl_command_type type, bool blocking, cl_uint wait_count,
                            const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, type, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, CL_SUCCESS);
}

cl_int clFinish(cl_command_queue queue) {
    SL_CL_CHECK(queue);
    if (queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        SL_CL_TRY(enqueue_order(queue, CL_COMMAND_MARKER, true, 0, NULL, NULL));
    sl_status status = sl_queue_wait(queue->core, SL_FOREVER);
    return sl_cl_tell(queue->context, sl_to_cl(status == SL_ABORTED ? SL_OK : status)); /* The events tell of that. */
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return enqueue_order(queue, CL_COMMAND_MARKER, false, wait_count, waits, event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *waits,
                                    cl_event *event) {
    return enqueue_order(queue, CL_COMMAND_BARRIER, false, wait_count, waits, event);
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event) {
    SL_CL_CHECK(queue);
    SL_CL_REQUIRE(event, CL_INVALID_VALUE, "there is nowhere to put the marker's event");
    return clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
    SL_CL_CHECK(queue);
    SL_CL_REQUIRE(count && events, CL_INVALID_VALUE, "the list of events is null or empty");
    SL_CL_TRY(sl_cl_check_events(count, events, queue->context, CL_INVALID_EVENT));
    return clEnqueueBarrierWithWaitList(queue, count, events, NULL);
}
