/* What the system tells of a device as a whole: its sensors, its link and the processes that use it. Nothing here
 * changes a setting, and nothing is looked for until it is first asked. A negative figure is one that is not known. */
#pragma once

#include "base/arena.h"
#include "core/device.h"

typedef enum {
    SL_GAUGE_ENGINE,      /* Counts the microseconds for which it has been busy. */
    SL_GAUGE_POWER,       /* Counts microjoules. Its limits are in milliwatts. */
    SL_GAUGE_FREQUENCY,   /* In MHz. */
    SL_GAUGE_TEMPERATURE, /* In degrees Celsius. That of the whole device is the highest of the others. */
} sl_gauge_kind;

typedef enum { SL_PART_WHOLE, SL_PART_CORES, SL_PART_MEMORY } sl_part;

typedef struct {
    sl_gauge_kind kind;
    sl_part part;
    double least, most, usual;
    /* For the back end. */
    const char *path;
    uint64_t last, total;
    /* The core's last answer. */
    uint64_t shown, time_us;
} sl_gauge;

enum { SL_SLOWED_BY_POWER = 1, SL_SLOWED_BY_HEAT = 2, SL_SLOWED_BY_SUPPLY = 4, SL_SLOWED_BY_SETTING = 8 };

typedef struct {
    uint64_t time_us, count; /* Of a counter, which never goes down. */
    double value;            /* Of any other gauge. */
    /* Of a frequency. */
    double floor, ceiling; /* That have been set. */
    uint32_t slowed;       /* A mask of SL_SLOWED_BY_*. */
} sl_reading;

typedef enum { SL_LIMIT_SUSTAINED, SL_LIMIT_BURST, SL_LIMIT_PEAK, SL_POWER_LIMITS } sl_limit_kind;

typedef struct {
    int32_t milliwatts; /* Zero if there is no such limit. */
    int32_t window_ms;
} sl_power_limit;

typedef struct {
    uint32_t id;
    uint64_t bytes;
} sl_process;

typedef struct {
    sl_pcie_link link; /* As it is now. */
    int64_t replays;
} sl_link_state;

typedef struct {
    uint64_t base, size; /* The size is zero if there is no such region. */
    bool is_memory;      /* It may be prefetched, and so holds no registers. */
} sl_pci_region;

enum { SL_MAX_GAUGES = 64, SL_MAX_CLOCKS = 512, SL_MAX_PROCESSES = 1024, SL_PCI_ROM = 6, SL_PCI_REGIONS };

typedef struct {
    sl_device *device;
    sl_arena arena;
    char serial[64], board[64]; /* Empty if not known. */
    sl_gauge gauges[SL_MAX_GAUGES];
    uint32_t gauge_count;
    void *source; /* The back end's. */
} sl_monitor;

typedef struct sl_monitor_ops {
    /* Fills in a monitor that has only its device. */
    void (*survey)(sl_monitor *monitor);
    /* Calls do not overlap. `out` has its time, and is otherwise not known. */
    sl_status (*read)(const sl_monitor *monitor, sl_gauge *gauge, sl_reading *out);
    void (*limits)(const sl_monitor *monitor, const sl_gauge *gauge, sl_power_limit out[SL_POWER_LIMITS]);
    /* These two give how many they have written, in any order. */
    uint32_t (*clocks)(const sl_monitor *monitor, const sl_gauge *gauge, double out[SL_MAX_CLOCKS]);
    uint32_t (*processes)(const sl_monitor *monitor, sl_process out[SL_MAX_PROCESSES]);
    uint64_t (*free_bytes)(const sl_monitor *monitor);
    /* Null for a device that is not on the bus. */
    sl_link_state (*link)(const sl_monitor *monitor);
} sl_monitor_ops;

/* `out` starts as zeros, and lasts as long as the process. */
void sl_monitor_open(sl_device *device, sl_monitor *out);

/* For a survey. Drops a gauge that cannot be read, since the machine does not expose it. */
void sl_monitor_add(sl_monitor *monitor, sl_gauge gauge);

sl_status sl_monitor_read(sl_monitor *monitor, sl_gauge *gauge, sl_reading *out);

/* From the slowest up. */
uint32_t sl_monitor_clocks(const sl_monitor *monitor, const sl_gauge *gauge, double out[SL_MAX_CLOCKS]);

/* The device's base address registers, and then its ROM. */
void sl_monitor_regions(const sl_monitor *monitor, sl_pci_region out[SL_PCI_REGIONS]);
