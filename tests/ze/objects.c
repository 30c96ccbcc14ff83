#include "ze/objects.h"

#include <dlfcn.h>
#include <limits.h>

void *find_function(sl_test *test, const char *name) {
    void *address;
    ZE_OK(zeDriverGetExtensionFunctionAddress(test->driver, name, &address));
    return address;
}

bool has_layers(void) {
    return getenv("ZE_ENABLE_VALIDATION_LAYER") != NULL;
}

void skip_under_layers(const char *reason) {
    if (!has_layers())
        return;
    print_message("Under the validation layer, %s.\n", reason);
    skip();
}

#define DESTROYER(name, call)                                                                                          \
    static void name(sl_test *test, void *object) {                                                                    \
        (void)test;                                                                                                    \
        ZE_OK(call);                                                                                                   \
    }
DESTROYER(destroy_queue, zeCommandQueueDestroy(object))
DESTROYER(destroy_list, zeCommandListDestroy(object))
DESTROYER(destroy_fence, zeFenceDestroy(object))
DESTROYER(destroy_pool, zeEventPoolDestroy(object))
DESTROYER(destroy_event, zeEventDestroy(object))
DESTROYER(destroy_memory, zeMemFree(test->context, object))

static const ze_command_queue_desc_t asynchronous = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                                     .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};

void *load_mock(const char *name) {
    char path[PATH_MAX];
    sl_test_path(path, name);
    void *mock = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    assert_non_null(mock);
    return mock;
}

ze_command_queue_handle_t new_queue(sl_test *test) {
    ze_command_queue_handle_t queue;
    ZE_OK(zeCommandQueueCreate(test->context, test->device, &asynchronous, &queue));
    sl_test_defer(test, destroy_queue, queue);
    return queue;
}

ze_command_list_handle_t own_list(sl_test *test, ze_command_list_handle_t list) {
    sl_test_defer(test, destroy_list, list);
    return list;
}

static ze_command_list_handle_t new_regular_list(sl_test *test, ze_command_list_desc_t desc) {
    ze_command_list_handle_t list;
    ZE_OK(zeCommandListCreate(test->context, test->device, &desc, &list));
    return own_list(test, list);
}

ze_command_list_handle_t new_list(sl_test *test) {
    return new_regular_list(test, (ze_command_list_desc_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC});
}

ze_command_list_handle_t new_mutable_list(sl_test *test) {
    ze_mutable_command_list_exp_desc_t chain = {.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
    return new_regular_list(test, (ze_command_list_desc_t){ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, .pNext = &chain,
                                                           .flags = ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE});
}

ze_command_list_handle_t new_immediate_list(sl_test *test) {
    return new_immediate_list_as(test, asynchronous);
}

ze_command_list_handle_t new_immediate_list_as(sl_test *test, ze_command_queue_desc_t desc) {
    ze_command_list_handle_t list;
    ZE_OK(zeCommandListCreateImmediate(test->context, test->device, &desc, &list));
    ZE_OK(zeCommandListReset(list)); /* As in sl_test_setup. */
    return own_list(test, list);
}

void run_list(sl_test *test, ze_command_list_handle_t list) {
    ze_command_queue_handle_t queue = new_queue(test);
    ZE_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    ZE_OK(zeCommandQueueSynchronize(queue, FOREVER));
}

ze_fence_handle_t new_fence(sl_test *test, ze_command_queue_handle_t queue) {
    ze_fence_handle_t fence;
    ZE_OK(zeFenceCreate(queue, &(ze_fence_desc_t){.stype = ZE_STRUCTURE_TYPE_FENCE_DESC}, &fence));
    sl_test_defer(test, destroy_fence, fence);
    return fence;
}

ze_event_handle_t new_event(sl_test *test, ze_event_pool_flags_t flags) {
    ze_event_pool_handle_t pool;
    ze_event_pool_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags,
                                 .count = 1};
    ZE_OK(zeEventPoolCreate(test->context, &desc, 0, NULL, &pool));
    sl_test_defer(test, destroy_pool, pool);
    ze_event_handle_t event;
    ZE_OK(zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &event));
    sl_test_defer(test, destroy_event, event);
    return event;
}

ze_event_handle_t new_counted_event(sl_test *test, ze_event_counter_based_flags_t flags, const void *chain) {
    ze_event_counter_based_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC, chain,
                                          .flags = ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE | flags};
    ze_event_handle_t event;
    ZE_OK(zeEventCounterBasedCreate(test->context, test->device, &desc, &event));
    sl_test_defer(test, destroy_event, event);
    return event;
}

ze_result_t try_memory(sl_test *test, ze_memory_type_t type, size_t size, size_t alignment, void **out) {
    ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    if (type == ZE_MEMORY_TYPE_HOST)
        return zeMemAllocHost(test->context, &on_host, size, alignment, out);
    if (type == ZE_MEMORY_TYPE_DEVICE)
        return zeMemAllocDevice(test->context, &on_device, size, alignment, test->device, out);
    return zeMemAllocShared(test->context, &on_device, &on_host, size, alignment, test->device, out);
}

void *new_memory(sl_test *test, ze_memory_type_t type, size_t size) {
    void *memory;
    ZE_OK(try_memory(test, type, size, 0, &memory));
    sl_test_defer(test, destroy_memory, memory);
    return memory;
}

ze_kernel_handle_t new_kernel(sl_test *test, const char *source, const char *name) {
    return sl_test_kernel(test, sl_test_build(test, source, NULL), name);
}

ze_kernel_handle_t new_increment(sl_test *test, uint32_t *data) {
    ze_kernel_handle_t kernel = new_kernel(test,
                                           "kernel void increment(volatile global uint *p, uint n) {"
                                           "    for (uint i = 0; i < n; i++) p[get_global_id(0)] += 1; }",
                                           "increment");
    uint32_t once = 1;
    SL_TEST_ARGS(kernel, SL_ARG(data), SL_ARG(once));
    ZE_OK(zeKernelSetGroupSize(kernel, 64, 1, 1));
    return kernel;
}

void append_increment(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t items,
                      ze_event_handle_t signal, ze_event_handle_t wait) {
    ze_group_count_t groups = {items / 64, 1, 1};
    ZE_OK(zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, wait != NULL, &wait));
}

void assert_all(const uint32_t *data, size_t count, uint32_t value) {
    for (size_t i = 0; i < count; i++)
        if (data[i] != value)
            fail_msg("element %zu is %u, not %u", i, data[i], value);
}

void fill_words(sl_test *test, void *memory, size_t size, uint32_t value) {
    ZE_OK(zeCommandListAppendMemoryFill(test->list, memory, &value, sizeof value, size, NULL, 0, NULL));
}

void expect_words(sl_test *test, const void *memory, size_t size, uint32_t value) {
    uint32_t *copy = sl_test_alloc(test, size);
    ZE_OK(zeCommandListAppendMemoryCopy(test->list, copy, memory, size, NULL, 0, NULL));
    assert_all(copy, size / sizeof value, value);
}
