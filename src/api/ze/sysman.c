/* Sysman: the driver, and a device with its processes, its link and its memory. */
#include "api/ze/sysman.h"

#include "core/bandwidth.h"

#include <stdio.h>
#include <string.h>

sl_zes_device *sl_zes_open(ze_device_handle_t device) {
    static sl_zes_device all[SL_MAX_DEVICES];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    sl_zes_device *own = &all[device->index];
    pthread_mutex_lock(&lock);
    if (!own->monitor.device) {
        sl_monitor_open(device->core, &own->monitor);
        own->memory = (sl_zes_component){SL_ZE_TABLES, &own->monitor, NULL};
        for (uint32_t i = 0; i < own->monitor.gauge_count; i++)
            own->gauges[i] = (sl_zes_component){SL_ZE_TABLES, &own->monitor, &own->monitor.gauges[i]};
    }
    pthread_mutex_unlock(&lock);
    return own;
}

ze_result_t sl_zesInit(zes_init_flags_t) {
    return sl_zeInit(0);
}

ze_result_t sl_zesDriverGet(uint32_t *count, zes_driver_handle_t *drivers) {
    return sl_zeDriverGet(count, drivers);
}

ze_result_t sl_zesDriverGetExtensionProperties(zes_driver_handle_t, uint32_t *count,
                                               zes_driver_extension_properties_t *out) {
    static const zes_driver_extension_properties_t extensions[] = {
        {ZES_POWER_LIMITS_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZES_POWER_DOMAIN_PROPERTIES_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZES_SYSMAN_DEVICE_MAPPING_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
    };
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, SL_COUNT(extensions), out); i < n; i++)
        out[i] = extensions[i];
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDriverGetExtensionFunctionAddress(zes_driver_handle_t driver, const char *name, void **address) {
    return sl_zeDriverGetExtensionFunctionAddress(driver, name, address);
}

ze_result_t sl_zesDeviceGet(zes_driver_handle_t driver, uint32_t *count, zes_device_handle_t *out) {
    return sl_zeDeviceGet(driver, count, out);
}

ze_result_t sl_zesDriverGetDeviceByUuidExp(zes_driver_handle_t, zes_uuid_t uuid, zes_device_handle_t *out,
                                           ze_bool_t *on_sub_device, uint32_t *sub_device) {
    for (uint32_t i = 0; i < sl_ze_devices()->count; i++) {
        const sl_device *device = sl_ze_devices()->items[i];
        if (memcmp(device->caps.uuid, uuid.id, sizeof uuid.id) != 0)
            continue;
        *out = sl_ze_device(device);
        *on_sub_device = *sub_device = 0;
        return ZE_RESULT_SUCCESS;
    }
    return sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "no device has that UUID");
}

static const char *vendor_of(const sl_caps *caps) {
    switch (caps->vendor_id) {
    case 0x8086: return "Intel Corporation";
    case 0x1022: return "Advanced Micro Devices, Inc.";
    case 0x10de: return "NVIDIA Corporation";
    default: return "";
    }
}

static void set_text(char out[ZES_STRING_PROPERTY_SIZE], const char *text) {
    (void)snprintf(out, ZES_STRING_PROPERTY_SIZE, "%.*s", ZES_STRING_PROPERTY_SIZE - 1, *text ? text : "unknown");
}

ze_result_t sl_zesDeviceGetProperties(zes_device_handle_t device, zes_device_properties_t *out) {
    const sl_monitor *monitor = &sl_zes_open(device)->monitor;
    SL_ZE_SET(out, .core.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
    SL_ZE_TRY(sl_zeDeviceGetProperties(device, &out->core));
    set_text(out->serialNumber, monitor->serial);
    set_text(out->boardNumber, monitor->board);
    set_text(out->brandName, vendor_of(&device->core->caps));
    set_text(out->vendorName, vendor_of(&device->core->caps));
    set_text(out->modelName, device->core->caps.name);
    set_text(out->driverVersion, SL_VERSION);
    zes_device_ext_properties_t *more = sl_zes_chained(out->pNext, ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES);
    if (more) { /* The two families number types and flags alike. */
        SL_ZE_SET(more, .type = (zes_device_type_t)out->core.type, .flags = out->core.flags);
        memcpy(more->uuid.id, out->core.uuid.id, sizeof more->uuid.id);
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDeviceGetState(zes_device_handle_t device, zes_device_state_t *out) {
    bool is_lost = sl_queues_check(NULL, device->core) == SL_DEVICE_LOST;
    SL_ZE_SET(out, .reset = is_lost ? ZES_RESET_REASON_FLAG_WEDGED : 0, .repaired = ZES_REPAIR_STATUS_UNSUPPORTED);
    return ZE_RESULT_SUCCESS;
}

/* Unlike other arrays, one that is too short is an error, as processes come and go. */
ze_result_t sl_zesDeviceProcessesGetState(zes_device_handle_t device, uint32_t *count, zes_process_state_t *out) {
    sl_process processes[SL_MAX_PROCESSES];
    uint32_t found = sl_zes_ops(device)->processes(&sl_zes_open(device)->monitor, processes), room = *count;
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, found, out); i < n; i++)
        SL_ZE_SET(&out[i], .processId = processes[i].id, .memSize = processes[i].bytes,
                  .engines = ZES_ENGINE_TYPE_FLAG_COMPUTE);
    *count = found;
    if (out && room && room < found)
        return sl_ze_fail(ZE_RESULT_ERROR_INVALID_SIZE, "there is room for %u of %u processes", room, found);
    return ZE_RESULT_SUCCESS;
}

static sl_link_state link_of(zes_device_handle_t device) {
    const sl_monitor_ops *ops = sl_zes_ops(device);
    return ops->link ? ops->link(&sl_zes_open(device)->monitor) : (sl_link_state){.replays = -1};
}

ze_result_t sl_zesDevicePciGetProperties(zes_device_handle_t device, zes_pci_properties_t *out) {
    ze_pci_ext_properties_t core = {0};
    SL_ZE_TRY(sl_zeDevicePciGetPropertiesExt(device, &core));
    SL_ZE_SET(out, .address = {core.address.domain, core.address.bus, core.address.device, core.address.function},
              .maxSpeed = {core.maxSpeed.genVersion, core.maxSpeed.width, core.maxSpeed.maxBandwidth},
              .haveReplayCounters = link_of(device).replays >= 0);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDevicePciGetState(zes_device_handle_t device, zes_pci_state_t *out) {
    sl_pcie_link link = link_of(device).link;
    SL_ZE_SET(out, .status = ZES_PCI_LINK_STATUS_UNKNOWN, .speed = {-1, -1, -1});
    if (sl_pcie_speed(link))
        out->speed = (zes_pci_speed_t){(int32_t)link.generation, (int32_t)link.lanes, (int64_t)sl_pcie_speed(link)};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDevicePciGetStats(zes_device_handle_t device, zes_pci_stats_t *out) {
    zes_pci_state_t state = {0};
    SL_ZE_TRY(sl_zesDevicePciGetState(device, &state));
    int64_t replays = link_of(device).replays;
    *out = (zes_pci_stats_t){sl_now() / 1000, (uint64_t)SL_MAX(replays, 0), .speed = state.speed};
    return ZE_RESULT_SUCCESS;
}

static void describe_region(sl_pci_region region, uint32_t index, zes_pci_bar_properties_t *out) {
    zes_pci_bar_type_t type = index == SL_PCI_ROM ? ZES_PCI_BAR_TYPE_ROM
                              : region.is_memory  ? ZES_PCI_BAR_TYPE_MEM
                                                  : ZES_PCI_BAR_TYPE_MMIO;
    SL_ZE_SET(out, .type = type, .index = index, .base = region.base, .size = region.size);
    zes_pci_bar_properties_1_2_t *newer = sl_zes_chained(out->pNext, ZES_STRUCTURE_TYPE_PCI_BAR_PROPERTIES_1_2);
    if (newer)
        SL_ZE_SET(newer, .type = type, .index = index, .base = region.base, .size = region.size);
}

ze_result_t sl_zesDevicePciGetBars(zes_device_handle_t device, uint32_t *count, zes_pci_bar_properties_t *out) {
    sl_pci_region regions[SL_PCI_REGIONS];
    uint32_t used[SL_PCI_REGIONS], found = 0;
    sl_monitor_regions(&sl_zes_open(device)->monitor, regions);
    for (uint32_t i = 0; i < SL_PCI_REGIONS; i++)
        if (regions[i].size)
            used[found++] = i;
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, found, out); i < n && i < found; i++)
        describe_region(regions[used[i]], used[i], &out[i]);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesDeviceEnumMemoryModules(zes_device_handle_t device, uint32_t *count, zes_mem_handle_t *out) {
    if (sl_ze_clamp_count(count, 1, (const void *)out))
        *out = (zes_mem_handle_t)&sl_zes_open(device)->memory;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesMemoryGetProperties(zes_mem_handle_t memory, zes_mem_properties_t *out) {
    const sl_caps *caps = &((sl_zes_component *)memory)->monitor->device->caps;
    SL_ZE_SET(out,
              .type = caps->host_memory             ? ZES_MEM_TYPE_DDR
                      : sl_has_stacked_memory(caps) ? ZES_MEM_TYPE_HBM
                                                    : ZES_MEM_TYPE_GDDR6,
              .location = caps->host_memory ? ZES_MEM_LOC_SYSTEM : ZES_MEM_LOC_DEVICE,
              .physicalSize = caps->memory_bytes,
              .busWidth = caps->memory_bus_bits ? (int32_t)caps->memory_bus_bits : -1, .numChannels = -1);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesMemoryGetState(zes_mem_handle_t memory, zes_mem_state_t *out) {
    const sl_monitor *monitor = ((sl_zes_component *)memory)->monitor;
    SL_ZE_SET(out, .health = ZES_MEM_HEALTH_UNKNOWN, .free = monitor->device->ops->monitor->free_bytes(monitor),
              .size = monitor->device->caps.memory_bytes);
    return ZE_RESULT_SUCCESS;
}
