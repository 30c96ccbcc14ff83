/* The processor as Linux shows it, under /proc and /sys. Load and frequency are those of the CPUs that the process may
 * use, and power and temperature those of whole packages. */
#include "core/monitor.h"

#include "base/file.h"
#include "device/cpu/cpu.h"

#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_BYTES = 1024 };

static cpu_set_t cpus;

/* The first line, with its end, of the file whose path is the two joined, or an empty text. */
static char *text_at(const char *start, const char *end, char text[TEXT_BYTES]) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s%s", start, end);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(text, TEXT_BYTES, file))
        text[0] = '\0';
    if (file)
        (void)fclose(file);
    return text;
}

static bool read_number(const char *start, const char *end, int64_t *out) {
    char text[TEXT_BYTES], *rest;
    *out = strtoll(text_at(start, end, text), &rest, 10);
    return rest != text;
}

/* Linux counts in kHz, microwatts, microseconds and thousandths of a degree. */
static double thousands_at(const char *start, const char *end) {
    int64_t number;
    return read_number(start, end, &number) ? (double)number / 1000 : -1;
}

static bool text_starts(const char *start, const char *end, const char *prefix) {
    return strncmp(text_at(start, end, (char[TEXT_BYTES]){0}), prefix, strlen(prefix)) == 0;
}

/* Calls `visit` with each path that matches, less the pattern's `end`. */
static void for_each_path(sl_monitor *monitor, const char *start, const char *end,
                          void (*visit)(sl_monitor *monitor, const char *path)) {
    const char *pattern = sl_arena_printf(&monitor->arena, "%s%s", start, end);
    glob_t found;
    if (!pattern || glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        path = sl_arena_printf(&monitor->arena, "%.*s", (int)(strlen(path) - strlen(end)), path);
        if (path)
            visit(monitor, path);
    }
    globfree(&found);
}

/* Load */

/* A CPU's line has its ticks as user, nice, system, idle, iowait, irq and softirq. */
static sl_status read_load(sl_gauge *gauge, sl_reading *out) {
    enum { IDLE = 3, IOWAIT = 4, FIELDS = 7 };
    FILE *file = fopen("/proc/stat", "re");
    uint64_t ticks = 0, count = 0;
    for (char line[TEXT_BYTES], *rest; file && fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0;) {
        if (line[3] == ' ' || !CPU_ISSET(strtoul(line + 3, &rest, 10), &cpus))
            continue;
        for (int i = 0; i < FIELDS; i++)
            ticks += strtoull(rest, &rest, 10) * (i != IDLE && i != IOWAIT);
        count++;
    }
    if (file)
        (void)fclose(file);
    if (!count)
        return sl_fail(SL_UNSUPPORTED, "/proc/stat does not tell the processor's load");
    uint64_t mean_us = ticks * (1000000 / (uint64_t)sysconf(_SC_CLK_TCK)) / count;
    out->count = gauge->total = SL_MAX(gauge->total, mean_us); /* It falls if a CPU goes offline. */
    return SL_OK;
}

/* Frequency */

typedef struct {
    double least, mean, most;
} sl_spread;

static const char *cpufreq_folder(int cpu, char path[PATH_MAX]) {
    (void)snprintf(path, PATH_MAX, "/sys/devices/system/cpu/cpu%d/cpufreq/", cpu);
    return path;
}

static sl_spread spread_of(const char *name) {
    sl_spread spread = {-1, -1, -1};
    for (int cpu = 0, count = 0; cpu < CPU_SETSIZE; cpu++) {
        double mhz = CPU_ISSET(cpu, &cpus) ? thousands_at(cpufreq_folder(cpu, (char[PATH_MAX]){0}), name) : -1;
        if (mhz <= 0)
            continue;
        spread.least = count++ ? SL_MIN(spread.least, mhz) : mhz;
        spread.mean += (mhz - spread.mean) / count;
        spread.most = SL_MAX(spread.most, mhz);
    }
    return spread;
}

static sl_status read_frequency(sl_reading *out) {
    out->value = spread_of("scaling_cur_freq").mean;
    out->floor = spread_of("scaling_min_freq").least;
    out->ceiling = spread_of("scaling_max_freq").most;
    return out->value > 0 ? SL_OK : sl_fail(SL_UNSUPPORTED, "cpufreq does not tell the processor's frequency");
}

/* Processors that choose their own frequency have no list, only its two ends. */
static uint32_t list_clocks(const sl_monitor *monitor, const sl_gauge *gauge, double out[SL_MAX_CLOCKS]) {
    (void)monitor;
    int first = 0;
    while (first < CPU_SETSIZE - 1 && !CPU_ISSET(first, &cpus))
        first++;
    char text[TEXT_BYTES];
    char *rest = text_at(cpufreq_folder(first, (char[PATH_MAX]){0}), "scaling_available_frequencies", text);
    uint32_t count = 0;
    for (uint64_t khz; count < SL_MAX_CLOCKS && (khz = strtoull(rest, &rest, 10));)
        out[count++] = (double)khz / 1000;
    if (count)
        return count;
    out[0] = gauge->least;
    out[1] = gauge->most;
    return gauge->least < gauge->most ? 2 : 1;
}

/* Power */

static sl_status read_energy(sl_gauge *gauge, sl_reading *out) {
    int64_t now, range;
    if (!read_number(gauge->path, "energy_uj", &now))
        return sl_fail(SL_UNSUPPORTED, "cannot read %.700senergy_uj", gauge->path);
    bool wrapped = (uint64_t)now < gauge->last && read_number(gauge->path, "max_energy_range_uj", &range);
    uint64_t unwrapped = (uint64_t)now + (wrapped ? (uint64_t)range : 0);
    out->count = gauge->total += unwrapped - SL_MIN(gauge->last, unwrapped);
    gauge->last = (uint64_t)now;
    return SL_OK;
}

static void read_limits(const sl_monitor *monitor, const sl_gauge *gauge, sl_power_limit out[SL_POWER_LIMITS]) {
    static const char *const names[SL_POWER_LIMITS] = {"long_term", "short_term", "peak_power"};
    (void)monitor;
    memset(out, 0, SL_POWER_LIMITS * sizeof *out);
    for (int i = 0; i < SL_POWER_LIMITS; i++) {
        char start[PATH_MAX];
        (void)snprintf(start, sizeof start, "%sconstraint_%d_", gauge->path, i);
        double milliwatts = thousands_at(start, "power_limit_uw");
        for (int kind = 0; kind < SL_POWER_LIMITS && milliwatts > 0; kind++)
            if (text_starts(start, "name", names[kind]))
                out[kind] = (sl_power_limit){(int32_t)milliwatts, (int32_t)thousands_at(start, "time_window_us")};
    }
}

static void add_power_zone(sl_monitor *monitor, const char *folder) {
    bool is_memory = text_starts(folder, "name", "dram");
    double rated = thousands_at(folder, "constraint_0_max_power_uw");
    if (is_memory || text_starts(folder, "name", "package"))
        sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_POWER, is_memory ? SL_PART_MEMORY : SL_PART_WHOLE, -1, -1,
                                           rated > 0 ? rated : -1, .path = folder});
}

/* Temperature */

static sl_status read_temperature(const sl_gauge *gauge, sl_reading *out) {
    int64_t thousandths;
    if (!read_number(gauge->path, "", &thousandths))
        return sl_fail(SL_UNSUPPORTED, "cannot read %.700s", gauge->path);
    out->value = (double)thousandths / 1000;
    return SL_OK;
}

static void add_sensor(sl_monitor *monitor, const char *folder, const char *name, double most) {
    const char *path = sl_arena_printf(&monitor->arena, "%s%s", folder, name);
    if (path)
        sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_TEMPERATURE, SL_PART_CORES, .most = most, .path = path});
}

/* The drivers for Intel's and AMD's processors have a chip for each package, whose first sensor is that of the whole.
 * Where AMD's has a second, the first has an offset for the fans. */
static void add_chip(sl_monitor *monitor, const char *folder) {
    if (text_starts(folder, "name", "coretemp") || text_starts(folder, "name", "k10temp"))
        add_sensor(monitor, folder, text_starts(folder, "temp2_label", "Tdie") ? "temp2_input" : "temp1_input",
                   thousands_at(folder, "temp1_crit"));
}

static void add_thermal_zone(sl_monitor *monitor, const char *folder) {
    if (text_starts(folder, "type", "x86_pkg_temp"))
        add_sensor(monitor, folder, "temp", -1);
}

/* Processes */

static bool has_loaded_driver(const char *maps) {
    FILE *file = fopen(maps, "re");
    bool found = false;
    for (char line[PATH_MAX]; file && !found && fgets(line, sizeof line, file);)
        found = strstr(line, "/libsealevel.so");
    if (file)
        (void)fclose(file);
    return found;
}

/* Only a process itself knows which of its memory is the device's, so for the others all that is resident counts. */
static uint32_t list_processes(const sl_monitor *monitor, sl_process out[SL_MAX_PROCESSES]) {
    (void)monitor;
    uint32_t count = 0;
    out[count++] = (sl_process){(uint32_t)getpid(), sl_cpu_allocated_bytes()};
    glob_t found;
    if (glob("/proc/[1-9]*", 0, NULL, &found) != 0)
        return count;
    for (size_t i = 0; i < found.gl_pathc && count < SL_MAX_PROCESSES; i++) {
        char maps[PATH_MAX], status[PATH_MAX];
        uint32_t id = (uint32_t)strtoul(strrchr(found.gl_pathv[i], '/') + 1, NULL, 10);
        (void)snprintf(maps, sizeof maps, "%s/maps", found.gl_pathv[i]);
        (void)snprintf(status, sizeof status, "%s/status", found.gl_pathv[i]);
        if (id != out[0].id && has_loaded_driver(maps))
            out[count++] = (sl_process){id, sl_number_in_file(status, "VmRSS:") << 10};
    }
    globfree(&found);
    return count;
}

static void survey(sl_monitor *monitor) {
    if (sched_getaffinity(getpid(), sizeof cpus, &cpus) != 0)
        memset(&cpus, UINT8_MAX, sizeof cpus);
    sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_ENGINE, .part = SL_PART_WHOLE});
    sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_ENGINE, .part = SL_PART_CORES});
    sl_monitor_add(monitor, (sl_gauge){SL_GAUGE_FREQUENCY, SL_PART_CORES, spread_of("cpuinfo_min_freq").least,
                                       .most = spread_of("cpuinfo_max_freq").most});
    for_each_path(monitor, "/sys/class/powercap/intel-rapl:*/", "name", add_power_zone); /* Also on AMD's. */
    uint32_t others = monitor->gauge_count;
    for_each_path(monitor, "/sys/class/hwmon/*/", "name", add_chip);
    if (monitor->gauge_count == others)
        for_each_path(monitor, "/sys/class/thermal/*/", "type", add_thermal_zone);
}

static sl_status read_gauge(const sl_monitor *monitor, sl_gauge *gauge, sl_reading *out) {
    (void)monitor;
    switch (gauge->kind) {
    case SL_GAUGE_ENGINE: return read_load(gauge, out);
    case SL_GAUGE_POWER: return read_energy(gauge, out);
    case SL_GAUGE_FREQUENCY: return read_frequency(out);
    default: return read_temperature(gauge, out);
    }
}

static uint64_t free_bytes(const sl_monitor *monitor) {
    return sl_cpu_free_bytes(monitor->device);
}

const sl_monitor_ops sl_cpu_monitor = {survey, read_gauge, read_limits, list_clocks, list_processes, free_bytes, NULL};
