/* One run of a list, as a queue keeps it. */
#pragma once

#include "core/queue.h"

/* One run of one step. */
typedef struct sl_entry {
    struct sl_entry *next;
    sl_step *step;
    sl_event *event; /* The step's. For a use of a counted event, it is a reference to the event of one run. */
    sl_batch batch;
    bool on_device;             /* It ends when the device says so. Otherwise it ends with those before it. */
    sl_point followed;          /* It also ends no sooner than this, so that events are set in the order of causes. */
    struct sl_submission *ends; /* Set in a submission's last entry. */
} sl_entry;

typedef struct sl_submission {
    struct sl_submission *next;
    sl_list *list;
    sl_entry entries[];
} sl_submission;

/* Puts a submission for the list at the front of *chain. After a failure the chain is only to be discarded. */
sl_status sl_submission_prepare(sl_list *list, sl_submission **chain);
/* Puts the steps of a chain at the end of a queue, whose lock is held. */
void sl_submissions_enqueue(sl_queue *queue, sl_submission *chain);
void sl_submissions_discard(sl_submission *chain);
