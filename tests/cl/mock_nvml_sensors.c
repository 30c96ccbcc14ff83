/* The sensors of the mock cards. All but those of the first card are missing, as on a virtual GPU. */
#include "device/cuda/nvml.h"
#include "mock_machine.h"

#include <stdio.h>
#include <string.h>

#define DECLARE(name, ...) nvml_result name(__VA_ARGS__);
SL_NVML_FUNCTIONS(DECLARE) /* NOLINT(misc-use-internal-linkage) */

static nvml_result failure(nvml_device device) {
    return device->index != 0;
}

static nvml_result give(nvml_device device, unsigned *out, unsigned value) {
    *out = value;
    return failure(device);
}

nvml_result nvmlDeviceGetSerial(nvml_device device, char *text, unsigned size) {
    (void)snprintf(text, size, "1650123");
    return failure(device);
}

nvml_result nvmlDeviceGetCurrPcieLinkGeneration(nvml_device device, unsigned *generation) {
    return give(device, generation, 1);
}

nvml_result nvmlDeviceGetPcieReplayCounter(nvml_device device, unsigned *count) {
    return give(device, count, 7);
}

nvml_result nvmlDeviceGetMemoryInfo(nvml_device device, nvml_memory *memory) {
    *memory = (nvml_memory){65 << 20, 40 << 20, 25 << 20};
    return failure(device);
}

nvml_result nvmlDeviceGetComputeRunningProcesses_v3(nvml_device device, unsigned *count, nvml_process *processes) {
    processes[0] = (nvml_process){41, .bytes = 1000};
    processes[1] = (nvml_process){42, .bytes = UINT64_MAX};
    return give(device, count, 2);
}

nvml_result nvmlDeviceGetUtilizationRates(nvml_device device, nvml_use *use) {
    return give(device, &use->cores, 25);
}

nvml_result nvmlDeviceGetSamples(nvml_device device, int kind, uint64_t after, [[maybe_unused]] int *type,
                                 unsigned *count, nvml_sample *samples) {
    samples[0] = (nvml_sample){machine.sampled - 1, .number = 100};
    samples[1] = (nvml_sample){machine.sampled, .number = 50};
    return give(device, count, 2) || kind != NVML_SAMPLES_OF_USE || after >= machine.sampled;
}

nvml_result nvmlDeviceGetClockInfo(nvml_device device, int clock, unsigned *mhz) {
    return give(device, mhz, clock == NVML_CLOCK_MEMORY ? 2619 : 1200);
}

nvml_result nvmlDeviceGetMaxClockInfo(nvml_device device, int clock, unsigned *mhz) {
    return give(device, mhz, clock == NVML_CLOCK_MEMORY ? 2619 : 1980);
}

nvml_result nvmlDeviceGetSupportedMemoryClocks(nvml_device device, unsigned *count, unsigned *mhz) {
    memcpy(mhz, (unsigned[]){2619, 1593}, 2 * sizeof *mhz);
    return give(device, count, 2);
}

nvml_result nvmlDeviceGetSupportedGraphicsClocks(nvml_device device, unsigned memory_mhz, unsigned *count,
                                                 unsigned *mhz) {
    memcpy(mhz, (unsigned[]){1980, 1200, 345}, 3 * sizeof *mhz);
    return give(device, count, 3) || memory_mhz != 2619;
}

nvml_result nvmlDeviceGetCurrentClocksThrottleReasons(nvml_device device, uint64_t *reasons) {
    *reasons = 0x1 | 0x4 | 0x20; /* It is idle, and held back by software for power and for heat. */
    return failure(device);
}

nvml_result nvmlDeviceGetTotalEnergyConsumption(nvml_device device, uint64_t *millijoules) {
    *millijoules = 123456;
    return failure(device);
}

nvml_result nvmlDeviceGetEnforcedPowerLimit(nvml_device device, unsigned *milliwatts) {
    return give(device, milliwatts, 500000);
}

nvml_result nvmlDeviceGetPowerManagementDefaultLimit(nvml_device device, unsigned *milliwatts) {
    return give(device, milliwatts, 600000);
}

nvml_result nvmlDeviceGetPowerManagementLimitConstraints(nvml_device device, unsigned *least, unsigned *most) {
    return give(device, least, 200000) || give(device, most, 700000);
}

nvml_result nvmlDeviceGetTemperature(nvml_device device, [[maybe_unused]] int sensor, unsigned *degrees) {
    return give(device, degrees, 55);
}

nvml_result nvmlDeviceGetTemperatureThreshold(nvml_device device, [[maybe_unused]] int threshold, unsigned *degrees) {
    return give(device, degrees, 92);
}
