/* The life of a command list. What goes into one is in append.c. */
#include "api/ze/objects.h"
#include "base/memory.h"

ze_result_t sl_zeCommandListDestroy(ze_command_list_handle_t list) {
    if (list->queue)
        sl_zeCommandQueueDestroy(list->queue);
    sl_list_release(list->core);
    sl_free(list);
    return ZE_RESULT_SUCCESS;
}

/* Submissions that are under way keep the old steps. */
static ze_result_t start_recording(ze_command_list_handle_t list) {
    sl_list *fresh;
    SL_ZE_TRY(sl_to_ze(sl_list_create(list->context->core, list->device->core, true, &fresh)));
    sl_list_release(list->core);
    list->core = fresh;
    list->closed = false;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_list(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_command_queue_desc_t *immediate, ze_command_list_handle_t *out) {
    ze_command_list_handle_t list;
    SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(list)));
    list->context = context;
    list->device = device;
    ze_result_t result =
        immediate ? sl_zeCommandQueueCreate(context, device, immediate, &list->queue) : start_recording(list);
    if (result == ZE_RESULT_SUCCESS)
        *out = list;
    else
        sl_zeCommandListDestroy(list);
    return result;
}

/* Every list runs in order, whatever its flags: real clients rely on that without asking for it. */
ze_result_t sl_zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t device,
                                   const ze_command_list_desc_t *desc, ze_command_list_handle_t *out) {
    if (desc->commandQueueGroupOrdinal != 0)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "there is no queue group %u",
                          desc->commandQueueGroupOrdinal);
    return create_list(context, device, NULL, out);
}

ze_result_t sl_zeCommandListCreateImmediate(ze_context_handle_t context, ze_device_handle_t device,
                                            const ze_command_queue_desc_t *desc, ze_command_list_handle_t *out) {
    return create_list(context, device, desc, out);
}

ze_result_t sl_zeCommandListClose(ze_command_list_handle_t list) {
    list->closed = !list->queue;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListReset(ze_command_list_handle_t list) {
    return list->queue ? ZE_RESULT_SUCCESS : start_recording(list);
}

static ze_result_t check_immediate(ze_command_list_handle_t list) {
    return list->queue ? ZE_RESULT_SUCCESS
                       : sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list is not immediate");
}

ze_result_t sl_zeCommandListHostSynchronize(ze_command_list_handle_t list, uint64_t timeout) {
    SL_ZE_TRY(check_immediate(list));
    return sl_zeCommandQueueSynchronize(list->queue, timeout);
}

ze_result_t sl_zeCommandListImmediateGetIndex(ze_command_list_handle_t list, uint32_t *index) {
    SL_ZE_TRY(check_immediate(list));
    return sl_zeCommandQueueGetIndex(list->queue, index);
}

ze_result_t sl_zeCommandListGetDeviceHandle(ze_command_list_handle_t list, ze_device_handle_t *device) {
    *device = list->device;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListGetContextHandle(ze_command_list_handle_t list, ze_context_handle_t *context) {
    *context = list->context;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListGetOrdinal(ze_command_list_handle_t, uint32_t *ordinal) {
    *ordinal = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListIsImmediate(ze_command_list_handle_t list, ze_bool_t *immediate) {
    *immediate = list->queue != NULL;
    return ZE_RESULT_SUCCESS;
}
