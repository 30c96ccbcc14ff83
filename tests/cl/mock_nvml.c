/* A mock of NVIDIA's management library for the cards of mock_cuda.c, which lie on the PCI bus in reverse order. */
#include "device/cuda/nvml.h"
#include "mock_machine.h"

#include <stdlib.h>
#include <string.h>

#define DECLARE(name, ...) nvml_result name(__VA_ARGS__);
SL_NVML_FUNCTIONS(DECLARE) /* NOLINT(misc-use-internal-linkage) */

static struct nvml_device cards[] = {{0}, {1}};

nvml_result nvmlInit_v2(void) {
    return 0;
}

nvml_result nvmlDeviceGetHandleByPciBusId_v2(const char *name, nvml_device *device) {
    *device = &cards[1 - strtoul(strchr(name, ':') + 1, NULL, 16)];
    return 0;
}

nvml_result nvmlDeviceGetMaxPcieLinkGeneration(nvml_device device, unsigned *generation) {
    *generation = machine.pcie_generation[device->index];
    return !*generation;
}

nvml_result nvmlDeviceGetCurrPcieLinkWidth(nvml_device device, unsigned *lanes) {
    *lanes = machine.pcie_lanes[device->index];
    return !*lanes;
}

nvml_result nvmlDeviceGetNvLinkState(nvml_device device, unsigned link, int *active) {
    *active = link < machine.nvlinks[device->index];
    return link >= 18;
}

nvml_result nvmlDeviceGetNvLinkRemoteDeviceType([[maybe_unused]] nvml_device device, [[maybe_unused]] unsigned link,
                                                int *type) {
    *type = machine.switched ? NVML_NVLINK_TO_SWITCH : 0;
    return 0;
}

nvml_result nvmlDeviceGetNvLinkRemotePciInfo_v2(nvml_device device, [[maybe_unused]] unsigned link,
                                                nvml_pci_address *address) {
    *address = (nvml_pci_address){.bus = device->index};
    return 0;
}

nvml_result nvmlDeviceGetFieldValues(nvml_device device, int count, nvml_field *fields) {
    bool is_temperature = fields->field == NVML_FIELD_MEMORY_TEMPERATURE;
    fields->number = is_temperature ? 60 * (device->index == 0) : 25000;
    return count != 1 || (!is_temperature && fields->field != NVML_FIELD_NVLINK_MB_PER_SECOND);
}
