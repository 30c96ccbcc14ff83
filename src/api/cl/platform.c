/* The platform, its list of devices, and the lookup of functions by name. */
#include "api/cl/handles.h"
#include "api/cl/variables.h"
#include "compiler/language.h"

#include <stdio.h>
#include <string.h>

static struct _cl_platform_id the_platform;

static cl_version version_of(const char *name) {
    static const cl_name_version revised[] = {
        {CL_KHR_INTEGER_DOT_PRODUCT_EXTENSION_VERSION, CL_KHR_INTEGER_DOT_PRODUCT_EXTENSION_NAME},
        {CL_MAKE_VERSION(0, 9, 8), CL_KHR_COMMAND_BUFFER_EXTENSION_NAME}, /* The headers may be of another revision. */
    };
    for (size_t i = 0; i < SL_COUNT(revised); i++)
        if (strcmp(name, revised[i].name) == 0)
            return revised[i].version;
    return strncmp(name, "cl_", strlen("cl_")) == 0 ? CL_MAKE_VERSION(1, 0, 0) : CL_MAKE_VERSION(3, 0, 0);
}

static void add_names(sl_cl_names *list, const char *const *names, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        cl_name_version *item = &list->items[list->count];
        item->version = version_of(names[i]);
        (void)snprintf(item->name, sizeof item->name, "%s", names[i]);
        stpcpy(stpcpy(strchr(list->text, '\0'), list->count++ ? " " : ""), item->name);
    }
}

static void add_device(sl_device *core) {
    cl_device_id device = &the_platform.devices[the_platform.device_count++];
    device->object = (sl_cl_object){.dispatch = &sl_cl_dispatch, .kind = CL_INVALID_DEVICE};
    device->core = core;
    device->type = core->caps.is_cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
    device->extensions = the_platform.extensions;
    if (!core->caps.is_cpu)
        add_names(&device->extensions, (const char *[]){"cl_khr_pci_bus_info"}, 1);
}

static void discover(void) {
#define NAME(name) #name,
    static const char *const extensions[] = {"cl_khr_icd",
                                             "cl_khr_il_program",
                                             "cl_khr_expect_assume",
                                             "cl_khr_spirv_linkonce_odr",
                                             "cl_khr_spirv_no_integer_wrap_decoration",
                                             "cl_khr_spirv_queries",
                                             "cl_khr_create_command_queue",
                                             "cl_khr_command_buffer",
                                             "cl_khr_device_uuid",
                                             "cl_khr_extended_versioning",
                                             "cl_khr_suggested_local_work_size",
                                             "cl_intel_devicelib_assert",
                                             "cl_intel_global_variable_access",
                                             "cl_intel_unified_shared_memory",
                                             SL_C_EXTENSIONS(NAME)};
    static const char *const features[] = {SL_C_FEATURES(NAME)};
    static_assert(SL_COUNT(extensions) < SL_CL_MAX_NAMES && SL_COUNT(features) <= SL_CL_MAX_NAMES);
    add_names(&the_platform.extensions, extensions, SL_COUNT(extensions));
    add_names(&the_platform.features, features, SL_COUNT(features));
    the_platform.object = (sl_cl_object){.dispatch = &sl_cl_dispatch, .kind = CL_INVALID_PLATFORM};
    const sl_device_list *found = sl_devices();
    for (uint32_t i = 0; i < found->count; i++)
        add_device(found->items[i]);
}

cl_platform_id sl_cl_platform(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
    return &the_platform;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    SL_CL_REQUIRE(platforms ? room : count != NULL, CL_INVALID_VALUE, "there is nowhere to put the platform");
    SL_CL_GIVE(platforms, sl_cl_platform());
    SL_CL_GIVE(count, 1);
    return CL_SUCCESS;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    return clGetPlatformIDs(room, platforms, count);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_out) {
    platform = platform ? platform : sl_cl_platform();
    SL_CL_CHECK(platform);
    const sl_cl_row rows[] = {
        SL_CL_TEXT(CL_PLATFORM_PROFILE, "FULL_PROFILE"),
        SL_CL_TEXT(CL_PLATFORM_VERSION, "OpenCL 3.0 Sealevel " SL_VERSION),
        SL_CL_VALUE(CL_PLATFORM_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
        SL_CL_TEXT(CL_PLATFORM_NAME, "Sealevel"),
        SL_CL_TEXT(CL_PLATFORM_VENDOR, "Sealevel"),
        SL_CL_TEXT(CL_PLATFORM_EXTENSIONS, platform->extensions.text),
        SL_CL_ARRAY(CL_PLATFORM_EXTENSIONS_WITH_VERSION, platform->extensions.items, platform->extensions.count),
        SL_CL_VALUE(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 1),
        /* A loader routes clGetExtensionFunctionAddress by the end of the name. With a second platform installed,
         * that is where LWJGL looks for clCreateProgramWithILKHR. */
        SL_CL_TEXT(CL_PLATFORM_ICD_SUFFIX_KHR, "KHR"),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

/* The compiler's library stays loaded, and these are only hints. */
cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
    SL_CL_CHECK(platform);
    return CL_SUCCESS;
}

cl_int clUnloadCompiler(void) {
    return CL_SUCCESS;
}

/* Lists of devices */

cl_int sl_cl_find_devices(cl_device_type type, sl_cl_devices *out) {
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    SL_CL_REQUIRE(type & known, CL_INVALID_DEVICE_TYPE, "%#lx is not a type of device", type);
    cl_platform_id platform = sl_cl_platform();
    out->count = 0;
    for (uint32_t i = 0; i < platform->device_count; i++)
        if (type & (platform->devices[i].type | (i == 0 ? CL_DEVICE_TYPE_DEFAULT : 0)))
            out->items[out->count++] = &platform->devices[i];
    /* Loaders ask for every type in turn, so this is not worth a line in the log. */
    return out->count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
                      cl_uint *count) {
    platform = platform ? platform : sl_cl_platform();
    SL_CL_CHECK(platform);
    SL_CL_REQUIRE(devices ? room : count != NULL, CL_INVALID_VALUE, "there is nowhere to put the devices");
    sl_cl_devices found = {0};
    cl_int code = sl_cl_find_devices(type, &found);
    for (cl_uint i = 0; devices && i < SL_MIN(room, found.count); i++)
        devices[i] = found.items[i];
    SL_CL_GIVE(count, found.count);
    return code;
}

cl_uint sl_cl_device_index(const sl_cl_devices *devices, cl_device_id device) {
    cl_uint index = 0;
    while (index < devices->count && devices->items[index] != device)
        index++;
    return index;
}

cl_int sl_cl_gather_devices(cl_uint count, const cl_device_id *list, const sl_cl_devices *among, sl_cl_devices *out) {
    SL_CL_REQUIRE(count && list, CL_INVALID_VALUE, "the list of devices is null or empty");
    out->count = 0;
    for (cl_uint i = 0; i < count; i++) {
        SL_CL_REQUIRE(!among || sl_cl_device_index(among, list[i]) < among->count, CL_INVALID_DEVICE,
                      "device %u does not belong to the context or program", i);
        SL_CL_CHECK(list[i]);
        if (sl_cl_device_index(out, list[i]) == out->count)
            out->items[out->count++] = list[i];
    }
    return CL_SUCCESS;
}

/* Functions by name. The loader does not stand between a client and these, so they meet other drivers' handles. */

void *clGetExtensionFunctionAddress(const char *name) {
#define FUNCTION(name)                                                                                                 \
    {                                                                                                                  \
        #name, (void *)(name)                                                                                          \
    }
    static const struct {
        const char *name;
        void *address;
    } functions[] = {
        FUNCTION(clIcdGetPlatformIDsKHR),
        FUNCTION(clGetPlatformInfo),
        {"clCreateProgramWithILKHR", (void *)clCreateProgramWithIL},
        {"clCreateCommandQueueWithPropertiesKHR", (void *)clCreateCommandQueueWithProperties},
        FUNCTION(clGetKernelSuggestedLocalWorkSizeKHR),
        FUNCTION(clHostMemAllocINTEL),
        FUNCTION(clDeviceMemAllocINTEL),
        FUNCTION(clSharedMemAllocINTEL),
        FUNCTION(clMemFreeINTEL),
        FUNCTION(clMemBlockingFreeINTEL),
        FUNCTION(clGetMemAllocInfoINTEL),
        {"clSetKernelArgMemPointerINTEL", (void *)clSetKernelArgSVMPointer},
        FUNCTION(clEnqueueMemFillINTEL),
        FUNCTION(clEnqueueMemsetINTEL),
        FUNCTION(clEnqueueMemcpyINTEL),
        FUNCTION(clEnqueueMigrateMemINTEL),
        FUNCTION(clEnqueueMemAdviseINTEL),
        FUNCTION(clEnqueueReadGlobalVariableINTEL),
        FUNCTION(clEnqueueWriteGlobalVariableINTEL),
        FUNCTION(clCreateCommandBufferKHR),
        FUNCTION(clRetainCommandBufferKHR),
        FUNCTION(clReleaseCommandBufferKHR),
        FUNCTION(clGetCommandBufferInfoKHR),
        FUNCTION(clFinalizeCommandBufferKHR),
        FUNCTION(clEnqueueCommandBufferKHR),
        FUNCTION(clCommandBarrierWithWaitListKHR),
        FUNCTION(clCommandNDRangeKernelKHR),
        FUNCTION(clCommandCopyBufferKHR),
        FUNCTION(clCommandCopyBufferRectKHR),
        FUNCTION(clCommandFillBufferKHR),
        FUNCTION(clCommandCopyImageKHR),
        FUNCTION(clCommandCopyImageToBufferKHR),
        FUNCTION(clCommandCopyBufferToImageKHR),
        FUNCTION(clCommandFillImageKHR),
        FUNCTION(clCommandSVMMemcpyKHR),
        FUNCTION(clCommandSVMMemFillKHR),
    };
    for (size_t i = 0; name && i < SL_COUNT(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].address;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    return sl_cl_is(platform, CL_INVALID_PLATFORM) ? clGetExtensionFunctionAddress(name) : NULL;
}
