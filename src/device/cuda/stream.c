/* Taking batches and waits, and putting them on the GPU. */
#include "device/cuda/stream.h"

#include "base/memory.h"

#define APPEND(first, last, item) ((item)->next = NULL, *((first) ? &(last)->next : &(first)) = (item), (last) = (item))

enum {
    BUSY_BATCHES = 8,           /* A caller that adds so many during one doze will soon come to poll. */
    SHORT_COPY_BYTES = 1 << 20, /* Waking a thread would add noticeably to a copy up to this size. */
};

static bool is_wait(const sl_batch *batch) {
    return batch->marker && batch->number == 0;
}

bool sl_batch_blocks(const sl_batch *batch) {
    const sl_marker *marker = batch->marker;
    return sl_gpu_blocks(batch) || (is_wait(batch) && marker->state == SL_MARKER_PENDING);
}

/* `*state` is what the batch's own marker becomes. */
static sl_status try_to_issue(sl_gpu_stream *stream, sl_batch *batch, sl_marker_state *state) {
    sl_marker *marker = batch->marker;
    if (is_wait(batch))
        return sl_marker_await(marker, stream->handle);
    if (!marker)
        return sl_gpu_issue_all(stream, batch);
    SL_TRY(sl_marker_begin(marker, stream->handle));
    SL_TRY(sl_gpu_issue_all(stream, batch));
    bool has_ended = !batch->timed && sl_gpu_blocks(batch) && sl_cuda.cuStreamQuery(stream->handle) == CU_SUCCESS;
    if (!has_ended)
        SL_TRY(sl_marker_end(marker, stream->handle));
    *state = has_ended ? SL_MARKER_PASSED : SL_MARKER_RECORDED;
    return SL_OK;
}

/* After a failure the stream is idle, as there is no marker to tell when the first commands end. */
static sl_status issue(sl_gpu_stream *stream, sl_batch *batch, sl_marker_state *state) {
    *state = SL_MARKER_FAILED;
    sl_status status = try_to_issue(stream, batch, state);
    if (status == SL_OK)
        return SL_OK;
    stream->stopped = stream->in_flight;
    if (status != SL_DEVICE_LOST && sl_gpu_drain(stream->handle) == SL_OK)
        return status;
    sl_gpu_note_loss(stream->gpu, batch);
    return SL_DEVICE_LOST;
}

/* Takes note of a batch that `issue` has had. Needs the lock. */
static void take_off(sl_gpu_stream *stream, sl_batch *batch, sl_marker_state state) {
    if (is_wait(batch)) {
        sl_marker_release(batch->marker);
        sl_free(batch);
        return;
    }
    APPEND(stream->flight.first, stream->flight.last, batch);
    stream->in_flight = stream->stopped;
    stream->tail = batch->marker;
    if (batch->marker)
        sl_marker_settle(batch->marker, state);
}

void sl_issue_from_backlog(sl_gpu_stream *stream) {
    sl_batch *batch = stream->backlog.first;
    stream->issuing = true;
    stream->tail = NULL;
    pthread_mutex_unlock(&stream->lock);
    sl_marker_state state;
    pthread_rwlock_rdlock(&stream->gpu->loads.gate);
    sl_status status = issue(stream, batch, &state);
    pthread_rwlock_unlock(&stream->gpu->loads.gate);
    if (status != SL_OK && status != SL_DEVICE_LOST)
        sl_stream_fail(&stream->base, status);
    pthread_mutex_lock(&stream->lock);
    stream->issuing = false;
    stream->backlog.first = batch->next;
    take_off(stream, batch, state);
}

/* Whether a batch of the backlog may be left to the caller that has been polling, which is likely to come for it.
 * Otherwise the stream's thread does, when it ends its doze. */
static bool can_be_left(const sl_gpu_stream *stream, const sl_batch *batch) {
    const sl_command *only = batch->commands;
    if (!only)
        return !is_wait(batch);
    const uint64_t *size = only->copy.size;
    return !stream->backlog.first && !only->next && only->kind == SL_COMMAND_COPY &&
           size[0] * size[1] * size[2] <= SHORT_COPY_BYTES;
}

/* Takes over the batch's marker, and a wait itself. A lost device is left for the next report to tell. */
static sl_status add(sl_gpu_stream *stream, sl_batch *batch) {
    sl_marker *own_marker = is_wait(batch) ? NULL : batch->marker;
    pthread_mutex_lock(&stream->lock);
    bool deferred = stream->backlog.first || sl_batch_blocks(batch);
    if (!deferred)
        stream->tail = NULL;
    pthread_mutex_unlock(&stream->lock);
    sl_marker_state state = SL_MARKER_PENDING;
    sl_status status = deferred ? SL_OK : issue(stream, batch, &state);
    sl_status refusal = status == SL_DEVICE_LOST ? SL_OK : status;
    if (refusal != SL_OK && !is_wait(batch)) {
        sl_marker_release(own_marker);
        return refusal;
    }
    pthread_mutex_lock(&stream->lock);
    bool needs_thread = deferred && !can_be_left(stream, batch);
    bool wakes = stream->dozing ? needs_thread : deferred || (own_marker && !stream->napping);
    if (own_marker)
        APPEND(stream->first_marker, stream->last_marker, own_marker);
    if (deferred) {
        APPEND(stream->backlog.first, stream->backlog.last, batch);
        stream->needed = stream->needed || needs_thread;
        stream->idle_polls = 0;
    } else {
        take_off(stream, batch, state);
    }
    pthread_mutex_unlock(&stream->lock);
    if (wakes)
        sl_bell_ring(&stream->bell);
    return refusal;
}

static bool is_idle(sl_gpu_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    bool idle = !stream->backlog.first && !stream->flight.first && !stream->gpu->lost;
    pthread_mutex_unlock(&stream->lock);
    return idle && !stream->following;
}

static sl_status submit(sl_gpu_stream *stream, sl_batch *batch) {
    if (!batch->commands && !batch->timed && is_idle(stream))
        return SL_OK;
    batch->marker = batch->observed ? sl_marker_take(stream->gpu, batch) : NULL;
    if (batch->observed && !batch->marker)
        return sl_fail(SL_NO_HOST_MEMORY, "allocating a marker");
    SL_TRY(add(stream, batch));
    stream->following = false;
    if (batch->commands && !pthread_equal(pthread_self(), stream->thread) && ++stream->added % BUSY_BATCHES == 0)
        atomic_store_explicit(&stream->attended, true, memory_order_relaxed);
    return SL_NOT_READY;
}

sl_status sl_gpu_submit(sl_stream *base, sl_batch *batch) {
    sl_gpu_stream *stream = (sl_gpu_stream *)base;
    SL_TRY(sl_gpu_enter(stream->gpu));
    sl_gpu_load_if_idle(stream->gpu);
    pthread_rwlock_rdlock(&stream->gpu->loads.gate);
    sl_status status = submit(stream, batch);
    pthread_rwlock_unlock(&stream->gpu->loads.gate);
    sl_gpu_leave();
    return status;
}

/* Gives a reference, or NULL if the batch has ended. */
static sl_marker *find_marker(sl_gpu_stream *stream, uint64_t number) {
    pthread_mutex_lock(&stream->lock);
    sl_marker *marker = number > stream->reached ? stream->first_marker : NULL;
    if (marker && stream->last_marker->number == number)
        marker = stream->last_marker;
    while (marker && marker->number < number)
        marker = marker->next;
    if (marker)
        sl_ref(&marker->refs);
    pthread_mutex_unlock(&stream->lock);
    return marker;
}

static sl_status follow(sl_gpu_stream *stream, sl_marker *marker) {
    sl_batch *wait = sl_calloc(1, sizeof *wait);
    if (!wait) {
        sl_marker_release(marker);
        return sl_fail(SL_NO_HOST_MEMORY, "allocating a wait");
    }
    wait->marker = marker;
    stream->following = true;
    return add(stream, wait);
}

sl_status sl_gpu_follow(sl_stream *base, sl_stream *other, uint64_t number) {
    sl_gpu_stream *stream = (sl_gpu_stream *)base;
    SL_TRY(sl_gpu_enter(stream->gpu));
    sl_marker *marker = find_marker((sl_gpu_stream *)other, number);
    sl_status status = marker ? follow(stream, marker) : SL_OK;
    sl_gpu_leave();
    return status;
}

static sl_status start(sl_gpu_stream *stream) {
    SL_TRY(sl_gpu_enter(stream->gpu));
    sl_status status = SL_CUDA(cuStreamCreate, &stream->handle, CU_STREAM_NON_BLOCKING);
    if (status == SL_OK)
        status = SL_CUDA(cuEventCreate, &stream->alarm, CU_EVENT_BLOCKING_SYNC | CU_EVENT_UNTIMED);
    if (status == SL_OK)
        status = sl_thread_start(&stream->thread, "sealevel-gpu", sl_gpu_run_stream, stream);
    if (status != SL_OK && stream->alarm)
        sl_cuda.cuEventDestroy(stream->alarm);
    if (status != SL_OK && stream->handle)
        sl_cuda.cuStreamDestroy(stream->handle);
    sl_gpu_leave();
    return status;
}

sl_status sl_gpu_open(sl_device *device, sl_stream **out) {
    sl_gpu *gpu = sl_gpu_of(device);
    sl_gpu_stream *stream = sl_calloc(1, sizeof *stream);
    if (!stream)
        return sl_fail(SL_NO_HOST_MEMORY, "allocating a stream");
    *stream = (sl_gpu_stream){.gpu = gpu, .lock = PTHREAD_MUTEX_INITIALIZER};
    sl_status status = start(stream);
    if (status != SL_OK) {
        sl_free(stream);
        return status;
    }
    pthread_mutex_lock(&gpu->streams.lock);
    stream->older = gpu->streams.newest;
    gpu->streams.newest = stream;
    pthread_mutex_unlock(&gpu->streams.lock);
    *out = &stream->base;
    return SL_OK;
}
