#include "api/ze/append.h"

#include "api/ze/event.h"
#include "core/transfer.h"

ze_result_t sl_ze_check_events(uint32_t count, const ze_event_handle_t *events) {
    for (uint32_t i = 0; i < count; i++)
        if (!events || !events[i])
            return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "event %u is null", i);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_check_open(ze_command_list_handle_t list) {
    return list->closed ? sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list is closed")
                        : ZE_RESULT_SUCCESS;
}

/* Whether each append has a core list of its own. */
static bool keeps_apart(ze_command_list_handle_t list) {
    return list->queue || list->is_mutable;
}

ze_result_t sl_ze_begin(sl_append *append, ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t wait_count,
                        ze_event_handle_t *waits) {
    *append = (sl_append){.list = list, .signal = signal, .wait_count = wait_count, .waits = waits, .core = list->core};
    SL_ZE_TRY(sl_ze_check_events(wait_count, waits));
    SL_ZE_TRY(sl_ze_check_open(list));
    if (keeps_apart(list))
        return sl_to_ze(sl_list_create(list->context->core, list->device->core, false, &append->core));
    append->allocations = list->core->allocations;
    return ZE_RESULT_SUCCESS;
}

static sl_event *signal_of(const sl_append *append) {
    return append->signal ? append->signal->core : NULL;
}

static sl_status add_waits(const sl_append *append) {
    for (uint32_t i = 0; i < append->wait_count; i++)
        SL_TRY(sl_list_wait(append->core, append->waits[i]->core));
    return SL_OK;
}

static sl_status commit(const sl_append *append) {
    SL_TRY(add_waits(append));
    SL_TRY(sl_list_add(append->core, &append->action, signal_of(append)));
    ze_command_queue_handle_t queue = append->list->queue;
    if (queue && sl_ze_is_synchronous(queue))
        SL_TRY(sl_list_observe(append->core));
    return queue ? sl_ze_submit(queue, &append->core, 1) : SL_OK;
}

static sl_status add_line(const sl_append *append) {
    sl_script *script = &append->list->script;
    SL_TRY(sl_script_add(script, append->core, &append->action, append->wait_count, append->kernel, append->range));
    sl_line *line = &script->lines[script->count - 1];
    for (uint32_t i = 0; i < append->wait_count; i++)
        sl_line_set_wait(line, i, append->waits[i]->core);
    sl_status status = sl_line_set_signal(line, signal_of(append));
    if (status != SL_OK)
        sl_script_cut(script, script->count - 1);
    return status;
}

ze_result_t sl_ze_finish(const sl_append *append, sl_status status) {
    if (status == SL_OK)
        status = append->list->is_mutable ? add_line(append) : commit(append);
    if (keeps_apart(append->list))
        sl_list_release(append->core);
    else if (status != SL_OK)
        sl_list_drop_allocations(append->core, append->allocations);
    return sl_to_ze(status);
}

/* Regular lists in an immediate one */

static sl_status run_span(const sl_append *append, uint32_t count, const ze_command_list_handle_t *lists,
                          sl_list **last) {
    SL_TRY(add_waits(append));
    SL_TRY(sl_list_open_span(append->core, signal_of(append)));
    SL_TRY(sl_list_create(NULL, append->core->device, false, last));
    SL_TRY(sl_list_close_span(*last, signal_of(append)));
    return sl_ze_execute(append->list->queue, append->core, count, lists, *last);
}

ze_result_t sl_zeCommandListImmediateAppendCommandListsExp(ze_command_list_handle_t list, uint32_t count,
                                                           ze_command_list_handle_t *lists, ze_event_handle_t signal,
                                                           uint32_t wait_count, ze_event_handle_t *waits) {
    SL_ZE_TRY(sl_ze_check_immediate(list));
    SL_ZE_TRY(sl_ze_check_lists(list->queue, count, lists));
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    sl_list *last = NULL;
    sl_status status = run_span(&append, count, lists, &last);
    sl_list_release(last);
    sl_list_release(append.core);
    return sl_to_ze(status);
}

ze_result_t sl_zeCommandListImmediateAppendCommandListsWithParameters(ze_command_list_handle_t list, uint32_t count,
                                                                      ze_command_list_handle_t *lists, const void *,
                                                                      ze_event_handle_t signal, uint32_t wait_count,
                                                                      ze_event_handle_t *waits) {
    return sl_zeCommandListImmediateAppendCommandListsExp(list, count, lists, signal, wait_count, waits);
}

/* Ordering */

ze_result_t sl_zeCommandListAppendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t wait_count,
                                          ze_event_handle_t *waits) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, SL_OK);
}

ze_result_t sl_zeCommandListAppendMemoryRangesBarrier(ze_command_list_handle_t list, uint32_t, const size_t *,
                                                      const void **, ze_event_handle_t signal, uint32_t wait_count,
                                                      ze_event_handle_t *waits) {
    return sl_zeCommandListAppendBarrier(list, signal, wait_count, waits);
}

ze_result_t sl_zeCommandListAppendSignalEvent(ze_command_list_handle_t list, ze_event_handle_t event) {
    return sl_zeCommandListAppendBarrier(list, event, 0, NULL);
}

ze_result_t sl_zeCommandListAppendWaitOnEvents(ze_command_list_handle_t list, uint32_t count,
                                               ze_event_handle_t *events) {
    if (count && !events)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the list of events is null");
    return sl_zeCommandListAppendBarrier(list, NULL, count, events);
}

static void reset_event(void *event) {
    sl_event_reset(event);
}

ze_result_t sl_zeCommandListAppendEventReset(ze_command_list_handle_t list, ze_event_handle_t event) {
    SL_ZE_TRY(sl_ze_check_plain(event));
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, NULL, 0, NULL));
    append.action = (sl_action){.call = reset_event, .data = event->core};
    return sl_ze_finish(&append, sl_list_hold_event(append.core, event->core));
}

ze_result_t sl_zeCommandListAppendHostFunction(ze_command_list_handle_t list, ze_host_function_callback_t function,
                                               void *data, const void *, ze_event_handle_t signal, uint32_t wait_count,
                                               ze_event_handle_t *waits) {
    if (!function)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the host function is null");
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    append.action = (sl_action){.call = function, .data = data, .is_errand = true};
    return sl_ze_finish(&append, SL_OK);
}

/* Memory */

ze_result_t sl_zeCommandListAppendMemoryCopy(ze_command_list_handle_t list, void *to, const void *from, size_t size,
                                             ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, sl_record_bytes(append.core, to, from, size, &append.action));
}

ze_result_t sl_zeCommandListAppendMemoryCopyWithParameters(ze_command_list_handle_t list, void *to, const void *from,
                                                           size_t size, const void *, ze_event_handle_t signal,
                                                           uint32_t wait_count, ze_event_handle_t *waits) {
    return sl_zeCommandListAppendMemoryCopy(list, to, from, size, signal, wait_count, waits);
}

/* Contexts share one address space. */
ze_result_t sl_zeCommandListAppendMemoryCopyFromContext(ze_command_list_handle_t list, void *to,
                                                        ze_context_handle_t source, const void *from, size_t size,
                                                        ze_event_handle_t signal, uint32_t wait_count,
                                                        ze_event_handle_t *waits) {
    sl_copy copy = {{.address = to}, {.address = (void *)from}, {size, 1, 1}};
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, sl_record_copy(append.core, copy, source->core, &append.action));
}

/* A depth of zero makes a region two-dimensional, and its slice pitch meaningless. */
static sl_place region_place(const void *base, const ze_copy_region_t *region, uint64_t pitch, uint64_t slice_pitch) {
    uint64_t offset = region->originX + region->originY * pitch + (region->depth ? region->originZ * slice_pitch : 0);
    return (sl_place){.address = (char *)base + offset, .row_pitch = pitch, .slice_pitch = slice_pitch};
}

ze_result_t sl_zeCommandListAppendMemoryCopyRegion(ze_command_list_handle_t list, void *to,
                                                   const ze_copy_region_t *to_region, uint32_t to_pitch,
                                                   uint32_t to_slice_pitch, const void *from,
                                                   const ze_copy_region_t *from_region, uint32_t from_pitch,
                                                   uint32_t from_slice_pitch, ze_event_handle_t signal,
                                                   uint32_t wait_count, ze_event_handle_t *waits) {
    sl_copy copy = {region_place(to, to_region, to_pitch, to_slice_pitch),
                    region_place(from, from_region, from_pitch, from_slice_pitch),
                    {from_region->width, from_region->height, SL_MAX(from_region->depth, 1)}};
    if (to_region->width != copy.size[0] || to_region->height != copy.size[1] ||
        SL_MAX(to_region->depth, 1) != copy.size[2])
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the two regions of a copy differ in size");
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, sl_record_copy(append.core, copy, list->context->core, &append.action));
}

ze_result_t sl_zeCommandListAppendMemoryFill(ze_command_list_handle_t list, void *address, const void *pattern,
                                             size_t pattern_size, size_t size, ze_event_handle_t signal,
                                             uint32_t wait_count, ze_event_handle_t *waits) {
    /* Programs go past the limit that the queue groups report, since Intel's driver lets them. */
    if (!sl_is_power_of_two(pattern_size) || pattern_size > UINT32_MAX)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "a pattern of %zu bytes is not a power of two below 2^32",
                          pattern_size);
    sl_fill fill = {.address = address, .size = size, .pattern = pattern, .pattern_bytes = (uint32_t)pattern_size};
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, sl_record_fill(append.core, fill, &append.action));
}

ze_result_t sl_zeCommandListAppendMemoryFillWithParameters(ze_command_list_handle_t list, void *address,
                                                           const void *pattern, size_t pattern_size, size_t size,
                                                           const void *, ze_event_handle_t signal, uint32_t wait_count,
                                                           ze_event_handle_t *waits) {
    return sl_zeCommandListAppendMemoryFill(list, address, pattern, pattern_size, size, signal, wait_count, waits);
}

ze_result_t sl_zeCommandListAppendMemoryPrefetch(ze_command_list_handle_t list, const void *address, size_t size) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, NULL, 0, NULL));
    return sl_ze_finish(&append, sl_record_prefetch(append.core, (sl_prefetch){address, size}, &append.action));
}

/* Advice is a hint that a driver may ignore. */
ze_result_t sl_zeCommandListAppendMemAdvise(ze_command_list_handle_t, ze_device_handle_t, const void *, size_t,
                                            ze_memory_advice_t) {
    return ZE_RESULT_SUCCESS;
}
