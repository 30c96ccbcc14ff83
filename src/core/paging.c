#include "core/paging.h"

#include "base/memory.h"
#include "core/context.h"
#include "core/voucher.h"

#include <inttypes.h>

/* Pages are granted lazily, so a request that cannot be met must be refused here, or it would end in a signal. */
static sl_status create_pages(sl_physical *physical) {
    sl_device *device = physical->device;
    bool on_host = physical->kind == SL_MEMORY_HOST;
    uint64_t page;
    SL_TRY(physical->paging->page_bytes(device, &page));
    if (physical->size > (on_host && !device->caps.host_memory ? PTRDIFF_MAX / 2 : device->caps.memory_bytes))
        return sl_fail(on_host ? SL_NO_HOST_MEMORY : SL_NO_DEVICE_MEMORY, "%s has no room for %" PRIu64 " bytes",
                       device->caps.name, physical->size);
    physical->size = sl_round_up(physical->size, page);
    return physical->paging->create(physical);
}

sl_status sl_physical_create(sl_device *device, sl_memory_kind kind, uint64_t size, int descriptor, sl_physical **out) {
    const sl_paging_ops *paging = sl_paging_of(device, kind);
    sl_physical *physical = sl_calloc(1, sizeof *physical);
    if (!physical)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while recording physical memory");
    *physical = (sl_physical){1, sl_fresh_number(), paging, device, kind, size, .file = -1, .lent = -1};
    sl_status status = descriptor < 0 ? create_pages(physical) : paging->import(physical, descriptor);
    if (status == SL_OK)
        *out = physical;
    else
        sl_free(physical);
    return status;
}

void sl_physical_release(sl_physical *physical) {
    if (!physical || !sl_unref(&physical->refs))
        return;
    if (physical->voucher)
        sl_voucher_revoke(physical);
    physical->paging->destroy(physical);
    sl_free(physical);
}

sl_status sl_physical_map(const sl_physical *physical, uint64_t offset, sl_span range, sl_access access) {
    SL_TRY(physical->paging->map(physical, offset, range));
    sl_status status = access ? physical->paging->protect(physical->device, range, access) : SL_OK;
    if (status != SL_OK)
        (void)physical->paging->unmap(physical->device, range);
    return status;
}
