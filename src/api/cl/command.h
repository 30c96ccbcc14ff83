/* Each enqueue begins a command, records its action, and finishes. Nothing is submitted unless all went well. */
#pragma once

#include "api/cl/handles.h"

typedef struct {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
    sl_list *list;
    /* For the entry point to fill in. */
    sl_action action;
    bool blocking;
    /* Both or neither. They run ahead of `list`: a new list, which the command takes over, and a recorded one. */
    sl_list *opening, *body;
} sl_cl_command;

/* Checks the queue and the wait list. */
cl_int sl_cl_begin(sl_cl_command *command, cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                   const cl_event *waits, cl_event *event);
/* `recorded` tells how recording went. */
cl_int sl_cl_finish(sl_cl_command *command, cl_int recorded);

/* Checks that the buffer belongs to the queue's context, and keeps it until the command has ended. */
cl_int sl_cl_use(sl_cl_command *command, cl_mem buffer);
/* The same for a range of it. */
cl_int sl_cl_use_range(sl_cl_command *command, cl_mem buffer, size_t offset, size_t size);
/* Checks the buffer's CL_MEM_HOST_* flags. */
cl_int sl_cl_check_host_access(cl_mem buffer, bool reads, bool writes);

cl_int sl_cl_check_map_flags(cl_map_flags flags);
/* Where a map shows the object's first byte. */
cl_int sl_cl_find_view(cl_mem memory, void **out);
/* As sl_cl_finish, for a map. If `planned` is no error, `show` is the copy that brings the view up to date. */
cl_int sl_cl_finish_map(sl_cl_command *command, cl_int planned, cl_mem memory, cl_map_flags flags, const sl_copy *show);

/* These check what the specification asks of any copy, fill or migration, and record it. */
cl_int sl_cl_record_copy(sl_cl_command *command, void *to, const void *from, size_t size);
/* `start` is what the client gave, an offset or the address, and must be a multiple of the pattern's size. */
cl_int sl_cl_record_fill(sl_cl_command *command, void *address, uintptr_t start, size_t size, const void *pattern,
                         size_t pattern_size);
cl_int sl_cl_record_migration(sl_cl_command *command, const void *address, size_t size, cl_mem_migration_flags flags);

/* Checks that the events are valid and of one context. `invalid` is the code for a bad handle. */
cl_int sl_cl_check_events(cl_uint count, const cl_event *events, cl_context context, cl_int invalid);
