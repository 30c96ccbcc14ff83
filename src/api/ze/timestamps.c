/* All devices and the host have one clock, so a kernel's timestamps need no conversion. */
#include "api/ze/append.h"
#include "core/counted.h"
#include "core/transfer.h"

static ze_kernel_timestamp_result_t timestamps_of(sl_event *event) {
    sl_interval times = sl_event_times(event);
    return (ze_kernel_timestamp_result_t){{times.start, times.end}, {times.start, times.end}};
}

/* On the host */

static ze_result_t check_timed(ze_event_handle_t event) {
    return event->core->timed
               ? ZE_RESULT_SUCCESS
               : sl_ze_fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, "the event records no timestamps");
}

ze_result_t sl_zeEventQueryKernelTimestamp(ze_event_handle_t event, ze_kernel_timestamp_result_t *out) {
    SL_ZE_TRY(check_timed(event));
    sl_event *latest = sl_event_latest(event->core);
    sl_status status = sl_event_wait(latest, 0);
    if (status == SL_OK)
        *out = timestamps_of(latest);
    sl_event_release(latest);
    return sl_to_ze(status);
}

/* There are no sub-devices, so the next two have one result. */
ze_result_t sl_zeEventQueryTimestampsExp(ze_event_handle_t event, ze_device_handle_t, uint32_t *count,
                                         ze_kernel_timestamp_result_t *out) {
    SL_ZE_TRY(check_timed(event));
    return sl_ze_clamp_count(count, 1, out) ? sl_zeEventQueryKernelTimestamp(event, out) : ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventQueryKernelTimestampsExt(ze_event_handle_t event, ze_device_handle_t, uint32_t *count,
                                               ze_event_query_kernel_timestamps_results_ext_properties_t *out) {
    SL_ZE_TRY(check_timed(event));
    if (!sl_ze_clamp_count(count, 1, out))
        return ZE_RESULT_SUCCESS;
    ze_kernel_timestamp_result_t times;
    SL_ZE_TRY(sl_zeEventQueryKernelTimestamp(event, &times));
    ze_synchronized_timestamp_data_ext_t on_host = {times.global.kernelStart, times.global.kernelEnd};
    if (out->pKernelTimestampsBuffer)
        *out->pKernelTimestampsBuffer = times;
    if (out->pSynchronizedTimestampsBuffer)
        *out->pSynchronizedTimestampsBuffer = (ze_synchronized_timestamp_result_ext_t){on_host, on_host};
    return ZE_RESULT_SUCCESS;
}

/* In lists. Timestamps are read on the host into the list's own memory, and copied from there, since their destination
 * may be on a device. */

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
    for (sl_timestamp_query *query = queries; query->event; query++) {
        sl_event *latest = sl_event_latest(query->event);
        query->result = timestamps_of(latest);
        sl_event_release(latest);
    }
}

static sl_status record_queries(sl_append *append, uint32_t count, const ze_event_handle_t *events, char *to,
                                const size_t *offsets) {
    append->action.call = read_timestamps;
    SL_TRY(sl_list_alloc(append->core, ((size_t)count + 1) * sizeof(sl_timestamp_query), &append->action.data));
    for (uint32_t i = 0; i < count; i++) {
        sl_timestamp_query *query = (sl_timestamp_query *)append->action.data + i;
        query->event = sl_event_use(events[i]->core);
        sl_status status = sl_list_hold_event(append->core, query->event);
        sl_event_release(query->event);
        SL_TRY(status);
        size_t offset = offsets ? offsets[i] : i * sizeof query->result;
        SL_TRY(sl_record_bytes(append->core, to + offset, &query->result, sizeof query->result, &append->action));
    }
    return SL_OK;
}

ze_result_t sl_zeCommandListAppendQueryKernelTimestamps(ze_command_list_handle_t list, uint32_t count,
                                                        ze_event_handle_t *events, void *to, const size_t *offsets,
                                                        ze_event_handle_t signal, uint32_t wait_count,
                                                        ze_event_handle_t *waits) {
    SL_ZE_TRY(sl_ze_check_events(count, events));
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, record_queries(&append, count, events, to, offsets));
}
