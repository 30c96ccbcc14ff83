/* The part of NVIDIA's management library that we call. It comes with the driver. */
#pragma once

#include "base/common.h"

typedef int nvml_result; /* Zero for success. */
typedef struct nvml_device *nvml_device;

enum { NVML_MAX_NVLINKS = 36, NVML_NVLINK_TO_SWITCH = 2, NVML_FIELD_NVLINK_MB_PER_SECOND = 90 };
enum { NVML_CLOCK_GRAPHICS = 0, NVML_CLOCK_MEMORY = 2, NVML_SAMPLES_OF_USE = 1 };
enum { NVML_SHUTDOWN = 0, NVML_FIELD_MEMORY_TEMPERATURE = 82 };
enum {
    NVML_SLOWED_BY_SETTING = 0x2,
    NVML_SLOWED_BY_POWER = 0x4,
    NVML_SLOWED_BY_HEAT = 0x60,
    NVML_SLOWED_BY_SUPPLY = 0x80
};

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
        unsigned number; /* The type of the fields that we read. */
        uint64_t wide;
    };
} nvml_field;

typedef struct {
    uint64_t time;
    union {
        unsigned number;
        uint64_t wide;
    };
} nvml_sample;

typedef struct {
    unsigned cores, memory; /* In percent. */
} nvml_use;

typedef struct {
    uint64_t total, free, used;
} nvml_memory;

typedef struct {
    unsigned id;
    uint64_t bytes; /* All ones if it is not known. */
    unsigned partition[2];
} nvml_process;

#define SL_NVML_FUNCTIONS(X)                                                                                           \
    X(nvmlInit_v2, void)                                                                                               \
    X(nvmlDeviceGetHandleByPciBusId_v2, const char *name, nvml_device *device)                                         \
    X(nvmlDeviceGetMaxPcieLinkGeneration, nvml_device device, unsigned *generation)                                    \
    X(nvmlDeviceGetCurrPcieLinkWidth, nvml_device device, unsigned *lanes)                                             \
    X(nvmlDeviceGetNvLinkState, nvml_device device, unsigned link, int *active)                                        \
    X(nvmlDeviceGetNvLinkRemoteDeviceType, nvml_device device, unsigned link, int *type)                               \
    X(nvmlDeviceGetNvLinkRemotePciInfo_v2, nvml_device device, unsigned link, nvml_pci_address *address)               \
    X(nvmlDeviceGetFieldValues, nvml_device device, int count, nvml_field *fields)                                     \
    X(nvmlDeviceGetSerial, nvml_device device, char *text, unsigned size)                                              \
    X(nvmlDeviceGetBoardPartNumber, nvml_device device, char *text, unsigned size)                                     \
    X(nvmlDeviceGetCurrPcieLinkGeneration, nvml_device device, unsigned *generation)                                   \
    X(nvmlDeviceGetPcieReplayCounter, nvml_device device, unsigned *count)                                             \
    X(nvmlDeviceGetMemoryInfo, nvml_device device, nvml_memory *memory)                                                \
    X(nvmlDeviceGetComputeRunningProcesses_v3, nvml_device device, unsigned *count, nvml_process *processes)           \
    X(nvmlDeviceGetUtilizationRates, nvml_device device, nvml_use *use)                                                \
    X(nvmlDeviceGetSamples, nvml_device device, int kind, uint64_t after, int *type, unsigned *count,                  \
      nvml_sample *samples)                                                                                            \
    X(nvmlDeviceGetClockInfo, nvml_device device, int clock, unsigned *mhz)                                            \
    X(nvmlDeviceGetMaxClockInfo, nvml_device device, int clock, unsigned *mhz)                                         \
    X(nvmlDeviceGetSupportedMemoryClocks, nvml_device device, unsigned *count, unsigned *mhz)                          \
    X(nvmlDeviceGetSupportedGraphicsClocks, nvml_device device, unsigned memory_mhz, unsigned *count, unsigned *mhz)   \
    X(nvmlDeviceGetCurrentClocksThrottleReasons, nvml_device device, uint64_t *reasons)                                \
    X(nvmlDeviceGetTotalEnergyConsumption, nvml_device device, uint64_t *millijoules)                                  \
    X(nvmlDeviceGetEnforcedPowerLimit, nvml_device device, unsigned *milliwatts)                                       \
    X(nvmlDeviceGetPowerManagementDefaultLimit, nvml_device device, unsigned *milliwatts)                              \
    X(nvmlDeviceGetPowerManagementLimitConstraints, nvml_device device, unsigned *least, unsigned *most)               \
    X(nvmlDeviceGetTemperature, nvml_device device, int sensor, unsigned *degrees)                                     \
    X(nvmlDeviceGetTemperatureThreshold, nvml_device device, int threshold, unsigned *degrees)

#define SL_NVML_FIELD(name, ...) nvml_result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
typedef struct {
    SL_NVML_FUNCTIONS(SL_NVML_FIELD)
} sl_nvml_functions;

/* Those that the library lacks are null. */
extern sl_nvml_functions sl_nvml;

/* Null if the library does not know the card. The first call loads it, since starting it takes time. */
struct sl_device;
nvml_device sl_nvml_card(const struct sl_device *device);

/* Gives whether a question has an answer. A null card has none. */
#define SL_NVML(name, card, ...) ((card) != NULL && sl_nvml.name && sl_nvml.name(card, __VA_ARGS__) == 0)
