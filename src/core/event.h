/* An event is a flag that the host or a queue sets and resets. While the command that will set it is with a device,
 * it is also a point on that queue's counter, which other work on the same kind of device can follow. Setting an event
 * from the host and waiting for one move queues along, so those two are in core/queue.h and core/wait.h. */
#pragma once

#include "base/thread.h"
#include "core/device.h"

/* The moment when a queue has finished its first `number` steps. */
typedef struct {
    struct sl_queue *queue;
    uint64_t number;
} sl_point;

typedef struct {
    uint64_t start, end;
} sl_interval;

/* A queue that has come to a wait, or a listener. */
typedef struct sl_waiter {
    struct sl_waiter *next;
    /* Makes this a listener, for which the function runs in place of the queue, with no lock held. It must not block.
     * A listener's queue may be null. */
    void (*heard)(struct sl_waiter *waiter);
    struct sl_queue *queue;
    const sl_device_ops *follows; /* Of the devices whose points it can follow, or null. */
    bool urgent;                  /* It goes on before the others that the event releases. */
    /* What lets it go on: the event's status, or SL_OK and a point to follow. */
    sl_status status;
    sl_point point;
    _Atomic bool parked; /* Until an event lets it go on, which is a moment before it does. */
} sl_waiter;

/* The state of a stored event, in memory that kernels, the application or other processes may change too. */
typedef struct {
    _Atomic uint64_t *word;
    uint64_t goal;      /* The event is set while the word is at least this. A reset makes the word zero. */
    uint64_t increment; /* Setting the event adds this to the word. If it is zero, that stores the goal instead. */
    sl_interval *times; /* Optional: where the event keeps its times. */
    /* Optional. What keeps the memory there, which the event releases when it goes. */
    void *keeper;
    void (*release)(void *keeper);
} sl_storage;

/* Has a value stored in a word when an event is set, or goes without having been set. */
typedef struct sl_mirror {
    struct sl_mirror *next;
    _Atomic uint64_t *word;
    uint64_t value;
    void (*done)(struct sl_mirror *mirror); /* Runs after that, perhaps under the event's lock. */
} sl_mirror;

/* See core/counted.h for the last two. */
typedef enum { SL_EVENT_FLAG, SL_EVENT_COUNTED, SL_EVENT_USE } sl_event_kind;

typedef struct sl_event {
    sl_refs refs;
    sl_event_kind kind;
    bool timed;
    _Atomic bool has_run;      /* Of a use. */
    const sl_storage *storage; /* Null unless it is a stored event. */
    _Atomic sl_status status;  /* SL_NOT_READY until it is set. For a stored event, only a fault here counts. */
    sl_bell bell;
    pthread_mutex_t lock; /* Guards the rest. It is taken after a queue's lock. */
    sl_point promise;
    const sl_device *promiser;
    sl_waiter *waiters;
    sl_interval times;
    char *message;           /* Of a fault. */
    struct sl_event *latest; /* That it stands for, or null. */
    sl_mirror *mirrors;
} sl_event;

/* A timed event records when its command ran. */
sl_status sl_event_create(bool timed, sl_event **out);
/* Takes over the storage's keeper, also if it fails. */
sl_status sl_event_create_stored(bool timed, const sl_storage *storage, sl_event **out);
/* Gives the event, with one more reference. */
sl_event *sl_event_share(sl_event *event);
void sl_event_release(sl_event *event);
bool sl_event_is_set(const sl_event *event);
/* The event is not a stored one. */
void sl_event_mirror(sl_event *event, sl_mirror *mirror);
void sl_event_reset(sl_event *event);
sl_interval sl_event_times(sl_event *event);
/* Its status, with the message of a fault recorded for this thread. */
sl_status sl_event_status(sl_event *event);
/* The queue is null if no device has the command yet. */
sl_point sl_event_point(sl_event *event);

/* The rest is for queues and listeners. */

/* Gives true and fills in the waiter if it can go on now. Otherwise the event keeps it. */
bool sl_event_pass(sl_event *event, sl_waiter *waiter);
/* Both give false if the waiter has been woken already. The second takes it back. */
bool sl_event_keeps(sl_event *event, const sl_waiter *waiter);
bool sl_event_withdraw(sl_event *event, const sl_waiter *waiter);
/* These three move the waiters that can go on to the front of *woken. */
void sl_event_look_again(sl_event *event, sl_waiter **woken);
void sl_event_promise(sl_event *event, const sl_device *device, sl_point point, sl_waiter **woken);
/* `point` is where this happens, or zero on the host. `message` goes with a fault. */
void sl_event_finish(sl_event *event, sl_point point, sl_interval times, sl_status status, const char *message,
                     sl_waiter **woken);
