#include "device/cuda/nvml.h"

#include "base/log.h"
#include "device/cuda/gpu.h"

#include <dlfcn.h>
#include <stdio.h>

sl_nvml_functions sl_nvml;
static bool ready;

static void load(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
#define FIND(name, ...) *(void **)&sl_nvml.name = library ? dlsym(library, #name) : NULL;
    SL_NVML_FUNCTIONS(FIND)
    ready = sl_nvml.nvmlInit_v2 && sl_nvml.nvmlInit_v2() == 0;
    if (!ready)
        sl_log(SL_LOG_INFO, "libnvidia-ml.so.1 is not usable, so the links and sensors of GPUs are unknown");
}

nvml_device sl_nvml_card(const struct sl_device *device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    char name[40];
    const sl_caps *caps = &device->caps;
    (void)snprintf(name, sizeof name, "%08x:%02x:%02x.0", caps->pci.domain, caps->pci.bus, caps->pci.device);
    nvml_device card;
    return ready && SL_NVML(nvmlDeviceGetHandleByPciBusId_v2, (const char *)name, &card) ? card : NULL;
}
