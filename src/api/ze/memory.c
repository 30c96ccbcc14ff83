/* Contexts and their memory. */
#include "api/ze/memory.h"

#include "base/memory.h"

#include <unistd.h>

static ze_result_t create_context(sl_device *host_device, ze_context_handle_t *out) {
    ze_context_handle_t context;
    sl_status status = SL_ZE_NEW(context);
    if (status == SL_OK)
        status = sl_context_create(host_device, &context->core);
    if (status != SL_OK) {
        sl_free(context);
        return sl_to_ze(status);
    }
    sl_context_allow_ipc(context->core);
    *out = context;
    return ZE_RESULT_SUCCESS;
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
    sl_ze_forget_atomic_ranges(context);
    sl_free(context);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeContextGetStatus(ze_context_handle_t context) {
    return sl_to_ze(sl_queues_check(context->core, NULL));
}

ze_result_t sl_ze_allocate(sl_context *context, sl_device *device, sl_memory_kind kind, const sl_ze_wishes *wishes,
                           size_t size, size_t alignment, void **out) {
    if (size > (device && !wishes->unlimited ? device->caps.max_allocation_bytes : PTRDIFF_MAX))
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "%zu bytes are more than one allocation can hold", size);
    if (!wishes->types)
        return sl_to_ze(sl_context_alloc(context, device, kind, size, alignment, out));
    int descriptor;
    SL_ZE_TRY(sl_ze_check_wishes(wishes, device ? device : sl_context_space(context)->device, kind, &descriptor));
    return sl_to_ze(sl_context_alloc_pages(context, device, kind, size, alignment, descriptor, out));
}

ze_result_t sl_zeMemAllocShared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc,
                                const ze_host_mem_alloc_desc_t *host_desc, size_t size, size_t alignment,
                                ze_device_handle_t device, void **out) {
    sl_ze_wishes wishes = {0};
    sl_ze_read_wishes(desc->pNext, &wishes);
    sl_ze_read_wishes(host_desc->pNext, &wishes);
    return sl_ze_allocate(context->core, device ? device->core : NULL, SL_MEMORY_SHARED, &wishes, size, alignment, out);
}

ze_result_t sl_zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc, size_t size,
                                size_t alignment, ze_device_handle_t device, void **out) {
    sl_ze_wishes wishes = {0};
    sl_ze_read_wishes(desc->pNext, &wishes);
    /* A GPU uses a dma-buf where it lies, which must be in the host's memory. */
    bool on_host =
        !device->core->caps.host_memory && wishes.imports && wishes.types == ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    return sl_ze_allocate(context->core, device->core, on_host ? SL_MEMORY_HOST : SL_MEMORY_DEVICE, &wishes, size,
                          alignment, out);
}

ze_result_t sl_zeMemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *desc, size_t size,
                              size_t alignment, void **out) {
    sl_ze_wishes wishes = {0};
    sl_ze_read_wishes(desc->pNext, &wishes);
    if (!wishes.system_memory)
        return sl_ze_allocate(context->core, NULL, SL_MEMORY_HOST, &wishes, size, alignment, out);
    sl_span pages = {wishes.system_memory->pSystemMemory, wishes.system_memory->size};
    if (pages.size < size || sl_ze_check_pages(pages.data, pages.size) != ZE_RESULT_SUCCESS)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "%zu bytes at %p are not whole pages that hold %zu bytes",
                          pages.size, pages.data, size);
    SL_ZE_TRY(sl_to_ze(sl_context_borrow(context->core, pages, desc->flags & ZE_HOST_MEM_ALLOC_FLAG_MEM_READ_ONLY)));
    if (sl_checking)
        sl_check_describe(pages.data, SL_REGION_ALLOCATION, desc->flags & ZE_HOST_MEM_ALLOC_FLAG_MEM_READ_ONLY);
    *out = (void *)pages.data;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeMemFree(ze_context_handle_t context, void *address) {
    if (sl_checking)
        sl_check_unused(context->core, address);
    return sl_to_ze(sl_context_free(context->core, address));
}

/* A kernel may reach the memory through a stored pointer, so any of the context's work may be using it. */
ze_result_t sl_zeMemFreeExt(ze_context_handle_t context, const ze_memory_free_ext_desc_t *desc, void *address) {
    sl_allocation *allocation = sl_context_find(context->core, address);
    if (allocation && (desc->freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE))
        SL_ZE_TRY(sl_to_ze(sl_queues_wait(context->core, NULL)));
    else if (allocation && desc->freePolicy)
        SL_ZE_TRY(sl_to_ze(sl_queues_hold(context->core, allocation)));
    else
        return sl_zeMemFree(context, address);
    return sl_to_ze(sl_context_free(context->core, address));
}

/* An allocation, or a mapping of physical memory. All zero for any other address. */
typedef struct {
    sl_span range;
    ze_memory_type_t type;
    uint64_t id;
    sl_device *device;
} sl_ze_place;

static sl_ze_place find_place(ze_context_handle_t context, const void *address) {
    static const ze_memory_type_t types[] = {[SL_MEMORY_HOST] = ZE_MEMORY_TYPE_HOST,
                                             [SL_MEMORY_DEVICE] = ZE_MEMORY_TYPE_DEVICE,
                                             [SL_MEMORY_SHARED] = ZE_MEMORY_TYPE_SHARED};
    const sl_allocation *allocation = sl_context_find(context->core, address);
    if (allocation) {
        const sl_memory *memory = &allocation->memory;
        /* Only a dma-buf that was imported as a GPU's memory is on the host and yet has a home. */
        sl_memory_kind kind = memory->kind == SL_MEMORY_HOST && allocation->home ? SL_MEMORY_DEVICE : memory->kind;
        return (sl_ze_place){{memory->address, memory->size},
                             allocation->origin == SL_ORIGIN_BORROWED ? ZE_MEMORY_TYPE_HOST_IMPORTED : types[kind],
                             allocation->id,
                             allocation->home};
    }
    sl_stretch stretch;
    if (!sl_space_find(sl_context_space(context->core), address, &stretch))
        return (sl_ze_place){0};
    const sl_physical *physical = stretch.physical;
    return (sl_ze_place){stretch.mapping, types[physical->kind], physical->id,
                         physical->kind == SL_MEMORY_HOST ? NULL : physical->device};
}

ze_result_t sl_zeMemGetAllocProperties(ze_context_handle_t context, const void *address,
                                       ze_memory_allocation_properties_t *out, ze_device_handle_t *device) {
    const sl_ze_place place = find_place(context, address);
    SL_ZE_SET(out, .type = place.type, .id = place.id, .pageSize = place.range.size ? (uint64_t)getpagesize() : 0);
    if (device)
        *device = sl_ze_device(place.device);
    if (!place.range.size)
        return ZE_RESULT_SUCCESS;
    /* No device has sub-devices to spread an allocation over. */
    const ze_memory_sub_allocations_exp_properties_t *parts =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_MEMORY_SUB_ALLOCATIONS_EXP_PROPERTIES);
    if (parts && parts->pCount && sl_ze_clamp_count(parts->pCount, 1, parts->pSubAllocations))
        *parts->pSubAllocations = (ze_sub_allocation_t){(void *)place.range.data, place.range.size};
    return sl_ze_export(context->core, address, out->pNext);
}

ze_result_t sl_zeMemGetAddressRange(ze_context_handle_t context, const void *address, void **base, size_t *size) {
    const sl_span range = find_place(context, address).range;
    if (!range.size)
        return sl_ze_fail(ZE_RESULT_ERROR_ADDRESS_NOT_FOUND, "%p is in no allocation of this context", address);
    if (base)
        *base = (void *)range.data;
    if (size)
        *size = range.size;
    return ZE_RESULT_SUCCESS;
}

/* Memory is always resident. */
ze_result_t sl_zeContextMakeMemoryResident(ze_context_handle_t context, ze_device_handle_t device, void *address,
                                           size_t) {
    if (!device->core->caps.host_memory && !find_place(context, address).range.size)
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
