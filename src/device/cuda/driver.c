#include "device/cuda/driver.h"

#include <dlfcn.h>

enum { OLDEST_VERSION = 12000 };

sl_cuda_functions sl_cuda;

#define SYMBOL(name, version, ...) {#name version, (void **)&sl_cuda.name},
static const struct {
    const char *name;
    void **slot;
} symbols[] = {SL_CUDA_FUNCTIONS(SYMBOL)};

sl_status sl_cuda_load_driver(int *version) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return sl_fail(SL_UNSUPPORTED, "%s", dlerror());
    for (size_t i = 0; i < SL_COUNT(symbols); i++) {
        *symbols[i].slot = dlsym(library, symbols[i].name);
        if (!*symbols[i].slot)
            return sl_fail(SL_UNSUPPORTED, "NVIDIA's driver is too old: it lacks %s", symbols[i].name);
    }
    SL_TRY(SL_CUDA(cuInit, 0));
    SL_TRY(SL_CUDA(cuDriverGetVersion, version));
    if (*version < OLDEST_VERSION)
        return sl_fail(SL_UNSUPPORTED, "NVIDIA's driver is too old: it has CUDA %d, not %d or later", *version / 1000,
                       OLDEST_VERSION / 1000);
    return SL_OK;
}

static sl_status status_of(cu_result result) {
    switch (result) {
    case CU_OUT_OF_MEMORY: return SL_NO_DEVICE_MEMORY;
    case CU_LAUNCH_OUT_OF_RESOURCES: return SL_NO_RESOURCES;
    case CU_DEINITIALIZED:
    case CU_ECC_UNCORRECTABLE:
    case CU_NVLINK_UNCORRECTABLE:
    case CU_ILLEGAL_ADDRESS:
    case CU_LAUNCH_TIMEOUT:
    case CU_CONTEXT_IS_DESTROYED: return SL_DEVICE_LOST;
    default: return result >= CU_HARDWARE_STACK_ERROR && result <= CU_LAUNCH_FAILED ? SL_DEVICE_LOST : SL_INTERNAL;
    }
}

sl_status sl_cuda_check(cu_result result, const char *doing) {
    if (result == CU_SUCCESS)
        return SL_OK;
    const char *text = NULL;
    sl_cuda.cuGetErrorString(result, &text);
    return sl_fail(status_of(result), "%s: %s (CUDA error %d)", doing, text ? text : "unknown error", result);
}
