#include "core/script.h"

#include "base/memory.h"
#include "core/counted.h"

static void replace(sl_event **slot, sl_event *event) {
    sl_event *before = *slot;
    *slot = event ? sl_event_share(event) : NULL;
    sl_event_release(before);
}

void sl_line_set_wait(sl_line *line, uint32_t index, sl_event *event) {
    sl_event *use = event ? sl_event_use(event) : NULL;
    replace(&line->waits[index], use && use->kind != SL_EVENT_COUNTED ? use : NULL);
    sl_event_release(use);
}

/* A line keeps its use where it can, so that the waits that were recorded for it still concern this command. */
sl_status sl_line_set_signal(sl_line *line, sl_event *event) {
    sl_event *counted = event && event->kind == SL_EVENT_COUNTED ? event : NULL;
    if (!counted) {
        replace(&line->signal, event);
    } else if (!line->counted || line->counted->timed != counted->timed) {
        sl_event *use;
        SL_TRY(sl_use_create(counted, &use));
        sl_event_release(line->signal);
        line->signal = use;
    }
    replace(&line->counted, counted);
    if (counted)
        sl_event_redirect(counted, line->signal);
    return SL_OK;
}

static void release_kernel(sl_line *line) {
    if (line->kernel.module)
        sl_kernel_release(&line->kernel);
}

sl_status sl_line_set_kernel(sl_line *line, const sl_kernel *kernel) {
    sl_kernel copy;
    SL_TRY(sl_kernel_init(&copy, kernel->module, kernel->info));
    sl_kernel_copy_args(&copy, kernel);
    release_kernel(line);
    line->kernel = copy;
    return SL_OK;
}

static void release_line(sl_line *line) {
    for (uint32_t i = 0; i < line->wait_count; i++)
        sl_event_release(line->waits[i]);
    sl_free((void *)line->waits);
    sl_event_release(line->signal);
    sl_event_release(line->counted);
    release_kernel(line);
    sl_list_release(line->owner);
}

void sl_script_cut(sl_script *script, uint32_t count) {
    while (script->count > count)
        release_line(&script->lines[--script->count]);
    if (!count) {
        sl_free(script->lines);
        *script = (sl_script){0};
    }
}

static sl_status make_room(sl_script *script) {
    if (script->count < script->capacity)
        return SL_OK;
    uint32_t capacity = 2 * script->capacity + 8;
    sl_line *lines = sl_realloc(script->lines, capacity, sizeof *lines);
    if (!lines)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while recording a command");
    script->lines = lines;
    script->capacity = capacity;
    return SL_OK;
}

static sl_status line_init(sl_line *line, uint32_t wait_count, const sl_kernel *kernel, const sl_range *range) {
    line->waits = wait_count ? (sl_event **)sl_calloc(wait_count, sizeof *line->waits) : NULL;
    if (wait_count && !line->waits)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory while recording a command");
    line->wait_count = wait_count;
    if (!kernel)
        return SL_OK;
    line->range = *range;
    return sl_line_set_kernel(line, kernel);
}

sl_status sl_script_add(sl_script *script, sl_list *owner, const sl_action *action, uint32_t wait_count,
                        const sl_kernel *kernel, const sl_range *range) {
    SL_TRY(make_room(script));
    sl_line *line = &script->lines[script->count];
    *line = (sl_line){.owner = owner, .action = *action};
    sl_ref(&owner->refs);
    sl_status status = line_init(line, wait_count, kernel, range);
    if (status == SL_OK)
        script->count++;
    else
        release_line(line);
    return status;
}

sl_status sl_script_copy(sl_script *script, const sl_script *from) {
    for (uint32_t i = 0; i < from->count; i++) {
        const sl_line *source = &from->lines[i];
        SL_TRY(sl_script_add(script, source->owner, &source->action, source->wait_count,
                             source->kernel.module ? &source->kernel : NULL, &source->range));
        sl_line *line = &script->lines[script->count - 1];
        replace(&line->signal, source->signal);
        replace(&line->counted, source->counted);
        for (uint32_t w = 0; w < line->wait_count; w++)
            replace(&line->waits[w], source->waits[w]);
    }
    return SL_OK;
}

static bool holds_address(const sl_list *list, const void *address) {
    for (const sl_hold *hold = list->allocations; hold; hold = hold->next) {
        const sl_memory *memory = &((const sl_allocation *)hold->object)->memory;
        if ((uintptr_t)address - (uintptr_t)memory->address < memory->size)
            return true;
    }
    return false;
}

/* Recorded afresh, a pointer to freed memory would pass for one to the application's own. */
static sl_status check_old_args(const sl_line *line) {
    for (uint32_t i = 0; i < line->kernel.info->arg_count; i++) {
        const void *address = line->new_args >> i % 64 & 1 ? NULL : sl_kernel_pointer(&line->kernel, i);
        if (address && holds_address(line->owner, address) && !sl_context_find(line->owner->context, address))
            return sl_fail(SL_INVALID, "argument %u of %s still points to memory that has been freed", i,
                           line->kernel.info->name);
    }
    return SL_OK;
}

static sl_status record_afresh(sl_line *line) {
    SL_TRY(check_old_args(line));
    sl_list *owner;
    sl_action action = {0};
    SL_TRY(sl_list_create(line->owner->context, line->owner->device, false, &owner));
    sl_status status = sl_record_launch(owner, &line->kernel, &line->range, &action);
    sl_list_release(status == SL_OK ? line->owner : owner);
    SL_TRY(status);
    line->owner = owner;
    line->action = action;
    line->stale = false;
    line->new_args = 0;
    return SL_OK;
}

static void release_owner(void *list) {
    sl_list_release(list);
}

static sl_status write_line(const sl_line *line, sl_list *list) {
    SL_TRY(sl_list_hold(list, line->owner, &line->owner->refs, release_owner));
    for (const sl_hold *hold = line->owner->allocations; hold; hold = hold->next)
        SL_TRY(sl_list_hold_allocation(list, hold->object));
    for (uint32_t i = 0; i < line->wait_count; i++)
        if (line->waits[i])
            SL_TRY(sl_list_wait(list, line->waits[i]));
    /* A list links commands to each other, so it needs copies. */
    sl_action action = line->action;
    action.commands = action.last_command = NULL;
    for (const sl_command *command = line->action.commands; command; command = command->next)
        SL_TRY(sl_list_command(list, command, &action));
    return sl_list_add_use(list, &action, line->signal, line->counted);
}

sl_status sl_script_write(sl_script *script, sl_list *list) {
    for (uint32_t i = 0; i < script->count; i++) {
        if (script->lines[i].stale)
            SL_TRY(record_afresh(&script->lines[i]));
        SL_TRY(write_line(&script->lines[i], list));
    }
    return SL_OK;
}
