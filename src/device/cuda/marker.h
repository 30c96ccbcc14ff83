/* The events that mark the end of an observed batch. No thread can sleep on them: such an event takes ten times as long
 * to record. */
#pragma once

#include "device/cuda/gpu.h"

typedef enum {
    SL_MARKER_PENDING, /* Its batch is not on the GPU yet. */
    SL_MARKER_RECORDED,
    SL_MARKER_PASSED, /* Its batch had ended by the time that all of it was issued, so it needed no event. */
    SL_MARKER_FAILED, /* Its batch has failed, and nothing of that runs any more. */
} sl_marker_state;

typedef struct sl_marker {
    struct sl_marker *next;
    sl_gpu *gpu;
    sl_refs refs;
    _Atomic sl_marker_state state;
    uint64_t number;  /* Of its batch. */
    uint64_t awaited; /* Since when the stream's thread has waited for it, or zero. */
    sl_batch *timed;  /* The batch, if it wants timestamps. */
    cu_event untimed, times[2];
    cu_event done; /* The one of those that comes last. */
} sl_marker;

/* Gives a pending marker with one reference, or NULL. */
sl_marker *sl_marker_take(sl_gpu *gpu, sl_batch *batch);
void sl_marker_release(sl_marker *marker);

/* These go on the stream before and after the batch's commands. */
sl_status sl_marker_begin(sl_marker *marker, cu_stream stream);
sl_status sl_marker_end(sl_marker *marker, cu_stream stream);

/* Ends the pending state. */
void sl_marker_settle(sl_marker *marker, sl_marker_state state);

/* Makes later work on `stream`, which may be another card's, wait for the marker. The caller itself waits while the
 * marker is pending. */
sl_status sl_marker_await(sl_marker *marker, cu_stream stream);

/* Gives SL_NOT_READY until the GPU has passed a recorded marker, and then sets a timed batch's timestamps. They start
 * no earlier than `*latest`, which becomes their end. */
sl_status sl_marker_query(sl_marker *marker, uint64_t *latest);
