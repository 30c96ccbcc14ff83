/* What the Level Zero examples in C share. */
#pragma once

#include <err.h>
#include <level_zero/ze_api.h>
#include <stdio.h>

enum { MAX_HANDLES = 32 };

#define CHECK(call) check(call, #call)
static inline void check(ze_result_t result, const char *call) {
    if (result != ZE_RESULT_SUCCESS)
        errx(1, "%s gave %#x", call, result);
}

typedef struct {
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_device_properties_t properties;
    /* The rest is there once the target has been opened. */
    ze_context_handle_t context;
    ze_command_list_handle_t list;
    ze_module_handle_t module;
    ze_kernel_handle_t kernel;
} target;

/* Lists the devices of all drivers, and gives their number, which is not zero. */
static inline uint32_t find_targets(target targets[MAX_HANDLES]) {
    ze_driver_handle_t drivers[MAX_HANDLES];
    uint32_t driver_count = MAX_HANDLES, count = 0;
    if (zeInit(0) != ZE_RESULT_SUCCESS)
        errx(1, "found no Level Zero driver; try `sealevel exec`");
    CHECK(zeDriverGet(&driver_count, drivers));
    for (uint32_t i = 0; i < driver_count && count < MAX_HANDLES; i++) {
        ze_device_handle_t devices[MAX_HANDLES];
        uint32_t device_count = MAX_HANDLES - count;
        CHECK(zeDeviceGet(drivers[i], &device_count, devices));
        for (uint32_t j = 0; j < device_count; j++, count++) {
            targets[count] = (target){drivers[i], devices[j], .properties.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
            CHECK(zeDeviceGetProperties(devices[j], &targets[count].properties));
        }
    }
    if (!count)
        errx(1, "found no Level Zero device");
    return count;
}

static inline void build_module(target *t, const char *path) {
    static uint8_t spirv[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file)
        err(1, "%s", path);
    const ze_module_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                   .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                   .inputSize = fread(spirv, 1, sizeof spirv, file),
                                   .pInputModule = spirv};
    fclose(file);
    CHECK(zeModuleCreate(t->context, t->device, &desc, &t->module, NULL));
}

/* Readies one kernel from a file of SPIR-V, and a list on which a command has ended when its call returns. */
static inline void open_target(target *t, const char *path, const char *kernel) {
    CHECK(zeContextCreate(t->driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &t->context));
    const ze_command_queue_desc_t queue_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                                .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    CHECK(zeCommandListCreateImmediate(t->context, t->device, &queue_desc, &t->list));
    build_module(t, path);
    const ze_kernel_desc_t kernel_desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = kernel};
    CHECK(zeKernelCreate(t->module, &kernel_desc, &t->kernel));
}

static inline void close_target(const target *t) {
    CHECK(zeCommandListDestroy(t->list));
    CHECK(zeKernelDestroy(t->kernel));
    CHECK(zeModuleDestroy(t->module));
    CHECK(zeContextDestroy(t->context));
}

/* Memory that both the host and the device may use. */
static inline void *allocate(const target *t, size_t size) {
    const ze_device_mem_alloc_desc_t device_desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    const ze_host_mem_alloc_desc_t host_desc = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *memory;
    CHECK(zeMemAllocShared(t->context, &device_desc, &host_desc, size, 0, t->device, &memory));
    return memory;
}
