/* A CUDA stream, and a thread that reports its progress.
 *
 * The submitting thread puts a batch on the GPU itself where that cannot block. Any other batch, and all that come
 * after it, wait in a backlog for the stream's thread. Whenever that thread has nothing to issue, it sleeps on the
 * oldest marker. */
#include "base/memory.h"
#include "device/cuda/marker.h"

#include <stdio.h>

typedef struct {
    sl_batch *first, *last;
} sl_batches;

typedef struct {
    sl_stream base;
    sl_gpu *gpu;
    cu_stream handle;
    pthread_t thread;
    bool following; /* A wait has come since the last batch. The queue's lock guards this. */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* In the backlog, a batch with the number 0 is ours, and stands for a wait for its marker. */
    sl_batches backlog, flight;
    sl_marker *first_marker, *last_marker; /* Of both lists. */
    uint64_t reached, latest_time;
    _Atomic bool lost; /* The context is dead, so nothing runs any more. Set once, after `message`. */
    char message[SL_MESSAGE_BYTES];
} sl_gpu_stream;

#define APPEND(first, last, item) ((item)->next = NULL, *((first) ? &(last)->next : &(first)) = (item), (last) = (item))

enum { MAX_SUSPECTS = 4 };

/* The driver does not tell which kernel faulted, so all that are not known to have ended are suspects. */
static void name_suspects(const sl_gpu_stream *stream, FILE *text) {
    const sl_kernel_info *named[MAX_SUSPECTS];
    unsigned count = 0;
    for (const sl_batch *batch = stream->flight.first; batch; batch = batch->next)
        for (const sl_command *command = batch->commands; command; command = command->next) {
            bool is_new = command->kind == SL_COMMAND_LAUNCH;
            for (unsigned i = 0; i < count && is_new; i++)
                is_new = named[i] != command->launch.binary->kernel;
            if (!is_new)
                continue;
            if (count == MAX_SUSPECTS) {
                fputs(" or a later one", text);
                return;
            }
            named[count] = command->launch.binary->kernel;
            fprintf(text, "%s%s", count ? " or " : ", while this queue ran kernel ", named[count]->name);
            count++;
        }
}

/* Takes the cause from this thread's message. Needs the lock. */
static void note_loss(sl_gpu_stream *stream) {
    FILE *text = stream->lost ? NULL : fmemopen(stream->message, sizeof stream->message - 1, "w");
    if (text) {
        fputs(sl_message(), text);
        name_suspects(stream, text);
        fclose(text);
    }
    stream->lost = true;
}

/* Lets go of the batches up to `number`. Needs the lock. */
static void retire(sl_gpu_stream *stream, uint64_t number) {
    while (stream->flight.first && stream->flight.first->number <= number)
        stream->flight.first = stream->flight.first->next;
    for (sl_marker *marker; (marker = stream->first_marker) && marker->number <= number;) {
        stream->first_marker = marker->next;
        sl_marker_release(stream->gpu, marker);
    }
    stream->reached = SL_MAX(stream->reached, number);
}

/* Retires what has ended, and reports it. */
static void report(sl_gpu_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    for (sl_status status = SL_OK; status == SL_OK && stream->first_marker && !stream->lost;) {
        status = sl_marker_query(stream->gpu, stream->first_marker, &stream->latest_time);
        if (status == SL_OK)
            retire(stream, stream->first_marker->number);
        else if (status != SL_NOT_READY)
            note_loss(stream);
    }
    if (stream->lost && stream->flight.first)
        retire(stream, stream->flight.last->number);
    uint64_t reached = stream->reached;
    pthread_mutex_unlock(&stream->lock);
    if (stream->lost)
        sl_stream_fail(&stream->base, sl_fail(SL_DEVICE_LOST, "%s", stream->message));
    sl_stream_reached(&stream->base, reached);
}

static bool is_wait(const sl_batch *batch) {
    return batch->marker && batch->number == 0;
}

static bool blocks(const sl_batch *batch) {
    const sl_marker *marker = batch->marker;
    return sl_gpu_blocks(batch) || (is_wait(batch) && marker->state == SL_MARKER_PENDING);
}

static sl_status try_to_issue(sl_gpu_stream *stream, sl_batch *batch) {
    sl_marker *marker = batch->marker;
    if (is_wait(batch))
        return sl_marker_await(stream->gpu, marker, stream->handle);
    if (marker)
        SL_TRY(sl_marker_begin(marker, stream->handle));
    SL_TRY(sl_gpu_issue(stream->gpu, stream->handle, batch));
    return marker ? sl_marker_end(marker, stream->handle) : SL_OK;
}

/* After a failure the stream is idle, as there is no marker to tell when the first commands end. */
static sl_status issue(sl_gpu_stream *stream, sl_batch *batch) {
    sl_status status = try_to_issue(stream, batch);
    if (status != SL_OK && status != SL_DEVICE_LOST)
        SL_TRY(sl_gpu_drain(stream->handle));
    return status;
}

/* Takes note of how `issue` went. Needs the lock. */
static void take_off(sl_gpu_stream *stream, sl_batch *batch, sl_status status) {
    if (is_wait(batch)) {
        sl_marker_release(stream->gpu, batch->marker);
        sl_free(batch);
    } else {
        APPEND(stream->flight.first, stream->flight.last, batch);
        if (batch->marker)
            sl_marker_settle(stream->gpu, batch->marker, status == SL_OK ? SL_MARKER_RECORDED : SL_MARKER_FAILED);
    }
    if (status == SL_DEVICE_LOST)
        note_loss(stream);
}

/* This and the next are the steps of the stream's thread. Each is called with the lock, and returns with it. */
static void issue_from_backlog(sl_gpu_stream *stream) {
    sl_batch *batch = stream->backlog.first;
    pthread_mutex_unlock(&stream->lock);
    sl_status status = issue(stream, batch);
    if (status != SL_OK && status != SL_DEVICE_LOST)
        sl_stream_fail(&stream->base, status);
    pthread_mutex_lock(&stream->lock);
    stream->backlog.first = batch->next;
    take_off(stream, batch, status);
}

static void wait_for_marker(sl_gpu_stream *stream) {
    sl_marker *marker = stream->first_marker;
    sl_ref(&marker->refs);
    pthread_mutex_unlock(&stream->lock);
    if (marker->state == SL_MARKER_RECORDED)
        sl_cuda.cuEventSynchronize(marker->done);
    sl_marker_release(stream->gpu, marker);
    report(stream);
    pthread_mutex_lock(&stream->lock);
}

static void *run_stream(void *data) {
    sl_gpu_stream *stream = data;
    sl_cuda.cuCtxPushCurrent(stream->gpu->context);
    pthread_mutex_lock(&stream->lock);
    for (;;) {
        bool has_marker = stream->first_marker && stream->first_marker->state != SL_MARKER_PENDING;
        /* No report may be held up by a later batch that blocks. */
        if (stream->backlog.first && !(has_marker && blocks(stream->backlog.first)))
            issue_from_backlog(stream);
        else if (has_marker)
            wait_for_marker(stream);
        else
            pthread_cond_wait(&stream->changed, &stream->lock);
    }
    return NULL;
}

/* Takes over the batch's marker, and a wait itself. A lost device is left for `report` to tell. */
static sl_status add(sl_gpu_stream *stream, sl_batch *batch) {
    sl_marker *own_marker = is_wait(batch) ? NULL : batch->marker;
    pthread_mutex_lock(&stream->lock);
    bool deferred = stream->backlog.first || blocks(batch);
    pthread_mutex_unlock(&stream->lock);
    sl_status status = deferred ? SL_OK : issue(stream, batch);
    sl_status refusal = status == SL_DEVICE_LOST ? SL_OK : status;
    if (refusal != SL_OK && !is_wait(batch)) {
        sl_marker_release(stream->gpu, own_marker);
        return refusal;
    }
    pthread_mutex_lock(&stream->lock);
    if (own_marker)
        APPEND(stream->first_marker, stream->last_marker, own_marker);
    if (deferred)
        APPEND(stream->backlog.first, stream->backlog.last, batch);
    else
        take_off(stream, batch, status);
    pthread_mutex_unlock(&stream->lock);
    if (deferred || own_marker)
        pthread_cond_signal(&stream->changed);
    return refusal;
}

static bool is_idle(sl_gpu_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    bool idle = !stream->backlog.first && !stream->flight.first && !stream->lost;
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
    return SL_NOT_READY;
}

sl_status sl_gpu_submit(sl_stream *base, sl_batch *batch) {
    sl_gpu_stream *stream = (sl_gpu_stream *)base;
    SL_TRY(sl_gpu_enter(stream->gpu));
    sl_status status = submit(stream, batch);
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
        sl_marker_release(stream->gpu, marker);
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

void sl_gpu_poll(sl_stream *base) {
    sl_gpu_stream *stream = (sl_gpu_stream *)base;
    if (sl_gpu_enter(stream->gpu) != SL_OK)
        return;
    report(stream);
    sl_gpu_leave();
}

static sl_status start(sl_gpu_stream *stream) {
    SL_TRY(sl_gpu_enter(stream->gpu));
    sl_status status = SL_CUDA(cuStreamCreate, &stream->handle, CU_STREAM_NON_BLOCKING);
    if (status == SL_OK)
        status = sl_thread_start(&stream->thread, "sealevel-gpu", run_stream, stream);
    if (status != SL_OK && stream->handle)
        sl_cuda.cuStreamDestroy(stream->handle);
    sl_gpu_leave();
    return status;
}

sl_status sl_gpu_open(sl_device *device, sl_stream **out) {
    sl_gpu_stream *stream = sl_calloc(1, sizeof *stream);
    if (!stream)
        return sl_fail(SL_NO_HOST_MEMORY, "allocating a stream");
    *stream = (sl_gpu_stream){
        .gpu = sl_gpu_of(device), .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    sl_status status = start(stream);
    if (status == SL_OK)
        *out = &stream->base;
    else
        sl_free(stream);
    return status;
}
