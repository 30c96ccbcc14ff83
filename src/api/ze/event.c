#include "api/ze/objects.h"
#include "base/memory.h"

struct _ze_event_pool_handle_t {
    ze_handle_t tables;
    ze_context_handle_t context;
    ze_event_pool_flags_t flags;
    uint32_t count;
};

ze_result_t sl_zeEventPoolCreate(ze_context_handle_t context, const ze_event_pool_desc_t *desc, uint32_t,
                                 ze_device_handle_t *, ze_event_pool_handle_t *out) {
    /* Treated as ordinary events, which stay set, these would let work start too early. */
    if (sl_ze_chained(desc->pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC))
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "counter-based events are not supported");
    SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(*out)));
    (*out)->context = context;
    (*out)->flags = desc->flags;
    (*out)->count = desc->count;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventPoolDestroy(ze_event_pool_handle_t pool) {
    sl_free(pool);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventPoolGetContextHandle(ze_event_pool_handle_t pool, ze_context_handle_t *context) {
    *context = pool->context;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventPoolGetFlags(ze_event_pool_handle_t pool, ze_event_pool_flags_t *flags) {
    *flags = pool->flags;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t *desc, ze_event_handle_t *out) {
    if (desc->index >= pool->count)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a pool of %u events has no index %u", pool->count,
                          desc->index);
    bool timed = pool->flags & (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP);
    ze_event_handle_t event;
    sl_status status = SL_ZE_NEW(event);
    if (status == SL_OK)
        status = sl_event_create(timed, &event->core);
    if (status != SL_OK) {
        sl_free(event);
        return sl_to_ze(status);
    }
    event->pool = pool;
    event->signal_scope = desc->signal;
    event->wait_scope = desc->wait;
    *out = event;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventDestroy(ze_event_handle_t event) {
    sl_event_release(event->core);
    sl_free(event);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventHostSignal(ze_event_handle_t event) {
    sl_event_signal(event->core);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventHostReset(ze_event_handle_t event) {
    sl_event_reset(event->core);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventHostSynchronize(ze_event_handle_t event, uint64_t timeout) {
    return sl_to_ze(sl_event_wait(event->core, timeout));
}

ze_result_t sl_zeEventQueryStatus(ze_event_handle_t event) {
    return sl_zeEventHostSynchronize(event, 0);
}

ze_kernel_timestamp_result_t sl_ze_timestamps(sl_event *event) {
    sl_interval times = sl_event_times(event);
    return (ze_kernel_timestamp_result_t){{times.start, times.end}, {times.start, times.end}};
}

ze_result_t sl_zeEventQueryKernelTimestamp(ze_event_handle_t event, ze_kernel_timestamp_result_t *out) {
    if (!event->core->timed)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, "the event's pool records no timestamps");
    SL_ZE_TRY(sl_zeEventQueryStatus(event));
    *out = sl_ze_timestamps(event->core);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventGetEventPool(ze_event_handle_t event, ze_event_pool_handle_t *pool) {
    *pool = event->pool;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventGetSignalScope(ze_event_handle_t event, ze_event_scope_flags_t *scope) {
    *scope = event->signal_scope;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventGetWaitScope(ze_event_handle_t event, ze_event_scope_flags_t *scope) {
    *scope = event->wait_scope;
    return ZE_RESULT_SUCCESS;
}
