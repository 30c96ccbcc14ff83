/* cl_intel_unified_shared_memory, whose three kinds of memory are the core's. */
#include "api/cl/command.h"
#include "core/wait.h"

cl_int sl_cl_allocate(cl_context context, sl_device *device, sl_memory_kind kind, size_t size, cl_uint alignment,
                      void **out) {
    uint64_t limit = (device ? device : context->home)->caps.max_allocation_bytes;
    SL_CL_REQUIRE(size && size <= limit, CL_INVALID_BUFFER_SIZE, "an allocation has 1 to %lu bytes, not %zu", limit,
                  size);
    SL_CL_REQUIRE(!alignment || sl_is_power_of_two(alignment), CL_INVALID_VALUE, "alignment %u is not a power of two",
                  alignment);
    sl_allocation plan = sl_context_plan(context->core, device, kind, size, alignment);
    sl_status status = sl_cl_context_alloc(context, &plan, out);
    if (status == SL_OK && sl_checking)
        sl_check_made(*out, "SVM or USM allocation");
    return sl_cl_tell(context, sl_to_cl(status == SL_NO_DEVICE_MEMORY ? SL_NO_RESOURCES : status));
}

static cl_int read_flags(const cl_mem_properties_intel *properties, cl_mem_alloc_flags_intel *flags) {
    const cl_mem_alloc_flags_intel placements =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    if (!properties || !properties[0])
        return CL_SUCCESS;
    *flags = properties[1];
    SL_CL_REQUIRE(properties[0] == CL_MEM_ALLOC_FLAGS_INTEL && !properties[2] && (*flags & placements) != placements &&
                      !(*flags & ~(placements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL)),
                  CL_INVALID_PROPERTY, "the properties are not one valid CL_MEM_ALLOC_FLAGS_INTEL");
    return CL_SUCCESS;
}

static cl_int allocate(cl_context context, cl_device_id device, sl_memory_kind kind,
                       const cl_mem_properties_intel *properties, size_t size, cl_uint alignment, void **out) {
    SL_CL_CHECK(context);
    if (device || kind == SL_MEMORY_DEVICE)
        SL_CL_TRY(sl_cl_gather_devices(1, &device, &context->devices, &(sl_cl_devices){0}));
    cl_mem_alloc_flags_intel hints = 0;
    SL_CL_TRY(read_flags(properties, &hints));
    SL_CL_TRY(sl_cl_allocate(context, device ? device->core : NULL, kind, size, alignment, out));
    sl_context_find(context->core, *out)->hints = hints;
    return CL_SUCCESS;
}

static void *give_memory(cl_context context, cl_device_id device, sl_memory_kind kind,
                         const cl_mem_properties_intel *properties, size_t size, cl_uint alignment, cl_int *error) {
    void *address = NULL;
    cl_int code = allocate(context, device, kind, properties, size, alignment, &address);
    SL_CL_GIVE(error, code);
    return address;
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                          cl_int *error) {
    return give_memory(context, NULL, SL_MEMORY_HOST, properties, size, alignment, error);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *error) {
    return give_memory(context, device, SL_MEMORY_DEVICE, properties, size, alignment, error);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment, cl_int *error) {
    return give_memory(context, device, SL_MEMORY_SHARED, properties, size, alignment, error);
}

cl_int clMemFreeINTEL(cl_context context, void *address) {
    SL_CL_CHECK(context);
    if (address && sl_checking)
        sl_check_unused(context->core, address);
    return sl_to_cl(address ? sl_context_free(context->core, address) : SL_OK);
}

/* A kernel may reach the memory through a pointer that is not an argument, so this waits for all the queues. */
cl_int clMemBlockingFreeINTEL(cl_context context, void *address) {
    SL_CL_CHECK(context);
    SL_CL_TRY(sl_to_cl(address ? sl_queues_wait(context->core, NULL) : SL_OK));
    return clMemFreeINTEL(context, address);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *address, cl_mem_info_intel name, size_t size, void *value,
                              size_t *size_out) {
    static const cl_unified_shared_memory_type_intel types[] = {[SL_MEMORY_FOREIGN] = CL_MEM_TYPE_UNKNOWN_INTEL,
                                                                [SL_MEMORY_HOST] = CL_MEM_TYPE_HOST_INTEL,
                                                                [SL_MEMORY_DEVICE] = CL_MEM_TYPE_DEVICE_INTEL,
                                                                [SL_MEMORY_SHARED] = CL_MEM_TYPE_SHARED_INTEL};
    static const sl_allocation unknown;
    SL_CL_CHECK(context);
    const sl_allocation *allocation = sl_context_find(context->core, address);
    allocation = allocation ? allocation : &unknown;
    cl_device_id device = NULL;
    for (cl_uint i = 0; i < context->devices.count; i++)
        if (context->devices.items[i]->core == allocation->home)
            device = context->devices.items[i];
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_MEM_ALLOC_TYPE_INTEL, cl_unified_shared_memory_type_intel, types[allocation->memory.kind]),
        SL_CL_VALUE(CL_MEM_ALLOC_BASE_PTR_INTEL, void *, allocation->memory.address),
        SL_CL_VALUE(CL_MEM_ALLOC_SIZE_INTEL, size_t, allocation->memory.size),
        SL_CL_VALUE(CL_MEM_ALLOC_DEVICE_INTEL, cl_device_id, device),
        SL_CL_VALUE(CL_MEM_ALLOC_FLAGS_INTEL, cl_mem_alloc_flags_intel, allocation->hints),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *address, const void *pattern, size_t pattern_size,
                             size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_MEMFILL_INTEL, wait_count, waits, event));
    return sl_cl_finish(&command,
                        sl_cl_record_fill(&command, address, (uintptr_t)address, size, pattern, pattern_size));
}

cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void *address, cl_int value, size_t size, cl_uint wait_count,
                            const cl_event *waits, cl_event *event) {
    return clEnqueueMemFillINTEL(queue, address, &(uint8_t){(uint8_t)value}, 1, size, wait_count, waits, event);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
                            cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_MEMCPY_INTEL, wait_count, waits, event));
    command.blocking = blocking;
    return sl_cl_finish(&command, sl_cl_record_copy(&command, to, from, size));
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *address, size_t size, cl_mem_migration_flags flags,
                                cl_uint wait_count, const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_MIGRATEMEM_INTEL, wait_count, waits, event));
    return sl_cl_finish(&command, sl_cl_record_migration(&command, address, size, flags));
}

/* Advice is a hint that a driver may ignore. */
cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *, size_t, cl_mem_advice_intel, cl_uint wait_count,
                               const cl_event *waits, cl_event *event) {
    sl_cl_command command;
    SL_CL_TRY(sl_cl_begin(&command, queue, CL_COMMAND_MEMADVISE_INTEL, wait_count, waits, event));
    return sl_cl_finish(&command, CL_SUCCESS);
}
