/* Each append begins, records its action in `core`, and finishes. An action that is refused leaves a list as it was. */
#pragma once

#include "api/ze/objects.h"

typedef struct {
    ze_command_list_handle_t list;
    ze_event_handle_t signal;
    uint32_t wait_count;
    ze_event_handle_t *waits;
    sl_list *core;
    sl_action action;
    const sl_hold *allocations; /* That the list held before. */
    /* Optional. What the action was recorded from, so that a mutable list can change it. */
    const sl_kernel *kernel;
    const sl_range *range;
} sl_append;

ze_result_t sl_ze_begin(sl_append *append, ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t wait_count,
                        ze_event_handle_t *waits);
/* `status` tells how recording went. */
ze_result_t sl_ze_finish(const sl_append *append, sl_status status);

ze_result_t sl_ze_check_immediate(ze_command_list_handle_t list);
ze_result_t sl_ze_check_open(ze_command_list_handle_t list);
ze_result_t sl_ze_check_events(uint32_t count, const ze_event_handle_t *events);

/* With the kernel's group size and offset. */
sl_range sl_ze_range(ze_kernel_handle_t kernel, ze_group_count_t groups);
void sl_ze_fit_dimensions(sl_range *range);
