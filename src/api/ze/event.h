/* What the files that make events share. */
#pragma once

#include "api/ze/objects.h"
#include "core/shared_events.h"

struct _ze_event_pool_handle_t {
    ze_handle_t tables;
    ze_context_handle_t context;
    ze_event_pool_flags_t flags;
    uint32_t count;
    ze_event_counter_based_flags_t counter_flags; /* As in its events. */
    sl_event_file *shared;                        /* Of a pool that other processes may open. */
    bool opened;                                  /* From an IPC handle. */
};

/* Makes a handle like `model`, whose reference to a core event it takes over, also if it fails. */
ze_result_t sl_ze_new_event(const struct _ze_event_handle_t *model, ze_event_handle_t *out);
/* Refuses a counter-based event, which only commands set and nothing resets. */
ze_result_t sl_ze_check_plain(ze_event_handle_t event);
