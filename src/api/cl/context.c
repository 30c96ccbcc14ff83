#include "api/cl/handles.h"
#include "base/memory.h"

#include <stdio.h>

static void destroy_context(void *object) {
    cl_context context = object;
    if (context->core)
        sl_context_destroy(context->core);
    sl_free((void *)context->properties.data);
    sl_cl_say_farewells(object);
}

static cl_int check_properties(const cl_context_properties *property) {
    for (; property && property[0]; property += 2)
        if (property[0] == CL_CONTEXT_PLATFORM)
            SL_CL_REQUIRE((cl_platform_id)property[1] == sl_cl_platform(), CL_INVALID_PLATFORM,
                          "CL_CONTEXT_PLATFORM is not Sealevel");
        else
            SL_CL_REQUIRE(property[0] == CL_CONTEXT_INTEROP_USER_SYNC &&
                              (property[1] == CL_TRUE || property[1] == CL_FALSE),
                          CL_INVALID_PROPERTY, "context property %#lx is unknown or has a bad value", property[0]);
    return CL_SUCCESS;
}

static cl_int create_context(const cl_context_properties *properties, const sl_cl_devices *devices, sl_cl_alarm *notify,
                             void *data, cl_context *out) {
    SL_CL_REQUIRE(notify || !data, CL_INVALID_VALUE, "there is user data but no callback");
    SL_CL_TRY(check_properties(properties));
    cl_context context = SL_CL_NEW(*out, destroy_context);
    if (!context)
        return sl_cl_no_memory();
    context->devices = *devices;
    context->alarm = notify;
    context->alarm_data = data;
    /* The CPU can use a GPU's shared memory, but not the other way round. */
    for (cl_uint i = 0; i < devices->count; i++)
        if (!context->home || context->home->caps.host_memory)
            context->home = devices->items[i]->core;
    SL_CL_TRY(sl_cl_keep_properties(properties, CL_INVALID_PROPERTY, &context->properties));
    return sl_to_cl(sl_context_create(context->home, &context->core));
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *list,
                           sl_cl_alarm *notify, void *data, cl_int *error) {
    sl_cl_devices devices;
    cl_context context = NULL;
    cl_int code = sl_cl_gather_devices(count, list, NULL, &devices);
    return sl_cl_made(code ? code : create_context(properties, &devices, notify, data, &context), &context, error);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type, sl_cl_alarm *notify,
                                   void *data, cl_int *error) {
    sl_cl_devices devices;
    cl_context context = NULL;
    cl_int code = sl_cl_find_devices(type, &devices);
    return sl_cl_made(code ? code : create_context(properties, &devices, notify, data, &context), &context, error);
}

cl_int sl_cl_tell(cl_context context, cl_int code) {
    if (code == CL_SUCCESS || !context->alarm)
        return code;
    char message[SL_MESSAGE_BYTES + 32]; /* A copy, as the callback may make calls that fail. */
    (void)snprintf(message, sizeof message, "%s (OpenCL error %d)", sl_message(), code);
    context->alarm(message, NULL, 0, context->alarm_data);
    return code;
}

sl_status sl_cl_context_alloc(cl_context context, sl_allocation *plan, void **out) {
    void *address;
    SL_TRY(sl_context_alloc_planned(context->core, plan, &address));
    sl_status status = SL_OK;
    bool is_for_all = !plan->home && plan->memory.kind == SL_MEMORY_SHARED;
    for (cl_uint i = 0; is_for_all && status == SL_OK && i < context->devices.count; i++)
        status = sl_allocation_share(sl_context_find(context->core, address), context->devices.items[i]->core);
    if (status == SL_OK)
        *out = address;
    else
        sl_context_free(context->core, address);
    return status;
}

cl_int clRetainContext(cl_context context) {
    return sl_cl_retain(context, CL_INVALID_CONTEXT);
}

cl_int clReleaseContext(cl_context context) {
    return sl_cl_release(context, CL_INVALID_CONTEXT);
}

cl_int clSetContextDestructorCallback(cl_context context, void (*callback)(cl_context, void *), void *data) {
    SL_CL_CHECK(context);
    return sl_cl_add_farewell(&context->object, (sl_cl_farewell){.of_context = callback, .data = data});
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t size, void *value, size_t *size_out) {
    SL_CL_CHECK(context);
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_CONTEXT_REFERENCE_COUNT, cl_uint, context->object.client_refs),
        SL_CL_VALUE(CL_CONTEXT_NUM_DEVICES, cl_uint, context->devices.count),
        SL_CL_ARRAY(CL_CONTEXT_DEVICES, context->devices.items, context->devices.count),
        {CL_CONTEXT_PROPERTIES, context->properties.size, context->properties.data},
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}
