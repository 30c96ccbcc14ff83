/* A list is what a queue takes: steps in order, and a hold on all that they use. Once submitted it does not change,
 * and may be submitted again any number of times. */
#pragma once

#include "core/context.h"
#include "core/event.h"

typedef enum {
    SL_STEP_WAIT,   /* Holds the queue until `event` is set. */
    SL_STEP_RUN,    /* Gives `commands` to the device as one batch, and sets `event` at their end. */
    SL_STEP_CALL,   /* Runs `call` on the host, once all earlier steps have ended. */
    SL_STEP_ERRAND, /* The same on the thread for errands, with no lock held. */
} sl_step_kind;

/* Unless it is an errand, it runs under its queue's lock, so it must be brief and may use no queue. */
typedef void sl_host_call(void *data);

typedef struct sl_step {
    struct sl_step *next;
    sl_step_kind kind;
    bool observed, timed; /* As in sl_batch. */
    bool continues;       /* Its action, whose times the event gets, began in an earlier step. */
    bool spans;           /* It opens or closes a span. */
    bool profiled;        /* It is timed, and has one command. */
    sl_event *event;
    sl_event *counted; /* Null, or the counted event that stands for `event` from each submission on. */
    sl_command *commands, *last_command; /* A late launch is alone in its step. */
    struct sl_probe *probe;              /* See core/meter.h. */
    void *_Atomic replay;
    sl_host_call *call;
    void *data;
} sl_step;

typedef struct sl_hold {
    struct sl_hold *next;
    void (*release)(void *object);
    void *object;
} sl_hold;

typedef struct {
    sl_refs refs;
    sl_context *context; /* Used only while recording. */
    sl_device *device;
    bool replayed; /* It is likely to run many times. If it is not, it sets a counted event only once. */
    bool profiled; /* See core/profile.h. A list without a context is the driver's own, and never is. */
    bool is_copy;  /* Of another, for one run. See core/meter.h. */
    bool has_uses; /* Of counted events. */
    sl_arena arena;
    sl_step *first, *last;
    uint32_t step_count;
    sl_hold *objects, *allocations;
} sl_list;

/* One operation that is checked and stored in a list's memory, but not yet among its steps. Any part may be null. */
typedef struct {
    sl_host_call *call; /* Runs first. */
    void *data;
    bool is_errand;
    sl_command *commands, *last_command;
} sl_action;

sl_status sl_list_create(sl_context *context, sl_device *device, bool replayed, sl_list **out);
void sl_list_release(sl_list *list);

/* Makes list->last a new step that is otherwise zero. */
sl_status sl_list_add_step(sl_list *list, sl_step_kind kind);
sl_status sl_list_wait(sl_list *list, sl_event *event);
/* `signal` may be null. */
sl_status sl_list_add(sl_list *list, const sl_action *action, sl_event *signal);
/* The same with a use that exists, or any other event that is not counted. `counted` is as in sl_step. */
sl_status sl_list_add_use(sl_list *list, const sl_action *action, sl_event *use, sl_event *counted);
/* Lists that are submitted together may form a span, with one event for it all: the first opens it, and the last closes
 * it. `signal` is the same for both, and may be null. */
sl_status sl_list_open_span(sl_list *list, const sl_event *signal);
sl_status sl_list_close_span(sl_list *list, sl_event *signal);
/* Has the device report the end of the steps so far without being asked. */
sl_status sl_list_observe(sl_list *list);

/* Zeroed memory that lasts as long as the list. */
sl_status sl_list_alloc(sl_list *list, size_t size, void **out);
/* Adds a copy of a command to an action. */
sl_status sl_list_command(sl_list *list, const sl_command *command, sl_action *action);

/* Each takes a reference until the list goes. */
sl_status sl_list_hold(sl_list *list, void *object, sl_refs *refs, void (*release)(void *object));
sl_status sl_list_hold_event(sl_list *list, sl_event *event);
sl_status sl_list_hold_allocation(sl_list *list, sl_allocation *allocation);
/* Lets go of the allocations held since list->allocations was `mark`. */
void sl_list_drop_allocations(sl_list *list, const sl_hold *mark);

/* Keep the list and its memory alive for one submission. */
sl_status sl_list_begin_use(sl_list *list);
void sl_list_end_use(sl_list *list);
