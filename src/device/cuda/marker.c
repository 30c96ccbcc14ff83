#include "device/cuda/marker.h"

#include "base/memory.h"

sl_marker *sl_marker_take(sl_gpu *gpu, sl_batch *batch) {
    pthread_mutex_lock(&gpu->markers.lock);
    sl_marker *marker = gpu->markers.spare;
    if (marker)
        gpu->markers.spare = marker->next;
    pthread_mutex_unlock(&gpu->markers.lock);
    if (!marker)
        marker = sl_calloc(1, sizeof *marker);
    if (!marker)
        return NULL;
    marker->next = NULL;
    marker->gpu = gpu;
    marker->awaited = 0;
    marker->refs = 1;
    marker->state = SL_MARKER_PENDING;
    marker->number = batch->number;
    marker->timed = batch->timed ? batch : NULL;
    return marker;
}

void sl_marker_release(sl_marker *marker) {
    if (!marker || !sl_unref(&marker->refs))
        return;
    sl_gpu *gpu = marker->gpu;
    pthread_mutex_lock(&gpu->markers.lock);
    marker->next = gpu->markers.spare;
    gpu->markers.spare = marker;
    pthread_mutex_unlock(&gpu->markers.lock);
}

static sl_status record(cu_event *event, unsigned flags, cu_stream stream) {
    if (!*event)
        SL_TRY(SL_CUDA(cuEventCreate, event, flags));
    return SL_CUDA(cuEventRecord, *event, stream);
}

sl_status sl_marker_begin(sl_marker *marker, cu_stream stream) {
    if (!marker->timed)
        return SL_OK;
    marker->timed->start = marker->timed->end = sl_now();
    return record(&marker->times[0], CU_EVENT_TIMED, stream);
}

sl_status sl_marker_end(sl_marker *marker, cu_stream stream) {
    cu_event *event = marker->timed ? &marker->times[1] : &marker->untimed;
    SL_TRY(record(event, marker->timed ? CU_EVENT_TIMED : CU_EVENT_UNTIMED, stream));
    marker->done = *event;
    return SL_OK;
}

void sl_marker_settle(sl_marker *marker, sl_marker_state state) {
    marker->state = state;
    sl_bell_ring(&marker->gpu->markers.settled);
}

sl_status sl_marker_await(sl_marker *marker, cu_stream stream) {
    while (marker->state == SL_MARKER_PENDING) {
        uint32_t ticket = sl_bell_listen(&marker->gpu->markers.settled);
        if (marker->state == SL_MARKER_PENDING)
            sl_bell_sleep(&marker->gpu->markers.settled, ticket, SL_FOREVER);
    }
    if (marker->state == SL_MARKER_FAILED)
        return sl_fail(SL_INTERNAL, "work that this queue waits for has failed");
    return marker->state == SL_MARKER_PASSED ? SL_OK : SL_CUDA(cuStreamWaitEvent, stream, marker->done, 0);
}

/* The clock is a little off, so its answer is moved between two moments that certainly lie around the batch. */
static sl_status set_timestamps(const sl_marker *marker, uint64_t *latest) {
    sl_batch *batch = marker->timed;
    uint64_t times[2];
    SL_TRY(sl_gpu_read_clock(&marker->gpu->clock, marker->times, times));
    uint64_t earliest = SL_MAX(batch->start, *latest);
    uint64_t now = sl_now();
    uint64_t duration = SL_MIN(times[1] - times[0], now - earliest);
    batch->start = SL_MIN(SL_MAX(times[0], earliest), now - duration);
    batch->end = *latest = batch->start + duration;
    return SL_OK;
}

sl_status sl_marker_query(sl_marker *marker, uint64_t *latest) {
    sl_marker_state state = marker->state;
    if (state == SL_MARKER_FAILED || state == SL_MARKER_PASSED)
        return SL_OK;
    cu_result result = state == SL_MARKER_RECORDED ? sl_cuda.cuEventQuery(marker->done) : CU_NOT_READY;
    if (result == CU_NOT_READY)
        return SL_NOT_READY;
    SL_TRY(sl_cuda_check(result, "waiting for the GPU"));
    return marker->timed ? set_timestamps(marker, latest) : SL_OK;
}
