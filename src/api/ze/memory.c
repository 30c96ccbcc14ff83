/* Contexts and their memory. */
#include "base/memory.h"
#include "api/ze/objects.h"

#include <unistd.h>

static ze_result_t create_context(sl_device *host_device, ze_context_handle_t *out) {
    ze_context_handle_t context;
    sl_status status = SL_ZE_NEW(context);
    if (status == SL_OK)
        status = sl_context_create(host_device, &context->core);
    if (status == SL_OK)
        *out = context;
    else
        sl_free(context);
    return sl_to_ze(status);
}

/* GPUs are listed first, and the CPU can use the host memory that they provide. */
ze_result_t sl_zeContextCreate(ze_driver_handle_t, const ze_context_desc_t *, ze_context_handle_t *out) {
    return create_context(sl_ze_devices()->items[0], out);
}

ze_result_t sl_zeContextCreateEx(ze_driver_handle_t, const ze_context_desc_t *, uint32_t count,
                                 ze_device_handle_t *devices, ze_context_handle_t *out) {
    uint32_t first = count ? UINT32_MAX : 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!devices[i])
            return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "device %u is null", i);
        first = SL_MIN(first, devices[i]->index);
    }
    return create_context(sl_ze_devices()->items[first], out);
}

ze_result_t sl_zeContextDestroy(ze_context_handle_t context) {
    sl_queues_abandon(context->core);
    sl_context_destroy(context->core);
    sl_free(context);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeContextGetStatus(ze_context_handle_t context) {
    return sl_to_ze(sl_queues_check(context->core, NULL));
}

/* No descriptor's pNext is followed: TornadoVM leaves it uninitialised, and there is no limit to relax. */
static ze_result_t allocate(ze_context_handle_t context, ze_device_handle_t device, sl_memory_kind kind, size_t size,
                            size_t alignment, void **out) {
    if (size > (device ? device->core->caps.max_allocation_bytes : PTRDIFF_MAX))
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "%zu bytes are more than one allocation can hold", size);
    return sl_to_ze(sl_context_alloc(context->core, device ? device->core : NULL, kind, size, alignment, out));
}

ze_result_t sl_zeMemAllocShared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *,
                                const ze_host_mem_alloc_desc_t *, size_t size, size_t alignment,
                                ze_device_handle_t device, void **out) {
    return allocate(context, device, SL_MEMORY_SHARED, size, alignment, out);
}

ze_result_t sl_zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *, size_t size,
                                size_t alignment, ze_device_handle_t device, void **out) {
    return allocate(context, device, SL_MEMORY_DEVICE, size, alignment, out);
}

ze_result_t sl_zeMemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *, size_t size,
                              size_t alignment, void **out) {
    return allocate(context, NULL, SL_MEMORY_HOST, size, alignment, out);
}

ze_result_t sl_zeMemFree(ze_context_handle_t context, void *address) {
    return sl_to_ze(sl_context_free(context->core, address));
}

/* A kernel may reach the memory through a stored pointer, so any of the context's work may be using it. */
ze_result_t sl_zeMemFreeExt(ze_context_handle_t context, const ze_memory_free_ext_desc_t *desc, void *address) {
    if (desc->freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE)
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                          "the only policy for freeing memory is the blocking one");
    if (desc->freePolicy)
        SL_ZE_TRY(sl_to_ze(sl_queues_wait(context->core, NULL)));
    return sl_zeMemFree(context, address);
}

ze_result_t sl_zeMemGetAllocProperties(ze_context_handle_t context, const void *address,
                                       ze_memory_allocation_properties_t *out, ze_device_handle_t *device) {
    static const ze_memory_type_t types[] = {[SL_MEMORY_HOST] = ZE_MEMORY_TYPE_HOST,
                                             [SL_MEMORY_DEVICE] = ZE_MEMORY_TYPE_DEVICE,
                                             [SL_MEMORY_SHARED] = ZE_MEMORY_TYPE_SHARED};
    const sl_allocation *allocation = sl_context_find(context->core, address);
    if (allocation)
        SL_ZE_SET(out, .type = types[allocation->memory.kind], .id = allocation->id,
                  .pageSize = (uint64_t)getpagesize());
    else
        SL_ZE_SET(out, .type = ZE_MEMORY_TYPE_UNKNOWN);
    if (device)
        *device = allocation ? sl_ze_device(allocation->home) : NULL;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeMemGetAddressRange(ze_context_handle_t context, const void *address, void **base, size_t *size) {
    const sl_allocation *allocation = sl_context_find(context->core, address);
    if (!allocation)
        return sl_ze_fail(ZE_RESULT_ERROR_ADDRESS_NOT_FOUND, "%p is in no allocation of this context", address);
    if (base)
        *base = allocation->memory.address;
    if (size)
        *size = allocation->memory.size;
    return ZE_RESULT_SUCCESS;
}

/* Memory is always resident. */
ze_result_t sl_zeContextMakeMemoryResident(ze_context_handle_t context, ze_device_handle_t device, void *address,
                                           size_t) {
    if (!device->core->caps.host_memory && !sl_context_find(context->core, address))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "%s cannot reach %p", device->core->caps.name, address);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeContextEvictMemory(ze_context_handle_t context, ze_device_handle_t device, void *address,
                                    size_t size) {
    return sl_zeContextMakeMemoryResident(context, device, address, size);
}

/* Devices keep no cache that the host would have to flush. */
ze_result_t sl_zeContextSystemBarrier(ze_context_handle_t, ze_device_handle_t) {
    atomic_thread_fence(memory_order_seq_cst);
    return ZE_RESULT_SUCCESS;
}
