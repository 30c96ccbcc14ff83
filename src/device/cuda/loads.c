/* Loading a module waits until the GPU is idle, and holds up every launch meanwhile. The application knows nothing of
 * a background thread, and may have a kernel that waits for a later one, so such a thread's load is kept until the GPU
 * is idle anyway. That can be for only a moment between two launches, which their submitter alone can catch. */
#include "core/background.h"
#include "device/cuda/stream.h"

#include <fenv.h>
#include <time.h>

enum { LOOK_AGAIN_NS = 1000000 };

typedef struct sl_waiting_load {
    const void *cubin;
    cu_module *module;
    cu_result result;
} sl_waiting_load;

static bool is_idle(sl_gpu *gpu) {
    bool idle = true;
    pthread_mutex_lock(&gpu->streams.lock);
    for (sl_gpu_stream *stream = gpu->streams.newest; stream && idle; stream = stream->older) {
        pthread_mutex_lock(&stream->lock);
        idle = !(stream->flight.first || stream->issuing) || sl_cuda.cuStreamQuery(stream->handle) != CU_NOT_READY;
        pthread_mutex_unlock(&stream->lock);
    }
    pthread_mutex_unlock(&gpu->streams.lock);
    return idle;
}

static cu_result load(const sl_waiting_load *waiting) {
    fenv_t callers;
    (void)feholdexcept(&callers);
    cu_result result = sl_cuda.cuModuleLoadData(waiting->module, waiting->cubin);
    (void)fesetenv(&callers);
    return result;
}

void sl_gpu_load_if_idle(sl_gpu *gpu) {
    if (!gpu->loads.waiting || pthread_rwlock_trywrlock(&gpu->loads.gate) != 0)
        return;
    sl_waiting_load *waiting = gpu->loads.waiting;
    if (waiting && is_idle(gpu)) {
        waiting->result = load(waiting);
        gpu->loads.waiting = NULL;
    }
    pthread_rwlock_unlock(&gpu->loads.gate);
}

/* There is only one background thread at a time. If the process is exiting, it just sleeps. */
sl_status sl_gpu_load_module(sl_gpu *gpu, const void *cubin, cu_module *out) {
    if (!sl_is_background())
        return SL_CUDA(cuModuleLoadData, out, cubin);
    sl_waiting_load waiting = {.cubin = cubin, .module = out};
    gpu->loads.waiting = &waiting;
    for (sl_gpu_load_if_idle(gpu); gpu->loads.waiting || sl_background_is_too_late();) {
        sl_background_pause();
        nanosleep(&(struct timespec){.tv_nsec = LOOK_AGAIN_NS}, NULL);
        sl_background_resume();
        if (!sl_background_is_too_late())
            sl_gpu_load_if_idle(gpu);
    }
    return sl_cuda_check(waiting.result, "cuModuleLoadData");
}
