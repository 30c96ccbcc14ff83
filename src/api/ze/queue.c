/* Command queues and fences. */
#include "api/ze/objects.h"
#include "base/memory.h"

struct _ze_fence_handle_t {
    ze_handle_t tables;
    ze_command_queue_handle_t queue;
    sl_event *event;
    sl_list *signal; /* Goes last in a submission. */
};

ze_result_t sl_ze_check_group(uint32_t ordinal) {
    return ordinal < SL_ZE_QUEUE_GROUPS
               ? ZE_RESULT_SUCCESS
               : sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "there is no queue group %u", ordinal);
}

ze_result_t sl_zeCommandQueueCreate(ze_context_handle_t context, ze_device_handle_t device,
                                    const ze_command_queue_desc_t *desc, ze_command_queue_handle_t *out) {
    SL_ZE_TRY(sl_ze_check_group(desc->ordinal));
    ze_command_queue_handle_t queue;
    sl_status status = SL_ZE_NEW(queue);
    if (status == SL_OK)
        status = sl_queue_create(context->core, device->core, &queue->core);
    if (status != SL_OK) {
        sl_free(queue);
        return sl_to_ze(status);
    }
    queue->core->stream->priority = (desc->priority == ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH) -
                                    (desc->priority == ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW);
    queue->device = device;
    queue->desc = *desc;
    queue->desc.pNext = NULL;
    *out = queue;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandQueueDestroy(ze_command_queue_handle_t queue) {
    sl_queue_destroy(queue->core);
    sl_free(queue);
    return ZE_RESULT_SUCCESS;
}

sl_status sl_ze_submit(ze_command_queue_handle_t queue, sl_list *const *lists, uint32_t count) {
    SL_TRY(sl_queue_submit(queue->core, lists, count));
    return sl_ze_is_synchronous(queue) ? sl_queue_wait(queue->core, SL_FOREVER) : SL_OK;
}

static ze_result_t check_list(ze_command_queue_handle_t queue, ze_command_list_handle_t list, uint32_t index) {
    if (!list)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "command list %u is null", index);
    if (list->queue || list->device != queue->device)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
                          "command list %u is immediate, or for another device", index);
    if (!list->closed)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "command list %u is not closed", index);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_check_lists(ze_command_queue_handle_t queue, uint32_t count, const ze_command_list_handle_t *lists) {
    for (uint32_t i = 0; i < count; i++)
        SL_ZE_TRY(check_list(queue, lists[i], i));
    return ZE_RESULT_SUCCESS;
}

sl_status sl_ze_execute(ze_command_queue_handle_t queue, sl_list *first, uint32_t count,
                        const ze_command_list_handle_t *lists, sl_list *last) {
    sl_list **cores = (sl_list **)sl_calloc((size_t)count + 2, sizeof(sl_list *));
    if (!cores)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a submission");
    uint32_t total = 0;
    if (first)
        cores[total++] = first;
    for (uint32_t i = 0; i < count; i++)
        cores[total++] = lists[i]->core;
    if (last)
        cores[total++] = last;
    sl_status status = sl_ze_submit(queue, cores, total);
    sl_free((void *)cores);
    return status;
}

/* Programs get away without zeFenceReset on Intel's driver, where a submission arms its fence. Left set, the fence
 * would let them read results too early. */
static sl_status execute_fenced(ze_fence_handle_t fence, uint32_t count, const ze_command_list_handle_t *lists) {
    bool was_set = fence->event->status == SL_OK;
    sl_event_reset(fence->event);
    sl_status status = sl_ze_execute(fence->queue, NULL, count, lists, fence->signal);
    if (status != SL_OK && was_set && fence->event->status == SL_NOT_READY)
        sl_event_signal(fence->event);
    return status;
}

ze_result_t sl_zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t queue, uint32_t count,
                                                 ze_command_list_handle_t *lists, ze_fence_handle_t fence) {
    SL_ZE_TRY(sl_ze_check_lists(queue, count, lists));
    if (fence && fence->queue != queue)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, "the fence belongs to another queue");
    return sl_to_ze(fence ? execute_fenced(fence, count, lists) : sl_ze_execute(queue, NULL, count, lists, NULL));
}

ze_result_t sl_zeCommandQueueSynchronize(ze_command_queue_handle_t queue, uint64_t timeout) {
    return sl_to_ze(sl_queue_wait(queue->core, timeout));
}

ze_result_t sl_zeCommandQueueGetOrdinal(ze_command_queue_handle_t queue, uint32_t *ordinal) {
    *ordinal = queue->desc.ordinal;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandQueueGetIndex(ze_command_queue_handle_t queue, uint32_t *index) {
    *index = queue->desc.index;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandQueueGetFlags(ze_command_queue_handle_t queue, ze_command_queue_flags_t *flags) {
    *flags = queue->desc.flags;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandQueueGetMode(ze_command_queue_handle_t queue, ze_command_queue_mode_t *mode) {
    *mode = queue->desc.mode;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandQueueGetPriority(ze_command_queue_handle_t queue, ze_command_queue_priority_t *priority) {
    *priority = queue->desc.priority;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeFenceDestroy(ze_fence_handle_t fence) {
    sl_list_release(fence->signal);
    sl_event_release(fence->event);
    sl_free(fence);
    return ZE_RESULT_SUCCESS;
}

static sl_status fence_init(ze_fence_handle_t fence, ze_command_queue_handle_t queue, bool signalled) {
    fence->queue = queue;
    SL_TRY(sl_event_create(false, &fence->event));
    if (signalled)
        sl_event_signal(fence->event);
    SL_TRY(sl_list_create(NULL, queue->device->core, false, &fence->signal));
    return sl_list_add(fence->signal, &(sl_action){0}, fence->event);
}

ze_result_t sl_zeFenceCreate(ze_command_queue_handle_t queue, const ze_fence_desc_t *desc, ze_fence_handle_t *out) {
    ze_fence_handle_t fence;
    SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(fence)));
    sl_status status = fence_init(fence, queue, desc->flags & ZE_FENCE_FLAG_SIGNALED);
    if (status == SL_OK)
        *out = fence;
    else
        sl_zeFenceDestroy(fence);
    return sl_to_ze(status);
}

ze_result_t sl_zeFenceHostSynchronize(ze_fence_handle_t fence, uint64_t timeout) {
    return sl_to_ze(sl_event_wait(fence->event, timeout));
}

ze_result_t sl_zeFenceQueryStatus(ze_fence_handle_t fence) {
    return sl_zeFenceHostSynchronize(fence, 0);
}

ze_result_t sl_zeFenceReset(ze_fence_handle_t fence) {
    sl_event_reset(fence->event);
    return ZE_RESULT_SUCCESS;
}
