/* Allocations whose memory is also someone else's: another process's, another API's or the application's. */
#pragma once

#include "core/context.h"
#include "core/shared_file.h"

/* As sl_context_alloc, but memory that can be exported from the start, or that of a descriptor that is not negative. */
sl_status sl_context_alloc_pages(sl_context *context, sl_device *device, sl_memory_kind kind, uint64_t size,
                                 uint64_t alignment, int descriptor, void **out);
/* Makes a host allocation of whole pages that the application goes on owning. */
sl_status sl_context_borrow(sl_context *context, sl_span pages, bool read_only);

/* Both name all of the allocation, or of the physical memory, that holds the address. They last as long as it does. */
sl_status sl_context_export(sl_context *context, const void *address, int *descriptor);
sl_status sl_context_ticket(sl_context *context, const void *address, sl_ticket *out);
sl_status sl_physical_ticket(sl_physical *physical, sl_ticket *out);

/* Makes a new allocation of the memory that a ticket names. */
sl_status sl_context_open(sl_context *context, sl_device *device, const sl_ticket *ticket, void **out);
