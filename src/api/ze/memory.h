/* What the files on memory share. */
#pragma once

#include "api/ze/objects.h"
#include "core/sharing.h"

/* The types of descriptor in which a device's memory can be imported and exported. */
ze_external_memory_type_flags_t sl_ze_descriptor_types(const sl_device *device, sl_memory_kind kind);
ze_memory_access_cap_flags_t sl_ze_memory_access(const sl_caps *caps, sl_memory_kind kind);

/* What the structs that are chained on a descriptor of memory ask for. */
typedef struct {
    bool unlimited;
    ze_external_memory_type_flags_t types; /* Of an import or an export. */
    bool imports;
    int descriptor;
    const ze_external_memmap_sysmem_ext_desc_t *system_memory;
} sl_ze_wishes;

/* Adds what one chain asks for. */
void sl_ze_read_wishes(const void *next, sl_ze_wishes *wishes);
/* Gives the descriptor to import, or -1. */
ze_result_t sl_ze_check_wishes(const sl_ze_wishes *wishes, const sl_device *device, sl_memory_kind kind,
                               int *descriptor);
/* As sl_context_alloc, with wishes. */
ze_result_t sl_ze_allocate(sl_context *context, sl_device *device, sl_memory_kind kind, const sl_ze_wishes *wishes,
                           size_t size, size_t alignment, void **out);
/* Finds a request for a descriptor in a chain of properties, or gives null. Refuses other kinds of handle. */
ze_result_t sl_ze_export_request(void *next, ze_external_memory_export_fd_t **out);
/* Answers such a request, if there is one, for the memory at an address. */
ze_result_t sl_ze_export(sl_context *context, const void *address, void *next);

/* The core's object if an address is the handle of physical memory, or null. */
sl_physical *sl_ze_physical(const void *address);
void sl_ze_forget_atomic_ranges(ze_context_handle_t context);

/* Refuses a range that is not whole pages of the host. */
ze_result_t sl_ze_check_pages(const void *address, uint64_t size);

void sl_ze_write_ticket(const sl_ticket *ticket, char handle[ZE_MAX_IPC_HANDLE_SIZE]);
sl_ticket sl_ze_read_ticket(const char handle[ZE_MAX_IPC_HANDLE_SIZE]);
