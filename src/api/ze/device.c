#include "api/ze/links.h"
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

/* The IP version is zero because clients match it against Intel's parts. Only Windows hands out LUIDs, so ours is a
 * part of the UUID. */
static void describe_hardware(sl_device *device, void *chain) {
    ze_device_ip_version_ext_t *ip = sl_ze_chained(chain, ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT);
    if (ip)
        ip->ipVersion = 0;
    ze_eu_count_ext_t *units = sl_ze_chained(chain, ZE_STRUCTURE_TYPE_EU_COUNT_EXT);
    if (units)
        units->numTotalEUs = device->caps.compute_units;
    ze_device_luid_ext_properties_t *local = sl_ze_chained(chain, ZE_STRUCTURE_TYPE_DEVICE_LUID_EXT_PROPERTIES);
    if (local) {
        memcpy(local->luid.id, device->caps.uuid, sizeof local->luid.id);
        local->nodeMask = 1;
    }
    ze_device_usablemem_size_ext_properties_t *usable =
        sl_ze_chained(chain, ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES);
    if (usable)
        usable->currUsableMemSize = device->ops->free_bytes(device);
    ze_device_readonly_memory_ext_properties_t *pages =
        sl_ze_chained(chain, ZE_STRUCTURE_TYPE_DEVICE_READONLY_MEMORY_EXT_PROPERTIES);
    if (pages)
        pages->readonlyCapability = ZE_DEVICE_READONLY_MEMORY_CAPABILITY_ENFORCED;
}

/* The CPU is a GPU by default because DPC++ and chipStar look for nothing else. The device id is zero because clients
 * match it against Intel's parts. */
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
    describe_hardware(device->core, out->pNext);
    sl_ze_describe_commands(out->pNext);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetComputeProperties(ze_device_handle_t device, ze_device_compute_properties_t *out) {
    const sl_caps *caps = &device->core->caps;
    SL_ZE_SET(out, .maxTotalGroupSize = caps->max_group_items, .maxGroupSizeX = caps->max_group_size[0],
              .maxGroupSizeY = caps->max_group_size[1], .maxGroupSizeZ = caps->max_group_size[2],
              .maxGroupCountX = caps->max_group_count[0], .maxGroupCountY = caps->max_group_count[1],
              .maxGroupCountZ = caps->max_group_count[2], .maxSharedLocalMemory = caps->local_bytes,
              .numSubGroupSizes = sl_sub_group_size_count(caps->target));
    memcpy(out->subGroupSizes, (uint32_t[]){SL_SUB_GROUP_SIZES}, out->numSubGroupSizes * sizeof(uint32_t));
    return ZE_RESULT_SUCCESS;
}

static void describe_operations(const sl_caps *caps, void *chain) {
    const ze_device_fp_atomic_ext_flags_t all =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
    ze_float_atomic_ext_properties_t *atomics = sl_ze_chained(chain, ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES);
    if (atomics)
        SL_ZE_SET(atomics, .fp16Flags = caps->fp16 ? all : 0, .fp32Flags = all, .fp64Flags = caps->fp64 ? all : 0);
    ze_device_raytracing_ext_properties_t *rays =
        sl_ze_chained(chain, ZE_STRUCTURE_TYPE_DEVICE_RAYTRACING_EXT_PROPERTIES);
    if (rays)
        SL_ZE_SET(rays, .maxBVHLevels = 0);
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
    describe_operations(caps, out->pNext);
    sl_ze_describe_commands(out->pNext);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t device, uint32_t *count,
                                                      ze_command_queue_group_properties_t *out) {
    static const ze_command_queue_group_property_flags_t flags[SL_ZE_QUEUE_GROUPS] = {
        ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
            ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS,
        ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY};
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, SL_ZE_QUEUE_GROUPS, out); i < n; i++) {
        SL_ZE_SET(&out[i], .flags = flags[i], .maxMemoryFillPatternSize = SL_MAX_PATTERN_BYTES,
                  .numQueues = SL_ZE_QUEUES);
        sl_ze_describe_copies(device, &out[i]);
    }
    return ZE_RESULT_SUCCESS;
}

/* Work-items are what runs side by side, so scalars are preferred. */
ze_result_t sl_zeDeviceGetVectorWidthPropertiesExt(ze_device_handle_t device, uint32_t *count,
                                                   ze_device_vector_width_properties_ext_t *out) {
    const sl_caps *caps = &device->core->caps;
#define WIDTHS(type, bytes)                                                                                            \
    .preferred_vector_width_##type = 1, .native_vector_width_##type = sl_native_vector_width(caps, bytes)
    if (sl_ze_clamp_count(count, 1, out))
        SL_ZE_SET(out, .vector_width_size = caps->simd_width, WIDTHS(char, 1), WIDTHS(short, 2), WIDTHS(int, 4),
                  WIDTHS(long, 8), WIDTHS(float, 4), WIDTHS(double, 8), WIDTHS(half, 4));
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
