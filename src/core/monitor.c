#include "core/monitor.h"

#include "base/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const sl_monitor_ops *ops_of(const sl_monitor *monitor) {
    return monitor->device->ops->monitor;
}

static sl_status read_gauge(const sl_monitor *monitor, sl_gauge *gauge, sl_reading *out) {
    pthread_mutex_lock(&lock);
    *out = (sl_reading){.time_us = sl_now() / 1000, .value = -1, .floor = -1, .ceiling = -1};
    sl_status status = ops_of(monitor)->read(monitor, gauge, out);
    /* Systems account for time in steps. What would make an engine more than fully busy waits for a later reading. */
    if (status == SL_OK && gauge->kind == SL_GAUGE_ENGINE) {
        uint64_t most = gauge->time_us ? gauge->shown + (out->time_us - gauge->time_us) : UINT64_MAX;
        gauge->shown = out->count = SL_MIN(out->count, most);
        gauge->time_us = out->time_us;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static bool is_sensor(const sl_gauge *gauge) {
    return gauge->kind == SL_GAUGE_TEMPERATURE && gauge->part != SL_PART_WHOLE;
}

sl_status sl_monitor_read(sl_monitor *monitor, sl_gauge *gauge, sl_reading *out) {
    if (gauge->kind != SL_GAUGE_TEMPERATURE || is_sensor(gauge))
        return read_gauge(monitor, gauge, out);
    bool any = false;
    for (sl_gauge *other = monitor->gauges; other < monitor->gauges + monitor->gauge_count; other++) {
        sl_reading reading;
        if (!is_sensor(other))
            continue;
        SL_TRY(read_gauge(monitor, other, &reading));
        if (!any || reading.value > out->value)
            *out = reading;
        any = true;
    }
    return SL_OK;
}

/* The last place is kept for the temperature of the whole. */
void sl_monitor_add(sl_monitor *monitor, sl_gauge gauge) {
    if (monitor->gauge_count < SL_MAX_GAUGES - 1 && read_gauge(monitor, &gauge, &(sl_reading){0}) == SL_OK)
        monitor->gauges[monitor->gauge_count++] = gauge;
}

void sl_monitor_open(sl_device *device, sl_monitor *out) {
    out->device = device;
    ops_of(out)->survey(out);
    sl_gauge whole = {SL_GAUGE_TEMPERATURE, SL_PART_WHOLE, .most = -1};
    bool any = false;
    for (uint32_t i = 0; i < out->gauge_count; i++) {
        any |= is_sensor(&out->gauges[i]);
        whole.most = is_sensor(&out->gauges[i]) ? SL_MAX(whole.most, out->gauges[i].most) : whole.most;
    }
    if (any)
        out->gauges[out->gauge_count++] = whole;
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

uint32_t sl_monitor_clocks(const sl_monitor *monitor, const sl_gauge *gauge, double out[SL_MAX_CLOCKS]) {
    uint32_t count = ops_of(monitor)->clocks(monitor, gauge, out);
    qsort(out, count, sizeof *out, by_value);
    return count;
}

/* Linux gives a line for each, with its first address, its last, and flags. */
void sl_monitor_regions(const sl_monitor *monitor, sl_pci_region out[SL_PCI_REGIONS]) {
    enum { PREFETCHABLE = 0x2000 };
    const sl_caps *caps = &monitor->device->caps;
    char path[96], line[96];
    (void)snprintf(path, sizeof path, "/sys/bus/pci/devices/%04x:%02x:%02x.%x/resource", caps->pci.domain,
                   caps->pci.bus, caps->pci.device, caps->pci.function);
    FILE *file = ops_of(monitor)->link ? fopen(path, "re") : NULL;
    memset(out, 0, SL_PCI_REGIONS * sizeof *out);
    for (int i = 0; file && i < SL_PCI_REGIONS && fgets(line, sizeof line, file); i++) {
        char *rest = line;
        uint64_t first = strtoull(rest, &rest, 16), last = strtoull(rest, &rest, 16);
        out[i] = (sl_pci_region){first, last > first ? last - first + 1 : 0, strtoull(rest, NULL, 16) & PREFETCHABLE};
    }
    if (file)
        (void)fclose(file);
}
