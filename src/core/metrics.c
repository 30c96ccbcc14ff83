#include "core/metrics.h"

#define METRIC(kind, name, units, counter, description)                                                                \
    {name, units, description, SL_METRIC_##kind, SL_COUNTER_##counter, 0}
#define EVENTS(name, counter, description) METRIC(EVENTS, name, "events", counter, description)
#define BYTES(name, counter, description) METRIC(BYTES, name, "bytes", counter, description)
#define SHARE(kind, name, units, counter, whole, description)                                                          \
    {name, units, description, SL_METRIC_##kind, SL_COUNTER_##counter, SL_COUNTER_##whole}
#define KERNEL_TIME METRIC(DURATION, "KernelTime", "ns", KERNEL_NS, "The run times of the launches, added up")

/* Tools look for the first three, and for GpuBusy and ComputeBasic, by the names that Intel's driver gives them. */
static const sl_metric common[] = {
    METRIC(TIMESTAMP, "QueryBeginTime", "ns", BEGIN, "When the report began"),
    METRIC(DURATION, "GpuTime", "ns", NS, "The time that the report covers"),
    METRIC(RAW, "StreamMarker", "", MARKER, "The value of the marker that ended the report, or zero"),
    EVENTS("Launches", LAUNCHES, "Launches that ended"),
    EVENTS("WorkGroups", GROUPS, "Their work-groups"),
    EVENTS("WorkItems", ITEMS, "Their work-items"),
};

static const sl_metric basic[] = {
    KERNEL_TIME,
    METRIC(DURATION, "BusyTime", "ns", BUSY_NS, "The time in which the device had a launch that had not ended"),
    SHARE(PERCENT, "GpuBusy", "percent", BUSY_NS, NS, "BusyTime as a share of GpuTime"),
};

static const sl_metric counts[] = {
    EVENTS("HalfOps", HALF_OPS, "Arithmetic on halves; a fused multiply-add is two"),
    EVENTS("FloatOps", FLOAT_OPS, "Arithmetic on floats; a fused multiply-add is two"),
    EVENTS("DoubleOps", DOUBLE_OPS, "Arithmetic on doubles; a fused multiply-add is two"),
    EVENTS("IntegerOps", INTEGER_OPS, "Arithmetic and logic on integers, indices and loop counters included"),
    BYTES("GlobalBytesLoaded", GLOBAL_LOADED, "Loaded from global and constant memory"),
    BYTES("GlobalBytesStored", GLOBAL_STORED, "Stored to global memory"),
    BYTES("LocalBytesLoaded", LOCAL_LOADED, "Loaded from local memory"),
    BYTES("LocalBytesStored", LOCAL_STORED, "Stored to local memory"),
    BYTES("PrivateBytesLoaded", PRIVATE_LOADED, "Loaded from private arrays"),
    BYTES("PrivateBytesStored", PRIVATE_STORED, "Stored to private arrays"),
    EVENTS("Gathers", GATHERS, "Components that were loaded from addresses far from those of the other lanes"),
    EVENTS("Scatters", SCATTERS, "Components that were stored to addresses far from those of the other lanes"),
    EVENTS("GlobalAtomics", GLOBAL_ATOMICS, "Atomic operations on global memory"),
    EVENTS("LocalAtomics", LOCAL_ATOMICS, "Atomic operations on local memory"),
    EVENTS("Barriers", BARRIERS, "Arrivals of work-items at barriers"),
    EVENTS("ActiveLaneSlots", ACTIVE_LANES, "Instructions, times the work-items that ran them"),
    EVENTS("LaneSlots", ALL_LANES, "Instructions, times all lanes of the gang or warp that ran them"),
    SHARE(PERCENT, "ActiveLanes", "percent", ACTIVE_LANES, ALL_LANES, "ActiveLaneSlots as a share of LaneSlots"),
};

static const sl_metric live[] = {
    METRIC(EXPORT, "CounterPage", "", LAUNCHES, "The page of live counters; in a report, the same as Launches"),
};

static const sl_metric cpu_threads[] = {
    METRIC(DURATION, "CpuTime", "ns", CPU_NS, "Processor time of all threads in kernels"),
    EVENTS("MinorFaults", MINOR_FAULTS, "Page faults in kernels, such as the first touch of a page"),
    EVENTS("MajorFaults", MAJOR_FAULTS, "Page faults in kernels that had to wait for a disk"),
};

static const sl_metric cpu_pipeline[] = {
    KERNEL_TIME,
    METRIC(EVENTS, "Cycles", "cycles", CPU_CYCLES, "Core cycles of all threads in kernels"),
    EVENTS("Instructions", CPU_INSTRUCTIONS, "Machine instructions retired"),
    EVENTS("Branches", BRANCHES, "Branches retired"),
    EVENTS("BranchMisses", BRANCH_MISSES, "Branches that were predicted wrongly"),
    SHARE(RATIO, "InstructionsPerCycle", "", CPU_INSTRUCTIONS, CPU_CYCLES, "Instructions over Cycles"),
};

static const sl_metric cpu_caches[] = {
    KERNEL_TIME,
    EVENTS("L1LoadMisses", L1_MISSES, "Loads that missed the first-level data cache"),
    EVENTS("CacheReferences", CACHE_REFERENCES, "Accesses to the outer cache, as Linux defines them for the processor"),
    EVENTS("CacheMisses", CACHE_MISSES, "Those of them that missed"),
    EVENTS("TlbLoadMisses", TLB_MISSES, "Loads that missed the data TLB"),
    SHARE(PERCENT, "CacheMissRate", "percent", CACHE_MISSES, CACHE_REFERENCES, "CacheMisses over CacheReferences"),
};

static const sl_metric gpu_cores[] = {
    KERNEL_TIME,
    METRIC(EVENTS, "ActiveCycles", "cycles", SM_CYCLES, "Cycles in which a multiprocessor had a warp, added up"),
    EVENTS("WarpInstructions", WARP_INSTRUCTIONS, "Machine instructions that warps ran"),
    SHARE(RATIO, "InstructionsPerCycle", "", WARP_INSTRUCTIONS, SM_CYCLES, "WarpInstructions over ActiveCycles"),
};

static const sl_metric gpu_memory[] = {
    KERNEL_TIME,
    BYTES("DramBytesRead", DRAM_READ, "Read from the card's memory"),
    BYTES("DramBytesWritten", DRAM_WRITTEN, "Written to the card's memory"),
    BYTES("PcieBytesRead", PCIE_READ, "Received over PCI Express"),
    BYTES("PcieBytesWritten", PCIE_WRITTEN, "Sent over PCI Express"),
};

_Static_assert(SL_COUNT(common) + SL_COUNT(counts) <= SL_MOST_METRICS, "the largest group fits");

#define GROUP(name, description, needs_plain_code, own) {name, description, needs_plain_code, own, SL_COUNT(own)}
const sl_group_info sl_group_infos[SL_GROUPS] = {
    [SL_GROUP_BASIC] = GROUP("ComputeBasic", "Times and sizes of launches, with the usual code", true, basic),
    [SL_GROUP_COUNTS] = GROUP("KernelCounts", "Exact counts of what kernels do, from code that counts", false, counts),
    [SL_GROUP_LIVE] = GROUP("LiveCounters", "Exports the counters of all active groups as a dma-buf", false, live),
    [SL_GROUP_CPU_THREADS] = GROUP("CpuThreads", "What Linux counts for threads in kernels", false, cpu_threads),
    [SL_GROUP_CPU_PIPELINE] = GROUP("CpuPipeline", "Hardware counters of cycles and branches", true, cpu_pipeline),
    [SL_GROUP_CPU_CACHES] = GROUP("CpuCaches", "Hardware counters of the caches", true, cpu_caches),
    [SL_GROUP_GPU_CORES] = GROUP("GpuCores", "Hardware counters of the multiprocessors", true, gpu_cores),
    [SL_GROUP_GPU_MEMORY] = GROUP("GpuMemory", "Hardware counters of the card's memory and bus", true, gpu_memory),
};

uint32_t sl_metric_count(sl_group group) {
    return SL_COUNT(common) + sl_group_infos[group].own_count;
}

const sl_metric *sl_metric_at(sl_group group, uint32_t index) {
    return index < SL_COUNT(common) ? &common[index] : &sl_group_infos[group].own[index - SL_COUNT(common)];
}

sl_report sl_report_between(sl_group group, const sl_counts *begin, const sl_counts *end) {
    sl_report report = {.magic = SL_REPORT_MAGIC, .group = group};
    for (unsigned counter = 0; counter < SL_COUNTERS; counter++)
        report.counts.of[counter] = end->of[counter] - begin->of[counter];
    report.counts.of[SL_COUNTER_BEGIN] = begin->of[SL_COUNTER_NS];
    return report;
}

double sl_metric_real(const sl_metric *metric, const sl_counts *counts) {
    double part = (double)counts->of[metric->counter], whole = (double)counts->of[metric->whole];
    return whole ? (metric->kind == SL_METRIC_PERCENT ? 100 : 1) * part / whole : 0;
}
