#include "api/ze/append.h"

#include "core/transfer.h"

static ze_result_t check_events(uint32_t count, const ze_event_handle_t *events) {
    for (uint32_t i = 0; i < count; i++)
        if (!events[i])
            return sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "event %u is null", i);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_begin(sl_append *append, ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t wait_count,
                        ze_event_handle_t *waits) {
    *append =
        (sl_append){list, signal, wait_count, waits, list->core, {0}, list->core ? list->core->allocations : NULL};
    SL_ZE_TRY(check_events(wait_count, waits));
    if (list->closed)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the command list is closed");
    return sl_to_ze(list->queue ? sl_list_create(list->context->core, list->device->core, false, &append->core)
                                : SL_OK);
}

static sl_status commit(const sl_append *append) {
    for (uint32_t i = 0; i < append->wait_count; i++)
        SL_TRY(sl_list_wait(append->core, append->waits[i]->core));
    SL_TRY(sl_list_add(append->core, &append->action, append->signal ? append->signal->core : NULL));
    ze_command_queue_handle_t queue = append->list->queue;
    if (queue && queue->synchronous)
        SL_TRY(sl_list_observe(append->core));
    return queue ? sl_ze_submit(queue, &append->core, 1) : SL_OK;
}

ze_result_t sl_ze_finish(const sl_append *append, sl_status status) {
    if (status == SL_OK)
        status = commit(append);
    if (append->list->queue)
        sl_list_release(append->core);
    else if (status != SL_OK)
        sl_list_drop_allocations(append->core, append->allocations);
    return sl_to_ze(status);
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
    return sl_zeCommandListAppendBarrier(list, NULL, count, events);
}

static void reset_event(void *event) {
    sl_event_reset(event);
}

ze_result_t sl_zeCommandListAppendEventReset(ze_command_list_handle_t list, ze_event_handle_t event) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, NULL, 0, NULL));
    append.action = (sl_action){.call = reset_event, .data = event->core};
    return sl_ze_finish(&append, sl_list_hold_event(append.core, event->core));
}

/* Kernels */

ze_result_t sl_zeCommandListAppendLaunchKernel(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                               const ze_group_count_t *groups, ze_event_handle_t signal,
                                               uint32_t wait_count, ze_event_handle_t *waits) {
    sl_range range = {.dimensions = 1, .group_count = {groups->groupCountX, groups->groupCountY, groups->groupCountZ}};
    for (uint32_t d = 0; d < 3; d++) {
        range.group_size[d] = kernel->group_size[d];
        range.offset[d] = kernel->offset[d];
        /* The API does not say how many dimensions a range has, so it has as many as it uses. */
        if (range.group_count[d] > 1 || range.group_size[d] > 1 || range.offset[d])
            range.dimensions = d + 1;
    }
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, sl_record_launch(append.core, &kernel->core, &range, &append.action));
}

/* Memory */

ze_result_t sl_zeCommandListAppendMemoryCopy(ze_command_list_handle_t list, void *to, const void *from, size_t size,
                                             ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, sl_record_bytes(append.core, to, from, size, &append.action));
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
    if (!sl_is_power_of_two(pattern_size) || pattern_size > SL_MAX_PATTERN_BYTES)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "a pattern of %zu bytes is not a power of two up to %d",
                          pattern_size, SL_MAX_PATTERN_BYTES);
    sl_fill fill = {.address = address, .size = size, .pattern = pattern, .pattern_bytes = (uint32_t)pattern_size};
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, sl_record_fill(append.core, fill, &append.action));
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

/* Timestamps are read on the host into the list's own memory, and copied from there, since their destination may be
 * on a device. */

static void read_clock(void *slot) {
    *(uint64_t *)slot = sl_now();
}

static sl_status record_clock(sl_append *append, uint64_t *to) {
    append->action.call = read_clock;
    SL_TRY(sl_list_alloc(append->core, sizeof *to, &append->action.data));
    return sl_record_bytes(append->core, to, append->action.data, sizeof *to, &append->action);
}

ze_result_t sl_zeCommandListAppendWriteGlobalTimestamp(ze_command_list_handle_t list, uint64_t *to,
                                                       ze_event_handle_t signal, uint32_t wait_count,
                                                       ze_event_handle_t *waits) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, record_clock(&append, to));
}

/* An array of these ends with a null event. */
typedef struct {
    sl_event *event;
    ze_kernel_timestamp_result_t result;
} sl_timestamp_query;

static void read_timestamps(void *queries) {
    for (sl_timestamp_query *query = queries; query->event; query++)
        query->result = sl_ze_timestamps(query->event);
}

static sl_status record_queries(sl_append *append, uint32_t count, const ze_event_handle_t *events, char *to,
                                const size_t *offsets) {
    append->action.call = read_timestamps;
    SL_TRY(sl_list_alloc(append->core, ((size_t)count + 1) * sizeof(sl_timestamp_query), &append->action.data));
    for (uint32_t i = 0; i < count; i++) {
        sl_timestamp_query *query = (sl_timestamp_query *)append->action.data + i;
        query->event = events[i]->core;
        SL_TRY(sl_list_hold_event(append->core, query->event));
        size_t offset = offsets ? offsets[i] : i * sizeof query->result;
        SL_TRY(sl_record_bytes(append->core, to + offset, &query->result, sizeof query->result, &append->action));
    }
    return SL_OK;
}

ze_result_t sl_zeCommandListAppendQueryKernelTimestamps(ze_command_list_handle_t list, uint32_t count,
                                                        ze_event_handle_t *events, void *to, const size_t *offsets,
                                                        ze_event_handle_t signal, uint32_t wait_count,
                                                        ze_event_handle_t *waits) {
    SL_ZE_TRY(check_events(count, events));
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, record_queries(&append, count, events, to, offsets));
}
