#include "cli/bandwidth.h"

#include "base/thread.h"

enum { COPY_BYTES = 256 << 20, MEMORY_SHARE = 16, RUNS = 8 };

uint32_t cli_copy_bandwidth(ze_device_handle_t device) {
    ze_copy_bandwidth_exp_properties_t copy = {.stype = ZE_STRUCTURE_TYPE_COPY_BANDWIDTH_EXP_PROPERTIES};
    ze_command_queue_group_properties_t group = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES, .pNext = &copy};
    CLI_ZE(zeDeviceGetCommandQueueGroupProperties, device, &(uint32_t){1}, &group);
    return copy.copyBandwidth;
}

ze_device_p2p_bandwidth_exp_properties_t cli_route(ze_device_handle_t device, ze_device_handle_t peer) {
    ze_device_p2p_bandwidth_exp_properties_t route = {.stype = ZE_STRUCTURE_TYPE_DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES};
    ze_device_p2p_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES, .pNext = &route};
    CLI_ZE(zeDeviceGetP2PProperties, device, peer, &properties);
    return route;
}

static bool is_host(ze_device_handle_t device) {
    return cli_device_properties(device).flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
}

/* A GPU copies at full speed only to and from host memory that the driver has allocated as such. */
static void *allocate(ze_context_handle_t context, ze_device_handle_t device, size_t size) {
    void *memory;
    if (is_host(device))
        CLI_ZE(zeMemAllocHost, context, &(ze_host_mem_alloc_desc_t){.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC},
               size, 0, &memory);
    else
        CLI_ZE(zeMemAllocDevice, context,
               &(ze_device_mem_alloc_desc_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC}, size, 0, device,
               &memory);
    return memory;
}

/* The first copy goes the other way, so that both sides have pages of their own. */
static uint64_t best_time(ze_command_list_handle_t list, void *to, void *from, size_t size) {
    uint64_t best = UINT64_MAX;
    CLI_ZE(zeCommandListAppendMemoryCopy, list, from, to, size, NULL, 0, NULL);
    for (int run = 0; run < RUNS; run++) {
        const uint64_t start = sl_now();
        CLI_ZE(zeCommandListAppendMemoryCopy, list, to, from, size, NULL, 0, NULL);
        const uint64_t time = sl_now() - start;
        best = SL_MIN(best, time);
    }
    return best;
}

double cli_measure_copies(ze_device_handle_t device, ze_device_handle_t peer) {
    const uint64_t ours = cli_device_properties(device).maxMemAllocSize,
                   theirs = cli_device_properties(peer).maxMemAllocSize;
    const size_t size = SL_MIN(SL_MIN(ours, theirs) / MEMORY_SHARE, COPY_BYTES);
    const ze_command_queue_desc_t queue = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    ze_context_handle_t context;
    ze_command_list_handle_t list;
    CLI_ZE(zeContextCreateEx, cli_ze.driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, 2,
           (ze_device_handle_t[]){device, peer}, &context);
    CLI_ZE(zeCommandListCreateImmediate, context, is_host(device) ? peer : device, &queue, &list);
    const uint64_t time = best_time(list, allocate(context, peer, size), allocate(context, device, size), size);
    CLI_ZE(zeCommandListDestroy, list);
    CLI_ZE(zeContextDestroy, context);
    return (double)size / (double)time;
}
