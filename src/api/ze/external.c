/* Memory that crosses the bounds of the process: file descriptors and IPC handles. */
#include "api/ze/memory.h"

#include <string.h>

static_assert(sizeof(sl_ticket) <= ZE_MAX_IPC_HANDLE_SIZE, "a ticket fits in a handle");

/* The host's pages come from any file that can be mapped, which a dma-buf is. */
ze_external_memory_type_flags_t sl_ze_descriptor_types(const sl_device *device, sl_memory_kind kind) {
    if (device->caps.host_memory || kind == SL_MEMORY_HOST)
        return ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD | ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    return device->caps.exports_memory ? ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD : 0;
}

static void read_wish(const void *link, sl_ze_wishes *wishes) {
    const ze_external_memory_import_fd_t *import = link;
    switch (import->stype) {
    case ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC:
    case ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXT_DESC:
        wishes->unlimited = ((const ze_relaxed_allocation_limits_exp_desc_t *)link)->flags;
        break;
    case ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC:
        wishes->types |= ((const ze_external_memory_export_desc_t *)link)->flags;
        break;
    case ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD:
        wishes->types |= import->flags ? import->flags : ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD;
        wishes->imports = true;
        wishes->descriptor = import->fd;
        break;
    case ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_WIN32:
        wishes->types |= ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_WIN32;
        break;
    case ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC: wishes->system_memory = link; break;
    default: break;
    }
}

void sl_ze_read_wishes(const void *next, sl_ze_wishes *wishes) {
    for (sl_ze_chain chain = {.next = next}; sl_ze_follow(&chain);)
        read_wish(chain.link, wishes);
}

ze_result_t sl_ze_check_wishes(const sl_ze_wishes *wishes, const sl_device *device, sl_memory_kind kind,
                               int *descriptor) {
    if (wishes->types & ~sl_ze_descriptor_types(device, kind))
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION, "%s has no external memory of the types %#x",
                          device->caps.name, wishes->types);
    if (wishes->imports && wishes->descriptor < 0)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "%d is no file descriptor", wishes->descriptor);
    *descriptor = wishes->imports ? wishes->descriptor : -1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_export_request(void *next, ze_external_memory_export_fd_t **out) {
    const ze_external_memory_type_flags_t descriptors =
        ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD | ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    *out = sl_ze_chained(next, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
    if ((*out && ((*out)->flags & ~descriptors)) || sl_ze_chained(next, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_WIN32))
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION, "memory is exported only as a file descriptor");
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_export(sl_context *context, const void *address, void *next) {
    ze_external_memory_export_fd_t *request;
    SL_ZE_TRY(sl_ze_export_request(next, &request));
    return request ? sl_to_ze(sl_context_export(context, address, &request->fd)) : ZE_RESULT_SUCCESS;
}

/* IPC handles */

ze_result_t sl_zeDriverGetIpcProperties(ze_driver_handle_t, ze_driver_ipc_properties_t *out) {
    out->flags = ZE_IPC_PROPERTY_FLAG_MEMORY | ZE_IPC_PROPERTY_FLAG_EVENT_POOL;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeMemGetIpcHandle(ze_context_handle_t context, const void *address, ze_ipc_mem_handle_t *out) {
    sl_physical *physical = sl_ze_physical(address);
    sl_ticket ticket;
    SL_ZE_TRY(sl_to_ze(physical ? sl_physical_ticket(physical, &ticket)
                                : sl_context_ticket(context->core, address, &ticket)));
    sl_ze_write_ticket(&ticket, out->data);
    return ZE_RESULT_SUCCESS;
}

/* There is one type of handle. It serves every device of the fabric, which ends at this machine. */
ze_result_t sl_zeMemGetIpcHandleWithProperties(ze_context_handle_t context, const void *address, void *,
                                               ze_ipc_mem_handle_t *out) {
    return sl_zeMemGetIpcHandle(context, address, out);
}

ze_result_t sl_zeMemGetIpcHandleFromFileDescriptorExp(ze_context_handle_t, uint64_t descriptor,
                                                      ze_ipc_mem_handle_t *out) {
    sl_ticket ticket;
    SL_ZE_TRY(sl_to_ze(sl_ticket_of(descriptor <= INT32_MAX ? (int)descriptor : -1, &ticket)));
    sl_ze_write_ticket(&ticket, out->data);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeMemGetFileDescriptorFromIpcHandleExp(ze_context_handle_t, ze_ipc_mem_handle_t handle, uint64_t *out) {
    const sl_ticket ticket = sl_ze_read_ticket(handle.data);
    if (!sl_ticket_names(&ticket, ticket.descriptor))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the IPC handle holds no descriptor of this process");
    *out = ticket.descriptor;
    return ZE_RESULT_SUCCESS;
}

/* The descriptor goes with its allocation, so there is nothing to give back. */
ze_result_t sl_zeMemPutIpcHandle(ze_context_handle_t, ze_ipc_mem_handle_t handle) {
    const sl_ticket ticket = sl_ze_read_ticket(handle.data);
    return sl_to_ze(sl_ticket_check(&ticket));
}

ze_result_t sl_zeMemOpenIpcHandle(ze_context_handle_t context, ze_device_handle_t device, ze_ipc_mem_handle_t handle,
                                  ze_ipc_memory_flags_t, void **out) {
    const sl_ticket ticket = sl_ze_read_ticket(handle.data);
    return sl_to_ze(sl_context_open(context->core, device->core, &ticket, out));
}

ze_result_t sl_zeMemCloseIpcHandle(ze_context_handle_t context, const void *address) {
    const sl_allocation *allocation = sl_context_find(context->core, address);
    if (!allocation || (allocation->origin != SL_ORIGIN_OPENED && !allocation->was_reopened))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "%p does not come from an IPC handle", address);
    return sl_to_ze(sl_context_free(context->core, (void *)address));
}

void sl_ze_write_ticket(const sl_ticket *ticket, char handle[ZE_MAX_IPC_HANDLE_SIZE]) {
    memcpy(memset(handle, 0, ZE_MAX_IPC_HANDLE_SIZE), ticket, sizeof *ticket);
}

sl_ticket sl_ze_read_ticket(const char handle[ZE_MAX_IPC_HANDLE_SIZE]) {
    sl_ticket ticket;
    memcpy(&ticket, handle, sizeof ticket);
    return ticket;
}
