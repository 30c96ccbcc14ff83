/* Sealevel through the Level Zero loader, as any client has it. All these functions are in the oldest loader. */
#pragma once

#include "cli/cli.h"

#include <level_zero/ze_api.h>

#define CLI_ZE_FUNCTIONS(X)                                                                                            \
    X(zeInit)                                                                                                          \
    X(zeDriverGet)                                                                                                     \
    X(zeDriverGetExtensionFunctionAddress)                                                                             \
    X(zeDeviceGet)                                                                                                     \
    X(zeDeviceGetProperties)                                                                                           \
    X(zeDeviceGetComputeProperties)                                                                                    \
    X(zeDeviceGetMemoryProperties)                                                                                     \
    X(zeDeviceGetModuleProperties)                                                                                     \
    X(zeDeviceGetCommandQueueGroupProperties)                                                                          \
    X(zeDeviceGetP2PProperties)                                                                                        \
    X(zeContextCreateEx)                                                                                               \
    X(zeContextDestroy)                                                                                                \
    X(zeMemAllocHost)                                                                                                  \
    X(zeCommandListCreateImmediate)                                                                                    \
    X(zeCommandListDestroy)                                                                                            \
    X(zeContextCreate)                                                                                                 \
    X(zeMemAllocDevice)                                                                                                \
    X(zeModuleCreate)                                                                                                  \
    X(zeModuleBuildLogGetString)                                                                                       \
    X(zeKernelCreate)                                                                                                  \
    X(zeKernelSetArgumentValue)                                                                                        \
    X(zeKernelSuggestGroupSize)                                                                                        \
    X(zeKernelSetGroupSize)                                                                                            \
    X(zeKernelSetGlobalOffsetExp)                                                                                      \
    X(zeCommandQueueCreate)                                                                                            \
    X(zeCommandQueueExecuteCommandLists)                                                                               \
    X(zeCommandQueueSynchronize)                                                                                       \
    X(zeCommandListCreate)                                                                                             \
    X(zeCommandListAppendMemoryCopy)                                                                                   \
    X(zeCommandListAppendLaunchKernel)                                                                                 \
    X(zeMemFree)                                                                                                       \
    X(zeKernelDestroy)                                                                                                 \
    X(zeModuleDestroy)                                                                                                 \
    X(zeCommandQueueDestroy)                                                                                           \
    X(zeCommandListClose)

typedef struct {
#define CLI_ZE_SLOT(name) typeof(name) *(name);
    CLI_ZE_FUNCTIONS(CLI_ZE_SLOT)
    ze_driver_handle_t driver;
    ze_device_handle_t *devices;
    uint32_t device_count; /* Not zero. */
} cli_level_zero;

extern cli_level_zero cli_ze;

/* Fills cli_ze, with Sealevel as the loader's only driver. */
void cli_ze_open(void);

/* Calls a function of cli_ze. If that fails, ends the process with the driver's message. */
#define CLI_ZE(name, ...) cli_ze_check(cli_ze.name(__VA_ARGS__), #name)
void cli_ze_check(ze_result_t result, const char *function);

ze_device_properties_t cli_device_properties(ze_device_handle_t device);
