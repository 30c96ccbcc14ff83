/* What a device tells about its memory and caches. */
#include "api/ze/links.h"
#include "api/ze/memory.h"
#include "core/bandwidth.h"

#include <stdio.h>

/* The API has no word for an unknown type. DPC++ chains this struct on every query, so nothing is measured for it. */
static void describe_modules(const sl_caps *caps, ze_device_memory_ext_properties_t *out) {
    SL_ZE_SET(out, .physicalSize = caps->memory_bytes,
              .type = caps->host_memory             ? ZE_DEVICE_MEMORY_EXT_TYPE_DDR
                      : sl_has_stacked_memory(caps) ? ZE_DEVICE_MEMORY_EXT_TYPE_HBM
                                                    : ZE_DEVICE_MEMORY_EXT_TYPE_GDDR6);
    out->readBandwidth = out->writeBandwidth = sl_ze_bandwidth(sl_memory_speed(caps), &out->bandwidthUnit);
}

ze_result_t sl_zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count,
                                           ze_device_memory_properties_t *out) {
    const sl_caps *caps = &device->core->caps;
    if (!sl_ze_clamp_count(count, 1, out))
        return ZE_RESULT_SUCCESS;
    SL_ZE_SET(out, .maxClockRate = caps->memory_clock_mhz, .maxBusWidth = caps->memory_bus_bits,
              .totalSize = caps->memory_bytes);
    (void)snprintf(out->name, sizeof out->name, "%s memory", caps->host_memory ? "Host" : "Device");
    ze_device_memory_ext_properties_t *modules =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES);
    if (modules)
        describe_modules(caps, modules);
    return ZE_RESULT_SUCCESS;
}

ze_memory_access_cap_flags_t sl_ze_memory_access(const sl_caps *caps, sl_memory_kind kind) {
    const ze_memory_access_cap_flags_t atomic = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    if (caps->host_memory)
        return atomic | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
    return kind == SL_MEMORY_FOREIGN ? 0 : kind == SL_MEMORY_HOST ? ZE_MEMORY_ACCESS_CAP_FLAG_RW : atomic;
}

ze_result_t sl_zeDeviceGetMemoryAccessProperties(ze_device_handle_t device, ze_device_memory_access_properties_t *out) {
    const sl_caps *caps = &device->core->caps;
    SL_ZE_SET(out, .hostAllocCapabilities = sl_ze_memory_access(caps, SL_MEMORY_HOST),
              .deviceAllocCapabilities = sl_ze_memory_access(caps, SL_MEMORY_DEVICE),
              .sharedSingleDeviceAllocCapabilities = sl_ze_memory_access(caps, SL_MEMORY_SHARED),
              .sharedSystemAllocCapabilities = sl_ze_memory_access(caps, SL_MEMORY_FOREIGN));
    return ZE_RESULT_SUCCESS;
}

/* Linux lets only the administrator set part of a cache aside, and a GPU does that for a stream, not for memory. */
ze_result_t sl_zeDeviceGetCacheProperties(ze_device_handle_t device, uint32_t *count,
                                          ze_device_cache_properties_t *out) {
    if (!sl_ze_clamp_count(count, 1, out))
        return ZE_RESULT_SUCCESS;
    SL_ZE_SET(out, .cacheSize = device->core->caps.cache_bytes);
    ze_device_cache_line_size_ext_t *line = sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_DEVICE_CACHELINE_SIZE_EXT);
    if (line)
        line->cacheLineSize = device->core->caps.cache_line_bytes;
    ze_cache_reservation_ext_desc_t *reservation =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_CACHE_RESERVATION_EXT_DESC);
    if (reservation)
        reservation->maxCacheReservationSize = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDeviceGetExternalMemoryProperties(ze_device_handle_t device,
                                                   ze_device_external_memory_properties_t *out) {
    ze_external_memory_type_flags_t types = sl_ze_descriptor_types(device->core, SL_MEMORY_DEVICE);
    /* Programs that can import a type expect another process to export it, and wait for ever if it cannot. */
    SL_ZE_SET(out, .memoryAllocationImportTypes = types, .memoryAllocationExportTypes = types,
              .imageImportTypes = types, .imageExportTypes = types);
    return ZE_RESULT_SUCCESS;
}
