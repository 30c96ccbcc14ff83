/* The part of NVIDIA's management library that we call. It comes with the driver. */
#pragma once

#include "base/common.h"

typedef int nvml_result; /* Zero for success. */
typedef struct nvml_device *nvml_device;

enum { NVML_MAX_NVLINKS = 36, NVML_NVLINK_TO_SWITCH = 2, NVML_FIELD_NVLINK_MB_PER_SECOND = 90 };

typedef struct {
    char short_name[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char name[32];
} nvml_pci_address;

typedef struct {
    unsigned field, scope;
    int64_t time, delay;
    int type;
    nvml_result result;
    union {
        unsigned number; /* The type of the one field that we read. */
        uint64_t wide;
    };
} nvml_field;

#define SL_NVML_FUNCTIONS(X)                                                                                           \
    X(nvmlInit_v2, void)                                                                                               \
    X(nvmlDeviceGetHandleByPciBusId_v2, const char *name, nvml_device *device)                                         \
    X(nvmlDeviceGetMaxPcieLinkGeneration, nvml_device device, unsigned *generation)                                    \
    X(nvmlDeviceGetCurrPcieLinkWidth, nvml_device device, unsigned *lanes)                                             \
    X(nvmlDeviceGetNvLinkState, nvml_device device, unsigned link, int *active)                                        \
    X(nvmlDeviceGetNvLinkRemoteDeviceType, nvml_device device, unsigned link, int *type)                               \
    X(nvmlDeviceGetNvLinkRemotePciInfo_v2, nvml_device device, unsigned link, nvml_pci_address *address)               \
    X(nvmlDeviceGetFieldValues, nvml_device device, int count, nvml_field *fields)
