/* A CUDA stream, and a thread that reports its progress.
 *
 * The submitting thread puts a batch on the GPU itself where that cannot block. Any other batch, and all that come
 * after it, wait in a backlog for the stream's thread, or for a caller that waits for them. Whenever the stream's
 * thread has nothing to issue, it waits for the oldest marker. While callers are busy with the stream it only dozes,
 * since waking it for every marker, and sharing the driver's locks with it, would cost them more than a launch. */
#pragma once

#include "core/tuning.h"
#include "device/cuda/marker.h"

typedef struct {
    sl_batch *first, *last;
} sl_batches;

/* Times one launch for its tuner. */
typedef struct {
    cu_event events[2];
    uint64_t number; /* Of its batch. */
    const sl_launch *launch;
    sl_turn turn;
} sl_stopwatch;

enum { SL_STOPWATCHES = 64 };

typedef struct sl_gpu_stream {
    sl_stream base;
    struct sl_gpu_stream *older; /* Among those of its GPU. */
    sl_gpu *gpu;
    cu_stream handle;
    pthread_t thread;
    cu_event alarm; /* That the thread sleeps on. */
    /* The queue's lock guards these two. */
    bool following; /* A wait has come since the last batch. */
    uint32_t added; /* Batches from callers. */

    sl_bell bell;          /* For its thread. */
    _Atomic bool attended; /* Since the thread last looked, callers have retired work or have added much. */
    _Atomic bool needed;   /* The backlog has grown, so the thread is to stop dozing. */

    /* A ring. The one thread that issues counts `stopped`, and the lock guards the rest. */
    sl_stopwatch stopwatches[SL_STOPWATCHES];
    uint32_t stopped, in_flight;
    _Atomic uint32_t read;

    pthread_mutex_t lock;
    bool dozing, napping; /* Its thread, which then needs no ring for a marker. */
    uint32_t idle_polls;  /* That have left the backlog as it was. */
    bool issuing;         /* A thread has taken the first batch of the backlog. */
    /* In the backlog, a batch with the number 0 is ours, and stands for a wait for its marker. */
    sl_batches backlog, flight;
    sl_marker *first_marker, *last_marker; /* Of both lists. */
    const sl_marker *tail; /* The marker behind which nothing has been issued, or null. Only ever compared. */
    uint64_t reached, latest_time;
} sl_gpu_stream;

/* The functions below need the context to be current. */

/* stream.c: whether issuing it would keep the caller until other work has ended. */
bool sl_batch_blocks(const sl_batch *batch);
/* Issues the first batch of the backlog, which no other thread has taken. Needs the lock, and drops it meanwhile. */
void sl_issue_from_backlog(sl_gpu_stream *stream);

/* progress.c */
void *sl_gpu_run_stream(void *data);

/* commands.c: whether sl_gpu_issue would keep its caller until earlier work has ended. */
bool sl_gpu_blocks(const sl_batch *batch);
sl_status sl_gpu_issue(sl_gpu_stream *stream, const sl_batch *batch, const sl_command *command);

/* graph.c: issues all of a batch's commands, as graphs where that pays. */
sl_status sl_gpu_issue_all(sl_gpu_stream *stream, const sl_batch *batch);

/* stopwatch.c */
bool sl_is_too_brief_to_time(const sl_launch *launch);
/* These go around a launch whose turn is timed. The first may decline. */
bool sl_stopwatch_start(sl_gpu_stream *stream, const sl_batch *batch, const sl_launch *launch, sl_turn turn);
void sl_stopwatch_stop(sl_gpu_stream *stream);
/* Tells the tuners about the batches up to `number`, which have ended. Needs the lock. */
void sl_stopwatches_read(sl_gpu_stream *stream, uint64_t number);
