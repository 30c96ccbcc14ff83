/* Counter-based events that have no pool. */
#include "core/counted.h"
#include "api/ze/event.h"

static void end_use(void *allocation) {
    sl_allocation_end_use(allocation);
    sl_allocation_release(allocation);
}

/* The host reads and writes the word, and the event keeps its allocation for as long as a list waits for it. */
static ze_result_t create_stored(ze_context_handle_t context, bool timed, sl_storage storage, sl_event **out) {
    if (!storage.word || (uintptr_t)storage.word % sizeof *storage.word)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the address of the counter is null or not aligned");
    sl_allocation *allocation = sl_context_find(context->core, storage.word);
    if (allocation && allocation->memory.kind == SL_MEMORY_DEVICE && !allocation->memory.device->caps.host_memory)
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                          "the host cannot reach a counter in the memory of %s; use host or shared memory",
                          allocation->memory.device->caps.name);
    if (allocation && sl_allocation_begin_use(allocation)) {
        sl_ref(&allocation->refs);
        storage.keeper = allocation;
        storage.release = end_use;
    }
    return sl_to_ze(sl_event_create_stored(timed, &storage, out));
}

static ze_result_t create_core(ze_context_handle_t context, const void *next, bool timed, sl_event **out) {
    const ze_event_counter_based_external_sync_allocation_desc_t *external =
        sl_ze_chained(next, ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC);
    const ze_event_counter_based_external_aggregate_storage_desc_t *sum =
        sl_ze_chained(next, ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC);
    if (sum && (external || !sum->incrementValue))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                          "aggregate storage needs an increment, and rules out an external allocation");
    if (sum)
        return create_stored(context, timed,
                             (sl_storage){.word = (_Atomic uint64_t *)sum->deviceAddress,
                                          .goal = sum->completionValue,
                                          .increment = sum->incrementValue},
                             out);
    sl_event *first = NULL;
    if (external) {
        uint64_t *word = external->hostAddress ? external->hostAddress : external->deviceAddress;
        SL_ZE_TRY(create_stored(
            context, timed, (sl_storage){.word = (_Atomic uint64_t *)word, .goal = external->completionValue}, &first));
    }
    sl_status status = sl_counted_create(timed, first, out);
    sl_event_release(first);
    return sl_to_ze(status);
}

ze_result_t sl_zeEventCounterBasedCreate(ze_context_handle_t context, ze_device_handle_t device,
                                         const ze_event_counter_based_desc_t *desc, ze_event_handle_t *out) {
    const ze_event_counter_based_flags_t clocks =
        ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP;
    bool timed = desc->flags & clocks;
    if ((desc->flags & clocks) == clocks || (timed && desc->flags & ZE_EVENT_COUNTER_BASED_FLAG_IPC))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                          "an event takes only one of device timestamps, host timestamps and IPC");
    struct _ze_event_handle_t model = {
        .device = device, .signal_scope = desc->signal, .wait_scope = desc->wait, .counter_flags = desc->flags};
    if (!(desc->flags & ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE))
        model.counter_flags |= ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE;
    SL_ZE_TRY(create_core(context, desc->pNext, timed, &model.core));
    return sl_ze_new_event(&model, out);
}

ze_result_t sl_zeEventCounterBasedGetDeviceAddress(ze_event_handle_t event, uint64_t *value, uint64_t *address) {
    if (!event->counter_flags)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the event is not counter-based");
    _Atomic uint64_t *word;
    SL_ZE_TRY(sl_to_ze(sl_event_counter(event->core, (event->device ? event->device->core : sl_ze_devices()->items[0]),
                                        &word, value)));
    *address = (uintptr_t)word;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventGetCounterBasedFlags(ze_event_handle_t event, ze_event_counter_based_flags_t *flags) {
    *flags = event->counter_flags;
    return ZE_RESULT_SUCCESS;
}

/* No command is split among engines, so each adds to a counter once. */
ze_result_t sl_zeDeviceGetAggregatedCopyOffloadIncrementValue(ze_device_handle_t, uint32_t *increment) {
    *increment = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetCounterBasedEventMaxValue(ze_device_handle_t, uint64_t *value) {
    *value = UINT64_MAX;
    return ZE_RESULT_SUCCESS;
}
