/* A card's links to the host and to other cards. The management library that knows them is loaded on the first
 * question, since starting it takes time. */
#include "base/log.h"
#include "core/bandwidth.h"
#include "device/cuda/gpu.h"
#include "device/cuda/nvml.h"

#include <dlfcn.h>
#include <stdio.h>

#define FIELD(name, ...) nvml_result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
static struct {
    SL_NVML_FUNCTIONS(FIELD)
    bool ready;
} nvml;

static void load_nvml(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    bool whole = library;
#define FIND(name, ...) whole = whole && (*(void **)&nvml.name = dlsym(library, #name));
    SL_NVML_FUNCTIONS(FIND)
    nvml.ready = whole && nvml.nvmlInit_v2() == 0;
    if (!nvml.ready)
        sl_log(SL_LOG_INFO, "libnvidia-ml.so.1 is not usable, so the links of GPUs are unknown");
}

/* Null if the library does not know it. */
static nvml_device card_of(const sl_device *device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_nvml);
    char name[40];
    const sl_caps *caps = &device->caps;
    (void)snprintf(name, sizeof name, "%08x:%02x:%02x.0", caps->pci.domain, caps->pci.bus, caps->pci.device);
    nvml_device card;
    return nvml.ready && nvml.nvmlDeviceGetHandleByPciBusId_v2(name, &card) == 0 ? card : NULL;
}

/* An idle card drops to the first generation, so we take the highest that it and its slot share. */
sl_pcie_link sl_gpu_pcie(sl_device *device) {
    nvml_device card = card_of(device);
    sl_pcie_link link;
    bool known = card && nvml.nvmlDeviceGetMaxPcieLinkGeneration(card, &link.generation) == 0 &&
                 nvml.nvmlDeviceGetCurrPcieLinkWidth(card, &link.lanes) == 0;
    return known ? link : (sl_pcie_link){0};
}

typedef struct {
    uint32_t to_peer, to_switches;
    uint64_t speed; /* Of each. */
} sl_nvlinks;

static sl_nvlinks count_nvlinks(const sl_device *device, const sl_caps *peer) {
    sl_nvlinks links = {0};
    nvml_device card = card_of(device);
    for (unsigned link = 0; card && link < NVML_MAX_NVLINKS; link++) {
        int active = 0, type = 0;
        nvml_pci_address end;
        if (nvml.nvmlDeviceGetNvLinkState(card, link, &active) != 0 || !active)
            continue;
        if (nvml.nvmlDeviceGetNvLinkRemoteDeviceType(card, link, &type) == 0 && type == NVML_NVLINK_TO_SWITCH)
            links.to_switches++;
        else if (nvml.nvmlDeviceGetNvLinkRemotePciInfo_v2(card, link, &end) == 0)
            links.to_peer +=
                end.domain == peer->pci.domain && end.bus == peer->pci.bus && end.device == peer->pci.device;
    }
    nvml_field speed = {.field = NVML_FIELD_NVLINK_MB_PER_SECOND};
    if (card && nvml.nvmlDeviceGetFieldValues(card, 1, &speed) == 0 && speed.result == 0)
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
