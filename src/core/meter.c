#include "core/meter.h"

#include "base/log.h"
#include "base/memory.h"
#include "core/live_counters.h"
#include "core/metrics.h"
#include "core/ticker.h"

#include <string.h>

/* How often the exported counters follow what changes between the ends of launches. */
enum { LIVE_PERIOD_NS = 10000000 };

typedef struct sl_meter {
    sl_device *device;
    uint32_t fork_depth;

    pthread_mutex_t choosing; /* Guards this part. It is taken before the other two. */
    _Atomic sl_group_set groups, active;
    uint32_t domains[SL_GROUPS];
    sl_ticker ticker;

    pthread_mutex_t asking; /* For calls of the device's sl_counter_ops. */

    pthread_mutex_t lock; /* Guards the rest. It is taken after a queue's lock. */
    sl_counts totals;
    sl_probe *sent;
    uint64_t busy_since;
    sl_live_page *page;
} sl_meter;

/* A child process starts afresh: its parent's threads and locks are of no use to it. */
sl_meter *sl_meter_of(sl_device *device) {
    sl_meter *meter = device->meter;
    if (meter && meter->fork_depth == sl_fork_depth())
        return meter;
    sl_meter *fresh = sl_calloc(1, sizeof *fresh);
    if (!fresh)
        return NULL;
    *fresh = (sl_meter){device, sl_fork_depth(), .choosing = PTHREAD_MUTEX_INITIALIZER,
                        .asking = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (atomic_compare_exchange_strong(&device->meter, &meter, fresh))
        return fresh;
    sl_free(fresh);
    return meter;
}

void sl_meter_listen(sl_device *device, sl_count_listener *listener) {
    device->count_listener = listener;
    device->metered = true;
}

/* Reading */

static void add_block(sl_counts *counts, const sl_probe *probe, uint32_t rows) {
    for (uint32_t row = 0; probe->block && row < rows; row++)
        for (unsigned counter = 0; counter < SL_KERNEL_COUNTERS; counter++)
            counts->of[counter] += atomic_load_explicit(&probe->block->rows[row][counter], memory_order_relaxed);
}

/* Needs the lock. */
static sl_counts totals_now(const sl_meter *meter) {
    sl_counts counts = meter->totals;
    counts.of[SL_COUNTER_NS] = sl_now();
    if (meter->sent)
        counts.of[SL_COUNTER_BUSY_NS] += counts.of[SL_COUNTER_NS] - meter->busy_since;
    return counts;
}

static void read_device(sl_meter *meter, bool exactly, sl_counts *out) {
    if (!(meter->groups & SL_DEVICE_GROUPS))
        return;
    pthread_mutex_lock(&meter->asking);
    meter->device->ops->counters->read(meter->device, exactly, out);
    pthread_mutex_unlock(&meter->asking);
}

void sl_meter_read(sl_device *device, bool exactly, sl_counts *out) {
    sl_meter *meter = device->meter;
    pthread_mutex_lock(&meter->lock);
    *out = totals_now(meter);
    for (const sl_probe *probe = device->caps.host_memory ? meter->sent : NULL; probe; probe = probe->next)
        add_block(out, probe, 1);
    pthread_mutex_unlock(&meter->lock);
    read_device(meter, exactly, out);
}

/* Running launches are left out, so that the counters in a sample all tell of the same work. */
static void publish(sl_meter *meter, bool asks_device) {
    sl_counts counts = {0};
    if (asks_device)
        read_device(meter, false, &counts);
    pthread_mutex_lock(&meter->lock);
    const sl_counts totals = totals_now(meter);
    memcpy(counts.of, totals.of, SL_FIRST_DEVICE_COUNTER * sizeof *counts.of);
    sl_live_publish(meter->page, &counts, meter->active);
    pthread_mutex_unlock(&meter->lock);
}

static void publish_all(void *meter) {
    publish(meter, true);
}

/* Probes */

void sl_probe_sent(sl_probe *probe) {
    sl_meter *meter = probe->meter;
    pthread_mutex_lock(&meter->lock);
    if (!probe->link) {
        probe->next = meter->sent;
        if (probe->next)
            probe->next->link = &probe->next;
        else
            meter->busy_since = sl_now();
        probe->link = &meter->sent;
        meter->sent = probe;
    }
    pthread_mutex_unlock(&meter->lock);
}

/* The launch is the one that ran, whose group count may have come late. A range with smaller groups at its end runs in
 * parts, of which the first stands for the launch. */
static void note_launch(sl_counts *counts, const sl_launch *launch, const sl_batch *batch) {
    const uint64_t *groups = launch->block->group_count;
    const uint32_t *size = launch->binary->variant.group_size, *first = launch->block->whole.first_group;
    counts->of[SL_COUNTER_LAUNCHES] = !launch->binary->variant.partial || !(first[0] | first[1] | first[2]);
    counts->of[SL_COUNTER_GROUPS] = groups[0] * groups[1] * groups[2];
    counts->of[SL_COUNTER_ITEMS] = counts->of[SL_COUNTER_GROUPS] * size[0] * size[1] * size[2];
    counts->of[SL_COUNTER_KERNEL_NS] = batch->end - batch->start;
}

static void add_counts(sl_counts *to, const sl_counts *from) {
    for (unsigned counter = 0; counter < SL_QUEUE_COUNTERS; counter++)
        to->of[counter] += from->of[counter];
}

static void hand_in(sl_meter *meter, const sl_probe *probe) {
    pthread_mutex_lock(&meter->lock);
    add_counts(&meter->totals, &probe->counts);
    if (meter->sent == probe && !probe->next)
        meter->totals = totals_now(meter);
    *probe->link = probe->next;
    if (probe->next)
        probe->next->link = probe->link;
    pthread_mutex_unlock(&meter->lock);
    if (sl_has_group(meter->active, SL_GROUP_LIVE)) /* A GPU's own counters are slow to read, and lag anyway. */
        publish(meter, meter->device->caps.is_cpu);
}

void sl_probe_ended(sl_probe *probe, sl_queue *queue, const sl_batch *batch) {
    if (batch->commands && batch->commands->kind == SL_COMMAND_LAUNCH) {
        note_launch(&probe->counts, &batch->commands->launch, batch);
        probe->ran = true;
    }
    if (--probe->steps_left)
        return;
    add_block(&probe->counts, probe, probe->rows);
    add_counts(&queue->meter->totals, &probe->counts);
    hand_in(probe->meter, probe);
    sl_count_listener *listener = queue->stream->device->count_listener;
    if (listener && probe->ran)
        listener(queue, probe->launch, &probe->counts);
}

/* Groups */

static sl_status count_on_device(sl_meter *meter, sl_group_set groups) {
    pthread_mutex_lock(&meter->asking);
    sl_status status = meter->device->ops->counters->count(meter->device, groups & SL_DEVICE_GROUPS);
    pthread_mutex_unlock(&meter->asking);
    return status;
}

/* A group takes the domain of the first one beside which the hardware has no room for it. */
static uint32_t find_domain(sl_meter *meter, sl_group_set earlier, sl_group group) {
    for (sl_group other = SL_FIRST_DEVICE_GROUP; other < group; other++)
        if (sl_has_group(earlier, other) && count_on_device(meter, 1U << other | 1U << group) != SL_OK)
            return meter->domains[other];
    return group;
}

static sl_group_set try_groups(sl_meter *meter) {
    const sl_counter_ops *ops = meter->device->ops->counters;
    sl_group_set groups = (1U << SL_FIRST_DEVICE_GROUP) - 1;
    meter->domains[SL_GROUP_LIVE] = SL_GROUP_LIVE; /* The other two share one: a launch runs one form of its kernel. */
    for (sl_group group = SL_FIRST_DEVICE_GROUP; ops && group < SL_GROUPS; group++) {
        if (!sl_has_group(ops->groups, group))
            continue;
        if (count_on_device(meter, 1U << group) != SL_OK) {
            sl_log(SL_LOG_INFO, "%s has no metric group %s: %s", meter->device->caps.name, sl_group_infos[group].name,
                   sl_message());
            continue;
        }
        meter->domains[group] = find_domain(meter, groups, group);
        groups |= 1U << group;
    }
    if (ops)
        (void)count_on_device(meter, 0);
    return groups;
}

sl_group_set sl_meter_groups(sl_device *device) {
    sl_meter *meter = sl_meter_of(device);
    if (!meter)
        return 0;
    pthread_mutex_lock(&meter->choosing);
    if (!meter->groups)
        meter->groups = try_groups(meter);
    pthread_mutex_unlock(&meter->choosing);
    return meter->groups;
}

uint32_t sl_meter_domain(sl_device *device, sl_group group) {
    return sl_meter_groups(device) ? device->meter->domains[group] : group;
}

static bool disturbs(sl_group group, sl_group other) {
    return group == SL_GROUP_COUNTS && sl_group_infos[other].needs_plain_code;
}

sl_group_set sl_meter_conflicts(sl_device *device, sl_group group) {
    sl_group_set groups = sl_meter_groups(device), conflicts = 0;
    for (sl_group other = 0; other < SL_GROUPS; other++)
        if (sl_has_group(groups, other) && (device->meter->domains[other] == device->meter->domains[group] ||
                                            disturbs(group, other) || disturbs(other, group)))
            conflicts |= 1U << other;
    return conflicts;
}

static sl_status check_groups(sl_device *device, sl_group_set groups) {
    if (!sl_meter_groups(device))
        return sl_fail(SL_NO_HOST_MEMORY, "out of memory for metrics");
    for (sl_group group = 0; group < SL_GROUPS; group++) {
        if (!sl_has_group(groups, group))
            continue;
        if (!sl_has_group(sl_meter_groups(device), group))
            return sl_fail(SL_UNSUPPORTED, "%s has no metric group %s", device->caps.name, sl_group_infos[group].name);
        sl_group_set others = sl_meter_conflicts(device, group) & groups & ~(1U << group);
        if (others)
            return sl_fail(SL_INVALID, "the metric groups %s and %s cannot be active together",
                           sl_group_infos[group].name, sl_group_infos[__builtin_ctz(others)].name);
    }
    return SL_OK;
}

/* This and the rest need `choosing`. */
static sl_status open_page(sl_meter *meter) {
    return meter->page ? SL_OK : sl_live_create(meter->device, meter->groups, &meter->page);
}

static sl_status switch_sources(sl_meter *meter, sl_group_set from, sl_group_set to) {
    if (sl_has_group(to, SL_GROUP_LIVE) && !meter->ticker.running) {
        SL_TRY(open_page(meter));
        SL_TRY(sl_ticker_start(&meter->ticker, LIVE_PERIOD_NS, publish_all, meter));
    }
    return (from ^ to) & SL_DEVICE_GROUPS ? count_on_device(meter, to) : SL_OK;
}

static sl_status activate(sl_meter *meter, sl_group_set groups) {
    sl_status status = switch_sources(meter, meter->active, groups);
    if (status == SL_OK)
        meter->active = groups;
    else if (meter->active & SL_DEVICE_GROUPS)
        (void)count_on_device(meter, meter->active);
    meter->device->metered = meter->active || meter->device->count_listener;
    if (meter->ticker.running)
        publish_all(meter);
    if (!sl_has_group(meter->active, SL_GROUP_LIVE))
        sl_ticker_stop(&meter->ticker);
    return status;
}

sl_status sl_meter_activate(sl_device *device, sl_group_set groups) {
    if (!groups && !sl_meter_active(device))
        return SL_OK;
    SL_TRY(check_groups(device, groups));
    sl_meter *meter = device->meter;
    pthread_mutex_lock(&meter->choosing);
    sl_status status = activate(meter, groups);
    pthread_mutex_unlock(&meter->choosing);
    return status;
}

sl_group_set sl_meter_active(sl_device *device) {
    const sl_meter *meter = device->meter;
    return meter && meter->fork_depth == sl_fork_depth() ? meter->active : 0;
}

sl_status sl_meter_export(sl_device *device, int *descriptor, size_t *size) {
    SL_TRY(check_groups(device, 0));
    sl_meter *meter = device->meter;
    pthread_mutex_lock(&meter->choosing);
    sl_status status = open_page(meter);
    pthread_mutex_unlock(&meter->choosing);
    return status == SL_OK ? sl_live_export(meter->page, descriptor, size) : status;
}
