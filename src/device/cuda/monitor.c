/* A card as NVIDIA's management library shows it. None of this needs a CUDA context, so a program that only watches
 * takes none of the card's memory. */
#include "core/monitor.h"

#include "device/cuda/gpu.h"
#include "device/cuda/nvml.h"

#include <stdio.h>
#include <string.h>

static nvml_device card_of(const sl_monitor *monitor) {
    return monitor->source;
}

static int clock_of(const sl_gauge *gauge) {
    return gauge->part == SL_PART_MEMORY ? NVML_CLOCK_MEMORY : NVML_CLOCK_GRAPHICS;
}

/* The library has no counter, but keeps the share of time that was busy in each of its last periods. Gives the mean of
 * those that are new, or else the latest. */
static bool busy_percent(nvml_device card, sl_gauge *gauge, double *out) {
    enum { MOST_SAMPLES = 512 };
    nvml_sample samples[MOST_SAMPLES];
    unsigned count = MOST_SAMPLES, sum = 0;
    if (!SL_NVML(nvmlDeviceGetSamples, card, NVML_SAMPLES_OF_USE, gauge->last, &(int){0}, &count, samples))
        count = 0;
    for (unsigned i = 0; i < count; i++) {
        sum += samples[i].number;
        gauge->last = SL_MAX(gauge->last, samples[i].time);
    }
    nvml_use use = {0};
    bool known = count || SL_NVML(nvmlDeviceGetUtilizationRates, card, &use);
    *out = count ? (double)sum / count : use.cores;
    return known;
}

static bool read_use(nvml_device card, sl_gauge *gauge, sl_reading *out) {
    double percent;
    if (!busy_percent(card, gauge, &percent))
        return false;
    if (gauge->time_us)
        gauge->total += (uint64_t)(percent / 100 * (double)(out->time_us - gauge->time_us));
    out->count = gauge->total;
    return true;
}

static bool read_frequency(nvml_device card, const sl_gauge *gauge, sl_reading *out) {
    unsigned mhz;
    uint64_t reasons = 0;
    if (!SL_NVML(nvmlDeviceGetClockInfo, card, clock_of(gauge), &mhz))
        return false;
    out->value = mhz;
    if (gauge->part == SL_PART_CORES && SL_NVML(nvmlDeviceGetCurrentClocksThrottleReasons, card, &reasons))
        out->slowed = (reasons & NVML_SLOWED_BY_POWER ? SL_SLOWED_BY_POWER : 0) |
                      (reasons & NVML_SLOWED_BY_HEAT ? SL_SLOWED_BY_HEAT : 0) |
                      (reasons & NVML_SLOWED_BY_SUPPLY ? SL_SLOWED_BY_SUPPLY : 0) |
                      (reasons & NVML_SLOWED_BY_SETTING ? SL_SLOWED_BY_SETTING : 0);
    return true;
}

/* Cards without a sensor in their memory give zero for it. */
static bool read_temperature(nvml_device card, const sl_gauge *gauge, sl_reading *out) {
    nvml_field field = {.field = NVML_FIELD_MEMORY_TEMPERATURE};
    bool known = gauge->part == SL_PART_MEMORY
                     ? SL_NVML(nvmlDeviceGetFieldValues, card, 1, &field) && field.result == 0 && field.number
                     : SL_NVML(nvmlDeviceGetTemperature, card, 0, &field.number);
    out->value = field.number;
    return known;
}

static sl_status read_gauge(const sl_monitor *monitor, sl_gauge *gauge, sl_reading *out) {
    nvml_device card = card_of(monitor);
    bool known;
    switch (gauge->kind) {
    case SL_GAUGE_ENGINE: known = read_use(card, gauge, out); break;
    case SL_GAUGE_POWER:
        known = SL_NVML(nvmlDeviceGetTotalEnergyConsumption, card, &out->count);
        out->count *= 1000;
        break;
    case SL_GAUGE_FREQUENCY: known = read_frequency(card, gauge, out); break;
    default: known = read_temperature(card, gauge, out);
    }
    return known ? SL_OK : sl_fail(SL_UNSUPPORTED, "NVIDIA's management library gives no reading");
}

static void read_limits(const sl_monitor *monitor, const sl_gauge *gauge, sl_power_limit out[SL_POWER_LIMITS]) {
    (void)gauge;
    memset(out, 0, SL_POWER_LIMITS * sizeof *out);
    unsigned milliwatts;
    if (SL_NVML(nvmlDeviceGetEnforcedPowerLimit, card_of(monitor), &milliwatts))
        out[SL_LIMIT_SUSTAINED] = (sl_power_limit){(int32_t)milliwatts, -1};
}

/* Those of the cores are the ones that go with the fastest memory. */
static uint32_t list_clocks(const sl_monitor *monitor, const sl_gauge *gauge, double out[SL_MAX_CLOCKS]) {
    nvml_device card = card_of(monitor);
    unsigned clocks[SL_MAX_CLOCKS], count = SL_MAX_CLOCKS, fastest;
    bool known = gauge->part == SL_PART_MEMORY
                     ? SL_NVML(nvmlDeviceGetSupportedMemoryClocks, card, &count, clocks)
                     : SL_NVML(nvmlDeviceGetMaxClockInfo, card, NVML_CLOCK_MEMORY, &fastest) &&
                           SL_NVML(nvmlDeviceGetSupportedGraphicsClocks, card, fastest, &count, clocks);
    for (unsigned i = 0; known && i < count; i++)
        out[i] = clocks[i];
    return known ? count : 0;
}

static void add_frequency(sl_monitor *monitor, sl_part part) {
    sl_gauge gauge = {SL_GAUGE_FREQUENCY, part, .least = -1};
    double clocks[SL_MAX_CLOCKS];
    if (sl_monitor_clocks(monitor, &gauge, clocks))
        gauge.least = clocks[0];
    unsigned most;
    gauge.most = SL_NVML(nvmlDeviceGetMaxClockInfo, card_of(monitor), clock_of(&gauge), &most) ? most : -1.0;
    sl_monitor_add(monitor, gauge);
}

static void add_power(sl_monitor *monitor) {
    unsigned least = 0, most = 0, usual = 0;
    bool has_range = SL_NVML(nvmlDeviceGetPowerManagementLimitConstraints, card_of(monitor), &least, &most);
    bool has_usual = SL_NVML(nvmlDeviceGetPowerManagementDefaultLimit, card_of(monitor), &usual);
    sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_POWER, SL_PART_WHOLE, has_range ? least : -1.0, has_range ? most : -1.0,
                                       .usual = has_usual ? usual : -1.0});
}

static void survey(sl_monitor *monitor) {
    nvml_device card = monitor->source = sl_nvml_card(monitor->device);
    char text[96]; /* The library refuses less room than its longest answer needs. */
    if (SL_NVML(nvmlDeviceGetSerial, card, text, sizeof text))
        (void)snprintf(monitor->serial, sizeof monitor->serial, "%.63s", text);
    if (SL_NVML(nvmlDeviceGetBoardPartNumber, card, text, sizeof text))
        (void)snprintf(monitor->board, sizeof monitor->board, "%.63s", text);
    sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_ENGINE, .part = SL_PART_WHOLE});
    sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_ENGINE, .part = SL_PART_CORES});
    add_frequency(monitor, SL_PART_CORES);
    add_frequency(monitor, SL_PART_MEMORY);
    add_power(monitor);
    unsigned degrees;
    double most = SL_NVML(nvmlDeviceGetTemperatureThreshold, card, NVML_SHUTDOWN, &degrees) ? degrees : -1.0;
    sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_TEMPERATURE, SL_PART_CORES, .most = most});
    sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_TEMPERATURE, SL_PART_MEMORY, .most = -1});
}

static uint32_t list_processes(const sl_monitor *monitor, sl_process out[SL_MAX_PROCESSES]) {
    nvml_process found[SL_MAX_PROCESSES];
    unsigned count = SL_MAX_PROCESSES;
    if (!SL_NVML(nvmlDeviceGetComputeRunningProcesses_v3, card_of(monitor), &count, found))
        return 0;
    for (unsigned i = 0; i < count; i++)
        out[i] = (sl_process){found[i].id, found[i].bytes == UINT64_MAX ? 0 : found[i].bytes};
    return count;
}

/* The library knows only the whole card, of which the device may be a partition. */
static uint64_t free_bytes(const sl_monitor *monitor) {
    nvml_memory memory;
    uint64_t size = monitor->device->caps.memory_bytes;
    bool is_whole = SL_NVML(nvmlDeviceGetMemoryInfo, card_of(monitor), &memory) && memory.total / 4 * 3 < size;
    return SL_MIN(is_whole ? memory.free : sl_gpu_free_bytes(monitor->device), size);
}

static sl_link_state link_state(const sl_monitor *monitor) {
    nvml_device card = card_of(monitor);
    sl_link_state state = {.link = sl_gpu_pcie(monitor->device)};
    if (!SL_NVML(nvmlDeviceGetCurrPcieLinkGeneration, card, &state.link.generation))
        state.link = (sl_pcie_link){0};
    unsigned replays;
    state.replays = SL_NVML(nvmlDeviceGetPcieReplayCounter, card, &replays) ? replays : INT64_C(-1);
    return state;
}

const sl_monitor_ops sl_gpu_monitor = {survey,         read_gauge, read_limits, list_clocks,
                                       list_processes, free_bytes, link_state};
