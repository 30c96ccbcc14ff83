/* The driver and its devices as the loader and clients first meet them. */
#include "ze/objects.h"

#include <dlfcn.h>
#include <level_zero/ze_ddi_common.h>
#include <limits.h>

static void *own_symbol(const char *name) {
    char path[PATH_MAX];
    sl_test_path(path, "lib/libsealevel.so");
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    assert_non_null(library);
    return dlsym(library, name);
}

static void tables_are_filled_only_as_far_as_the_version_knew(void **state) {
    (void)state;
    ze_pfnGetKernelExpProcAddrTable_t get = own_symbol("zeGetKernelExpProcAddrTable");
    ze_kernel_exp_dditable_t table = {0};
    ZE_OK(get(ZE_API_VERSION_1_4, &table));
    assert_non_null(table.pfnSetGlobalOffsetExp);
    assert_null(table.pfnGetBinaryExp);
    ZE_OK(get(ZE_MAKE_VERSION(1, 99), &table));
    assert_non_null(table.pfnGetBinaryExp);
    assert_non_null(own_symbol("zerGetGlobalProcAddrTable"));
    assert_null(own_symbol("sl_message"));
}

static void starting_is_repeatable_and_filters_by_type(void **state) {
    sl_test *test = *state;
    ZE_OK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    ze_driver_handle_t drivers[4];
    uint32_t count = 4;
    ZE_OK(DIRECT(test, zeInitDrivers)(
        &count, drivers, &(ze_init_driver_type_desc_t){ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, .flags = UINT32_MAX}));
    assert_int_equal(count, 1);
    assert_int_equal(((ze_handle_t *)drivers[0])->pCore->isValidFlag, 1);
    ZE_OK(DIRECT(test, zeInitDrivers)(
        &count, drivers,
        &(ze_init_driver_type_desc_t){ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, .flags = ZE_INIT_DRIVER_TYPE_FLAG_NPU}));
    assert_int_equal(count, 0);
}

static void required_extensions_are_listed(void **state) {
    sl_test *test = *state;
    ze_driver_extension_properties_t extensions[64];
    uint32_t count = 64, found = 0;
    ZE_OK(zeDriverGetExtensionProperties(test->driver, &count, extensions));
    for (uint32_t i = 0; i < count; i++)
        if (!strcmp(extensions[i].name, ZE_GLOBAL_OFFSET_EXP_NAME) ||
            !strcmp(extensions[i].name, ZE_GET_KERNEL_BINARY_EXP_NAME))
            found += extensions[i].version == ZE_MAKE_VERSION(1, 0);
    assert_int_equal(found, 2);
    void *address = test;
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ARGUMENT,
              zeDriverGetExtensionFunctionAddress(test->driver, "zexNothing", &address));
    assert_null(address);
}

static void device_properties_suit_clients(void **state) {
    sl_test *test = *state;
    ze_device_ip_version_ext_t ip = {ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT, .ipVersion = 7};
    ze_base_desc_t unknown = {(ze_structure_type_t)0x3001b, &ip};
    ze_device_properties_t device = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &unknown};
    ZE_OK(zeDeviceGetProperties(test->device, &device));
    assert_int_equal(device.type, ZE_DEVICE_TYPE_GPU);
    assert_int_equal(device.deviceId + ip.ipVersion, 0);
    assert_ptr_equal(device.pNext, &unknown);
    assert_true(device.numSlices * device.numSubslicesPerSlice * device.numEUsPerSubslice > 0);
    assert_int_equal(device.timerResolution, 1);
    device.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    ZE_OK(zeDeviceGetProperties(test->device, &device));
    assert_int_equal(device.timerResolution, 1000000000);

    ze_command_queue_group_properties_t groups[4] = {0};
    uint32_t count = 4;
    ZE_OK(zeDeviceGetCommandQueueGroupProperties(test->device, &count, groups));
    assert_true(count == 2 && groups[0].numQueues && (groups[0].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE));
    assert_int_equal(groups[1].flags, ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY);
    ze_device_memory_properties_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    count = 1;
    ZE_OK(zeDeviceGetMemoryProperties(test->device, &count, &memory));
    assert_true(memory.totalSize >= device.maxMemAllocSize);
    ZE_OK(zeDeviceGetSubDevices(test->device, &count, NULL));
    assert_int_equal(count, 0);
    ZE_OK(zeDeviceGetStatus(test->device));
    ZE_OK(zeContextGetStatus(test->context));
}

static void structs_may_be_as_careless_as_those_of_real_clients(void **state) {
    sl_test *test = *state;
    skip_under_layers("structs must be in order");
    void *wild = (void *)1, *memory;
    ZE_OK(zeDevicePciGetPropertiesExt(test->device, &(ze_pci_ext_properties_t){.pNext = wild}));
    ze_command_queue_group_properties_t group = {.pNext = wild};
    ZE_OK(zeDeviceGetCommandQueueGroupProperties(test->device, &(uint32_t){1}, &group));
    assert_true(group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE);
    ZE_OK(zeDeviceGetCacheProperties(test->device, &(uint32_t){1}, &(ze_device_cache_properties_t){.pNext = wild}));
    ZE_OK(zeDeviceGetP2PProperties(test->device, test->device, &(ze_device_p2p_properties_t){.pNext = (void *)8}));
    ZE_OK(zeMemAllocHost(test->context, &(ze_host_mem_alloc_desc_t){.pNext = wild}, 1, 0, &memory));
    ZE_OK(zeMemFree(test->context, memory));
    ZE_OK(zeMemAllocShared(test->context, &(ze_device_mem_alloc_desc_t){0}, &(ze_host_mem_alloc_desc_t){.pNext = wild},
                           1, 0, test->device, &memory));
    ZE_OK(zeMemFree(test->context, memory));
    ze_command_list_handle_t list;
    ZE_OK(zeCommandListCreate(test->context, test->device, &(ze_command_list_desc_t){0}, &list));
    ZE_OK(zeCommandListDestroy(list));
    ze_device_properties_t device = {0};
    ZE_OK(zeDeviceGetProperties(test->device, &device));
    assert_int_equal(device.timerResolution, 1);
}

static void bad_calls_get_their_codes_and_a_message(void **state) {
    sl_test *test = *state;
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, DIRECT(test, zeEventHostSignal)(NULL));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_NULL_POINTER, zeDeviceGetProperties(test->device, NULL));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_SIZE, DIRECT(test, zeCommandListAppendBarrier)(test->list, NULL, 1, NULL));
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_NULL_HANDLE,
              DIRECT(test, zeCommandListAppendBarrier)(test->list, NULL, 1, &(ze_event_handle_t){0}));
    ze_command_queue_handle_t queue;
    ZE_EXPECT(ZE_RESULT_ERROR_INVALID_ENUMERATION,
              zeCommandQueueCreate(test->context, test->device,
                                   &(ze_command_queue_desc_t){ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .mode = 9},
                                   &queue));
    zet_device_debug_properties_t debugging = {.stype = ZET_STRUCTURE_TYPE_DEVICE_DEBUG_PROPERTIES};
    ZE_EXPECT(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, zetDeviceGetDebugProperties(test->device, &debugging));
    const char *message;
    ZE_OK(DIRECT(test, zeDriverGetLastErrorDescription)(test->driver, &message));
    assert_string_equal(message, "zetDeviceGetDebugProperties is not supported");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SL_TEST(tables_are_filled_only_as_far_as_the_version_knew),
        SL_TEST(starting_is_repeatable_and_filters_by_type),
        SL_TEST(required_extensions_are_listed),
        SL_TEST(device_properties_suit_clients),
        SL_TEST(structs_may_be_as_careless_as_those_of_real_clients),
        SL_TEST(bad_calls_get_their_codes_and_a_message),
    };
    return SL_TEST_MAIN(tests);
}
