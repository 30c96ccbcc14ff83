/* Memory in two parts: pages, and the addresses at which they appear. */
#pragma once

#include "base/thread.h"
#include "core/device.h"

typedef enum { SL_ACCESS_NONE, SL_ACCESS_READ, SL_ACCESS_WRITE } sl_access; /* Each includes those before it. */

/* Pages without an address. */
typedef struct sl_physical {
    sl_refs refs;
    uint64_t id;
    const struct sl_paging_ops *paging;
    sl_device *device; /* That provides them. */
    sl_memory_kind kind;
    uint64_t size;
    /* The operations `create` and `import` set the rest. */
    int file;                           /* That holds the host's pages, or -1. */
    uint64_t offset;                    /* Of the first byte in that file. */
    uint64_t handle;                    /* For a device's own use. */
    _Atomic int lent;                   /* The descriptor that the application was given for `file`, or -1. */
    char *anchor;                       /* A mapping that holds the host's pages in place of `file`, or null. */
    struct sl_voucher *_Atomic voucher; /* See core/voucher.h. */
} sl_physical;

typedef struct sl_paging_ops {
    /* Addresses, sizes and offsets below are multiples of this. Fails for a device that has no paging. */
    sl_status (*page_bytes)(sl_device *device, uint64_t *out);
    /* `wanted` may be null, and is only a wish. The alignment is a power of two. */
    sl_status (*reserve)(sl_device *device, const void *wanted, uint64_t size, uint64_t alignment, void **out);
    void (*release)(sl_device *device, sl_span reservation);

    /* New pages never show another process's data. */
    sl_status (*create)(sl_physical *physical);
    /* The descriptor stays the caller's. */
    sl_status (*import)(sl_physical *physical, int descriptor);
    sl_status (*export)(sl_physical *physical, int *descriptor);
    /* Mappings of the pages stay valid. */
    void (*destroy)(sl_physical *physical);

    /* A new mapping has no access. It may lie in the reservation of a GPU even if the pages are the host's. */
    sl_status (*map)(const sl_physical *physical, uint64_t offset, sl_span range);
    sl_status (*unmap)(sl_device *device, sl_span range);
    sl_status (*protect)(sl_device *device, sl_span range, sl_access access);
} sl_paging_ops;

/* For the host's pages, which are files in memory. */
extern const sl_paging_ops sl_host_paging;
/* Has new pages of the host do without a descriptor if the process has used half of its own. */
void sl_physical_spare_file(sl_physical *physical);
/* Fails for such pages. */
sl_status sl_physical_check_shareable(const sl_physical *physical);

/* The operations for one kind of a device's memory. */
static inline const sl_paging_ops *sl_paging_of(const sl_device *device, sl_memory_kind kind) {
    return kind == SL_MEMORY_HOST ? &sl_host_paging : device->ops->paging;
}

/* Makes at least `size` bytes of pages, or takes those of a descriptor that is not negative. */
sl_status sl_physical_create(sl_device *device, sl_memory_kind kind, uint64_t size, int descriptor, sl_physical **out);
void sl_physical_release(sl_physical *physical);
/* Maps with the given access, or not at all. */
sl_status sl_physical_map(const sl_physical *physical, uint64_t offset, sl_span range, sl_access access);
