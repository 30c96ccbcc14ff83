/* Finds out what the CPU can do, and how much of it this process may use. */
#include "base/file.h"
#include "base/log.h"
#include "base/settings.h"
#include "core/paging.h"
#include "device/cpu/cgroup.h"
#include "device/cpu/cpu.h"
#include "device/cpu/perf.h"
#include "device/cpu/pool.h"
#include "device/devices.h"

#include <cpuid.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/platform/x86.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LOCAL_BYTES = SL_CPU_LOCAL_BYTES, PCI_INTEL = 0x8086, PCI_AMD = 0x1022 };

static const struct {
    const char *name;
    uint32_t lanes;
} isas[] = {[SL_ISA_SSE2] = {"SSE2", 4}, [SL_ISA_AVX2] = {"AVX2", 8}, [SL_ISA_AVX512] = {"AVX-512", 16}};

/* By the features of each x86-64 level that the processor has and the kernel has switched on. */
static sl_isa best_isa(void) {
    static const unsigned level_3[] = {x86_cpu_CMPXCHG16B, x86_cpu_LAHF64_SAHF64, x86_cpu_POPCNT, x86_cpu_SSE3,
                                       x86_cpu_SSSE3,      x86_cpu_SSE4_1,        x86_cpu_SSE4_2, x86_cpu_AVX,
                                       x86_cpu_AVX2,       x86_cpu_BMI1,          x86_cpu_BMI2,   x86_cpu_F16C,
                                       x86_cpu_FMA,        x86_cpu_LZCNT,         x86_cpu_MOVBE};
    static const unsigned level_4[] = {x86_cpu_AVX512F, x86_cpu_AVX512BW, x86_cpu_AVX512CD, x86_cpu_AVX512DQ};
    for (size_t i = 0; i < SL_COUNT(level_3); i++)
        if (!x86_cpu_active(level_3[i]))
            return SL_ISA_SSE2;
    for (size_t i = 0; i < SL_COUNT(level_4); i++)
        if (!x86_cpu_active(level_4[i]))
            return SL_ISA_AVX2;
    /* For this one, glibc's header shifts into the sign bit, which sanitizers stop at. */
    return __builtin_cpu_supports("avx512vl") ? SL_ISA_AVX512 : SL_ISA_AVX2;
}

static void identify(sl_caps *caps) {
    unsigned leaf[4] = {0}, brand[13] = {0};
    __get_cpuid(0, &leaf[0], &leaf[1], &leaf[2], &leaf[3]);
    caps->vendor_id = leaf[1] == signature_INTEL_ebx ? PCI_INTEL : leaf[1] == signature_AMD_ebx ? PCI_AMD : 0;
    for (unsigned i = 0; i < 3; i++)
        __get_cpuid(0x80000002 + i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2], &brand[4 * i + 3]);
    const char *name = (const char *)brand + strspn((const char *)brand, " ");
    int length = (int)strlen(name);
    while (length && name[length - 1] == ' ')
        length--;
    (void)snprintf(caps->name, sizeof caps->name, "%.*s (%s)", length ? length : 3, length ? name : "CPU",
                   isas[caps->target.isa].name);
    XXH128_hash_t hash = XXH3_128bits(brand, sizeof brand);
    memcpy(caps->uuid, &hash, sizeof caps->uuid);
}

/* The highest frequency, or in a virtual machine the only one. Clients rank devices by it, and some divide by it. */
static uint32_t clock_mhz(void) {
    unsigned long khz = sl_number_in_file("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", "");
    return (uint32_t)(khz ? khz / 1000 : sl_number_in_file("/proc/cpuinfo", "cpu MHz"));
}

/* Of the one that a core can use. On AMD's processors, sysconf adds up those of the whole socket. */
static uint64_t cache_bytes(void) {
    uint64_t kib = sl_number_in_file("/sys/devices/system/cpu/cpu0/cache/index3/size", "");
    return kib ? kib << 10
               : (uint64_t)SL_MAX(SL_MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE)), 0);
}

static void measure(sl_caps *caps) {
    sl_cgroup_limits limits = sl_read_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
    /* The process's set, since the calling thread may have been pinned to one core of it. */
    cpu_set_t cpus;
    bool known = sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0;
    uint64_t allowed = known ? (uint64_t)CPU_COUNT(&cpus) : SL_MAX_THREADS;
    caps->compute_units = sl_settings()->threads ? sl_settings()->threads : (uint32_t)SL_MIN(allowed, limits.cpus);
    sl_pool_configure(caps->compute_units, known ? &cpus : NULL);

    uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * SL_PAGE_BYTES;
    caps->memory_bytes = caps->max_allocation_bytes = SL_MIN(installed, limits.memory_bytes);
    caps->cache_bytes = cache_bytes();
    caps->clock_mhz = clock_mhz();
}

static const sl_device_ops cpu_ops = {
    .alloc = sl_cpu_alloc,
    .free = sl_cpu_free,
    .free_bytes = sl_cpu_free_bytes,
    .paging = &sl_host_paging,
    .monitor = &sl_cpu_monitor,
    .counters = &sl_perf_ops,
    .load = sl_cpu_load,
    .unload = sl_cpu_unload,
    .open = sl_cpu_open,
    .submit = sl_cpu_submit,
    .help = sl_cpu_help,
};

static sl_device cpu = {
    .ops = &cpu_ops,
    .caps =
        {
            .is_cpu = true,
            .host_memory = true,
            .gangs = true,
            .fp16 = true,
            .fp64 = true,
            .int64_atomics = true,
            .threads_per_unit = 1,
            .max_group_items = SL_MAX_GROUP_ITEMS,
            .max_group_size = {SL_MAX_GROUP_ITEMS, SL_MAX_GROUP_ITEMS, SL_MAX_GROUP_ITEMS},
            .max_group_count = {UINT32_MAX, UINT32_MAX, UINT32_MAX},
            .max_cooperative_groups = SL_MAX_THREADS,
            .local_bytes = LOCAL_BYTES,
            .cache_line_bytes = SL_CACHE_LINE_BYTES,
            .exports_memory = true,
        },
};

void sl_cpu_discover(sl_device_list *list) {
    const sl_setting_values *settings = sl_settings();
    sl_caps *caps = &cpu.caps;
    sl_isa best = best_isa();
    caps->target.isa = settings->cpu_isa ? (sl_isa)(settings->cpu_isa - 1) : best;
    if (caps->target.isa > best) {
        sl_log(SL_LOG_ERROR, "no CPU device: SEALEVEL_CPU_ISA asks for %s, and this processor goes up to %s",
               isas[caps->target.isa].name, isas[best].name);
        return;
    }
    caps->simd_width = isas[caps->target.isa].lanes;
    identify(caps);
    measure(caps);
    sl_log(SL_LOG_INFO, "found %s with %u workers and %" PRIu64 " MiB", caps->name, caps->compute_units,
           caps->memory_bytes >> 20);
    if (list->count < SL_MAX_DEVICES)
        list->items[list->count++] = &cpu;
}
