/* The two ways to get reports: a query covers the work between two commands, and a streamer covers time. */
#pragma once

#include "core/list.h"
#include "core/metrics.h"

typedef struct sl_query sl_query;

sl_status sl_query_create(sl_device *device, sl_group group, sl_query **out);
void sl_query_release(sl_query *query);
void sl_query_reset(sl_query *query);
/* The action runs once all earlier steps have ended. If both ends run on one queue, the launches of other queues are
 * left out. */
sl_status sl_record_query(sl_list *list, sl_query *query, bool ends, sl_action *action);
/* Gives SL_NOT_READY until the end has run. Fails if the group was not active at both ends. */
sl_status sl_query_read(sl_query *query, sl_report *out);

typedef struct sl_streamer sl_streamer;

typedef struct {
    uint32_t period_ns, reports_per_signal;
} sl_pace;

/* The group must be active. Changes the pace to the nearest that is possible. `event` may be null. */
sl_status sl_streamer_open(sl_device *device, sl_group group, sl_pace *pace, sl_event *event, sl_streamer **out);
/* Markers that run later do nothing. */
void sl_streamer_close(sl_streamer *streamer);
/* The action ends the current report early, and gives it the value. */
sl_status sl_record_marker(sl_list *list, sl_streamer *streamer, uint32_t value, sl_action *action);
/* How many reports it keeps before it drops the oldest. */
uint32_t sl_streamer_capacity(const sl_streamer *streamer);
/* Takes out up to *count reports, and updates that. Gives whether some were dropped since the last call. */
bool sl_streamer_read(sl_streamer *streamer, uint32_t *count, void *out);
