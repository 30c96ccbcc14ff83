/* cl_khr_spirv_queries: what a SPIR-V module may use follows from the device's extensions and features. */
#include "api/cl/handles.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

enum { MOST_EXTENSIONS = 3, MOST_CAPABILITIES = 12 };

typedef struct {
    const char *source; /* The extension or feature of OpenCL that brings these. */
    const char *extensions[MOST_EXTENSIONS];
    cl_uint capabilities[MOST_CAPABILITIES];
} sl_cl_spirv_row;

#define C(name) SpvCapability##name

static const sl_cl_spirv_row offers[] = {
    {"cl_khr_il_program",
     {0},
     {C(Addresses), C(Float16Buffer), C(Int8), C(Int16), C(Int64), C(Kernel), C(Linkage), C(Vector16),
      C(UniformDecoration)}},
    {"cl_khr_fp16", {0}, {C(Float16)}},
    {"cl_khr_fp64", {0}, {C(Float64)}},
    {"cl_khr_int64_base_atomics", {0}, {C(Int64Atomics)}},
    {"cl_khr_spirv_linkonce_odr", {"SPV_KHR_linkonce_odr"}, {0}},
    {"cl_khr_spirv_no_integer_wrap_decoration", {"SPV_KHR_no_integer_wrap_decoration"}, {0}},
    {"cl_khr_expect_assume", {"SPV_KHR_expect_assume"}, {C(ExpectAssumeKHR)}},
    {"cl_khr_extended_bit_ops", {"SPV_KHR_bit_instructions"}, {C(BitInstructions)}},
    {"cl_khr_integer_dot_product",
     {"SPV_KHR_integer_dot_product"},
     {C(DotProduct), C(DotProductInput4x8Bit), C(DotProductInput4x8BitPacked)}},
    {"cl_ext_float_atomics",
     {"SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float16_add", "SPV_EXT_shader_atomic_float_min_max"},
     {C(AtomicFloat16AddEXT), C(AtomicFloat32AddEXT), C(AtomicFloat64AddEXT), C(AtomicFloat16MinMaxEXT),
      C(AtomicFloat32MinMaxEXT), C(AtomicFloat64MinMaxEXT)}},
    {"__opencl_c_generic_address_space", {0}, {C(GenericPointer)}},
    {"__opencl_c_images",
     {0},
     {C(ImageBasic), C(Image1D), C(ImageBuffer), C(LiteralSampler), C(Sampled1D), C(SampledBuffer)}},
    {"__opencl_c_read_write_images", {0}, {C(ImageReadWrite)}},
    {"__opencl_c_subgroups", {0}, {C(Groups), C(SubgroupDispatch)}},
    {"cl_khr_subgroup_non_uniform_vote", {0}, {C(GroupNonUniform), C(GroupNonUniformVote)}},
    {"cl_khr_subgroup_non_uniform_arithmetic", {0}, {C(GroupNonUniformArithmetic)}},
    {"cl_khr_subgroup_ballot", {0}, {C(GroupNonUniformBallot)}},
    {"cl_khr_subgroup_clustered_reduce", {0}, {C(GroupNonUniformClustered)}},
    {"cl_khr_subgroup_shuffle", {0}, {C(GroupNonUniformShuffle)}},
    {"cl_khr_subgroup_shuffle_relative", {0}, {C(GroupNonUniformShuffleRelative)}},
    {"cl_khr_subgroup_rotate", {"SPV_KHR_subgroup_rotate"}, {C(GroupNonUniformRotateKHR)}},
};

static bool lists(const sl_cl_names *names, const char *name) {
    for (uint32_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i].name, name) == 0)
            return true;
    return false;
}

cl_int sl_cl_answer_spirv(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_out) {
    static const char *const sets[] = {"OpenCL.std", "OpenCL.DebugInfo.100"};
    const char *extensions[SL_COUNT(offers) * MOST_EXTENSIONS];
    cl_uint capabilities[SL_COUNT(offers) * MOST_CAPABILITIES];
    size_t extension_count = 0, capability_count = 0;
    for (const sl_cl_spirv_row *row = offers; row < offers + SL_COUNT(offers); row++) {
        if (!lists(&device->extensions, row->source) && !lists(&sl_cl_platform()->features, row->source))
            continue;
        for (int i = 0; i < MOST_EXTENSIONS && row->extensions[i]; i++)
            extensions[extension_count++] = row->extensions[i];
        for (int i = 0; i < MOST_CAPABILITIES && row->capabilities[i]; i++)
            capabilities[capability_count++] = row->capabilities[i];
    }
    const sl_cl_row rows[] = {
        SL_CL_ARRAY(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR, sets, SL_COUNT(sets)),
        SL_CL_ARRAY(CL_DEVICE_SPIRV_EXTENSIONS_KHR, extensions, extension_count),
        SL_CL_ARRAY(CL_DEVICE_SPIRV_CAPABILITIES_KHR, capabilities, capability_count),
    };
    return sl_cl_answer(rows, SL_COUNT(rows), name, size, value, size_out);
}
