/* A script is a list that can be changed. It keeps each action apart, with the events around it, and writes a new list
 * from them on request. Lists that it has written stay as they are. */
#pragma once

#include "core/kernel.h"

typedef struct {
    sl_list *owner; /* Of the action's memory, and of the holds that it needs. It has no steps. */
    sl_action action;
    sl_event **waits; /* Some may be null. */
    uint32_t wait_count;
    sl_event *signal, *counted; /* As for sl_list_add_use. */
    /* The kernel has a module only if the action is a launch that can be changed. Whoever changes one of the two sets
     * `stale`. */
    sl_kernel kernel;
    sl_range range;
    bool stale;
    uint64_t new_args; /* Bit i % 64 tells that argument i has been set since the action was recorded. */
} sl_line;

/* A zeroed script is empty. */
typedef struct {
    sl_line *lines;
    uint32_t count, capacity;
} sl_script;

/* Adds a line without events, which takes a reference to `owner`. `kernel` and `range` are null, or what the action
 * was recorded from. */
sl_status sl_script_add(sl_script *script, sl_list *owner, const sl_action *action, uint32_t wait_count,
                        const sl_kernel *kernel, const sl_range *range);
/* Drops all but the first lines. With a count of zero, that frees all of the script's memory. */
void sl_script_cut(sl_script *script, uint32_t count);
/* Adds copies of another script's lines, none of which is stale. */
sl_status sl_script_copy(sl_script *script, const sl_script *from);
/* Adds all actions to a list, and first records stale launches afresh. */
sl_status sl_script_write(sl_script *script, sl_list *list);

/* The event may be null in these two. */
void sl_line_set_wait(sl_line *line, uint32_t index, sl_event *event);
sl_status sl_line_set_signal(sl_line *line, sl_event *event);
/* Takes a copy of the kernel, with its arguments. */
sl_status sl_line_set_kernel(sl_line *line, const sl_kernel *kernel);
