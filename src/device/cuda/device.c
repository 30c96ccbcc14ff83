/* Finds the NVIDIA GPUs and starts each on its first use. */
#include "base/log.h"
#include "base/memory.h"
#include "core/background.h"
#include "device/cuda/gpu.h"
#include "device/devices.h"

#include <fenv.h>

enum { NVIDIA_PCI_VENDOR = 0x10de, OLDEST_CAPABILITY = 70, CACHE_LINE_BYTES = 128 };

static const sl_device_ops gpu_ops = {
    .alloc = sl_gpu_alloc,
    .free = sl_gpu_free,
    .reserve = sl_gpu_reserve,
    .unreserve = sl_gpu_unreserve,
    .paging = &sl_gpu_paging,
    .monitor = &sl_gpu_monitor,
    .free_bytes = sl_gpu_free_bytes,
    .pin = sl_gpu_pin,
    .unpin = sl_gpu_unpin,
    .share = sl_gpu_share,
    .open_shared = sl_gpu_open_shared,
    .close_shared = sl_gpu_close_shared,
    .peer = sl_gpu_peer,
    .join = sl_gpu_join,
    .pcie = sl_gpu_pcie,
    .route = sl_gpu_route,
    .counters = &sl_gpu_counter_ops,
    .load = sl_gpu_load,
    .unload = sl_gpu_unload,
    .open = sl_gpu_open,
    .submit = sl_gpu_submit,
    .follow = sl_gpu_follow,
    .poll = sl_gpu_poll,
    .help = sl_gpu_help,
    .forget = sl_gpu_forget,
};

/* The primary context is the one that the CUDA runtime uses, so its libraries can work on our memory. */
static sl_status start(sl_gpu *gpu) {
    if (!gpu->context)
        SL_TRY(SL_CUDA(cuDevicePrimaryCtxRetain, &gpu->context, gpu->handle));
    SL_TRY(SL_CUDA(cuCtxPushCurrent, gpu->context));
    sl_status status = gpu->fill ? SL_OK : sl_gpu_start_fill(gpu);
    if (status == SL_OK)
        status = sl_gpu_start_clock(&gpu->clock);
    sl_gpu_leave();
    gpu->started = status == SL_OK;
    return status;
}

/* A kernel may find a pointer to a peer's memory in a struct or a buffer, where no launch shows it. */
static void join_peers(sl_gpu *gpu) {
    for (uint32_t i = 0; i < sl_devices()->count; i++) {
        sl_device *other = sl_devices()->items[i];
        if (other == &gpu->device || other->ops != &gpu_ops || !sl_gpu_of(other)->started)
            continue;
        (void)sl_gpu_join(&gpu->device, other);
        (void)sl_gpu_join(other, &gpu->device);
    }
}

static sl_status start_once(sl_gpu *gpu) {
    fenv_t callers;
    (void)feholdexcept(&callers);
    pthread_mutex_lock(&gpu->lock);
    sl_status status = gpu->started ? SL_OK : start(gpu);
    pthread_mutex_unlock(&gpu->lock);
    if (status == SL_OK)
        join_peers(gpu);
    (void)fesetenv(&callers);
    return status;
}

sl_status sl_gpu_enter(sl_gpu *gpu) {
    if (gpu->fork_depth != sl_fork_depth())
        return sl_fail(SL_DEVICE_LOST, "a forked process cannot use a GPU that its parent has found");
    if (sl_background_is_too_late())
        return sl_fail(SL_ABORTED, "the process is exiting");
    if (!gpu->started)
        SL_TRY(start_once(gpu));
    return SL_CUDA(cuCtxPushCurrent, gpu->context);
}

void sl_gpu_leave(void) {
    cu_context ours;
    sl_cuda.cuCtxPopCurrent(&ours);
}

/* Zero if the driver does not know it. */
static uint32_t attribute(const sl_gpu *gpu, cu_device_attribute name) {
    int value = 0;
    sl_cuda.cuDeviceGetAttribute(&value, name, gpu->handle);
    return value;
}

/* CUDA 12.n reads PTX 8.n and CUDA 13.n reads PTX 9.n, except that 12.6 and 12.8 added no version. */
static uint32_t ptx_version_of(int cuda_version) {
    uint32_t major = cuda_version / 1000;
    uint32_t minor = SL_MIN(cuda_version % 1000 / 10, 9);
    return 10 * (major - 4) + minor - (major == 12 && minor >= 6);
}

static void describe_cores(sl_gpu *gpu) {
    sl_caps *caps = &gpu->device.caps;
    caps->fp16 = caps->fp64 = caps->int64_atomics = true;
    caps->compute_units = caps->max_cooperative_groups = attribute(gpu, CU_MULTIPROCESSORS);
    caps->threads_per_unit = attribute(gpu, CU_THREADS_PER_MULTIPROCESSOR);
    caps->simd_width = attribute(gpu, CU_WARP_SIZE);
    caps->clock_mhz = attribute(gpu, CU_CLOCK_KHZ) / 1000;
    caps->max_group_items = SL_MIN(attribute(gpu, CU_MAX_BLOCK_THREADS), SL_MAX_GROUP_ITEMS);
    for (int i = 0; i < 3; i++) {
        caps->max_group_size[i] = SL_MIN(attribute(gpu, CU_MAX_BLOCK_X + i), caps->max_group_items);
        caps->max_group_count[i] = attribute(gpu, CU_MAX_GRID_X + i);
    }
    caps->local_bytes = attribute(gpu, CU_SHARED_BYTES_OPT_IN);
}

static sl_status describe_memory(sl_gpu *gpu) {
    sl_caps *caps = &gpu->device.caps;
    SL_TRY(SL_CUDA(cuDeviceTotalMem, &caps->memory_bytes, gpu->handle));
    caps->max_allocation_bytes = caps->memory_bytes;
    caps->memory_clock_mhz = attribute(gpu, CU_MEMORY_CLOCK_KHZ) / 1000;
    caps->memory_bus_bits = attribute(gpu, CU_MEMORY_BUS_BITS);
    caps->cache_bytes = attribute(gpu, CU_L2_BYTES);
    caps->cache_line_bytes = CACHE_LINE_BYTES;
    caps->exports_memory = attribute(gpu, CU_FILE_HANDLES);
    gpu->has_virtual_memory = attribute(gpu, CU_VIRTUAL_MEMORY);
    gpu->pins_in_place = attribute(gpu, CU_PINS_IN_PLACE);
    caps->ecc = attribute(gpu, CU_ECC_ENABLED);
    gpu->has_managed_memory = attribute(gpu, CU_CONCURRENT_MANAGED_ACCESS);
    return SL_OK;
}

static sl_status describe(sl_gpu *gpu, int index, int cuda_version) {
    sl_caps *caps = &gpu->device.caps;
    SL_TRY(SL_CUDA(cuDeviceGet, &gpu->handle, index));
    SL_TRY(SL_CUDA(cuDeviceGetName, caps->name, sizeof caps->name, gpu->handle));
    SL_TRY(SL_CUDA(cuDeviceGetUuid, caps->uuid, gpu->handle));
    uint32_t capability = 10 * attribute(gpu, CU_CAPABILITY_MAJOR) + attribute(gpu, CU_CAPABILITY_MINOR);
    if (capability < OLDEST_CAPABILITY)
        return sl_fail(SL_UNSUPPORTED, "%s is sm_%u, older than sm_%d", caps->name, capability, OLDEST_CAPABILITY);
    caps->target = (sl_target){.isa = SL_ISA_PTX, .sm = capability, .ptx_version = ptx_version_of(cuda_version)};
    caps->vendor_id = NVIDIA_PCI_VENDOR;
    caps->pci.domain = attribute(gpu, CU_PCI_DOMAIN);
    caps->pci.bus = attribute(gpu, CU_PCI_BUS);
    caps->pci.device = attribute(gpu, CU_PCI_DEVICE);
    describe_cores(gpu);
    return describe_memory(gpu);
}

static sl_status add_gpu(sl_device_list *list, int index, int cuda_version) {
    sl_gpu *gpu = sl_calloc(1, sizeof *gpu);
    if (!gpu)
        return sl_fail(SL_NO_HOST_MEMORY, "allocating a device");
    *gpu = (sl_gpu){.device.ops = &gpu_ops,
                    .fork_depth = sl_fork_depth(),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .clock.lock = PTHREAD_MUTEX_INITIALIZER,
                    .markers.lock = PTHREAD_MUTEX_INITIALIZER,
                    .loads.gate = PTHREAD_RWLOCK_INITIALIZER,
                    .leftovers.lock = PTHREAD_MUTEX_INITIALIZER,
                    .staging.lock = PTHREAD_MUTEX_INITIALIZER,
                    .streams.lock = PTHREAD_MUTEX_INITIALIZER};
    sl_status status = describe(gpu, index, cuda_version);
    if (status == SL_OK)
        list->items[list->count++] = &gpu->device;
    else
        sl_free(gpu);
    return status;
}

void sl_cuda_discover(sl_device_list *list) {
    int version = 0;
    int count = 0;
    fenv_t callers;
    (void)feholdexcept(&callers);
    if (sl_cuda_load_driver(&version) != SL_OK || SL_CUDA(cuDeviceGetCount, &count) != SL_OK)
        sl_log(SL_LOG_INFO, "no NVIDIA GPU: %s", sl_message());
    for (int i = 0; i < count && list->count < SL_MAX_DEVICES; i++)
        if (add_gpu(list, i, version) != SL_OK)
            sl_log(SL_LOG_INFO, "NVIDIA GPU %d is left out: %s", i, sl_message());
    (void)fesetenv(&callers);
}
