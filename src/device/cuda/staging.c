/* Large copies between the card and pageable memory. The driver moves those through pinned memory on one thread, which
 * is several times slower than the bus. Here each of a few threads has a piece of pinned memory and takes chunks, so
 * that one's transfer overlaps the others' memcpy. */
#include "device/cuda/gpu.h"

#include <sched.h>
#include <string.h>

enum {
    CHUNK_BYTES = 1 << 20,
    BYTES_PER_LANE = 2 * CHUNK_BYTES, /* That pay for starting its thread. */
};

typedef struct {
    sl_gpu *gpu;
    cu_stream stream;
    const sl_copy *copy;
    _Atomic uint64_t taken; /* Bytes. */
    _Atomic uint32_t lanes; /* That have begun. */
    _Atomic bool failed;
} sl_transfer;

static sl_status cross_bus(const sl_transfer *transfer, cu_event event, void *to, const void *from, size_t size) {
    SL_TRY(SL_CUDA(cuMemcpyAsync, to, from, size, transfer->stream));
    SL_TRY(SL_CUDA(cuEventRecord, event, transfer->stream));
    return sl_gpu_wait_for(event);
}

static sl_status move_chunks(sl_transfer *transfer) {
    const sl_copy *copy = transfer->copy;
    uint32_t lane = transfer->lanes++;
    char *pinned = transfer->gpu->staging.memory + (size_t)lane * CHUNK_BYTES;
    cu_event event = transfer->gpu->staging.events[lane];
    for (uint64_t at; (at = atomic_fetch_add(&transfer->taken, CHUNK_BYTES)) < copy->size[0];) {
        size_t size = SL_MIN(copy->size[0] - at, (uint64_t)CHUNK_BYTES);
        char *to = (char *)copy->to.address + at;
        const char *from = (const char *)copy->from.address + at;
        if (copy->to.kind == SL_MEMORY_DEVICE) {
            SL_TRY(cross_bus(transfer, event, to, memcpy(pinned, from, size), size));
        } else {
            SL_TRY(cross_bus(transfer, event, pinned, from, size));
            memcpy(to, pinned, size);
        }
    }
    return SL_OK;
}

static void *run_lane(void *data) {
    sl_transfer *transfer = data;
    if (sl_gpu_enter(transfer->gpu) != SL_OK)
        return NULL;
    if (move_chunks(transfer) != SL_OK)
        transfer->failed = true;
    sl_gpu_leave();
    return NULL;
}

/* After a failure the driver makes the whole copy again, and gives the caller its own account of what is wrong. */
static sl_status run_lanes(sl_transfer *transfer, uint32_t lanes) {
    pthread_t threads[SL_STAGING_LANES];
    uint32_t started = 0;
    while (started + 1 < lanes && sl_thread_start(&threads[started], "sl-staging", run_lane, transfer) == SL_OK)
        started++;
    sl_status status = move_chunks(transfer);
    while (started)
        pthread_join(threads[--started], NULL);
    if (status == SL_OK && !transfer->failed)
        return SL_OK;
    SL_TRY(sl_gpu_drain(transfer->stream));
    return SL_NOT_READY;
}

static sl_status prepare(sl_gpu_staging *staging) {
    for (int i = 0; i < SL_STAGING_LANES; i++)
        if (!staging->events[i])
            SL_TRY(SL_CUDA(cuEventCreate, &staging->events[i], CU_EVENT_BLOCKING_SYNC | CU_EVENT_UNTIMED));
    if (staging->memory)
        return SL_OK;
    return SL_CUDA(cuMemHostAlloc, (void **)&staging->memory, (size_t)SL_STAGING_LANES * CHUNK_BYTES, 0);
}

/* Memory that is foreign to us may still be the driver's: another context's, or a CUDA library's. */
static bool is_pageable(const sl_place *place) {
    unsigned type;
    return place->kind == SL_MEMORY_FOREIGN &&
           sl_cuda.cuPointerGetAttribute(&type, CU_POINTER_MEMORY_TYPE, place->address) == CU_INVALID_VALUE;
}

static uint32_t lanes_for(const sl_copy *copy) {
    uint64_t lanes = SL_MIN(copy->size[0] / BYTES_PER_LANE, (uint64_t)SL_STAGING_LANES);
    if (lanes < 2 || copy->size[1] > 1 || copy->size[2] > 1)
        return 0;
    bool uploads = copy->to.kind == SL_MEMORY_DEVICE && is_pageable(&copy->from);
    bool downloads = copy->from.kind == SL_MEMORY_DEVICE && is_pageable(&copy->to);
    cpu_set_t cpus;
    if (!(uploads || downloads) || sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return 0;
    return SL_MIN(lanes, (uint64_t)CPU_COUNT(&cpus));
}

sl_status sl_gpu_stage(sl_gpu *gpu, cu_stream stream, const sl_copy *copy) {
    uint32_t lanes = lanes_for(copy);
    if (lanes < 2 || pthread_mutex_trylock(&gpu->staging.lock) != 0)
        return SL_NOT_READY;
    sl_transfer transfer = {.gpu = gpu, .stream = stream, .copy = copy};
    sl_status status = prepare(&gpu->staging) == SL_OK ? run_lanes(&transfer, lanes) : SL_NOT_READY;
    pthread_mutex_unlock(&gpu->staging.lock);
    return status;
}
