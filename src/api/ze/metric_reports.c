/* Metric queries and streamers, which make reports. */
#include "api/ze/append.h"
#include "api/ze/event.h"
#include "api/ze/metrics.h"
#include "base/memory.h"
#include "core/measure.h"

#include <string.h>

struct _zet_metric_query_pool_handle_t {
    ze_handle_t tables;
    zet_metric_group_handle_t group;
    uint32_t count;
    _Atomic uint32_t queries; /* That exist. */
};

struct _zet_metric_query_handle_t {
    ze_handle_t tables;
    zet_metric_query_pool_handle_t pool;
    sl_query *core;
};

struct _zet_metric_streamer_handle_t {
    ze_handle_t tables;
    sl_streamer *core;
};

ze_result_t sl_zetMetricQueryPoolCreate(zet_context_handle_t, zet_device_handle_t device,
                                        zet_metric_group_handle_t group, const zet_metric_query_pool_desc_t *desc,
                                        zet_metric_query_pool_handle_t *out) {
    SL_ZE_TRY(sl_ze_check_metric_group(device, group));
    if (desc->type != ZET_METRIC_QUERY_POOL_TYPE_PERFORMANCE)
        return sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION, "queries that skip work are not supported");
    zet_metric_query_pool_handle_t pool;
    SL_ZE_TRY(sl_to_ze(SL_ZE_NEW(pool)));
    pool->group = group;
    pool->count = desc->count;
    *out = pool;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetMetricQueryPoolDestroy(zet_metric_query_pool_handle_t pool) {
    if (pool->queries)
        return sl_ze_fail(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE, "the pool still has %u queries", pool->queries);
    sl_free(pool);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetMetricQueryCreate(zet_metric_query_pool_handle_t pool, uint32_t index,
                                    zet_metric_query_handle_t *out) {
    if (index >= pool->count)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a pool of %u has no query %u", pool->count, index);
    zet_metric_query_handle_t query;
    sl_status status = SL_ZE_NEW(query);
    if (status == SL_OK)
        status = sl_query_create(pool->group->device->core, pool->group->core, &query->core);
    if (status != SL_OK) {
        sl_free(query);
        return sl_to_ze(status);
    }
    query->pool = pool;
    pool->queries++;
    *out = query;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetMetricQueryDestroy(zet_metric_query_handle_t query) {
    query->pool->queries--;
    sl_query_release(query->core);
    sl_free(query);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetMetricQueryReset(zet_metric_query_handle_t query) {
    sl_query_reset(query->core);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetCommandListAppendMetricQueryBegin(zet_command_list_handle_t list, zet_metric_query_handle_t query) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, NULL, 0, NULL));
    return sl_ze_finish(&append, sl_record_query(append.core, query->core, false, &append.action));
}

ze_result_t sl_zetCommandListAppendMetricQueryEnd(zet_command_list_handle_t list, zet_metric_query_handle_t query,
                                                  ze_event_handle_t signal, uint32_t wait_count,
                                                  ze_event_handle_t *waits) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, signal, wait_count, waits));
    return sl_ze_finish(&append, sl_record_query(append.core, query->core, true, &append.action));
}

/* Reports are in the host's memory as soon as a query has ended. */
ze_result_t sl_zetCommandListAppendMetricMemoryBarrier(zet_command_list_handle_t list) {
    return sl_zeCommandListAppendBarrier(list, NULL, 0, NULL);
}

ze_result_t sl_zetMetricQueryGetData(zet_metric_query_handle_t query, size_t *size, uint8_t *out) {
    sl_report report;
    if (*size && out && *size < sizeof report) {
        *size = 0;
        return ZE_RESULT_SUCCESS;
    }
    if (*size && out) {
        SL_ZE_TRY(sl_to_ze(sl_query_read(query->core, &report)));
        memcpy(out, &report, sizeof report);
    }
    *size = sizeof report;
    return ZE_RESULT_SUCCESS;
}

/* Streamers */

ze_result_t sl_zetMetricStreamerOpen(zet_context_handle_t, zet_device_handle_t device, zet_metric_group_handle_t group,
                                     zet_metric_streamer_desc_t *desc, ze_event_handle_t event,
                                     zet_metric_streamer_handle_t *out) {
    SL_ZE_TRY(sl_ze_check_metric_group(device, group));
    if (event)
        SL_ZE_TRY(sl_ze_check_plain(event));
    sl_pace pace = {desc->samplingPeriod, desc->notifyEveryNReports};
    zet_metric_streamer_handle_t streamer;
    sl_status status = SL_ZE_NEW(streamer);
    if (status == SL_OK)
        status = sl_streamer_open(device->core, group->core, &pace, event ? event->core : NULL, &streamer->core);
    if (status != SL_OK) {
        sl_free(streamer);
        return sl_to_ze(status);
    }
    desc->samplingPeriod = pace.period_ns;
    desc->notifyEveryNReports = pace.reports_per_signal;
    *out = streamer;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetMetricStreamerClose(zet_metric_streamer_handle_t streamer) {
    sl_streamer_close(streamer->core);
    sl_free(streamer);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zetCommandListAppendMetricStreamerMarker(zet_command_list_handle_t list,
                                                        zet_metric_streamer_handle_t streamer, uint32_t value) {
    sl_append append;
    SL_ZE_TRY(sl_ze_begin(&append, list, NULL, 0, NULL));
    return sl_ze_finish(&append, sl_record_marker(append.core, streamer->core, value, &append.action));
}

/* A question about the size is answered with the most that there could be, since reports keep coming. */
ze_result_t sl_zetMetricStreamerReadData(zet_metric_streamer_handle_t streamer, uint32_t most, size_t *size,
                                         uint8_t *out) {
    uint32_t count = SL_MIN(most, sl_streamer_capacity(streamer->core));
    bool dropped = false;
    if (*size && out) {
        count = (uint32_t)SL_MIN(count, *size / sizeof(sl_report));
        dropped = sl_streamer_read(streamer->core, &count, out);
    }
    *size = count * sizeof(sl_report);
    return dropped ? ZE_RESULT_WARNING_DROPPED_DATA : ZE_RESULT_SUCCESS;
}
