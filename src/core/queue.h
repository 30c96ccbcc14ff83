/* A queue runs the steps of lists in order and counts them. It has no thread: whoever submits, reports or sets an
 * event moves it along as far as it can go. docs/runtime.md has the whole picture. */
#pragma once

#include "core/errand.h"
#include "core/list.h"

/* Queues are reused and never freed, so a point stays meaningful for ever and needs no reference. */
typedef struct sl_queue {
    struct sl_queue *older; /* Among all queues. */
    sl_stream *stream;
    uint32_t fork_depth;
    _Atomic bool taken;
    const sl_context *_Atomic context; /* Of its latest user. Only ever compared. */
    sl_list *marker;                   /* One observed batch without commands. */

    _Atomic uint64_t reached; /* Steps that have ended, their events set. */
    sl_bell bell;             /* Rings when that changes. */

    pthread_mutex_t lock;                /* Guards the rest. */
    struct sl_entry *oldest, *newest;    /* Steps that have not ended. */
    struct sl_entry *unsent;             /* The first of them that the device does not have. */
    uint64_t submitted, observed, ended; /* The last step taken, the last that is observed, and the last reported. */
    enum { SL_MOVING, SL_HELD, SL_CALLING, SL_RELEASED } state; /* Of the wait or the errand at `unsent`. */
    sl_waiter waiter;
    _Atomic bool watched; /* It may be held by a stored event. */
    sl_errand errand;
    sl_batch sounding; /* A marker that passes the steps that are held up. */
    struct sl_stage *stage;
    struct sl_queue_meter *meter;
    uint32_t profile_number; /* Of its track in a timeline. */
    uint64_t started[2];     /* When the latest timed action began, and the latest span. */
    _Atomic sl_status fault;
    uint64_t spared;     /* Steps up to this one came before the wait that brought the fault. */
    bool spoiled;        /* It has had a fault that may not pass, so it is not reused. */
    _Atomic bool jammed; /* The device refused even a marker, so the steps that it has may never be seen to end. */
    char message[SL_MESSAGE_BYTES];
} sl_queue;

sl_status sl_queue_create(const sl_context *context, sl_device *device, sl_queue **out);
/* Does not wait. Work that was submitted still runs. */
void sl_queue_destroy(sl_queue *queue);
/* The newest of all queues, in use or not. */
sl_queue *sl_queues(void);

/* Takes all the lists, or none. They were recorded for this queue's device. */
sl_status sl_queue_submit(sl_queue *queue, sl_list *const *lists, uint32_t count);
/* Gives the point after all that was submitted, and sees to it that the device reports it. */
sl_status sl_queue_mark(sl_queue *queue, sl_point *out);

/* Within the function of an SL_STEP_CALL: the queue that runs it. */
const sl_queue *sl_queue_calling(void);

/* The queues of this context start no step. sl_queues_pause sets it. */
extern const sl_context *_Atomic sl_paused_context;
/* Starts the steps that a pause has held up. */
void sl_queue_move(sl_queue *queue);

/* Whether it is held by an event, and has nothing on its device whose end will be reported. */
bool sl_queue_is_stalled(sl_queue *queue);
/* Has a queue that is held by a stored event look at it. Gives whether there was one. */
bool sl_queue_look_again(sl_queue *queue);
/* Drops the work of a queue that has been destroyed and is held by an event. */
void sl_queue_abandon(sl_queue *queue);

/* Gives the queue's fault, if any. A lost device stays lost; any other fault is forgotten here once the queue is
 * idle, so that it can be used again. */
sl_status sl_queue_take_fault(sl_queue *queue);
/* Fails in a child process for a queue of its parent. */
sl_status sl_queue_check_process(const sl_queue *queue);

/* Sets an event from the host. */
void sl_event_signal(sl_event *event);
/* The same with any status. A fault takes this thread's message, and stops the queues that wait for the event. */
void sl_event_conclude(sl_event *event, sl_status status);
