#include "api/ze/objects.h"
#include "base/settings.h"

#include <stdio.h>
#include <string.h>

ze_result_t sl_zeDeviceGetRootDevice(ze_device_handle_t, ze_device_handle_t *root) {
    *root = NULL;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetSubDevices(ze_device_handle_t, uint32_t *count, ze_device_handle_t *) {
    *count = 0;
    return ZE_RESULT_SUCCESS;
}

/* The CPU is a GPU by default because DPC++ and chipStar look for nothing else. The device id and the IP version are
 * zero because clients match them against Intel's parts. */
ze_result_t sl_zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *out) {
    const sl_caps *caps = &device->core->caps;
    const sl_setting_values *settings = sl_settings();
    bool ticks_per_second = out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    SL_ZE_SET(out, .type = caps->is_cpu && settings->ze_as_cpu ? ZE_DEVICE_TYPE_CPU : ZE_DEVICE_TYPE_GPU,
              .vendorId = settings->vendor_id ? settings->vendor_id : caps->vendor_id,
              .flags = (caps->host_memory ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0) |
                       (caps->ecc ? ZE_DEVICE_PROPERTY_FLAG_ECC : 0),
              .coreClockRate = caps->clock_mhz, .maxMemAllocSize = caps->max_allocation_bytes,
              .maxHardwareContexts = UINT16_MAX, .numThreadsPerEU = caps->threads_per_unit,
              .physicalEUSimdWidth = caps->simd_width, .numEUsPerSubslice = 1,
              .numSubslicesPerSlice = caps->compute_units, .numSlices = 1,
              .timerResolution = ticks_per_second ? 1000000000 : 1, .timestampValidBits = 64,
              .kernelTimestampValidBits = 64);
    memcpy(out->uuid.id, caps->uuid, sizeof out->uuid.id);
    (void)snprintf(out->name, sizeof out->name, "%s", caps->name);
    ze_device_ip_version_ext_t *ip = sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT);
    if (ip)
        ip->ipVersion = 0;
    sl_ze_describe_commands(out->pNext);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetComputeProperties(ze_device_handle_t device, ze_device_compute_properties_t *out) {
    const sl_caps *caps = &device->core->caps;
    SL_ZE_SET(out, .maxTotalGroupSize = caps->max_group_items, .maxGroupSizeX = caps->max_group_size[0],
              .maxGroupSizeY = caps->max_group_size[1], .maxGroupSizeZ = caps->max_group_size[2],
              .maxGroupCountX = caps->max_group_count[0], .maxGroupCountY = caps->max_group_count[1],
              .maxGroupCountZ = caps->max_group_count[2], .maxSharedLocalMemory = caps->local_bytes);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetModuleProperties(ze_device_handle_t device, ze_device_module_properties_t *out) {
    const sl_caps *caps = &device->core->caps;
    const ze_device_fp_flags_t ieee = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                                      ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_FMA;
    SL_ZE_SET(out, .spirvVersionSupported = ZE_MAKE_VERSION(1, 6),
              .flags = (caps->fp16 ? ZE_DEVICE_MODULE_FLAG_FP16 : 0) | (caps->fp64 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0) |
                       (caps->int64_atomics ? ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS : 0),
              .fp16flags = caps->fp16 ? ieee : 0, .fp32flags = ieee | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
              .fp64flags = caps->fp64 ? ieee : 0,
              .maxArgumentsSize = SL_MAX_LAUNCH_BYTES - sl_round_up(sizeof(sl_launch_header), SL_MAX_ALIGNMENT),
              .printfBufferSize = SL_PRINTF_BYTES);
    sl_ze_describe_commands(out->pNext);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t, uint32_t *count,
                                                      ze_command_queue_group_properties_t *out) {
    if (sl_ze_clamp_count(count, 1, out))
        SL_ZE_SET(out,
                  .flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                           ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS,
                  .maxMemoryFillPatternSize = SL_MAX_PATTERN_BYTES, .numQueues = SL_ZE_QUEUES);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count,
                                           ze_device_memory_properties_t *out) {
    const sl_caps *caps = &device->core->caps;
    if (!sl_ze_clamp_count(count, 1, out))
        return ZE_RESULT_SUCCESS;
    SL_ZE_SET(out, .maxClockRate = caps->memory_clock_mhz, .maxBusWidth = caps->memory_bus_bits,
              .totalSize = caps->memory_bytes);
    (void)snprintf(out->name, sizeof out->name, "%s memory", caps->host_memory ? "Host" : "Device");
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetMemoryAccessProperties(ze_device_handle_t device, ze_device_memory_access_properties_t *out) {
    const ze_memory_access_cap_flags_t atomic = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    const ze_memory_access_cap_flags_t all =
        atomic | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
    bool host = device->core->caps.host_memory;
    SL_ZE_SET(out, .hostAllocCapabilities = host ? all : ZE_MEMORY_ACCESS_CAP_FLAG_RW,
              .deviceAllocCapabilities = host ? all : atomic,
              .sharedSingleDeviceAllocCapabilities = host ? all : atomic,
              .sharedSystemAllocCapabilities = host ? all : 0);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetCacheProperties(ze_device_handle_t device, uint32_t *count,
                                          ze_device_cache_properties_t *out) {
    if (sl_ze_clamp_count(count, 1, out))
        SL_ZE_SET(out, .cacheSize = device->core->caps.cache_bytes);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetImageProperties(ze_device_handle_t, ze_device_image_properties_t *out) {
    SL_ZE_SET(out, .maxImageDims1D = 0);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetExternalMemoryProperties(ze_device_handle_t, ze_device_external_memory_properties_t *out) {
    SL_ZE_SET(out, .memoryAllocationImportTypes = 0);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetP2PProperties(ze_device_handle_t device, ze_device_handle_t peer,
                                        ze_device_p2p_properties_t *out) {
    out->flags = device == peer ? ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS : 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceCanAccessPeer(ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t *value) {
    *value = device == peer;
    return ZE_RESULT_SUCCESS;
}

/* A speed of -1 means unknown. */
ze_result_t sl_zeDevicePciGetPropertiesExt(ze_device_handle_t device, ze_pci_ext_properties_t *out) {
    const sl_caps *caps = &device->core->caps;
    SL_ZE_SET(out, .address = {caps->pci.domain, caps->pci.bus, caps->pci.device, caps->pci.function},
              .maxSpeed = {-1, -1, -1});
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetStatus(ze_device_handle_t device) {
    return sl_to_ze(sl_queues_check(NULL, device->core));
}

ze_result_t sl_zeDeviceGetGlobalTimestamps(ze_device_handle_t, uint64_t *host, uint64_t *on_device) {
    *host = *on_device = sl_now();
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceSynchronize(ze_device_handle_t device) {
    return sl_to_ze(sl_queues_wait(NULL, device->core));
}
