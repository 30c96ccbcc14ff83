/* Seeing a stream's work to its end: its own thread, and callers that wait. */
#include "device/cuda/stream.h"

enum {
    IDLE_POLLS = 4,   /* After so many, a caller is taken to be one that will not help. */
    DOZE_NS = 150000, /* When callers leave off, the thread takes over within twice this time. */
    /* A nap lasts for a share of the time that its marker has been waited for, within these bounds. */
    NAP_SHARE = 32,
    SHORTEST_NAP_NS = 10000,
    LONGEST_NAP_NS = 1000000,
};

/* Lets go of the batches up to `number`. Needs the lock. */
static void retire(sl_gpu_stream *stream, uint64_t number) {
    sl_stopwatches_read(stream, number);
    while (stream->flight.first && stream->flight.first->number <= number)
        stream->flight.first = stream->flight.first->next;
    for (sl_marker *marker; (marker = stream->first_marker) && marker->number <= number;) {
        stream->first_marker = marker->next;
        sl_marker_release(marker);
    }
    stream->reached = SL_MAX(stream->reached, number);
}

/* Needs the lock. */
static sl_status retire_passed(sl_gpu_stream *stream) {
    while (stream->first_marker && !stream->gpu->lost) {
        SL_TRY(sl_marker_query(stream->first_marker, &stream->latest_time));
        retire(stream, stream->first_marker->number);
    }
    return SL_OK;
}

/* Retires what has ended, and reports it. Gives whether there was any. */
static bool report(sl_gpu_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    uint64_t before = stream->reached;
    sl_status status = retire_passed(stream);
    if (status != SL_OK && status != SL_NOT_READY) {
        pthread_mutex_unlock(&stream->lock);
        sl_gpu_note_loss(stream->gpu, NULL);
        pthread_mutex_lock(&stream->lock);
    }
    bool lost = stream->gpu->lost;
    if (lost && stream->flight.first)
        retire(stream, stream->flight.last->number);
    uint64_t reached = stream->reached;
    bool is_neglected = stream->backlog.first && !stream->issuing && ++stream->idle_polls == IDLE_POLLS;
    if (is_neglected)
        stream->needed = true;
    pthread_mutex_unlock(&stream->lock);
    if (is_neglected)
        sl_bell_ring(&stream->bell);
    if (lost)
        sl_stream_fail(&stream->base, sl_fail(SL_DEVICE_LOST, "%s", stream->gpu->message));
    sl_stream_reached(&stream->base, reached);
    return reached != before;
}

/* The stream's thread. Each of its steps is called with the lock, and returns with it. */

static void sleep_until(sl_gpu_stream *stream, uint64_t deadline) {
    uint32_t ticket = sl_bell_listen(&stream->bell);
    pthread_mutex_unlock(&stream->lock);
    sl_bell_sleep(&stream->bell, ticket, deadline);
    pthread_mutex_lock(&stream->lock);
}

static void nap(sl_gpu_stream *stream, sl_marker *marker) {
    uint64_t now = sl_now();
    marker->awaited = marker->awaited ? marker->awaited : now;
    uint64_t length = SL_MAX((now - marker->awaited) / NAP_SHARE, (uint64_t)SHORTEST_NAP_NS);
    stream->napping = true;
    sleep_until(stream, now + SL_MIN(length, (uint64_t)LONGEST_NAP_NS));
    stream->napping = false;
}

/* The alarm can only go at the end of the stream, and later work might not end before the marker is reported. */
static void wait_for_marker(sl_gpu_stream *stream) {
    sl_marker *marker = stream->first_marker;
    bool runs =
        marker->state == SL_MARKER_RECORDED && !stream->gpu->lost && sl_cuda.cuEventQuery(marker->done) == CU_NOT_READY;
    if (runs && (marker != stream->tail || sl_cuda.cuEventRecord(stream->alarm, stream->handle) != CU_SUCCESS)) {
        nap(stream, marker);
        return;
    }
    pthread_mutex_unlock(&stream->lock);
    if (runs)
        sl_cuda.cuEventSynchronize(stream->alarm);
    report(stream);
    pthread_mutex_lock(&stream->lock);
}

static void doze(sl_gpu_stream *stream) {
    stream->dozing = true;
    stream->needed = false;
    pthread_mutex_unlock(&stream->lock);
    do {
        uint32_t ticket = sl_bell_listen(&stream->bell);
        if (!stream->needed)
            sl_bell_sleep(&stream->bell, ticket, sl_deadline(DOZE_NS));
    } while (!stream->needed && atomic_exchange(&stream->attended, false));
    pthread_mutex_lock(&stream->lock);
    stream->dozing = false;
}

void *sl_gpu_run_stream(void *data) {
    sl_gpu_stream *stream = data;
    sl_cuda.cuCtxPushCurrent(stream->gpu->context);
    pthread_mutex_lock(&stream->lock);
    for (;;) {
        bool has_marker = stream->first_marker && stream->first_marker->state != SL_MARKER_PENDING;
        bool has_backlog = stream->backlog.first && !stream->issuing;
        /* No report may be held up by a later batch that blocks. */
        if (has_backlog && !(has_marker && sl_batch_blocks(stream->backlog.first)))
            sl_issue_from_backlog(stream);
        else if (!has_backlog && atomic_exchange(&stream->attended, false))
            doze(stream);
        else if (has_marker)
            wait_for_marker(stream);
        else
            sleep_until(stream, SL_FOREVER);
    }
    return NULL;
}

/* Callers */

void sl_gpu_poll(sl_stream *base) {
    sl_gpu_stream *stream = (sl_gpu_stream *)base;
    if (sl_gpu_enter(stream->gpu) != SL_OK)
        return;
    bool was_hurried = sl_gpu_hurry(true);
    bool has_retired = report(stream);
    sl_gpu_hurry(was_hurried);
    if (has_retired)
        atomic_store_explicit(&stream->attended, true, memory_order_relaxed);
    sl_gpu_leave();
}

/* A wait has no number, so it is not known to be the caller's business. */
bool sl_gpu_help(sl_stream *base, uint64_t number) {
    sl_gpu_stream *stream = (sl_gpu_stream *)base;
    pthread_mutex_lock(&stream->lock);
    const sl_batch *first = stream->issuing ? NULL : stream->backlog.first;
    bool helps = first && first->number && first->number <= number && sl_gpu_enter(stream->gpu) == SL_OK;
    if (helps) {
        sl_issue_from_backlog(stream);
        sl_gpu_leave();
        stream->needed = stream->backlog.first != NULL;
    }
    bool wakes = helps && !stream->dozing;
    pthread_mutex_unlock(&stream->lock);
    if (wakes)
        sl_bell_ring(&stream->bell);
    return helps;
}
