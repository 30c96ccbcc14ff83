#include "core/measure.h"

#include "base/memory.h"
#include "core/meter.h"
#include "core/ticker.h"

#include <string.h>

static sl_status check_device(const sl_list *list, const sl_device *device) {
    return list->device == device
               ? SL_OK
               : sl_fail(SL_INVALID, "the metrics are of %s, and the command list is not", device->caps.name);
}

/* Queries */

typedef struct {
    const sl_queue *queue;
    bool active;
    sl_counts of_device, of_queue;
} sl_moment;

struct sl_query {
    sl_refs refs;
    sl_device *device;
    sl_group group;
    pthread_mutex_t lock; /* Guards the rest. */
    enum { SL_QUERY_FRESH, SL_QUERY_BEGUN, SL_QUERY_ENDED } state;
    sl_moment begin, end;
};

sl_status sl_query_create(sl_device *device, sl_group group, sl_query **out) {
    sl_query *query = *out = sl_calloc(1, sizeof *query);
    if (!query)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a metric query");
    *query = (sl_query){.refs = 1, .device = device, .group = group, .lock = PTHREAD_MUTEX_INITIALIZER};
    return SL_OK;
}

void sl_query_release(sl_query *query) {
    if (sl_unref(&query->refs))
        sl_free(query);
}

static void release_query(void *query) {
    sl_query_release(query);
}

void sl_query_reset(sl_query *query) {
    pthread_mutex_lock(&query->lock);
    query->state = SL_QUERY_FRESH;
    query->begin.active = false;
    pthread_mutex_unlock(&query->lock);
}

static void take_moment(sl_query *query, bool ends) {
    sl_moment moment = {.queue = sl_queue_calling(),
                        .active = sl_has_group(sl_meter_active(query->device), query->group)};
    if (moment.active)
        sl_meter_read(query->device, sl_has_group(SL_DEVICE_GROUPS, query->group), &moment.of_device);
    if (!ends) /* A wait for the device's counters is no part of the query. */
        moment.of_device.of[SL_COUNTER_NS] = sl_now();
    if (moment.queue->meter)
        moment.of_queue = moment.queue->meter->totals;
    pthread_mutex_lock(&query->lock);
    *(ends ? &query->end : &query->begin) = moment;
    query->state = ends ? SL_QUERY_ENDED : SL_QUERY_BEGUN;
    pthread_mutex_unlock(&query->lock);
}

static void begin_query(void *query) {
    take_moment(query, false);
}

static void end_query(void *query) {
    take_moment(query, true);
}

sl_status sl_record_query(sl_list *list, sl_query *query, bool ends, sl_action *action) {
    SL_TRY(check_device(list, query->device));
    *action = (sl_action){.call = ends ? end_query : begin_query, .data = query};
    return sl_list_hold(list, query, &query->refs, release_query);
}

static sl_status read_query(const sl_query *query, sl_report *out) {
    const sl_moment *begin = &query->begin, *end = &query->end;
    if (query->state != SL_QUERY_ENDED)
        return SL_NOT_READY;
    if (!begin->active || !end->active)
        return sl_fail(SL_INVALID, "the query did not both begin and end while its group %s was active",
                       sl_group_infos[query->group].name);
    *out = sl_report_between(query->group, &begin->of_device, &end->of_device);
    for (unsigned counter = 0; counter < SL_QUEUE_COUNTERS && begin->queue == end->queue; counter++)
        out->counts.of[counter] = end->of_queue.of[counter] - begin->of_queue.of[counter];
    return SL_OK;
}

sl_status sl_query_read(sl_query *query, sl_report *out) {
    pthread_mutex_lock(&query->lock);
    sl_status status = read_query(query, out);
    pthread_mutex_unlock(&query->lock);
    return status;
}

/* Streamers */

enum {
    SHORTEST_PERIOD_NS = 100000, /* A sleep is not much more exact than this. */
    FEWEST_REPORTS = 1 << 13,
    MOST_REPORTS = 1 << 17,
};

struct sl_streamer {
    sl_refs refs;
    sl_device *device;
    sl_group group;
    sl_ticker ticker;
    sl_event *event;
    uint32_t reports_per_signal, capacity;
    pthread_mutex_t lock; /* Guards the rest. It is taken after a queue's lock, and before the meter's. */
    sl_counts last;
    sl_report *reports; /* A ring, or null once the streamer is closed. */
    uint64_t made, taken, signalled;
    bool dropped;
};

static void release_streamer(void *data) {
    sl_streamer *streamer = data;
    if (sl_unref(&streamer->refs))
        sl_free(streamer);
}

/* Needs the lock. */
static void add_report(sl_streamer *streamer, uint32_t marker) {
    sl_counts now;
    sl_meter_read(streamer->device, false, &now);
    if (streamer->made - streamer->taken == streamer->capacity) {
        streamer->taken++;
        streamer->dropped = true;
    }
    sl_report *report = &streamer->reports[streamer->made++ % streamer->capacity];
    *report = sl_report_between(streamer->group, &streamer->last, &now);
    report->counts.of[SL_COUNTER_MARKER] = marker;
    streamer->last = now;
}

/* A marker may not set the event, as it runs under a queue's lock. */
static void tick(void *data) {
    sl_streamer *streamer = data;
    pthread_mutex_lock(&streamer->lock);
    add_report(streamer, 0);
    bool signals = streamer->made - streamer->signalled >= streamer->reports_per_signal;
    if (signals)
        streamer->signalled = streamer->made;
    pthread_mutex_unlock(&streamer->lock);
    if (signals && streamer->event)
        sl_event_signal(streamer->event);
}

static sl_status streamer_init(sl_streamer *streamer, sl_pace *pace) {
    pace->period_ns = SL_MAX(pace->period_ns, SHORTEST_PERIOD_NS);
    pace->reports_per_signal = SL_MIN(SL_MAX(pace->reports_per_signal, 1), MOST_REPORTS / 2);
    streamer->reports_per_signal = pace->reports_per_signal;
    streamer->capacity = SL_MAX(2 * pace->reports_per_signal, FEWEST_REPORTS);
    streamer->reports = sl_calloc(streamer->capacity, sizeof *streamer->reports);
    if (!streamer->reports)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for %u metric reports", streamer->capacity);
    sl_meter_read(streamer->device, false, &streamer->last);
    return sl_ticker_start(&streamer->ticker, pace->period_ns, tick, streamer);
}

sl_status sl_streamer_open(sl_device *device, sl_group group, sl_pace *pace, sl_event *event, sl_streamer **out) {
    if (!sl_has_group(sl_meter_active(device), group))
        return sl_fail(SL_INVALID, "the metric group %s is not active", sl_group_infos[group].name);
    sl_streamer *streamer = sl_calloc(1, sizeof *streamer);
    if (!streamer)
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for a metric streamer");
    *streamer = (sl_streamer){1, device, group, .event = event ? sl_event_share(event) : NULL,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    sl_status status = streamer_init(streamer, pace);
    if (status == SL_OK)
        *out = streamer;
    else
        sl_streamer_close(streamer);
    return status;
}

void sl_streamer_close(sl_streamer *streamer) {
    if (streamer->ticker.running && streamer->ticker.fork_depth != sl_fork_depth())
        return; /* Its thread may have held the lock when the parent forked. */
    sl_ticker_stop(&streamer->ticker);
    pthread_mutex_lock(&streamer->lock);
    sl_free(streamer->reports);
    streamer->reports = NULL;
    pthread_mutex_unlock(&streamer->lock);
    sl_event_release(streamer->event);
    release_streamer(streamer);
}

typedef struct {
    sl_streamer *streamer;
    uint32_t value;
} sl_stream_marker;

static void mark(void *data) {
    const sl_stream_marker *marker = data;
    if (marker->streamer->ticker.fork_depth != sl_fork_depth())
        return;
    pthread_mutex_lock(&marker->streamer->lock);
    if (marker->streamer->reports)
        add_report(marker->streamer, marker->value);
    pthread_mutex_unlock(&marker->streamer->lock);
}

sl_status sl_record_marker(sl_list *list, sl_streamer *streamer, uint32_t value, sl_action *action) {
    SL_TRY(check_device(list, streamer->device));
    sl_stream_marker *marker;
    SL_TRY(sl_list_alloc(list, sizeof *marker, (void **)&marker));
    *marker = (sl_stream_marker){streamer, value};
    *action = (sl_action){.call = mark, .data = marker};
    return sl_list_hold(list, streamer, &streamer->refs, release_streamer);
}

uint32_t sl_streamer_capacity(const sl_streamer *streamer) {
    return streamer->capacity;
}

bool sl_streamer_read(sl_streamer *streamer, uint32_t *count, void *out) {
    pthread_mutex_lock(&streamer->lock);
    *count = (uint32_t)SL_MIN(*count, streamer->made - streamer->taken);
    for (uint32_t i = 0; i < *count; i++)
        memcpy((char *)out + i * sizeof(sl_report), &streamer->reports[streamer->taken++ % streamer->capacity],
               sizeof(sl_report));
    bool dropped = streamer->dropped;
    streamer->dropped = false;
    pthread_mutex_unlock(&streamer->lock);
    return dropped;
}
