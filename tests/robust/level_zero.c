#include "doors.h"

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        ze_result_t result = (call);                                                                                   \
        if (result)                                                                                                    \
            return (int)result;                                                                                        \
    } while (0)
#define DESTROY(function, ...) (((void *[]){__VA_ARGS__})[0] ? ZE_OK(function(__VA_ARGS__)) : (void)0)

typedef struct {
    ze_device_handle_t device;
    ze_context_handle_t context;
    ze_command_queue_handle_t queue;
} session;

typedef struct {
    ze_kernel_handle_t kernel;
    ze_command_list_handle_t list;
    ze_event_pool_handle_t pool;
    ze_event_handle_t done;
    ze_fence_handle_t fence;
    void *memory;
} objects;

static const ze_command_queue_desc_t queue_desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};

static void close_session(void *data) {
    session *own = data;
    DESTROY(zeCommandQueueDestroy, own->queue);
    DESTROY(zeContextDestroy, own->context);
    free(own);
}

static int fill_session(session *own) {
    ze_driver_handle_t driver;
    TRY(zeDriverGet(&(uint32_t){1}, &driver));
    TRY(zeDeviceGet(driver, &(uint32_t){1}, &own->device));
    TRY(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &own->context));
    return (int)zeCommandQueueCreate(own->context, own->device, &queue_desc, &own->queue);
}

static int open_session(void **out) {
    *out = calloc(1, sizeof(session));
    int code = fill_session(*out);
    if (code)
        close_session(*out);
    return code;
}

static int build(void *data, sl_span input, void **program) {
    const session *own = data;
    ze_module_desc_t desc = {ZE_STRUCTURE_TYPE_MODULE_DESC,
                             .format =
                                 starts_with(input, "SEALEVEL") ? ZE_MODULE_FORMAT_NATIVE : ZE_MODULE_FORMAT_IL_SPIRV,
                             .inputSize = input.size, .pInputModule = input.data};
    ze_module_build_log_handle_t log = NULL;
    ze_result_t code = zeModuleCreate(own->context, own->device, &desc, (ze_module_handle_t *)program, &log);
    door_log[0] = '\0';
    if (log)
        ZE_OK(zeModuleBuildLogGetString(log, &(size_t){sizeof door_log}, door_log));
    DESTROY(zeModuleBuildLogDestroy, log);
    return (int)code;
}

static void release(void *program) {
    ZE_OK(zeModuleDestroy(program));
}

static int make_objects(const session *own, void *program, door_job job, objects *made) {
    TRY(zeKernelCreate(program, &(ze_kernel_desc_t){ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "k"}, &made->kernel));
    if (!job.in_place)
        TRY(zeMemAllocDevice(own->context, &(ze_device_mem_alloc_desc_t){0}, job.count * sizeof(int), 0, own->device,
                             &made->memory));
    ze_event_pool_desc_t pool = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                 .count = 1};
    TRY(zeEventPoolCreate(own->context, &pool, 0, NULL, &made->pool));
    TRY(zeEventCreate(made->pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &made->done));
    if (job.immediate)
        return (int)zeCommandListCreateImmediate(own->context, own->device, &queue_desc, &made->list);
    TRY(zeFenceCreate(own->queue, &(ze_fence_desc_t){.stype = ZE_STRUCTURE_TYPE_FENCE_DESC}, &made->fence));
    return (int)zeCommandListCreate(own->context, own->device, &(ze_command_list_desc_t){0}, &made->list);
}

static int append_launches(door_job job, const objects *made) {
    uint32_t items = (uint32_t)(job.items ? job.items : job.count), size[3] = {(uint32_t)job.group};
    if (!job.group)
        TRY(zeKernelSuggestGroupSize(made->kernel, items, 1, 1, &size[0], &size[1], &size[2]));
    TRY(zeKernelSetGroupSize(made->kernel, size[0], 1, 1));
    TRY(zeKernelSetArgumentValue(made->kernel, 0, sizeof(void *),
                                 job.in_place ? (void *)&job.data : (void *)&made->memory));
    if (job.value.size)
        TRY(zeKernelSetArgumentValue(made->kernel, 1, job.value.size, job.value.data));
    for (unsigned i = 0; i < SL_MAX(job.launches, 1); i++) {
        TRY(zeCommandListAppendBarrier(made->list, NULL, 0, NULL));
        TRY(zeCommandListAppendLaunchKernel(made->list, made->kernel, &(ze_group_count_t){items / size[0], 1, 1}, NULL,
                                            0, NULL));
    }
    return (int)zeCommandListAppendBarrier(made->list, NULL, 0, NULL);
}

static int submit(const session *own, door_job job, objects *made) {
    size_t bytes = job.count * sizeof(int);
    if (made->memory)
        TRY(zeCommandListAppendMemoryCopy(made->list, made->memory, job.data, bytes, NULL, 0, NULL));
    TRY(append_launches(job, made));
    if (made->memory)
        TRY(zeCommandListAppendMemoryCopy(made->list, job.data, made->memory, bytes, NULL, 0, NULL));
    TRY(zeCommandListAppendBarrier(made->list, made->done, 0, NULL));
    if (!job.immediate) {
        TRY(zeCommandListClose(made->list));
        TRY(zeCommandQueueExecuteCommandLists(own->queue, 1, &made->list, made->fence));
        TRY(zeFenceHostSynchronize(made->fence, UINT64_MAX));
    }
    return (int)zeEventHostSynchronize(made->done, UINT64_MAX);
}

static int run(void *data, void *program, door_job job) {
    const session *own = data;
    objects made = {0};
    int code = make_objects(own, program, job, &made);
    if (!code)
        code = submit(own, job, &made);
    if (code && job.immediate && made.list)
        (void)zeCommandListHostSynchronize(made.list, UINT64_MAX);
    DESTROY(zeCommandListDestroy, made.list);
    DESTROY(zeFenceDestroy, made.fence);
    DESTROY(zeEventDestroy, made.done);
    DESTROY(zeEventPoolDestroy, made.pool);
    DESTROY(zeKernelDestroy, made.kernel);
    if (made.memory)
        ZE_OK(zeMemFree(own->context, made.memory));
    return code;
}

const door level_zero = {
    "Level Zero",
    false,
    open_session,
    close_session,
    build,
    release,
    run,
    ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
    {ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY},
};
