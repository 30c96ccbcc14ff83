/* Measures a device with the kernels of limits.cl. */
#include "base/thread.h"
#include "cli/level_zero.h"
#include "cli/profile/profile.h"

#include <stdlib.h>
#include <string.h>

static const uint8_t spirv[] = {
#embed "limits.spv"
};

enum {
    GROUP_ITEMS = 256,
    GROUPS_PER_UNIT = 64,
    MOST_BYTES = 1 << 30, /* Well beyond any cache. */
    MEMORY_SHARE = 8,
    LEAST_NS = 4000000, /* For a launch, so that starting it hardly counts. */
    RUNS = 8,
};

typedef struct {
    ze_context_handle_t context;
    ze_command_list_handle_t list;
    ze_module_handle_t module;
    void *data;
    uint64_t bytes;
} bench;

static bench open_bench(ze_device_handle_t device) {
    bench b = {.bytes = SL_MIN(cli_device_properties(device).maxMemAllocSize / MEMORY_SHARE, MOST_BYTES)};
    CLI_ZE(zeContextCreate, cli_ze.driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &b.context);
    const ze_command_queue_desc_t queue = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    CLI_ZE(zeCommandListCreateImmediate, b.context, device, &queue, &b.list);
    const ze_module_desc_t module = {ZE_STRUCTURE_TYPE_MODULE_DESC, .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                     .inputSize = sizeof spirv, .pInputModule = spirv};
    CLI_ZE(zeModuleCreate, b.context, device, &module, &b.module, NULL);
    CLI_ZE(zeMemAllocDevice, b.context, &(ze_device_mem_alloc_desc_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC},
           b.bytes, 0, device, &b.data);
    return b;
}

static uint64_t time_launch(const bench *b, ze_kernel_handle_t kernel, uint32_t groups, uint32_t rounds) {
    CLI_ZE(zeKernelSetArgumentValue, kernel, 1, sizeof rounds, &rounds);
    const uint64_t start = sl_now();
    CLI_ZE(zeCommandListAppendLaunchKernel, b->list, kernel, &(ze_group_count_t){groups, 1, 1}, NULL, 0, NULL);
    return sl_now() - start;
}

/* Gives the rounds of work-items in a nanosecond, at best. */
static double measure(const bench *b, const char *name, uint32_t groups, bool has_rounds) {
    ze_kernel_handle_t kernel;
    CLI_ZE(zeKernelCreate, b->module, &(ze_kernel_desc_t){ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name}, &kernel);
    CLI_ZE(zeKernelSetGroupSize, kernel, GROUP_ITEMS, 1, 1);
    CLI_ZE(zeKernelSetArgumentValue, kernel, 0, sizeof b->data, (const void *)&b->data);
    uint32_t rounds = 1;
    time_launch(b, kernel, groups, rounds); /* This one compiles. */
    double best = 0;
    for (int runs = 0; runs < RUNS;) {
        const uint64_t time = time_launch(b, kernel, groups, rounds);
        best = SL_MAX(best, (double)groups * GROUP_ITEMS * rounds / (double)time);
        if (has_rounds && time < LEAST_NS)
            rounds *= 2;
        else
            runs++;
    }
    return best;
}

static cli_limits measure_device(ze_device_handle_t device) {
    const bench b = open_bench(device);
    const ze_device_properties_t p = cli_device_properties(device);
    const uint32_t all_groups = (uint32_t)(b.bytes / sizeof(float[4]) / GROUP_ITEMS);
    const uint32_t groups =
        SL_MIN(p.numSlices * p.numSubslicesPerSlice * p.numEUsPerSubslice * GROUPS_PER_UNIT, all_groups / 2);
    cli_limits limits;
    limits.memory = measure(&b, "memory", all_groups, false) * 2 * sizeof(float[4]);
    limits.cache = measure(&b, "cache", groups, true) * sizeof(float[8]);
    limits.floats = measure(&b, "floats", groups, true) * 4 * 8 * 2;
    limits.doubles = measure(&b, "doubles", groups, true) * 4 * 8 * 2;
    CLI_ZE(zeCommandListDestroy, b.list);
    CLI_ZE(zeContextDestroy, b.context);
    return limits;
}

cli_limits cli_measure_limits(const sl_device_record *device) {
    if (!cli_ze.driver) {
        unsetenv("SEALEVEL_GANG"); /* It holds back the program, and not the device. */
        cli_ze_open();
    }
    for (uint32_t i = 0; i < cli_ze.device_count; i++)
        if (memcmp(cli_device_properties(cli_ze.devices[i]).uuid.id, device->uuid, sizeof device->uuid) == 0)
            return measure_device(cli_ze.devices[i]);
    warnx("the limits of %s are unknown: only the program's own environment has that device", device->name);
    return (cli_limits){0};
}
