/* A card's links to the host and to other cards. */
#include "core/bandwidth.h"
#include "device/cuda/gpu.h"
#include "device/cuda/nvml.h"

/* An idle card drops to the first generation, so we take the highest that it and its slot share. */
sl_pcie_link sl_gpu_pcie(sl_device *device) {
    nvml_device card = sl_nvml_card(device);
    sl_pcie_link link;
    bool known = SL_NVML(nvmlDeviceGetMaxPcieLinkGeneration, card, &link.generation) &&
                 SL_NVML(nvmlDeviceGetCurrPcieLinkWidth, card, &link.lanes);
    return known ? link : (sl_pcie_link){0};
}

typedef struct {
    uint32_t to_peer, to_switches;
    uint64_t speed; /* Of each. */
} sl_nvlinks;

static sl_nvlinks count_nvlinks(const sl_device *device, const sl_caps *peer) {
    sl_nvlinks links = {0};
    nvml_device card = sl_nvml_card(device);
    for (unsigned link = 0; card && link < NVML_MAX_NVLINKS; link++) {
        int active = 0, type = 0;
        nvml_pci_address end;
        if (!SL_NVML(nvmlDeviceGetNvLinkState, card, link, &active) || !active)
            continue;
        if (SL_NVML(nvmlDeviceGetNvLinkRemoteDeviceType, card, link, &type) && type == NVML_NVLINK_TO_SWITCH)
            links.to_switches++;
        else if (SL_NVML(nvmlDeviceGetNvLinkRemotePciInfo_v2, card, link, &end))
            links.to_peer +=
                end.domain == peer->pci.domain && end.bus == peer->pci.bus && end.device == peer->pci.device;
    }
    nvml_field speed = {.field = NVML_FIELD_NVLINK_MB_PER_SECOND};
    if (SL_NVML(nvmlDeviceGetFieldValues, card, 1, &speed) && speed.result == 0)
        links.speed = speed.number * UINT64_C(1000000);
    return links;
}

sl_route sl_gpu_route(sl_device *device, sl_device *other) {
    uint64_t pcie = sl_pcie_speed(sl_gpu_pcie(device));
    if (other->caps.host_memory)
        return (sl_route){"PCIe", 1, pcie};
    /* Without peer access, copies go through the host whatever cables there are. */
    if (sl_gpu_peer(device, other)) {
        sl_nvlinks ours = count_nvlinks(device, &other->caps), theirs = count_nvlinks(other, &device->caps);
        if (ours.to_peer)
            return (sl_route){"NVLink", 1, ours.to_peer * ours.speed};
        if (ours.to_switches && theirs.to_switches)
            return (sl_route){"NVLink", 2, SL_MIN(ours.to_switches * ours.speed, theirs.to_switches * theirs.speed)};
    }
    uint64_t their_pcie = sl_pcie_speed(sl_gpu_pcie(other));
    return (sl_route){"PCIe", 2, SL_MIN(pcie, their_pcie)};
}
