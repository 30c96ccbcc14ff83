/* The card's memory page by page, and what lets other processes, other cards and the host share memory with it. */
#include "device/cuda/gpu.h"
#include "device/devices.h"

/* Makes a call with the context current. */
#define IN_CONTEXT(device, name, ...)                                                                                  \
    (sl_gpu_enter(sl_gpu_of(device)) == SL_OK ? leave(SL_CUDA(name, __VA_ARGS__)) : SL_DEVICE_LOST)

static sl_status leave(sl_status status) {
    sl_gpu_leave();
    return status;
}

static cu_location location_of(sl_device *device) {
    return (cu_location){CU_LOCATION_DEVICE, sl_gpu_of(device)->handle};
}

static cu_pages_kind kind_of(sl_device *device) {
    return (cu_pages_kind){.type = CU_PAGES_PINNED,
                           .handle_types = device->caps.exports_memory ? CU_HANDLE_FILE : 0,
                           .location = location_of(device)};
}

static sl_status page_bytes(sl_device *device, uint64_t *out) {
    if (!sl_gpu_of(device)->has_virtual_memory)
        return sl_fail(SL_UNSUPPORTED, "%s cannot map its memory page by page", device->caps.name);
    const cu_pages_kind kind = kind_of(device);
    return IN_CONTEXT(device, cuMemGetAllocationGranularity, out, &kind, 0);
}

/* The range may be meant for the host's smaller pages, but the driver reserves only in its own. */
static sl_status reserve(sl_device *device, const void *wanted, uint64_t size, uint64_t alignment, void **out) {
    uint64_t page;
    SL_TRY(page_bytes(device, &page));
    if (size > PTRDIFF_MAX)
        return sl_fail(SL_NO_DEVICE_MEMORY, "there is no free range of so many addresses");
    alignment = SL_MAX(alignment, page);
    wanted = (uintptr_t)wanted % alignment ? NULL : wanted;
    return IN_CONTEXT(device, cuMemAddressReserve, out, sl_round_up(size, page), alignment, wanted, 0);
}

static void release(sl_device *device, sl_span reservation) {
    uint64_t page;
    if (page_bytes(device, &page) == SL_OK)
        (void)IN_CONTEXT(device, cuMemAddressFree, reservation.data, sl_round_up(reservation.size, page));
}

static sl_status create(sl_physical *physical) {
    const cu_pages_kind kind = kind_of(physical->device);
    return IN_CONTEXT(physical->device, cuMemCreate, &physical->handle, physical->size, &kind, 0);
}

static sl_status import(sl_physical *physical, int descriptor) {
    sl_status status = IN_CONTEXT(physical->device, cuMemImportFromShareableHandle, &physical->handle,
                                  (void *)(intptr_t)descriptor, CU_HANDLE_FILE);
    return status == SL_INTERNAL ? sl_fail(SL_INVALID, "descriptor %d is no memory of an NVIDIA GPU", descriptor)
                                 : status;
}

/* All of the driver's descriptors look alike, so we could not tell later whether one is still open. Each is new, and
 * is the caller's to close. */
static sl_status export(sl_physical *physical, int *descriptor) {
    return IN_CONTEXT(physical->device, cuMemExportToShareableHandle, descriptor, physical->handle, CU_HANDLE_FILE, 0);
}

static void destroy(sl_physical *physical) {
    (void)IN_CONTEXT(physical->device, cuMemRelease, physical->handle);
}

static sl_status map(const sl_physical *physical, uint64_t offset, sl_span range) {
    return IN_CONTEXT(physical->device, cuMemMap, range.data, range.size, offset, physical->handle, 0);
}

static sl_status unmap(sl_device *device, sl_span range) {
    return IN_CONTEXT(device, cuMemUnmap, range.data, range.size);
}

/* Access is given card by card. */
static sl_status protect(sl_device *device, sl_span range, sl_access access) {
    static const int flags[] = {0, CU_ACCESS_READ, CU_ACCESS_READ_WRITE};
    cu_access cards[SL_MAX_DEVICES];
    size_t count = 0;
    for (uint32_t i = 0; i < sl_devices()->count; i++) {
        sl_device *card = sl_devices()->items[i];
        if (card == device || (card->ops->peer && card->ops->peer(card, device)))
            cards[count++] = (cu_access){location_of(card), flags[access]};
    }
    return IN_CONTEXT(device, cuMemSetAccess, range.data, range.size, cards, count);
}

const sl_paging_ops sl_gpu_paging = {page_bytes, reserve, release, create, import,
                                     export,     destroy, map,     unmap,  protect};

/* Sharing */

sl_status sl_gpu_pin(sl_device *device, sl_span pages, bool read_only) {
    if (!sl_gpu_of(device)->pins_in_place)
        return sl_fail(SL_UNSUPPORTED, "%s cannot use host memory at the host's address", device->caps.name);
    return IN_CONTEXT(device, cuMemHostRegister, pages.data, pages.size,
                      CU_HOST_ALLOC_PORTABLE | CU_HOST_ALLOC_DEVICE_MAP | (read_only ? CU_HOST_READ_ONLY : 0));
}

void sl_gpu_unpin(sl_device *device, sl_span pages) {
    (void)IN_CONTEXT(device, cuMemHostUnregister, pages.data);
}

sl_status sl_gpu_share(const sl_memory *memory, sl_memory_key *out) {
    return IN_CONTEXT(memory->device, cuIpcGetMemHandle, (cu_memory_key *)out, memory->backing.data);
}

sl_status sl_gpu_open_shared(sl_memory *memory, const sl_memory_key *key) {
    return IN_CONTEXT(memory->device, cuIpcOpenMemHandle, (void **)&memory->backing.data, *(const cu_memory_key *)key,
                      CU_IPC_ENABLE_PEERS);
}

void sl_gpu_close_shared(const sl_memory *memory) {
    (void)IN_CONTEXT(memory->device, cuIpcCloseMemHandle, memory->backing.data);
}

uint32_t sl_gpu_peer(sl_device *device, sl_device *other) {
    int access = 0, atomics = 0;
    if (other->ops != device->ops)
        return 0;
    cu_device ours = sl_gpu_of(device)->handle, theirs = sl_gpu_of(other)->handle;
    sl_cuda.cuDeviceCanAccessPeer(&access, ours, theirs);
    sl_cuda.cuDeviceGetP2PAttribute(&atomics, CU_PEER_ATOMICS, ours, theirs);
    return access ? SL_PEER_ACCESS | (atomics ? SL_PEER_ATOMICS : 0) : 0;
}

/* The other card has been started, since it holds memory. */
sl_status sl_gpu_join(sl_device *device, sl_device *other) {
    sl_gpu *gpu = sl_gpu_of(device);
    uint64_t bit = sl_gpu_of(other)->handle < 64 ? UINT64_C(1) << sl_gpu_of(other)->handle : 0;
    if (gpu->joined & bit)
        return SL_OK;
    if (!sl_gpu_peer(device, other))
        return sl_fail(SL_UNSUPPORTED, "%s cannot reach the memory of %s", device->caps.name, other->caps.name);
    SL_TRY(sl_gpu_enter(gpu));
    cu_result result = sl_cuda.cuCtxEnablePeerAccess(sl_gpu_of(other)->context, 0);
    SL_TRY(leave(result == CU_PEER_ALREADY_ENABLED ? SL_OK : sl_cuda_check(result, "cuCtxEnablePeerAccess")));
    gpu->joined |= bit;
    return SL_OK;
}

uint64_t sl_gpu_free_bytes(sl_device *device) {
    size_t room = 0, total;
    (void)IN_CONTEXT(device, cuMemGetInfo, &room, &total);
    return room;
}
