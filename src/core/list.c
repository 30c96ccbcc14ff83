#include "core/list.h"

#include "base/memory.h"
#include "core/check/check.h"
#include "core/counted.h"
#include "core/profile.h"

/* How far back to look for a hold on the same object. A repeat that is missed costs only a little time. */
enum { RECENT_HOLDS = 16 };

sl_status sl_list_create(sl_context *context, sl_device *device, bool replayed, sl_list **out) {
    sl_list *list = sl_calloc(1, sizeof *list);
    if (!list)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a command list");
    *list = (sl_list){
        .refs = 1, .context = context, .device = device, .replayed = replayed, .profiled = context && sl_profiling()};
    *out = list;
    return SL_OK;
}

static void release_all(const sl_hold *hold) {
    for (; hold; hold = hold->next)
        hold->release(hold->object);
}

void sl_list_release(sl_list *list) {
    if (!list || !sl_unref(&list->refs))
        return;
    for (sl_step *step = list->first; step; step = step->next)
        if (step->replay)
            list->device->ops->forget(list->device, step->replay);
    release_all(list->objects);
    release_all(list->allocations);
    sl_arena_release(&list->arena);
    sl_free(list);
}

sl_status sl_list_alloc(sl_list *list, size_t size, void **out) {
    *out = sl_arena_alloc(&list->arena, 1, size);
    return *out ? SL_OK : sl_fail(SL_NO_HOST_MEMORY, "out of memory while recording a command");
}

static sl_status hold_in(sl_list *list, sl_hold **chain, void *object, sl_refs *refs, void (*release)(void *)) {
    sl_hold *hold = *chain;
    for (int i = 0; hold && i < RECENT_HOLDS; i++, hold = hold->next)
        if (hold->object == object)
            return SL_OK;
    SL_TRY(sl_list_alloc(list, sizeof *hold, (void **)&hold));
    *hold = (sl_hold){*chain, release, object};
    *chain = hold;
    sl_ref(refs);
    return SL_OK;
}

sl_status sl_list_hold(sl_list *list, void *object, sl_refs *refs, void (*release)(void *object)) {
    return hold_in(list, &list->objects, object, refs, release);
}

static void release_event(void *event) {
    sl_event_release(event);
}

sl_status sl_list_hold_event(sl_list *list, sl_event *event) {
    return sl_list_hold(list, event, &event->refs, release_event);
}

static void release_allocation(void *allocation) {
    sl_allocation_release(allocation);
}

sl_status sl_list_hold_allocation(sl_list *list, sl_allocation *allocation) {
    return hold_in(list, &list->allocations, allocation, &allocation->refs, release_allocation);
}

void sl_list_drop_allocations(sl_list *list, const sl_hold *mark) {
    for (; list->allocations != mark; list->allocations = list->allocations->next)
        sl_allocation_release(list->allocations->object);
}

static void end_uses(const sl_hold *hold, const sl_hold *end) {
    for (; hold != end; hold = hold->next)
        sl_allocation_end_use(hold->object);
}

sl_status sl_list_begin_use(sl_list *list) {
    for (const sl_hold *hold = list->allocations; hold; hold = hold->next) {
        sl_allocation *allocation = hold->object;
        if (!sl_allocation_begin_use(allocation)) {
            end_uses(list->allocations, hold);
            if (sl_checking)
                sl_report_misuse(SL_FOUND_USE_AFTER_FREE, NULL, -1,
                                 "a list is submitted that uses an allocation of %zu bytes, which has been freed",
                                 allocation->memory.size);
            return sl_fail(SL_INVALID, "the command list uses the allocation at %p, which has been freed",
                           allocation->memory.address);
        }
    }
    if (sl_checking)
        sl_check_submitted(list);
    sl_ref(&list->refs);
    return SL_OK;
}

void sl_list_end_use(sl_list *list) {
    end_uses(list->allocations, NULL);
    sl_list_release(list);
}

sl_status sl_list_add_step(sl_list *list, sl_step_kind kind) {
    sl_step *step;
    SL_TRY(sl_list_alloc(list, sizeof *step, (void **)&step));
    step->kind = kind;
    *(list->last ? &list->last->next : &list->first) = step;
    list->last = step;
    list->step_count++;
    return SL_OK;
}

/* Makes the last step a batch that can take more commands. */
static sl_status open_batch(sl_list *list) {
    bool open = list->last && list->last->kind == SL_STEP_RUN && !list->last->observed;
    return open ? SL_OK : sl_list_add_step(list, SL_STEP_RUN);
}

sl_status sl_list_observe(sl_list *list) {
    if (list->last && list->last->observed)
        return SL_OK;
    SL_TRY(open_batch(list));
    list->last->observed = true;
    return SL_OK;
}

static sl_status hold_step_event(sl_list *list, sl_event *event) {
    list->has_uses |= event->kind == SL_EVENT_USE;
    return sl_list_hold_event(list, event);
}

static sl_status add_wait(sl_list *list, sl_event *event) {
    SL_TRY(hold_step_event(list, event));
    if (event->storage) /* Earlier commands may change its word, so the wait begins when they have ended. */
        SL_TRY(sl_list_observe(list));
    SL_TRY(sl_list_add_step(list, SL_STEP_WAIT));
    list->last->event = event;
    return SL_OK;
}

sl_status sl_list_wait(sl_list *list, sl_event *event) {
    if (event->kind != SL_EVENT_COUNTED)
        return add_wait(list, event);
    sl_event *use = sl_event_use(event);
    sl_status status = use == event ? SL_OK : add_wait(list, use);
    sl_event_release(use);
    return status;
}

static sl_status add_call(sl_list *list, const sl_action *action) {
    SL_TRY(sl_list_observe(list));
    SL_TRY(sl_list_add_step(list, action->is_errand ? SL_STEP_ERRAND : SL_STEP_CALL));
    list->last->call = action->call;
    list->last->data = action->data;
    return SL_OK;
}

static sl_status add_together(sl_list *list, const sl_action *action, bool timed) {
    /* Times must cover this action alone. */
    SL_TRY(timed ? sl_list_add_step(list, SL_STEP_RUN) : open_batch(list));
    sl_step *step = list->last;
    step->timed = timed;
    if (!action->commands)
        return SL_OK;
    if (step->commands)
        step->last_command->next = action->commands;
    else
        step->commands = action->commands;
    step->last_command = action->last_command;
    return SL_OK;
}

static bool has_late_launch(const sl_action *action) {
    const sl_command *command = action->commands;
    while (command && !sl_is_late(command))
        command = command->next;
    return command != NULL;
}

/* Gives each command a step whose end is reported. */
static sl_status add_apart(sl_list *list, const sl_action *action, bool timed) {
    if (has_late_launch(action))
        SL_TRY(sl_list_observe(list));
    for (sl_command *command = action->commands, *next; command; command = next) {
        next = (sl_command *)command->next;
        command->next = NULL;
        SL_TRY(sl_list_add_step(list, SL_STEP_RUN));
        *list->last = (sl_step){.kind = SL_STEP_RUN,
                                .observed = true,
                                .timed = timed || list->profiled,
                                .profiled = list->profiled,
                                .continues = command != action->commands,
                                .commands = command,
                                .last_command = command};
    }
    return SL_OK;
}

sl_status sl_list_add_use(sl_list *list, const sl_action *action, sl_event *use, sl_event *counted) {
    if (use)
        SL_TRY(hold_step_event(list, use));
    if (counted)
        SL_TRY(sl_list_hold_event(list, counted));
    if (action->call)
        SL_TRY(add_call(list, action));
    if (!action->commands && !use)
        return SL_OK;
    bool apart = (list->profiled && action->commands) || has_late_launch(action);
    SL_TRY((apart ? add_apart : add_together)(list, action, use && use->timed));
    list->last->event = use;
    list->last->counted = counted;
    list->last->observed |= use != NULL;
    return SL_OK;
}

sl_status sl_list_add(sl_list *list, const sl_action *action, sl_event *signal) {
    if (!signal || signal->kind != SL_EVENT_COUNTED)
        return sl_list_add_use(list, action, signal, NULL);
    sl_event *use;
    SL_TRY(sl_use_create(signal, &use));
    sl_status status = sl_list_add_use(list, action, use, signal);
    /* Waits may be recorded before the list first runs. Any other list is submitted at once, and may be refused. */
    if (status == SL_OK && list->replayed)
        sl_event_redirect(signal, use);
    sl_event_release(use);
    return status;
}

sl_status sl_list_open_span(sl_list *list, const sl_event *signal) {
    if (!signal || !signal->timed)
        return SL_OK;
    SL_TRY(sl_list_add_step(list, SL_STEP_RUN));
    list->last->observed = list->last->timed = list->last->spans = true;
    return SL_OK;
}

sl_status sl_list_close_span(sl_list *list, sl_event *signal) {
    SL_TRY(sl_list_add(list, &(sl_action){0}, signal));
    if (signal)
        list->last->continues = list->last->spans = true;
    return SL_OK;
}

sl_status sl_list_command(sl_list *list, const sl_command *command, sl_action *action) {
    sl_command *copy;
    SL_TRY(sl_list_alloc(list, sizeof *copy, (void **)&copy));
    *copy = *command;
    copy->next = NULL;
    if (action->commands)
        action->last_command->next = copy;
    else
        action->commands = copy;
    action->last_command = copy;
    return SL_OK;
}
