/* The runner's API on Level Zero, with kernels as SPIR-V and an in-order immediate command list as the queue. */
#include "api.h"

#include <err.h>
#include <level_zero/ze_api.h>

#define CHECK(call) check((call), #call)
static void check(ze_result_t result, const char *what) {
    if (result != ZE_RESULT_SUCCESS)
        errx(1, "%s: Level Zero error %#x", what, result);
}

static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_command_list_handle_t list, recording;
static ze_module_handle_t module;
static ze_kernel_handle_t kernel;
static ze_group_count_t groups;

/* Level Zero's device types do not tell the kinds apart, so whoever starts the runner hides the other kind. */
void api_open(const char *kind) {
    CHECK(zeInit(0));
    uint32_t count = 1;
    ze_driver_handle_t driver;
    CHECK(zeDriverGet(&count, &driver));
    if (count)
        CHECK(zeDeviceGet(driver, &count, &device));
    if (!count)
        errx(1, "the driver has no %s device", kind);
    const ze_context_desc_t context_desc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    CHECK(zeContextCreate(driver, &context_desc, &context));
    const ze_command_queue_desc_t queue_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                                .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
                                                .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    CHECK(zeCommandListCreateImmediate(context, device, &queue_desc, &list));
}

void api_close(void) {
    CHECK(zeKernelDestroy(kernel));
    CHECK(zeModuleDestroy(module));
    CHECK(zeCommandListDestroy(list));
    CHECK(zeContextDestroy(context));
}

const char *api_device_name(void) {
    static ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(device, &properties));
    return properties.name;
}

void api_build(const char *code, size_t size, const char *options) {
    (void)options;
    const ze_module_desc_t module_desc = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                          .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                          .inputSize = size,
                                          .pInputModule = (const uint8_t *)code};
    ze_module_build_log_handle_t log = NULL;
    if (zeModuleCreate(context, device, &module_desc, &module, &log) != ZE_RESULT_SUCCESS) {
        static char text[1 << 16];
        size_t room = sizeof text;
        CHECK(zeModuleBuildLogGetString(log, &room, text));
        errx(1, "build failed:\n%s", text);
    }
    const ze_kernel_desc_t kernel_desc = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "k"};
    CHECK(zeKernelCreate(module, &kernel_desc, &kernel));
}

void api_set_arg(unsigned index, const void *value, size_t size) {
    CHECK(zeKernelSetArgumentValue(kernel, index, size, value));
}

void api_set_range(const api_range *range) {
    uint32_t global[3] = {1, 1, 1}, local[3] = {1, 1, 1};
    for (unsigned d = 0; d < range->dims; d++) {
        global[d] = range->global[d];
        local[d] = range->local[d];
    }
    if (!range->local[0])
        CHECK(zeKernelSuggestGroupSize(kernel, global[0], global[1], global[2], &local[0], &local[1], &local[2]));
    for (unsigned d = 0; d < 3; d++)
        if (!local[d] || global[d] % local[d])
            errx(1, "a group of %u does not divide a range of %u", local[d], global[d]);
    CHECK(zeKernelSetGroupSize(kernel, local[0], local[1], local[2]));
    groups = (ze_group_count_t){global[0] / local[0], global[1] / local[1], global[2] / local[2]};
}

void *api_new_buffer(size_t bytes) {
    const ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *buffer;
    CHECK(zeMemAllocDevice(context, &desc, bytes, 0, device, &buffer));
    return buffer;
}

void api_free_buffer(void *buffer) {
    CHECK(zeMemFree(context, buffer));
}

static void copy(void *to, const void *from, size_t bytes) {
    CHECK(zeCommandListAppendMemoryCopy(list, to, from, bytes, NULL, 0, NULL));
    api_finish();
}

void api_write(void *buffer, const void *data, size_t bytes) {
    copy(buffer, data, bytes);
}

void api_read(void *buffer, void *data, size_t bytes) {
    copy(data, buffer, bytes);
}

void api_launch(void) {
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL));
}

void api_finish(void) {
    CHECK(zeCommandListHostSynchronize(list, UINT64_MAX));
}

void api_record(unsigned launches) {
    const ze_command_list_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                         .flags = ZE_COMMAND_LIST_FLAG_IN_ORDER};
    CHECK(zeCommandListCreate(context, device, &desc, &recording));
    for (unsigned i = 0; i < launches; i++)
        CHECK(zeCommandListAppendLaunchKernel(recording, kernel, &groups, NULL, 0, NULL));
    CHECK(zeCommandListClose(recording));
}

void api_replay(void) {
    CHECK(zeCommandListImmediateAppendCommandListsExp(list, 1, &recording, NULL, 0, NULL));
}
