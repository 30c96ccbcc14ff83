/* Mutable command lists. A command's id is its place in the list, from 1. Every command can change in every way,
 * whatever was declared for it. An update opens the list, and takes effect when that is closed again. */
#include "api/ze/append.h"

#include <inttypes.h>
#include <string.h>

ze_result_t sl_zeCommandListIsMutableExp(ze_command_list_handle_t list, ze_bool_t *is_mutable) {
    *is_mutable = list->is_mutable;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t check_mutable(ze_command_list_handle_t list) {
    return list->is_mutable ? ZE_RESULT_SUCCESS
                            : sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list is not mutable");
}

ze_result_t sl_zeCommandListGetNextCommandIdExp(ze_command_list_handle_t list, const ze_mutable_command_id_exp_desc_t *,
                                                uint64_t *id) {
    SL_ZE_TRY(check_mutable(list));
    SL_ZE_TRY(sl_ze_check_open(list));
    *id = (uint64_t)list->script.count + 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListGetNextCommandIdWithKernelsExp(ze_command_list_handle_t list,
                                                           const ze_mutable_command_id_exp_desc_t *desc, uint32_t,
                                                           ze_kernel_handle_t *, uint64_t *id) {
    return sl_zeCommandListGetNextCommandIdExp(list, desc, id);
}

static ze_result_t find_line(ze_command_list_handle_t list, uint64_t id, sl_line **out) {
    SL_ZE_TRY(check_mutable(list));
    if (!id || id > list->script.count)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list has no command %" PRIu64, id);
    *out = &list->script.lines[id - 1];
    return ZE_RESULT_SUCCESS;
}

static ze_result_t find_launch(ze_command_list_handle_t list, uint64_t id, sl_line **out) {
    SL_ZE_TRY(find_line(list, id, out));
    if (!(*out)->kernel.module)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "command %" PRIu64 " is not a direct launch", id);
    return ZE_RESULT_SUCCESS;
}

/* Launches */

static ze_result_t relaunch(ze_command_list_handle_t list, sl_line *line) {
    sl_ze_fit_dimensions(&line->range);
    line->stale = true;
    list->closed = false;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t update_argument(ze_command_list_handle_t list, const ze_mutable_kernel_argument_exp_desc_t *desc) {
    sl_line *line;
    SL_ZE_TRY(find_launch(list, desc->commandId, &line));
    SL_ZE_TRY(sl_ze_set_arg(&line->kernel, desc->argIndex, desc->argSize, desc->pArgValue));
    line->new_args |= UINT64_C(1) << desc->argIndex % 64;
    return relaunch(list, line);
}

static ze_result_t update_group_count(ze_command_list_handle_t list, const ze_mutable_group_count_exp_desc_t *desc) {
    sl_line *line;
    SL_ZE_TRY(find_launch(list, desc->commandId, &line));
    const ze_group_count_t *groups = desc->pGroupCount;
    if (!groups)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the new group count is null");
    memcpy(line->range.group_count, (uint64_t[]){groups->groupCountX, groups->groupCountY, groups->groupCountZ},
           sizeof line->range.group_count);
    return relaunch(list, line);
}

static ze_result_t update_group_size(ze_command_list_handle_t list, const ze_mutable_group_size_exp_desc_t *desc) {
    sl_line *line;
    SL_ZE_TRY(find_launch(list, desc->commandId, &line));
    uint32_t size[3] = {desc->groupSizeX, desc->groupSizeY, desc->groupSizeZ};
    if (sl_kernel_check_group_size(&line->kernel, size) != SL_OK)
        return sl_ze_report(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
    memcpy(line->range.group_size, size, sizeof size);
    return relaunch(list, line);
}

static ze_result_t update_offset(ze_command_list_handle_t list, const ze_mutable_global_offset_exp_desc_t *desc) {
    sl_line *line;
    SL_ZE_TRY(find_launch(list, desc->commandId, &line));
    memcpy(line->range.offset, (uint64_t[]){desc->offsetX, desc->offsetY, desc->offsetZ}, sizeof line->range.offset);
    return relaunch(list, line);
}

static ze_result_t update(ze_command_list_handle_t list, const void *desc) {
    ze_structure_type_t type = ((const ze_base_desc_t *)desc)->stype;
    switch (type) {
    case ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC: return update_argument(list, desc);
    case ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC: return update_group_count(list, desc);
    case ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC: return update_group_size(list, desc);
    case ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC: return update_offset(list, desc);
    default: return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a struct of type %#x is no update of a launch", type);
    }
}

ze_result_t sl_zeCommandListUpdateMutableCommandsExp(ze_command_list_handle_t list,
                                                     const ze_mutable_commands_exp_desc_t *desc) {
    SL_ZE_TRY(check_mutable(list));
    for (const ze_base_desc_t *link = desc->pNext; link; link = link->pNext)
        SL_ZE_TRY(update(list, link));
    return ZE_RESULT_SUCCESS;
}

/* The launch takes the kernel's arguments, group size and offset as they are now, and keeps its group count. */
static ze_result_t update_kernel(ze_command_list_handle_t list, uint64_t id, ze_kernel_handle_t kernel) {
    sl_line *line;
    SL_ZE_TRY(find_launch(list, id, &line));
    if (!kernel || kernel->core.module->device != list->device->core)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE, "the new kernel is null, or for another device");
    SL_ZE_TRY(sl_to_ze(sl_line_set_kernel(line, &kernel->core)));
    sl_range range = sl_ze_range(kernel, (ze_group_count_t){0});
    memcpy(range.group_count, line->range.group_count, sizeof range.group_count);
    range.cooperative = line->range.cooperative;
    line->range = range;
    line->new_args = UINT64_MAX;
    return relaunch(list, line);
}

ze_result_t sl_zeCommandListUpdateMutableCommandKernelsExp(ze_command_list_handle_t list, uint32_t count, uint64_t *ids,
                                                           ze_kernel_handle_t *kernels) {
    for (uint32_t i = 0; i < count; i++)
        SL_ZE_TRY(update_kernel(list, ids[i], kernels[i]));
    return ZE_RESULT_SUCCESS;
}

/* Events */

ze_result_t sl_zeCommandListUpdateMutableCommandSignalEventExp(ze_command_list_handle_t list, uint64_t id,
                                                               ze_event_handle_t signal) {
    sl_line *line;
    SL_ZE_TRY(find_line(list, id, &line));
    list->closed = false;
    return sl_to_ze(sl_line_set_signal(line, signal ? signal->core : NULL));
}

ze_result_t sl_zeCommandListUpdateMutableCommandWaitEventsExp(ze_command_list_handle_t list, uint64_t id,
                                                              uint32_t count, ze_event_handle_t *waits) {
    sl_line *line;
    SL_ZE_TRY(find_line(list, id, &line));
    if (waits && count != line->wait_count)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "command %" PRIu64 " waits for %u events, not %u", id,
                          line->wait_count, count);
    for (uint32_t i = 0; i < line->wait_count; i++)
        sl_line_set_wait(line, i, waits && waits[i] ? waits[i]->core : NULL);
    list->closed = false;
    return ZE_RESULT_SUCCESS;
}
