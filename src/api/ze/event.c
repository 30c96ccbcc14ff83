#include "api/ze/event.h"

#include "base/memory.h"
#include "core/counted.h"

static ze_event_counter_based_flags_t counter_flags_of(const ze_event_pool_desc_t *desc) {
    const ze_event_pool_counter_based_exp_desc_t *counted =
        sl_ze_chained(desc->pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
    if (!counted)
        return 0;
    /* The two sets of flags begin alike. */
    ze_event_counter_based_flags_t flags =
        counted->flags & (ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE);
    return flags ? flags : ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE;
}

ze_result_t sl_zeEventPoolCreate(ze_context_handle_t context, const ze_event_pool_desc_t *desc, uint32_t,
                                 ze_device_handle_t *, ze_event_pool_handle_t *out) {
    SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(*out)));
    (*out)->context = context;
    (*out)->flags = desc->flags;
    (*out)->count = desc->count;
    (*out)->counter_flags = counter_flags_of(desc);
    if (!(desc->flags & ZE_EVENT_POOL_FLAG_IPC) || (*out)->counter_flags)
        return ZE_RESULT_SUCCESS;
    sl_status status = sl_event_file_create(SL_FILE_EVENT_POOL, desc->count, desc->flags, &(*out)->shared);
    if (status != SL_OK)
        sl_free(*out);
    return sl_to_ze(status);
}

ze_result_t sl_zeEventPoolDestroy(ze_event_pool_handle_t pool) {
    sl_event_file_release(pool->shared);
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

ze_result_t sl_ze_new_event(const struct _ze_event_handle_t *model, ze_event_handle_t *out) {
    ze_event_handle_t event;
    sl_status status = SL_ZE_NEW(event);
    if (status != SL_OK) {
        sl_event_release(model->core);
        return sl_to_ze(status);
    }
    *event = *model;
    event->tables = (ze_handle_t)SL_ZE_TABLES;
    *out = event;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t *desc, ze_event_handle_t *out) {
    if (desc->index >= pool->count)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a pool of %u events has no index %u", pool->count,
                          desc->index);
    bool timed = pool->flags & (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP);
    struct _ze_event_handle_t model = {
        .pool = pool, .counter_flags = pool->counter_flags, .signal_scope = desc->signal, .wait_scope = desc->wait};
    SL_ZE_TRY(sl_to_ze(pool->counter_flags ? sl_counted_create(timed, NULL, &model.core)
                       : pool->shared ? sl_event_in_pool(pool->shared, desc->index, timed, !pool->opened, &model.core)
                                      : sl_event_create(timed, &model.core)));
    return sl_ze_new_event(&model, out);
}

ze_result_t sl_zeEventDestroy(ze_event_handle_t event) {
    sl_event_release(event->core);
    sl_free(event);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_ze_check_plain(ze_event_handle_t event) {
    if (event->counter_flags)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
                          "a counter-based event cannot be reset, and only a command can signal it");
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventHostSignal(ze_event_handle_t event) {
    SL_ZE_TRY(sl_ze_check_plain(event));
    sl_event_signal(event->core);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventHostReset(ze_event_handle_t event) {
    SL_ZE_TRY(sl_ze_check_plain(event));
    sl_event_reset(event->core);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventHostSynchronize(ze_event_handle_t event, uint64_t timeout) {
    return sl_to_ze(sl_event_wait(event->core, timeout));
}

ze_result_t sl_zeEventQueryStatus(ze_event_handle_t event) {
    return sl_zeEventHostSynchronize(event, 0);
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
