/* IPC handles of event pools and of counter-based events. */
#include "api/ze/event.h"
#include "api/ze/memory.h"
#include "base/memory.h"
#include "core/counted.h"

#include <string.h>

ze_result_t sl_zeEventPoolGetIpcHandle(ze_event_pool_handle_t pool, ze_ipc_event_pool_handle_t *out) {
    if (!pool->shared)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
                          "only a pool of plain events with ZE_EVENT_POOL_FLAG_IPC can be shared");
    sl_ticket ticket;
    SL_ZE_TRY(sl_to_ze(sl_ticket_of(pool->shared->file, &ticket)));
    sl_ze_write_ticket(&ticket, out->data);
    return ZE_RESULT_SUCCESS;
}

/* The descriptor goes with its pool, so there is nothing to give back. */
ze_result_t sl_zeEventPoolPutIpcHandle(ze_context_handle_t, ze_ipc_event_pool_handle_t handle) {
    const sl_ticket ticket = sl_ze_read_ticket(handle.data);
    return sl_to_ze(sl_ticket_check(&ticket));
}

ze_result_t sl_zeEventPoolOpenIpcHandle(ze_context_handle_t context, ze_ipc_event_pool_handle_t handle,
                                        ze_event_pool_handle_t *out) {
    const sl_ticket ticket = sl_ze_read_ticket(handle.data);
    ze_event_pool_handle_t pool;
    SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(pool)));
    sl_status status = sl_event_file_open(&ticket, SL_FILE_EVENT_POOL, &pool->shared);
    if (status != SL_OK) {
        sl_free(pool);
        return sl_to_ze(status);
    }
    pool->context = context;
    pool->flags = pool->shared->label.flags;
    pool->count = sl_event_file_count(pool->shared);
    pool->opened = true;
    *out = pool;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeEventPoolCloseIpcHandle(ze_event_pool_handle_t pool) {
    if (!pool->opened)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the pool does not come from an IPC handle");
    return sl_zeEventPoolDestroy(pool);
}

/* The handle of a counter-based event names the use that is its latest now. Later uses do not concern the process that
 * opens it. */
typedef struct {
    sl_ticket ticket;
    uint64_t value;
    uint32_t index;
    ze_event_counter_based_flags_t flags;
} sl_ze_counter_ticket;

static_assert(sizeof(sl_ze_counter_ticket) <= ZE_MAX_IPC_HANDLE_SIZE, "it fits in a handle");

ze_result_t sl_zeEventCounterBasedGetIpcHandle(ze_event_handle_t event, ze_ipc_event_counter_based_handle_t *out) {
    if (!(event->counter_flags & ZE_EVENT_COUNTER_BASED_FLAG_IPC))
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
                          "only an event with ZE_EVENT_COUNTER_BASED_FLAG_IPC can be shared");
    sl_ze_counter_ticket counter = {.flags = event->counter_flags};
    int file;
    SL_ZE_TRY(sl_to_ze(sl_event_shared_counter(event->core, &file, &counter.index, &counter.value)));
    SL_ZE_TRY(sl_to_ze(sl_ticket_of(file, &counter.ticket)));
    memcpy(memset(out, 0, sizeof *out), &counter, sizeof counter);
    return ZE_RESULT_SUCCESS;
}

static sl_status open_counter(const sl_ze_counter_ticket *counter, sl_event **out) {
    sl_event_file *file;
    SL_TRY(sl_event_file_open(&counter->ticket, SL_FILE_COUNTERS, &file));
    sl_event *use = NULL;
    sl_status status = sl_event_on_counter(file, counter->index, counter->value, &use);
    if (status == SL_OK)
        status = sl_counted_create(false, use, out);
    sl_event_release(use);
    sl_event_file_release(file);
    return status;
}

ze_result_t sl_zeEventCounterBasedOpenIpcHandle(ze_context_handle_t, ze_ipc_event_counter_based_handle_t handle,
                                                ze_event_handle_t *out) {
    sl_ze_counter_ticket counter;
    memcpy(&counter, handle.data, sizeof counter);
    struct _ze_event_handle_t model = {.counter_flags = counter.flags | ZE_EVENT_COUNTER_BASED_FLAG_IPC};
    SL_ZE_TRY(sl_to_ze(open_counter(&counter, &model.core)));
    return sl_ze_new_event(&model, out);
}

ze_result_t sl_zeEventCounterBasedCloseIpcHandle(ze_event_handle_t event) {
    return sl_zeEventDestroy(event);
}
