#include "api/ze/metrics.h"

#include <string.h>

static struct _ze_driver_handle_t {
    ze_handle_t tables;
} the_driver = {SL_ZE_TABLES};

static struct _ze_device_handle_t devices[SL_MAX_DEVICES];

static void make_handles(void) {
    for (uint32_t i = 0; i < sl_ze_devices()->count; i++)
        devices[i] = (struct _ze_device_handle_t){SL_ZE_TABLES, sl_ze_devices()->items[i], i};
}

static uint32_t device_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_handles);
    return sl_ze_devices()->count;
}

ze_device_handle_t sl_ze_device(const sl_device *device) {
    for (uint32_t i = 0; i < device_count(); i++)
        if (devices[i].core == device)
            return &devices[i];
    return NULL;
}

/* There is no flag for CPUs, so every device answers to the one for GPUs. */
ze_result_t sl_zeInit(ze_init_flags_t flags) {
    bool wanted = !flags || (flags & ZE_INIT_FLAG_GPU_ONLY);
    return wanted && device_count() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

static ze_result_t list_drivers(bool wanted, uint32_t *count, ze_driver_handle_t *drivers) {
    if (sl_ze_clamp_count(count, wanted && device_count(), drivers))
        drivers[0] = &the_driver;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
    return list_drivers(true, count, drivers);
}

ze_result_t sl_zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers, ze_init_driver_type_desc_t *desc) {
    return list_drivers(desc->flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU, count, drivers);
}

ze_result_t sl_zeDeviceGet(ze_driver_handle_t, uint32_t *count, ze_device_handle_t *out) {
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, device_count(), out); i < n; i++)
        out[i] = &devices[i];
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDriverGetApiVersion(ze_driver_handle_t, ze_api_version_t *version) {
    *version = ZE_API_VERSION_1_15;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDriverGetProperties(ze_driver_handle_t, ze_driver_properties_t *out) {
    SL_ZE_SET(out, .driverVersion = SL_VERSION_MAJOR << 24 | SL_VERSION_MINOR << 16 | SL_VERSION_PATCH);
    memcpy(out->uuid.id, "Sealevel " SL_VERSION, SL_MIN(sizeof out->uuid.id, sizeof "Sealevel " SL_VERSION));
    ze_driver_ddi_handles_ext_properties_t *handles =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_DRIVER_DDI_HANDLES_EXT_PROPERTIES);
    if (handles)
        handles->flags = ZE_DRIVER_DDI_HANDLE_EXT_FLAG_DDI_HANDLE_EXT_SUPPORTED;
    ze_driver_memory_free_ext_properties_t *freeing =
        sl_ze_chained(out->pNext, ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES);
    if (freeing)
        freeing->freePolicies =
            ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE | ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE;
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zeDriverGetExtensionProperties(ze_driver_handle_t, uint32_t *count,
                                              ze_driver_extension_properties_t *out) {
    /* DPC++ compares versions for equality. */
    static const ze_driver_extension_properties_t extensions[] = {
        {ZE_DRIVER_DDI_HANDLES_EXT_NAME, ZE_DRIVER_DDI_HANDLES_EXT_VERSION_1_1},
        {ZE_COMMAND_LIST_CLONE_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_EVENT_QUERY_TIMESTAMPS_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_GET_KERNEL_ALLOCATION_PROPERTIES_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_KERNEL_SCHEDULING_HINTS_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_MUTABLE_COMMAND_LIST_EXP_NAME, ZE_MAKE_VERSION(1, 1)},
        {ZE_GLOBAL_OFFSET_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_BINDLESS_IMAGE_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_IMAGE_COPY_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_IMAGE_FORMAT_SUPPORT_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_IMAGE_MEMORY_PROPERTIES_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_IMAGE_QUERY_ALLOC_PROPERTIES_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_IMAGE_VIEW_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_IMAGE_VIEW_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_SRGB_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_MODULE_PROGRAM_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_LINKONCE_ODR_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_LINKAGE_INSPECTION_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_SUBGROUPS_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_BFLOAT16_CONVERSIONS_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_GET_KERNEL_BINARY_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_MEMORY_FREE_POLICIES_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_PCI_PROPERTIES_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_BANDWIDTH_PROPERTIES_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_FABRIC_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_FLOAT_ATOMICS_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_EU_COUNT_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_DEVICE_IP_VERSION_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_DEVICE_LUID_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_DEVICE_MEMORY_PROPERTIES_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_DEVICE_VECTOR_SIZES_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_CACHELINE_SIZE_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_RELAXED_ALLOCATION_LIMITS_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_IPC_MEM_HANDLE_TYPE_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_SUB_ALLOCATIONS_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZE_VIRTUAL_MEM_READONLY_PROPERTIES_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZET_CONCURRENT_METRIC_GROUPS_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZET_EXPORT_METRICS_DATA_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZET_GLOBAL_METRICS_TIMESTAMPS_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZET_METRIC_EXPORT_MEMORY_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {ZET_MULTI_METRICS_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
    };
    for (uint32_t i = 0, n = sl_ze_clamp_count(count, SL_COUNT(extensions), out); i < n; i++)
        out[i] = extensions[i];
    return ZE_RESULT_SUCCESS;
}

/* Serves every implemented entry point, which lets clients of an old loader reach the newer ones. */
ze_result_t sl_zeDriverGetExtensionFunctionAddress(ze_driver_handle_t, const char *name, void **address) {
    if (strcmp(name, "zeIntelKernelGetBinaryExp") == 0)
        name = "zeKernelGetBinaryExp";
    const sl_ze_named_function *function = sl_ze_functions;
    while (function->name && strcmp(function->name, name) != 0)
        function++;
    *address = function->name ? function->address : sl_ze_intel_metric_function(name);
    return *address ? ZE_RESULT_SUCCESS : sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "there is no function %s", name);
}

ze_result_t sl_zeDriverGetLastErrorDescription(ze_driver_handle_t, const char **text) {
    *text = sl_ze_last_error();
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zerGetLastErrorDescription(const char **text) {
    return sl_zeDriverGetLastErrorDescription(&the_driver, text);
}

ze_context_handle_t sl_zeDriverGetDefaultContext(ze_driver_handle_t) {
    static _Atomic ze_context_handle_t default_context;
    ze_context_handle_t made;
    if (!default_context && device_count() && sl_zeContextCreate(&the_driver, NULL, &made) == ZE_RESULT_SUCCESS &&
        !atomic_compare_exchange_strong(&default_context, &(ze_context_handle_t){NULL}, made))
        sl_zeContextDestroy(made);
    return default_context;
}

ze_context_handle_t sl_zerGetDefaultContext(void) {
    return sl_zeDriverGetDefaultContext(&the_driver);
}

uint32_t sl_zerTranslateDeviceHandleToIdentifier(ze_device_handle_t device) {
    if (!device)
        (void)sl_ze_fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "the device handle is null");
    return device ? device->index : UINT32_MAX;
}

ze_device_handle_t sl_zerTranslateIdentifierToDeviceHandle(uint32_t identifier) {
    if (identifier >= device_count())
        (void)sl_ze_fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "there is no device %u", identifier);
    return identifier < device_count() ? &devices[identifier] : NULL;
}
