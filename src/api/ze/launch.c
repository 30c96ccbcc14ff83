/* Every way to append a launch. */
#include "api/ze/append.h"
#include "core/transfer.h"

/* The API does not say how many dimensions a range has, so it has as many as it uses. */
void sl_ze_fit_dimensions(sl_range *range) {
    range->dimensions = 1;
    for (uint32_t d = 1; d < 3; d++)
        if (range->group_count[d] > 1 || range->group_size[d] > 1 || range->offset[d])
            range->dimensions = d + 1;
}

sl_range sl_ze_range(ze_kernel_handle_t kernel, ze_group_count_t groups) {
    sl_range range = {.group_count = {groups.groupCountX, groups.groupCountY, groups.groupCountZ}};
    for (uint32_t d = 0; d < 3; d++) {
        range.group_size[d] = kernel->group_size[d];
        range.offset[d] = kernel->offset[d];
    }
    sl_ze_fit_dimensions(&range);
    return range;
}

static ze_result_t launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const ze_group_count_t *groups,
                          bool cooperative, ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits) {
    sl_range range = sl_ze_range(kernel, *groups);
    range.cooperative = cooperative;
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    append.kernel = &kernel->core;
    append.range = &range;
    return sl_ze_finish(&append, sl_record_launch(append.core, &kernel->core, &range, &append.action));
}

ze_result_t sl_zeCommandListAppendLaunchKernel(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                               const ze_group_count_t *groups, ze_event_handle_t signal,
                                               uint32_t wait_count, ze_event_handle_t *waits) {
    return launch(list, kernel, groups, false, signal, wait_count, waits);
}

ze_result_t sl_zeCommandListAppendLaunchCooperativeKernel(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                                          const ze_group_count_t *groups, ze_event_handle_t signal,
                                                          uint32_t wait_count, ze_event_handle_t *waits) {
    return launch(list, kernel, groups, true, signal, wait_count, waits);
}

ze_result_t sl_zeCommandListAppendLaunchKernelWithParameters(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                                             const ze_group_count_t *groups, const void *next,
                                                             ze_event_handle_t signal, uint32_t wait_count,
                                                             ze_event_handle_t *waits) {
    const ze_command_list_append_launch_kernel_param_cooperative_desc_t *together =
        sl_ze_chained(next, ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC);
    return launch(list, kernel, groups, together && together->isCooperative, signal, wait_count, waits);
}

/* What a local argument points to is its size. Any other that is not a plain value is a pointer or a handle. */
static ze_result_t set_args(ze_kernel_handle_t kernel, void *const *values) {
    const sl_kernel_info *info = kernel->core.info;
    for (uint32_t i = 0; i < info->arg_count; i++) {
        const sl_arg_info *arg = &info->args[i];
        if (!values || (arg->kind == SL_ARG_LOCAL && !values[i]))
            return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "argument %u of %s is missing", i, info->name);
        if (arg->kind == SL_ARG_LOCAL)
            SL_ZE_TRY(sl_zeKernelSetArgumentValue(kernel, i, *(const size_t *)values[i], NULL));
        else
            SL_ZE_TRY(sl_zeKernelSetArgumentValue(kernel, i, arg->kind == SL_ARG_VALUE ? arg->size : sizeof(void *),
                                                  values[i]));
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeCommandListAppendLaunchKernelWithArguments(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                                            const ze_group_count_t groups, const ze_group_size_t size,
                                                            void **values, const void *next, ze_event_handle_t signal,
                                                            uint32_t wait_count, ze_event_handle_t *waits) {
    SL_ZE_TRY(sl_zeKernelSetGroupSize(kernel, size.groupSizeX, size.groupSizeY, size.groupSizeZ));
    SL_ZE_TRY(set_args(kernel, values));
    return sl_zeCommandListAppendLaunchKernelWithParameters(list, kernel, &groups, next, signal, wait_count, waits);
}

/* Indirect launches */

/* The counts may be on the device, so a copy brings them into the list's own memory. */
static sl_status fetch(sl_append *append, const void *from, size_t size, const uint32_t **out) {
    void *place;
    SL_TRY(sl_list_alloc(append->core, size, &place));
    *out = place;
    return sl_record_bytes(append->core, place, from, size, &append->action);
}

static sl_status record_indirect(sl_append *append, uint32_t count, const ze_kernel_handle_t *kernels,
                                 const uint32_t *launch_count, const ze_group_count_t *groups) {
    sl_late late = {0};
    if (launch_count)
        SL_TRY(fetch(append, launch_count, sizeof *launch_count, &late.launch_count));
    SL_TRY(fetch(append, groups, count * sizeof *groups, &late.group_count));
    for (; late.index < count; late.index++, late.group_count += 3) {
        ze_kernel_handle_t kernel = kernels[late.index];
        if (!kernel)
            return sl_fail(SL_INVALID, "kernel %u is null", late.index);
        sl_range range = sl_ze_range(kernel, (ze_group_count_t){0});
        SL_TRY(sl_record_late_launch(append->core, &kernel->core, &range, late, &append->action));
    }
    return SL_OK;
}

ze_result_t sl_zeCommandListAppendLaunchMultipleKernelsIndirect(
    ze_command_list_handle_t list, uint32_t count, ze_kernel_handle_t *kernels, const uint32_t *launch_count,
    const ze_group_count_t *groups, ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, record_indirect(&append, count, kernels, launch_count, groups));
}

ze_result_t sl_zeCommandListAppendLaunchKernelIndirect(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                                       const ze_group_count_t *groups, ze_event_handle_t signal,
                                                       uint32_t wait_count, ze_event_handle_t *waits) {
    return sl_zeCommandListAppendLaunchMultipleKernelsIndirect(list, 1, &kernel, NULL, groups, signal, wait_count,
                                                               waits);
}
