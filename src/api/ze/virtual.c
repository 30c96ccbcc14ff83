/* Reserved addresses and physical memory. */
#include "api/ze/memory.h"
#include "base/memory.h"

#include <inttypes.h>
#include <search.h>
#include <unistd.h>

struct _ze_physical_mem_handle_t {
    ze_handle_t tables;
    sl_physical *core;
};

/* zeMemGetIpcHandle takes such a handle in place of an address, so we must be able to tell one. */
static struct {
    pthread_mutex_t lock;
    void *tree;
} handles = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int compare_addresses(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

sl_physical *sl_ze_physical(const void *address) {
    pthread_mutex_lock(&handles.lock);
    bool known = tfind(address, &handles.tree, compare_addresses);
    pthread_mutex_unlock(&handles.lock);
    return known ? ((const struct _ze_physical_mem_handle_t *)address)->core : NULL;
}

static sl_status remember(ze_physical_mem_handle_t physical) {
    pthread_mutex_lock(&handles.lock);
    bool added = tsearch(physical, &handles.tree, compare_addresses);
    pthread_mutex_unlock(&handles.lock);
    return added ? SL_OK : sl_fail(SL_NO_HOST_MEMORY, "out of memory for a handle");
}

static ze_result_t check_multiples(const void *address, uint64_t size, uint64_t page) {
    if ((uintptr_t)address % page)
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "%p is not on a page of %" PRIu64 " bytes", address,
                          page);
    if (size % page)
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "%" PRIu64 " bytes are not whole pages of %" PRIu64, size,
                          page);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_check_pages(const void *address, uint64_t size) {
    return check_multiples(address, size, getpagesize());
}

static ze_result_t page_bytes(sl_device *device, uint64_t *out) {
    return sl_to_ze(device->ops->paging->page_bytes(device, out));
}

ze_result_t sl_zeVirtualMemQueryPageSize(ze_context_handle_t, ze_device_handle_t device, size_t, size_t *out) {
    return page_bytes(device->core, out);
}

static sl_status create_physical(sl_device *device, sl_memory_kind kind, uint64_t size, int descriptor,
                                 ze_physical_mem_handle_t *out) {
    ze_physical_mem_handle_t physical;
    SL_TRY(SL_ZE_NEW(physical));
    sl_status status = sl_physical_create(device, kind, size, descriptor, &physical->core);
    if (status == SL_OK && physical->core->offset)
        status = sl_fail(SL_INVALID, "the memory of descriptor %d was not allocated for export", descriptor);
    if (status == SL_OK)
        status = remember(physical);
    if (status == SL_OK)
        *out = physical;
    else
        sl_zePhysicalMemDestroy(NULL, physical);
    return status;
}

ze_result_t sl_zePhysicalMemCreate(ze_context_handle_t context, ze_device_handle_t handle, ze_physical_mem_desc_t *desc,
                                   ze_physical_mem_handle_t *out) {
    bool on_host = !handle || (desc->flags & ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST);
    sl_memory_kind kind = on_host ? SL_MEMORY_HOST : SL_MEMORY_DEVICE;
    sl_device *device = on_host ? sl_context_space(context->core)->device : handle->core;
    if (on_host && !device->caps.host_memory)
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "a context with a GPU has no physical host memory");
    uint64_t page;
    SL_ZE_TRY(page_bytes(device, &page));
    SL_ZE_TRY(check_multiples(NULL, desc->size, page));
    sl_ze_wishes wishes = {0};
    sl_ze_read_wishes(desc->pNext, &wishes);
    int descriptor;
    SL_ZE_TRY(sl_ze_check_wishes(&wishes, device, kind, &descriptor));
    SL_ZE_TRY(sl_to_ze(create_physical(device, kind, desc->size, descriptor, out)));
    if (!wishes.types)
        sl_physical_spare_file((*out)->core);
    return ZE_RESULT_SUCCESS;
}

/* Its mappings keep the pages. */
ze_result_t sl_zePhysicalMemDestroy(ze_context_handle_t, ze_physical_mem_handle_t physical) {
    pthread_mutex_lock(&handles.lock);
    tdelete(physical, &handles.tree, compare_addresses);
    pthread_mutex_unlock(&handles.lock);
    sl_physical_release(physical->core);
    sl_free(physical);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zePhysicalMemGetProperties(ze_context_handle_t, ze_physical_mem_handle_t physical,
                                          ze_physical_mem_properties_t *out) {
    SL_ZE_SET(out, .id = physical->core->id, .size = physical->core->size);
    ze_external_memory_export_fd_t *request;
    SL_ZE_TRY(sl_ze_export_request(out->pNext, &request));
    return request ? sl_to_ze(physical->core->paging->export(physical->core, &request->fd)) : ZE_RESULT_SUCCESS;
}

/* A start that is on no page is one that cannot be had. */
ze_result_t sl_zeVirtualMemReserve(ze_context_handle_t context, const void *start, size_t size, void **out) {
    SL_ZE_TRY(sl_ze_check_pages(NULL, size));
    return sl_to_ze(sl_space_reserve(sl_context_space(context->core), start, size, out));
}

ze_result_t sl_zeVirtualMemFree(ze_context_handle_t context, const void *address, size_t size) {
    SL_ZE_TRY(sl_ze_check_pages(address, size));
    return sl_to_ze(sl_space_free(sl_context_space(context->core), (sl_span){address, size}));
}

static sl_access access_of(ze_memory_access_attribute_t attribute) {
    return attribute == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE  ? SL_ACCESS_WRITE
           : attribute == ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY ? SL_ACCESS_READ
                                                              : SL_ACCESS_NONE;
}

ze_result_t sl_zeVirtualMemMap(ze_context_handle_t context, const void *address, size_t size,
                               ze_physical_mem_handle_t physical, size_t offset, ze_memory_access_attribute_t access) {
    uint64_t page;
    SL_ZE_TRY(page_bytes(physical->core->device, &page));
    SL_ZE_TRY(check_multiples(address, size, page));
    SL_ZE_TRY(check_multiples((const void *)offset, 0, page));
    return sl_to_ze(sl_space_map(sl_context_space(context->core), (sl_span){address, size}, physical->core, offset,
                                 access_of(access)));
}

ze_result_t sl_zeVirtualMemUnmap(ze_context_handle_t context, const void *address, size_t size) {
    SL_ZE_TRY(sl_ze_check_pages(address, size));
    return sl_to_ze(sl_space_unmap(sl_context_space(context->core), (sl_span){address, size}));
}

ze_result_t sl_zeVirtualMemSetAccessAttribute(ze_context_handle_t context, const void *address, size_t size,
                                              ze_memory_access_attribute_t access) {
    SL_ZE_TRY(sl_ze_check_pages(address, size));
    return sl_to_ze(sl_space_protect(sl_context_space(context->core), (sl_span){address, size}, access_of(access)));
}

ze_result_t sl_zeVirtualMemGetAccessAttribute(ze_context_handle_t context, const void *address, size_t size,
                                              ze_memory_access_attribute_t *attribute, size_t *same) {
    static const ze_memory_access_attribute_t attributes[] = {[SL_ACCESS_NONE] = ZE_MEMORY_ACCESS_ATTRIBUTE_NONE,
                                                              [SL_ACCESS_READ] = ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY,
                                                              [SL_ACCESS_WRITE] = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE};
    SL_ZE_TRY(sl_ze_check_pages(address, size));
    sl_access access;
    SL_ZE_TRY(sl_to_ze(sl_space_access(sl_context_space(context->core), (sl_span){address, size}, &access, same)));
    *attribute = attributes[access];
    return ZE_RESULT_SUCCESS;
}
