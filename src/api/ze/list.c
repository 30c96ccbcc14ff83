/* The life of a command list. What goes into one is in append.c. */
#include "api/ze/append.h"
#include "base/memory.h"

void sl_ze_describe_commands(void *chain) {
    ze_mutable_command_list_exp_properties_t *changes =
        sl_ze_chained(chain, ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES);
    if (changes) /* All that come before the flag for an NPU's graphs. */
        SL_ZE_SET(changes, .mutableCommandFlags = ZE_MUTABLE_COMMAND_EXP_FLAG_GRAPH_ARGUMENTS - 1);
    ze_event_query_kernel_timestamps_ext_properties_t *timestamps =
        sl_ze_chained(chain, ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_PROPERTIES);
    if (timestamps)
        timestamps->flags =
            ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_KERNEL | ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_SYNCHRONIZED;
    ze_scheduling_hint_exp_properties_t *hints = sl_ze_chained(chain, ZE_STRUCTURE_TYPE_SCHEDULING_HINT_EXP_PROPERTIES);
    if (hints)
        hints->schedulingHintFlags = 0;
}

ze_result_t sl_zeCommandListDestroy(ze_command_list_handle_t list) {
    if (list->queue)
        sl_zeCommandQueueDestroy(list->queue);
    sl_list_release(list->core);
    sl_script_cut(&list->script, 0);
    sl_free(list);
    return ZE_RESULT_SUCCESS;
}

/* Gives a regular list new steps: those of its script, or none. Submissions that are under way keep the old ones. */
static ze_result_t renew(ze_command_list_handle_t list) {
    sl_list *fresh;
    SL_ZE_TRY(sl_to_ze(sl_list_create(list->context->core, list->device->core, true, &fresh)));
    sl_status status = sl_script_write(&list->script, fresh);
    sl_list_release(status == SL_OK ? list->core : fresh);
    if (status == SL_OK)
        list->core = fresh;
    return sl_to_ze(status);
}

static ze_result_t new_list(ze_context_handle_t context, ze_device_handle_t device, ze_command_list_handle_t *out) {
    SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(*out)));
    (*out)->context = context;
    (*out)->device = device;
    return ZE_RESULT_SUCCESS;
}

/* `result` tells whether the list is complete. */
static ze_result_t hand_over(ze_command_list_handle_t list, ze_result_t result, ze_command_list_handle_t *out) {
    if (result == ZE_RESULT_SUCCESS)
        *out = list;
    else
        sl_zeCommandListDestroy(list);
    return result;
}

/* Every list runs in order, whatever its flags: real clients rely on that without asking for it. */
ze_result_t sl_zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t device,
                                   const ze_command_list_desc_t *desc, ze_command_list_handle_t *out) {
    SL_ZE_TRY(sl_ze_check_group(desc->commandQueueGroupOrdinal));
    ze_command_list_handle_t list;
    SL_ZE_TRY(new_list(context, device, &list));
    list->flags = desc->flags;
    list->ordinal = desc->commandQueueGroupOrdinal;
    list->is_mutable = sl_ze_chained(desc->pNext, ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC) != NULL;
    return hand_over(list, renew(list), out);
}

ze_result_t sl_zeCommandListCreateImmediate(ze_context_handle_t context, ze_device_handle_t device,
                                            const ze_command_queue_desc_t *desc, ze_command_list_handle_t *out) {
    ze_command_list_handle_t list;
    SL_ZE_TRY(new_list(context, device, &list));
    list->flags = (desc->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER ? ZE_COMMAND_LIST_FLAG_IN_ORDER : 0) |
                  (desc->flags & ZE_COMMAND_QUEUE_FLAG_COPY_OFFLOAD_HINT ? ZE_COMMAND_LIST_FLAG_COPY_OFFLOAD_HINT : 0);
    list->ordinal = desc->ordinal;
    return hand_over(list, sl_zeCommandQueueCreate(context, device, desc, &list->queue), out);
}

/* Closed steps never change, so a clone shares them. */
ze_result_t sl_zeCommandListCreateCloneExp(ze_command_list_handle_t source, ze_command_list_handle_t *out) {
    if (!source->closed)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "only a closed regular command list can be cloned");
    ze_command_list_handle_t list;
    SL_ZE_TRY(new_list(source->context, source->device, &list));
    list->flags = source->flags;
    list->ordinal = source->ordinal;
    list->is_mutable = source->is_mutable;
    list->closed = true;
    list->core = source->core;
    sl_ref(&list->core->refs);
    return hand_over(list, sl_to_ze(sl_script_copy(&list->script, &source->script)), out);
}

ze_result_t sl_zeCommandListClose(ze_command_list_handle_t list) {
    if (list->is_mutable && !list->closed)
        SL_ZE_TRY(renew(list));
    list->closed = !list->queue;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListReset(ze_command_list_handle_t list) {
    if (list->queue)
        return ZE_RESULT_SUCCESS;
    sl_script_cut(&list->script, 0);
    SL_ZE_TRY(renew(list));
    list->closed = false;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_check_immediate(ze_command_list_handle_t list) {
    return list->queue ? ZE_RESULT_SUCCESS
                       : sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list is not immediate");
}

ze_result_t sl_zeCommandListHostSynchronize(ze_command_list_handle_t list, uint64_t timeout) {
    SL_ZE_TRY(sl_ze_check_immediate(list));
    return sl_zeCommandQueueSynchronize(list->queue, timeout);
}

ze_result_t sl_zeCommandListImmediateGetIndex(ze_command_list_handle_t list, uint32_t *index) {
    SL_ZE_TRY(sl_ze_check_immediate(list));
    return sl_zeCommandQueueGetIndex(list->queue, index);
}

ze_result_t sl_zeCommandListImmediateGetFlags(ze_command_list_handle_t list, ze_command_queue_flags_t *flags) {
    SL_ZE_TRY(sl_ze_check_immediate(list));
    return sl_zeCommandQueueGetFlags(list->queue, flags);
}

ze_result_t sl_zeCommandListImmediateGetMode(ze_command_list_handle_t list, ze_command_queue_mode_t *mode) {
    SL_ZE_TRY(sl_ze_check_immediate(list));
    return sl_zeCommandQueueGetMode(list->queue, mode);
}

ze_result_t sl_zeCommandListImmediateGetPriority(ze_command_list_handle_t list, ze_command_queue_priority_t *priority) {
    SL_ZE_TRY(sl_ze_check_immediate(list));
    return sl_zeCommandQueueGetPriority(list->queue, priority);
}

ze_result_t sl_zeCommandListGetFlags(ze_command_list_handle_t list, ze_command_list_flags_t *flags) {
    *flags = list->flags;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListGetDeviceHandle(ze_command_list_handle_t list, ze_device_handle_t *device) {
    *device = list->device;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListGetContextHandle(ze_command_list_handle_t list, ze_context_handle_t *context) {
    *context = list->context;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListGetOrdinal(ze_command_list_handle_t list, uint32_t *ordinal) {
    *ordinal = list->ordinal;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListIsImmediate(ze_command_list_handle_t list, ze_bool_t *immediate) {
    *immediate = list->queue != NULL;
    return ZE_RESULT_SUCCESS;
}
