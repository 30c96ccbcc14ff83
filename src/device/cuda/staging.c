/* Copies between the card and pageable memory, through pinned memory. The driver's own staging spins until earlier
 * work has ended, and has one thread, which is several times slower than the bus. For a large copy, each of a few
 * threads has a piece of pinned memory and takes chunks, so that one's transfer overlaps the others' memcpy. */
#include "device/cuda/gpu.h"

#include <sched.h>
#include <string.h>

enum {
    CHUNK_BYTES = 1 << 20,
    SHARED_BYTES = 16 << 20, /* A copy this large pays for starting the threads. */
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
    if (transfer->copy->size[0] <= CHUNK_BYTES) /* No other lane uses the stream. */
        return sl_gpu_drain(transfer->stream);
    SL_TRY(SL_CUDA(cuEventRecord, event, transfer->stream));
    return sl_gpu_wait_for(event);
}

static sl_status prepare(struct sl_staging_lane *lane) {
    if (!lane->event)
        SL_TRY(SL_CUDA(cuEventCreate, &lane->event, CU_EVENT_BLOCKING_SYNC | CU_EVENT_UNTIMED));
    return lane->memory ? SL_OK : SL_CUDA(cuMemHostAlloc, (void **)&lane->memory, CHUNK_BYTES, 0);
}

static sl_status move_chunks(sl_transfer *transfer) {
    const sl_copy *copy = transfer->copy;
    struct sl_staging_lane *lane = &transfer->gpu->staging.lanes[transfer->lanes++];
    SL_TRY(prepare(lane));
    for (uint64_t at; (at = atomic_fetch_add(&transfer->taken, CHUNK_BYTES)) < copy->size[0];) {
        size_t size = SL_MIN(copy->size[0] - at, (uint64_t)CHUNK_BYTES);
        char *to = (char *)copy->to.address + at;
        const char *from = (const char *)copy->from.address + at;
        if (copy->to.kind == SL_MEMORY_DEVICE) {
            SL_TRY(cross_bus(transfer, lane->event, to, memcpy(lane->memory, from, size), size));
        } else {
            SL_TRY(cross_bus(transfer, lane->event, lane->memory, from, size));
            memcpy(to, lane->memory, size);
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

/* Memory that is foreign to us may still be the driver's: another context's, or a CUDA library's. */
static bool is_pageable(const sl_place *place) {
    unsigned type;
    return place->kind == SL_MEMORY_FOREIGN &&
           sl_cuda.cuPointerGetAttribute(&type, CU_POINTER_MEMORY_TYPE, place->address) == CU_INVALID_VALUE;
}

static bool can_stage(const sl_copy *copy) {
    return copy->size[1] == 1 && copy->size[2] == 1 &&
           ((copy->to.kind == SL_MEMORY_DEVICE && is_pageable(&copy->from)) ||
            (copy->from.kind == SL_MEMORY_DEVICE && is_pageable(&copy->to)));
}

/* Zero leaves the copy to the driver, which overlaps the two halves even of a small upload. */
static uint32_t lanes_for(const sl_copy *copy) {
    if (copy->size[0] <= CHUNK_BYTES)
        return copy->from.kind == SL_MEMORY_DEVICE;
    cpu_set_t cpus;
    if (copy->size[0] < SHARED_BYTES || sched_getaffinity(0, sizeof cpus, &cpus) != 0 || CPU_COUNT(&cpus) < 2)
        return 0;
    return SL_MIN(CPU_COUNT(&cpus), SL_STAGING_LANES);
}

sl_status sl_gpu_stage(sl_gpu *gpu, cu_stream stream, const sl_copy *copy) {
    uint32_t lanes = can_stage(copy) ? lanes_for(copy) : 0;
    if (lanes > 1) /* Or else all of them would spin. */
        SL_TRY(sl_gpu_drain(stream));
    if (!lanes || pthread_mutex_trylock(&gpu->staging.lock) != 0)
        return SL_NOT_READY;
    sl_status status = run_lanes(&(sl_transfer){.gpu = gpu, .stream = stream, .copy = copy}, lanes);
    pthread_mutex_unlock(&gpu->staging.lock);
    return status;
}
