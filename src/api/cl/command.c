#include "api/cl/command.h"

#include "core/check/check.h"
#include "core/wait.h"

cl_int sl_cl_begin(sl_cl_command *command, cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                   const cl_event *waits, cl_event *event) {
    *command = (sl_cl_command){.queue = queue, .type = type, .wait_count = wait_count, .waits = waits, .event = event};
    SL_CL_CHECK(queue);
    SL_CL_REQUIRE(!wait_count == !waits, CL_INVALID_EVENT_WAIT_LIST, "the wait list and its length disagree");
    SL_CL_TRY(sl_cl_check_events(wait_count, waits, queue->context, CL_INVALID_EVENT_WAIT_LIST));
    command->list = queue->recording;
    if (command->list)
        return CL_SUCCESS;
    return sl_to_cl(sl_list_create(queue->context->core, queue->device->core, false, &command->list));
}

/* Gives their count. */
static uint32_t lists_of(const sl_cl_command *command, sl_list *lists[SL_MAX_ORDERED_LISTS]) {
    lists[0] = command->body ? command->opening : command->list;
    lists[1] = command->body;
    lists[2] = command->list;
    return command->body ? 3 : 1;
}

/* `done` may be null. */
static sl_status add_action(const sl_cl_command *command, sl_event *done) {
    if (!command->body)
        return sl_list_add(command->list, &command->action, done);
    SL_TRY(sl_list_open_span(command->opening, done));
    return sl_list_close_span(command->list, done);
}

static sl_status submit_in_order(const sl_cl_command *command, sl_event *done) {
    sl_queue *queue = command->queue->core;
    sl_list *lists[SL_MAX_ORDERED_LISTS];
    uint32_t count = lists_of(command, lists);
    for (cl_uint i = 0; i < command->wait_count; i++)
        if (command->waits[i]->core->status != SL_OK)
            SL_TRY(sl_list_wait(lists[0], command->waits[i]->core));
    SL_TRY(add_action(command, done));
    /* A failed event ends the commands that were behind it in the queue, and spares those that come later. */
    sl_status status;
    while ((status = sl_queue_submit(queue, lists, count)) == SL_ABORTED) {
        status = sl_queue_wait(queue, SL_FOREVER);
        if (status != SL_OK && status != SL_ABORTED)
            break;
    }
    return status;
}

static sl_status submit_out_of_order(const sl_cl_command *command, sl_event *done) {
    sl_event **waits;
    SL_TRY(sl_list_alloc(command->list, command->wait_count * sizeof *waits, (void **)&waits));
    for (cl_uint i = 0; i < command->wait_count; i++)
        waits[i] = command->waits[i]->core;
    bool is_barrier = command->type == CL_COMMAND_BARRIER;
    bool after_all = !command->wait_count && (is_barrier || command->type == CL_COMMAND_MARKER);
    SL_TRY(add_action(command, done));
    sl_list *lists[SL_MAX_ORDERED_LISTS];
    uint32_t count = lists_of(command, lists);
    return sl_unordered_submit(&command->queue->unordered, command->queue->core, lists, count,
                               &(sl_order){waits, command->wait_count, after_all, is_barrier, done});
}

static cl_int commit(const sl_cl_command *command, cl_event *event) {
    cl_command_queue queue = command->queue;
    bool in_order = !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (in_order && !command->event && !command->blocking)
        return sl_to_cl(submit_in_order(command, NULL));
    SL_CL_TRY(sl_cl_event_create(queue->context, queue, command->type, event));
    if (!in_order)
        SL_CL_TRY(sl_cl_hold(command->list, queue));
    sl_event *done = (*event)->core;
    SL_CL_TRY(sl_to_cl(in_order ? submit_in_order(command, done) : submit_out_of_order(command, done)));
    return sl_to_cl(command->blocking ? sl_event_wait(done, SL_FOREVER) : SL_OK);
}

cl_int sl_cl_finish(sl_cl_command *command, cl_int recorded) {
    if (command->queue->recording)
        return recorded ? recorded : sl_to_cl(sl_list_add(command->list, &command->action, NULL));
    cl_event event = NULL;
    cl_int code = recorded ? recorded : commit(command, &event);
    sl_list_release(command->opening);
    sl_list_release(command->list);
    if (code == CL_SUCCESS && command->event)
        *command->event = event;
    else
        sl_cl_drop(event);
    return code ? sl_cl_tell(command->queue->context, code) : code;
}

cl_int sl_cl_use(sl_cl_command *command, cl_mem buffer) {
    SL_CL_CHECK(buffer);
    SL_CL_REQUIRE(buffer->context == command->queue->context, CL_INVALID_CONTEXT,
                  "the buffer and the queue belong to different contexts");
    return sl_cl_hold(command->list, buffer);
}

cl_int sl_cl_use_range(sl_cl_command *command, cl_mem buffer, size_t offset, size_t size) {
    SL_CL_TRY(sl_cl_use(command, buffer));
    SL_CL_REQUIRE(!buffer->image, CL_INVALID_MEM_OBJECT, "the command takes a buffer, not an image");
    bool fits = offset <= buffer->size && size <= buffer->size - offset;
    if (!fits && sl_checking)
        sl_report_misuse(SL_FOUND_OUT_OF_BOUNDS, NULL, -1,
                         "a copy, a fill or a map takes %zu bytes at offset %zu of a buffer of %zu bytes", size, offset,
                         buffer->size);
    SL_CL_REQUIRE(fits, CL_INVALID_VALUE, "%zu bytes at offset %zu do not fit in a buffer of %zu", size, offset,
                  buffer->size);
    return CL_SUCCESS;
}

cl_int sl_cl_check_host_access(cl_mem buffer, bool reads, bool writes) {
    SL_CL_REQUIRE(!reads || !(buffer->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
                  "the buffer's flags forbid the host to read it");
    SL_CL_REQUIRE(!writes || !(buffer->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
                  "the buffer's flags forbid the host to write it");
    return CL_SUCCESS;
}
