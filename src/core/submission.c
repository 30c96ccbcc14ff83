#include "core/submission.h"

#include "base/memory.h"
#include "core/counted.h"
#include "core/profile.h"

/* A run of unobserved steps is cut at this length, so that their lists are freed while they are in the cache. */
enum { MAX_UNOBSERVED = 16 };

static bool has_use(const sl_step *step) {
    return step->event && step->event->kind == SL_EVENT_USE;
}

/* Nothing may fail once steps are enqueued, so the events that the run might need are made beforehand. */
static sl_status make_fresh_events(sl_submission *submission) {
    sl_entry *entry = submission->entries;
    for (const sl_step *step = submission->list->first; step; step = step->next, entry++)
        if (step->kind == SL_STEP_RUN && has_use(step))
            SL_TRY(sl_event_create(step->event->timed, &entry->event));
    return SL_OK;
}

sl_status sl_submission_prepare(sl_list *list, sl_submission **chain) {
    if (!list->step_count)
        return SL_OK;
    SL_TRY(sl_list_begin_use(list));
    sl_submission *submission = sl_calloc(1, sizeof *submission + list->step_count * sizeof(sl_entry));
    if (!submission) {
        sl_list_end_use(list);
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a submission");
    }
    submission->list = list;
    submission->next = *chain;
    *chain = submission;
    return list->has_uses && list->replayed ? make_fresh_events(submission) : SL_OK;
}

static sl_event *event_of_run(const sl_step *step, sl_event *fresh) {
    if (step->kind == SL_STEP_WAIT)
        return sl_event_latest(step->event);
    sl_event *run = sl_use_begin_run(step->event, fresh);
    if (step->counted)
        sl_event_redirect(step->counted, step->event);
    return run;
}

static void enqueue_step(sl_queue *queue, sl_entry *entry, sl_step *step, bool replayed) {
    entry->step = step;
    entry->event = has_use(step) ? event_of_run(step, entry->event) : step->event;
    entry->batch.number = ++queue->submitted;
    if (step->kind == SL_STEP_RUN) {
        entry->batch.commands = step->commands;
        entry->batch.timed = step->timed;
        entry->batch.observed = step->observed || queue->submitted - queue->observed >= MAX_UNOBSERVED;
        entry->batch.replay = replayed && step->commands && !sl_is_late(step->commands) ? &step->replay : NULL;
    }
    if (entry->batch.observed) {
        queue->observed = queue->submitted;
        if (step->profiled)
            sl_profile_begin(queue, step);
    }
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = entry;
    queue->newest = entry;
    if (!queue->unsent)
        queue->unsent = entry;
}

void sl_submissions_enqueue(sl_queue *queue, sl_submission *chain) {
    for (; chain; chain = chain->next) {
        sl_entry *entry = chain->entries;
        for (sl_step *step = chain->list->first; step; step = step->next)
            enqueue_step(queue, entry++, step, chain->list->replayed && !chain->list->is_copy);
        queue->newest->ends = chain;
    }
}

static void release_runs(const sl_submission *submission) {
    const sl_entry *entry = submission->entries;
    for (const sl_step *step = submission->list->first; step; step = step->next, entry++)
        if (has_use(step))
            sl_event_release(entry->event);
}

void sl_submissions_discard(sl_submission *chain) {
    while (chain) {
        sl_submission *next = chain->next;
        if (chain->list->has_uses)
            release_runs(chain);
        sl_list_end_use(chain->list);
        sl_free(chain);
        chain = next;
    }
}
