/* Releasing memory and modules, for which the driver waits until the whole GPU is idle. That always ends, as a stream
 * never waits for the host. But a caller that only polls can be the last to let go of something, and it must not wait,
 * so it leaves the object to an errand. */
#include "base/memory.h"
#include "device/cuda/gpu.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct sl_leftover {
    struct sl_leftover *older;
    sl_gpu_object kind;
    sl_span object;
} sl_leftover;

static _Thread_local bool is_hurried;

bool sl_gpu_hurry(bool hurried) {
    bool before = is_hurried;
    is_hurried = hurried;
    return before;
}

static void release_now(sl_gpu_object kind, sl_span object) {
    switch (kind) {
    case SL_GPU_MEMORY: sl_cuda.cuMemFree(object.data); break;
    case SL_GPU_HOST_MEMORY: sl_cuda.cuMemFreeHost(object.data); break;
    case SL_GPU_HOST_PAGES:
        sl_cuda.cuMemHostUnregister(object.data);
        munmap((void *)object.data, object.size + getpagesize()); /* With its spare page. */
        break;
    case SL_GPU_MODULE: sl_cuda.cuModuleUnload((cu_module)object.data); break;
    }
}

void sl_gpu_release_leftovers(sl_gpu *gpu) {
    pthread_mutex_lock(&gpu->leftovers.lock);
    for (sl_leftover *each = atomic_exchange(&gpu->leftovers.newest, NULL), *older; each; each = older) {
        older = each->older;
        release_now(each->kind, each->object);
        sl_free(each);
    }
    pthread_mutex_unlock(&gpu->leftovers.lock);
}

static void run_errand(sl_errand *errand) {
    sl_gpu *gpu = (sl_gpu *)((char *)errand - offsetof(sl_gpu, leftovers.errand));
    gpu->leftovers.posted = false;
    if (sl_gpu_enter(gpu) != SL_OK)
        return;
    sl_gpu_release_leftovers(gpu);
    sl_gpu_leave();
}

void sl_gpu_release(sl_gpu *gpu, sl_gpu_object kind, sl_span object) {
    sl_leftover *leftover = is_hurried ? sl_calloc(1, sizeof *leftover) : NULL;
    if (!leftover) {
        release_now(kind, object);
        return;
    }
    *leftover = (sl_leftover){.kind = kind, .object = object};
    while (!atomic_compare_exchange_weak(&gpu->leftovers.newest, &leftover->older, leftover)) {
    }
    if (atomic_exchange(&gpu->leftovers.posted, true))
        return;
    gpu->leftovers.errand = (sl_errand){.run = run_errand};
    sl_errand_post(&gpu->leftovers.errand);
}
