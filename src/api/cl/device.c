#include "api/cl/handles.h"
#include "base/settings.h"
#include "core/image.h"

enum { PCI_INTEL = 0x8086, PCI_AMD = 0x1022, PCI_NVIDIA = 0x10de };

static const char *vendor_name(uint32_t id) {
    switch (id) {
    case PCI_INTEL: return "Intel(R) Corporation";
    case PCI_AMD: return "Advanced Micro Devices, Inc.";
    case PCI_NVIDIA: return "NVIDIA Corporation";
    default: return "Unknown";
    }
}

cl_device_svm_capabilities sl_cl_svm_capabilities(const sl_device *device) {
    const cl_device_svm_capabilities fine =
        CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS;
    return CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | (device->caps.host_memory ? fine : 0);
}

/* The queries about what is not there, all of which answer zero. */
#define NONE(name, type) {name, sizeof(type), &zero}
static const uint64_t zero;
static const sl_cl_row absent[] = {
    NONE(CL_DEVICE_PIPE_SUPPORT, cl_bool),
    NONE(CL_DEVICE_MAX_PIPE_ARGS, cl_uint),
    NONE(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint),
    NONE(CL_DEVICE_PIPE_MAX_PACKET_SIZE, cl_uint),
    NONE(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, cl_device_device_enqueue_capabilities),
    NONE(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl_command_queue_properties),
    NONE(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint),
    NONE(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl_uint),
    NONE(CL_DEVICE_MAX_ON_DEVICE_QUEUES, cl_uint),
    NONE(CL_DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint),
    NONE(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool),
    NONE(CL_DEVICE_PARENT_DEVICE, cl_device_id),
    NONE(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, cl_uint),
    NONE(CL_DEVICE_PARTITION_PROPERTIES, cl_device_partition_property),
    NONE(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain),
    NONE(CL_DEVICE_PARTITION_TYPE, cl_device_partition_property),
    NONE(CL_DEVICE_BUILT_IN_KERNELS, char),
    {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0, NULL},
    NONE(CL_DEVICE_LUID_VALID_KHR, cl_bool),
    NONE(CL_DEVICE_LUID_KHR, cl_uchar[CL_LUID_SIZE_KHR]),
    NONE(CL_DEVICE_NODE_MASK_KHR, cl_uint),
    NONE(CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl_bitfield),
    /* Zero stands for the type's own alignment. */
    NONE(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint),
    NONE(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint),
    NONE(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint),
};

static const cl_name_version c_versions[] = {{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                             {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                             {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                             {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"}};

static const size_t sub_group_sizes[] = {SL_SUB_GROUP_SIZES};

#define SPIRV_MINORS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6)
#define SPIRV_ITEM(minor) {CL_MAKE_VERSION(1, minor, 0), "SPIR-V"},
#define SPIRV_WORD(minor) " SPIR-V_1." #minor
static const cl_name_version il_versions[] = {SPIRV_MINORS(SPIRV_ITEM)};
static const char il_words[] = SPIRV_MINORS(SPIRV_WORD);

#define IEEE                                                                                                           \
    (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA)
#define ATOMICS                                                                                                        \
    (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |                \
     CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
#define FLOAT_ATOMICS                                                                                                  \
    (CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT |                                  \
     CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT |                               \
     CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT)

/* An integer dot product is as fast as the sum of products that a program could write itself. */
static const cl_device_integer_dot_product_acceleration_properties_khr plain_dots;

/* Work-items are what fills the vector registers, so kernels do best with scalars. */
#define WIDTHS(TYPE, bytes)                                                                                            \
    SL_CL_VALUE(CL_DEVICE_PREFERRED_VECTOR_WIDTH_##TYPE, cl_uint, 1),                                                  \
        SL_CL_VALUE(CL_DEVICE_NATIVE_VECTOR_WIDTH_##TYPE, cl_uint, sl_native_vector_width(caps, bytes))

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_out) {
    SL_CL_CHECK(device);
    for (const sl_cl_row *row = absent; row < absent + SL_COUNT(absent); row++)
        if (row->name == name)
            return sl_cl_answer(row, 1, name, size, value, size_out);
    if (name >= CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR && name <= CL_DEVICE_SPIRV_CAPABILITIES_KHR)
        return sl_cl_answer_spirv(device, name, size, value, size_out);
    const sl_caps *caps = &device->core->caps;
    SL_CL_REQUIRE(name != CL_DEVICE_PCI_BUS_INFO_KHR || !caps->is_cpu, CL_INVALID_VALUE, "the CPU is not on a PCI bus");
    cl_platform_id platform = sl_cl_platform();
    uint32_t vendor = sl_settings()->vendor_id ? sl_settings()->vendor_id : caps->vendor_id;
    const char *vendor_text = vendor_name(vendor);
    const uint32_t *group = caps->max_group_size;
    const size_t item_sizes[] = {group[0], group[1], group[2]};
    const cl_bitfield access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL,
                      atomic = CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    const cl_bitfield on_host = caps->host_memory ? access | atomic | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                                                        CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL
                                                  : 0;
    const sl_cl_row rows[] = {
        SL_CL_VALUE(CL_DEVICE_TYPE, cl_device_type, device->type),
        SL_CL_VALUE(CL_DEVICE_PLATFORM, cl_platform_id, platform),
        SL_CL_TEXT(CL_DEVICE_NAME, caps->name),
        SL_CL_TEXT(CL_DEVICE_VENDOR, vendor_text),
        SL_CL_VALUE(CL_DEVICE_VENDOR_ID, cl_uint, vendor),
        SL_CL_ARRAY(CL_DEVICE_UUID_KHR, caps->uuid, CL_UUID_SIZE_KHR),
        SL_CL_ARRAY(CL_DRIVER_UUID_KHR, (char[CL_UUID_SIZE_KHR]){"Sealevel" SL_VERSION}, CL_UUID_SIZE_KHR),
        SL_CL_VALUE(CL_DEVICE_PCI_BUS_INFO_KHR, cl_device_pci_bus_info_khr,
                    {caps->pci.domain, caps->pci.bus, caps->pci.device, caps->pci.function}),
        SL_CL_TEXT(CL_DEVICE_PROFILE, "FULL_PROFILE"),
        SL_CL_TEXT(CL_DEVICE_VERSION, "OpenCL 3.0 Sealevel"),
        SL_CL_VALUE(CL_DEVICE_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
        SL_CL_TEXT(CL_DRIVER_VERSION, SL_VERSION),
        /* The form that the specification fixes, with a date that stands for never. */
        SL_CL_TEXT(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00"),
        SL_CL_TEXT(CL_DEVICE_EXTENSIONS, device->extensions.text),
        SL_CL_ARRAY(CL_DEVICE_EXTENSIONS_WITH_VERSION, device->extensions.items, device->extensions.count),
        SL_CL_VALUE(CL_DEVICE_AVAILABLE, cl_bool, CL_TRUE),
        SL_CL_VALUE(CL_DEVICE_REFERENCE_COUNT, cl_uint, 1),

        SL_CL_VALUE(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE),
        SL_CL_VALUE(CL_DEVICE_LINKER_AVAILABLE, cl_bool, CL_TRUE),
        SL_CL_TEXT(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 Sealevel"),
        SL_CL_VALUE(CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, cl_version, CL_MAKE_VERSION(1, 2, 0)),
        SL_CL_ARRAY(CL_DEVICE_OPENCL_C_ALL_VERSIONS, c_versions, SL_COUNT(c_versions)),
        SL_CL_ARRAY(CL_DEVICE_OPENCL_C_FEATURES, platform->features.items, platform->features.count),
        SL_CL_TEXT(CL_DEVICE_IL_VERSION, &il_words[1]),
        SL_CL_ARRAY(CL_DEVICE_ILS_WITH_VERSION, il_versions, SL_COUNT(il_versions)),
        SL_CL_VALUE(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool, CL_TRUE),
        SL_CL_VALUE(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool, CL_TRUE),
        SL_CL_VALUE(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_device_atomic_capabilities, ATOMICS),
        SL_CL_VALUE(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_device_atomic_capabilities,
                    ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        SL_CL_VALUE(CL_DEVICE_HALF_FP_CONFIG, cl_device_fp_config, IEEE),
        SL_CL_VALUE(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config, IEEE | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        SL_CL_VALUE(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config, IEEE),
        SL_CL_VALUE(CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, FLOAT_ATOMICS),
        SL_CL_VALUE(CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, FLOAT_ATOMICS),
        SL_CL_VALUE(CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, FLOAT_ATOMICS),
        SL_CL_VALUE(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR, cl_bitfield,
                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
                        CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR),
        SL_CL_ARRAY(CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR, &plain_dots, 1),
        SL_CL_ARRAY(CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR, &plain_dots, 1),
        WIDTHS(CHAR, 1),
        WIDTHS(SHORT, 2),
        WIDTHS(INT, 4),
        WIDTHS(LONG, 8),
        WIDTHS(HALF, 4),
        WIDTHS(FLOAT, 4),
        WIDTHS(DOUBLE, 8),

        SL_CL_VALUE(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, caps->compute_units),
        SL_CL_VALUE(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint, caps->clock_mhz),
        SL_CL_VALUE(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
        SL_CL_ARRAY(CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes, 3),
        SL_CL_VALUE(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, caps->max_group_items),
        SL_CL_VALUE(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, caps->simd_width),
        SL_CL_VALUE(CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint, caps->max_group_items / SL_LEAST_SUB_GROUP),
        SL_CL_ARRAY(CL_DEVICE_SUB_GROUP_SIZES_INTEL, sub_group_sizes, sl_sub_group_size_count(caps->target)),
        SL_CL_VALUE(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool, CL_TRUE),
        SL_CL_VALUE(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, SL_MAX_LAUNCH_BYTES / 2), /* The rest is for padding. */
        SL_CL_VALUE(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t, SL_PRINTF_BYTES),
        SL_CL_VALUE(CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
        SL_CL_VALUE(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_command_queue_properties, SL_CL_QUEUE_PROPERTIES),
        SL_CL_VALUE(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR, cl_device_command_buffer_capabilities_khr,
                    CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR),
        SL_CL_VALUE(CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR, cl_command_queue_properties,
                    SL_CL_QUEUE_PROPERTIES),
        SL_CL_VALUE(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, cl_command_queue_properties, 0),
        SL_CL_VALUE(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, 1),
        SL_CL_VALUE(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),

        SL_CL_VALUE(CL_DEVICE_IMAGE_SUPPORT, cl_bool, CL_TRUE),
        SL_CL_VALUE(CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint, SL_MAX_IMAGE_ARGS),
        SL_CL_VALUE(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, cl_uint, SL_MAX_IMAGE_ARGS),
        SL_CL_VALUE(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, cl_uint, SL_MAX_IMAGE_ARGS),
        SL_CL_VALUE(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t, SL_MAX_IMAGE_SIDE),
        SL_CL_VALUE(CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t, SL_MAX_IMAGE_SIDE),
        SL_CL_VALUE(CL_DEVICE_IMAGE3D_MAX_WIDTH, size_t, SL_MAX_VOLUME_SIDE),
        SL_CL_VALUE(CL_DEVICE_IMAGE3D_MAX_HEIGHT, size_t, SL_MAX_VOLUME_SIDE),
        SL_CL_VALUE(CL_DEVICE_IMAGE3D_MAX_DEPTH, size_t, SL_MAX_VOLUME_SIDE),
        SL_CL_VALUE(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, size_t, sl_max_buffer_pixels(caps)),
        SL_CL_VALUE(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, size_t, SL_MAX_IMAGE_LAYERS),
        SL_CL_VALUE(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, cl_uint, 1),
        SL_CL_VALUE(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint, 1),
        SL_CL_VALUE(CL_DEVICE_MAX_SAMPLERS, cl_uint, SL_MAX_SAMPLER_ARGS),

        SL_CL_VALUE(CL_DEVICE_ADDRESS_BITS, cl_uint, 64),
        SL_CL_VALUE(CL_DEVICE_ENDIAN_LITTLE, cl_bool, CL_TRUE),
        SL_CL_VALUE(CL_DEVICE_ERROR_CORRECTION_SUPPORT, cl_bool, caps->ecc),
        SL_CL_VALUE(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, caps->host_memory),
        SL_CL_VALUE(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, caps->memory_bytes),
        SL_CL_VALUE(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong, caps->max_allocation_bytes),
        SL_CL_VALUE(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, 8 * SL_MAX_ALIGNMENT),
        SL_CL_VALUE(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, SL_MAX_ALIGNMENT),
        SL_CL_VALUE(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_READ_WRITE_CACHE),
        SL_CL_VALUE(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong, caps->cache_bytes),
        SL_CL_VALUE(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint, caps->cache_line_bytes),
        SL_CL_VALUE(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type, caps->host_memory ? CL_GLOBAL : CL_LOCAL),
        SL_CL_VALUE(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, caps->local_bytes),
        /* Constant memory and program-scope variables are plain global memory. These are sizes that clients can
         * afford to fill, not limits. */
        SL_CL_VALUE(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, 16 << 20),
        SL_CL_VALUE(CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint, 64),
        SL_CL_VALUE(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, size_t, 16 << 20),
        SL_CL_VALUE(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t, 16 << 20),
        SL_CL_VALUE(CL_DEVICE_SVM_CAPABILITIES, cl_device_svm_capabilities, sl_cl_svm_capabilities(device->core)),
        SL_CL_VALUE(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, cl_bitfield, access | on_host),
        SL_CL_VALUE(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, cl_bitfield, access | atomic | on_host),
        SL_CL_VALUE(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl_bitfield, access | atomic | on_host),
        SL_CL_VALUE(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, cl_bitfield, on_host),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}

/* There are only root devices, which are not counted. */
cl_int clRetainDevice(cl_device_id device) {
    SL_CL_CHECK(device);
    return CL_SUCCESS;
}

cl_int clReleaseDevice(cl_device_id device) {
    return clRetainDevice(device);
}

/* Devices report their times on the host's clock. */
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time) {
    SL_CL_CHECK(device);
    SL_CL_REQUIRE(device_time && host_time, CL_INVALID_VALUE, "there is nowhere to put the time");
    *device_time = *host_time = sl_now();
    return CL_SUCCESS;
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_time) {
    return clGetDeviceAndHostTimer(device, &(cl_ulong){0}, host_time);
}
