/* Collects every metric of a kernel in as few launches as can be, and reads them from the memory that a group exports.
 * It uses Intel's names for concurrent groups and dma-buf export.
 *
 *     sealevel exec -- build/bin/example-metrics build/examples/saxpy.spv */
#include "common.h"

#include <inttypes.h>
#include <sched.h>
#include <sealevel/live_counters.h>
#include <sealevel/zet_intel_gpu_metric.h>
#include <sys/mman.h>

enum { ITEMS = 1 << 16, GROUP_ITEMS = 256 };

typedef struct {
    zet_metric_group_handle_t exporter, others[MAX_HANDLES];
    uint32_t other_count;
    const sealevel_counter_page *page;
} metric_groups;

/* Another process could map the descriptor just as well. */
static metric_groups find_groups(ze_device_handle_t device) {
    metric_groups found = {0};
    zet_metric_group_handle_t all[MAX_HANDLES];
    uint32_t count = MAX_HANDLES;
    CHECK(zetMetricGroupGet(device, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        zet_intel_export_dma_buf_exp_properties_t memory = {.stype =
                                                                ZET_INTEL_STRUCTURE_TYPE_EXPORT_DMA_PROPERTIES_EXP};
        zet_intel_metric_group_type_exp_t kind = {ZET_INTEL_STRUCTURE_TYPE_METRIC_GROUP_TYPE_EXP, .pNext = &memory};
        zet_metric_group_properties_t properties = {ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES, .pNext = &kind};
        CHECK(zetMetricGroupGetProperties(all[i], &properties));
        if (kind.type == ZET_INTEL_METRIC_GROUP_TYPE_EXP_EXPORT_DMA_BUF) {
            found.exporter = all[i];
            found.page = mmap(NULL, memory.size, PROT_READ, MAP_SHARED, memory.fd, 0);
        } else {
            found.others[found.other_count++] = all[i];
        }
    }
    if (!found.page || found.page == MAP_FAILED)
        errx(1, "no metric group exports its counters");
    return found;
}

static sealevel_counter_sample read_sample(const sealevel_counter_page *page) {
    sealevel_counter_sample sample;
    while (!sealevel_read_counters(page, &sample))
        sched_yield();
    return sample;
}

/* Launches once with a set of groups active, and keeps what each of their counters has gained. */
static void measure(const target *t, const metric_groups *groups, uint32_t first, uint32_t count, uint64_t *gains) {
    zet_metric_group_handle_t active[MAX_HANDLES + 1] = {groups->exporter};
    for (uint32_t i = 0; i < count; i++)
        active[i + 1] = groups->others[first + i];
    CHECK(zetContextActivateMetricGroups(t->context, t->device, count + 1, active));
    const sealevel_counter_sample before = read_sample(groups->page);
    const ze_group_count_t launch = {ITEMS / GROUP_ITEMS, 1, 1};
    CHECK(zeCommandListAppendLaunchKernel(t->list, t->kernel, &launch, NULL, 0, NULL));
    const sealevel_counter_sample after = read_sample(groups->page);
    CHECK(zetContextActivateMetricGroups(t->context, t->device, 0, NULL));
    for (uint32_t i = 0; i < groups->page->count; i++)
        if (after.counting >> i & 1)
            gains[i] = after.values[i] - before.values[i];
}

static void report(const sealevel_counter_page *page, const uint64_t *gains) {
    for (uint32_t i = 0; i < page->count; i++)
        if (gains[i])
            printf("  %-24s%" PRIu64 "\n", page->names[i], gains[i]);
    const int items = sealevel_find_counter(page, "WorkItems"),
              loaded = sealevel_find_counter(page, "GlobalBytesLoaded");
    if (items < 0 || loaded < 0 || gains[items] != ITEMS || gains[loaded] != 2 * sizeof(float[ITEMS]))
        errx(1, "the counts are wrong");
}

static void run_on(const target *t, typeof(zetIntelDeviceGetConcurrentMetricGroupsExp) *sort_into_sets) {
    float *y = allocate(t, sizeof(float[ITEMS])), *x = allocate(t, sizeof(float[ITEMS]));
    CHECK(zeKernelSetArgumentValue(t->kernel, 0, sizeof y, &y));
    CHECK(zeKernelSetArgumentValue(t->kernel, 1, sizeof x, &x));
    CHECK(zeKernelSetArgumentValue(t->kernel, 2, sizeof(float), &(float){2}));
    CHECK(zeKernelSetGroupSize(t->kernel, GROUP_ITEMS, 1, 1));

    /* The first call counts the sets. The second puts each set's groups side by side, and gives the sets' sizes. */
    metric_groups groups = find_groups(t->device);
    uint32_t sets = 0, sizes[MAX_HANDLES];
    CHECK(sort_into_sets(t->device, groups.other_count, groups.others, &sets, NULL));
    CHECK(sort_into_sets(t->device, groups.other_count, groups.others, &sets, sizes));
    uint64_t gains[SEALEVEL_MAX_COUNTERS] = {0};
    for (uint32_t set = 0, first = 0; set < sets; first += sizes[set++])
        measure(t, &groups, first, sizes[set], gains);
    report(groups.page, gains);
    printf("%s: %u groups took %u launches, and the count of bytes is right\n", t->properties.name, groups.other_count,
           sets);
    CHECK(zeMemFree(t->context, x));
    CHECK(zeMemFree(t->context, y));
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "give the path of saxpy.spv");
    target targets[MAX_HANDLES];
    /* `sealevel exec` makes Sealevel the first driver. */
    for (uint32_t i = 0, count = find_targets(targets); i < count && targets[i].driver == targets[0].driver; i++) {
        void *function;
        CHECK(zeDriverGetExtensionFunctionAddress(targets[i].driver, "zetIntelDeviceGetConcurrentMetricGroupsExp",
                                                  &function));
        open_target(&targets[i], argv[1], "saxpy");
        run_on(&targets[i], (typeof(zetIntelDeviceGetConcurrentMetricGroupsExp) *)function);
        close_target(&targets[i]);
    }
    return 0;
}
