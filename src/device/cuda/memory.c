/* Device memory is a plain allocation, host memory is pinned, and only shared memory is managed. */
#include "device/cuda/gpu.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

/* What each of the driver's allocators guarantees. */
enum { NATURAL_ALIGNMENT = 256 };

/* Where the host may not touch managed memory while kernels run, as under WSL, shared memory stays on the host. */
static sl_memory_kind backing_kind(const sl_memory *memory) {
    return memory->kind == SL_MEMORY_SHARED && !sl_gpu_of(memory->device)->has_managed_memory ? SL_MEMORY_HOST
                                                                                              : memory->kind;
}

/* The driver grants managed memory that the card cannot hold, and using it can then hang the GPU. Pages that have
 * not moved to the card yet still count as free there, so all managed memory is set aside. */
static sl_status check_room(const sl_gpu *gpu, size_t size) {
    size_t room;
    size_t total;
    SL_TRY(SL_CUDA(cuMemGetInfo, &room, &total));
    room -= SL_MIN(room, gpu->managed_bytes);
    if (size > room)
        return sl_fail(SL_NO_DEVICE_MEMORY, "%zu bytes are more than the %zu that %s has free", size, room,
                       gpu->device.caps.name);
    return SL_OK;
}

static sl_status allocate_on_card(sl_gpu *gpu, bool managed, size_t size, void **out) {
    if (managed || gpu->managed_bytes)
        SL_TRY(check_room(gpu, size));
    if (!managed)
        return SL_CUDA(cuMemAlloc, out, size);
    SL_TRY(SL_CUDA(cuMemAllocManaged, out, size, CU_ATTACH_GLOBAL));
    gpu->managed_bytes += size;
    return SL_OK;
}

static sl_status allocate(sl_gpu *gpu, sl_memory_kind kind, size_t size, void **out) {
    if (kind == SL_MEMORY_HOST) {
        sl_status status = SL_CUDA(cuMemHostAlloc, out, size, CU_HOST_ALLOC_PORTABLE | CU_HOST_ALLOC_DEVICE_MAP);
        return status == SL_NO_DEVICE_MEMORY ? SL_NO_HOST_MEMORY : status;
    }
    pthread_mutex_lock(&gpu->lock);
    sl_status status = allocate_on_card(gpu, kind == SL_MEMORY_SHARED, size, out);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

/* The driver's own pinned pages could never be replaced by those of a file. A shared mapping is not copied on a write
 * after a fork, which would leave the card with the old page. A spare page follows, which is not pinned. */
static bool allocate_own_pages(sl_gpu *gpu, size_t size, sl_memory *memory) {
    size = sl_round_up(size, getpagesize());
    void *start = mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    if (sl_gpu_pin(&gpu->device, (sl_span){start, size}, false) != SL_OK) {
        munmap(start, size + getpagesize());
        return false;
    }
    memory->backing = (sl_span){start, size};
    memory->address = (void *)sl_round_up((uintptr_t)start, memory->alignment);
    return true;
}

sl_status sl_gpu_alloc(sl_memory *memory) {
    sl_gpu *gpu = sl_gpu_of(memory->device);
    size_t size;
    if (__builtin_add_overflow(memory->size, memory->alignment > NATURAL_ALIGNMENT ? memory->alignment : 0, &size) ||
        size > PTRDIFF_MAX)
        return sl_fail(SL_NO_DEVICE_MEMORY, "%" PRIu64 " bytes cannot be allocated", memory->size);
    memory->own_pages = memory->own_pages && memory->kind == SL_MEMORY_HOST && allocate_own_pages(gpu, size, memory);
    if (memory->own_pages)
        return SL_OK;
    /* The driver puts allocations side by side. A pointer to the end of one would then pass for the next, and a hot
     * kernel would take it to be apart from a pointer to the start. */
    size += !memory->packed;
    SL_TRY(sl_gpu_enter(gpu));
    void *start = NULL;
    sl_status status = allocate(gpu, backing_kind(memory), size, &start);
    if (status == SL_NO_DEVICE_MEMORY || status == SL_NO_HOST_MEMORY) {
        sl_gpu_release_leftovers(gpu);
        status = allocate(gpu, backing_kind(memory), size, &start);
    }
    sl_gpu_leave();
    memory->backing = (sl_span){start, size};
    memory->address = (void *)sl_round_up((uintptr_t)start, memory->alignment);
    return sl_gpu_explain(gpu, status);
}

sl_status sl_gpu_reserve(sl_device *device, const sl_memory *memory) {
    if (backing_kind(memory) != SL_MEMORY_SHARED)
        return SL_OK;
    sl_gpu *gpu = sl_gpu_of(device);
    SL_TRY(sl_gpu_enter(gpu));
    pthread_mutex_lock(&gpu->lock);
    sl_status status = check_room(gpu, memory->backing.size);
    gpu->managed_bytes += status == SL_OK ? memory->backing.size : 0;
    pthread_mutex_unlock(&gpu->lock);
    sl_gpu_leave();
    return status;
}

void sl_gpu_unreserve(sl_device *device, const sl_memory *memory) {
    sl_gpu *gpu = sl_gpu_of(device);
    if (backing_kind(memory) != SL_MEMORY_SHARED || gpu->fork_depth != sl_fork_depth())
        return;
    pthread_mutex_lock(&gpu->lock);
    gpu->managed_bytes -= memory->backing.size;
    pthread_mutex_unlock(&gpu->lock);
}

void sl_gpu_free(const sl_memory *memory) {
    sl_gpu *gpu = sl_gpu_of(memory->device);
    if (sl_gpu_enter(gpu) != SL_OK)
        return;
    sl_gpu_object kind = backing_kind(memory) == SL_MEMORY_HOST ? SL_GPU_HOST_MEMORY : SL_GPU_MEMORY;
    sl_gpu_release(gpu, memory->own_pages ? SL_GPU_HOST_PAGES : kind, memory->backing);
    sl_gpu_leave();
    sl_gpu_unreserve(memory->device, memory);
}
