/* What a module asks for: capabilities, extensions, instruction sets and its memory model. Asking for a feature that
 * OpenCL programs are known to declare is harmless, since each instruction that is not supported is refused itself. */
#include "compiler/spirv/reader.h"

#include <string.h>

/* DPC++ declares it for SPV_INTEL_global_variable_decorations, which the SPIR-V headers never took in. */
enum { CAPABILITY_GLOBAL_VARIABLE_DECORATIONS = 6146 };

static const uint32_t capabilities[] = {
    SpvCapabilityAddresses, SpvCapabilityLinkage, SpvCapabilityKernel, SpvCapabilityVector16,
    SpvCapabilityFloat16Buffer, SpvCapabilityFloat16, SpvCapabilityFloat64, SpvCapabilityInt8, SpvCapabilityInt16,
    SpvCapabilityInt64, SpvCapabilityInt64Atomics, SpvCapabilityGenericPointer, SpvCapabilityBitInstructions,
    SpvCapabilityArbitraryPrecisionIntegersINTEL, SpvCapabilityAtomicFloat16AddEXT, SpvCapabilityAtomicFloat32AddEXT,
    SpvCapabilityAtomicFloat64AddEXT, SpvCapabilityAtomicFloat16MinMaxEXT, SpvCapabilityAtomicFloat32MinMaxEXT,
    SpvCapabilityAtomicFloat64MinMaxEXT, SpvCapabilityBFloat16ConversionINTEL, SpvCapabilityFMAKHR,
    SpvCapabilityLongCompositesINTEL, SpvCapabilityArithmeticFenceEXT, SpvCapabilitySplitBarrierINTEL,
    SpvCapabilityFunctionPointersINTEL, SpvCapabilityIndirectReferencesINTEL, SpvCapabilityUSMStorageClassesINTEL,
    SpvCapabilityDotProduct, SpvCapabilityDotProductInputAll, SpvCapabilityDotProductInput4x8Bit,
    SpvCapabilityDotProductInput4x8BitPacked, SpvCapabilityGroups, SpvCapabilitySubgroupDispatch,
    SpvCapabilityGroupNonUniform, SpvCapabilityGroupNonUniformVote, SpvCapabilityGroupNonUniformArithmetic,
    SpvCapabilityGroupNonUniformBallot, SpvCapabilityGroupNonUniformShuffle,
    SpvCapabilityGroupNonUniformShuffleRelative, SpvCapabilityGroupNonUniformClustered,
    SpvCapabilityGroupNonUniformRotateKHR, SpvCapabilityGroupUniformArithmeticKHR, SpvCapabilitySubgroupShuffleINTEL,
    SpvCapabilitySubgroupBufferBlockIOINTEL, SpvCapabilityImageBasic, SpvCapabilityImageReadWrite,
    SpvCapabilityLiteralSampler, SpvCapabilitySampled1D, SpvCapabilityImage1D, SpvCapabilitySampledBuffer,
    SpvCapabilityImageBuffer, SpvCapabilityBindlessImagesINTEL,
    /* Hints, and modes that hold anyway. */
    SpvCapabilityExpectAssumeKHR, SpvCapabilityMemoryAccessAliasingINTEL, SpvCapabilityFPFastMathModeINTEL,
    SpvCapabilityFloatControls2, SpvCapabilityOptNoneEXT, SpvCapabilityUnstructuredLoopControlsINTEL,
    SpvCapabilityDenormPreserve, SpvCapabilitySignedZeroInfNanPreserve, SpvCapabilityRoundingModeRTE,
    SpvCapabilityUniformDecoration, SpvCapabilityCacheControlsINTEL, SpvCapabilityGlobalVariableHostAccessINTEL,
    CAPABILITY_GLOBAL_VARIABLE_DECORATIONS, SpvCapabilityKernelAttributesINTEL, SpvCapabilityRegisterLimitsINTEL,
    SpvCapabilitySubgroupBufferPrefetchINTEL, SpvCapabilityFPGAKernelAttributesINTEL,
    SpvCapabilityFPGALoopControlsINTEL, SpvCapabilityFPGARegINTEL, SpvCapabilityFPGABufferLocationINTEL,
    SpvCapabilityFPGAArgumentInterfacesINTEL, SpvCapabilityFPGAInvocationPipeliningAttributesINTEL,
    SpvCapabilityFPGALatencyControlINTEL,
    /* May be declared, but not used. The Khronos translator declares the first two beside OpBitReverse. */
    SpvCapabilityShader, SpvCapabilityMatrix, SpvCapabilityImageMipmap, SpvCapabilityPipes, SpvCapabilityPipeStorage,
    SpvCapabilityDeviceEnqueue, SpvCapabilityNamedBarrier, SpvCapabilitySubgroupImageBlockIOINTEL};

static const char *const extensions[] = {
    "SPV_ALTERA_arbitrary_precision_integers",
    "SPV_EXT_arithmetic_fence",
    "SPV_EXT_optnone",
    "SPV_EXT_relaxed_printf_string_address_space",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_INTEL_arbitrary_precision_integers",
    "SPV_INTEL_arithmetic_fence",
    "SPV_INTEL_bfloat16_conversion",
    "SPV_INTEL_bindless_images",
    "SPV_INTEL_cache_controls",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_fpga_argument_interfaces",
    "SPV_INTEL_fpga_buffer_location",
    "SPV_INTEL_fpga_invocation_pipelining_attributes",
    "SPV_INTEL_fpga_latency_control",
    "SPV_INTEL_fpga_loop_controls",
    "SPV_INTEL_fpga_reg",
    "SPV_INTEL_function_pointers",
    "SPV_INTEL_global_variable_decorations",
    "SPV_INTEL_global_variable_host_access",
    "SPV_INTEL_kernel_attributes",
    "SPV_INTEL_long_composites",
    "SPV_INTEL_maximum_registers",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_split_barrier",
    "SPV_INTEL_subgroup_buffer_prefetch",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_INTEL_usm_storage_classes",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_float_controls",
    "SPV_KHR_float_controls2",
    "SPV_KHR_fma",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
};

static sl_status capability(sl_reader *reader, sl_step *step) {
    for (size_t i = 0; i < SL_COUNT(capabilities); i++)
        if (capabilities[i] == step->words[0])
            return SL_OK;
    return sl_refuse("capability %s is not supported",
                     sl_spirv_spell(reader, SpvCapabilityToString(step->words[0]), step->words[0]));
}

static sl_status extension(sl_reader *reader, sl_step *step) {
    (void)reader;
    const char *name;
    SL_TRY(sl_spirv_string(step->inst, 0, &name, NULL));
    for (size_t i = 0; i < SL_COUNT(extensions); i++)
        if (strcmp(extensions[i], name) == 0)
            return SL_OK;
    return sl_refuse("extension \"%.200s\" is not supported", name);
}

static bool is_set_of_remarks(const char *name) {
    return strncmp(name, "NonSemantic.", strlen("NonSemantic.")) == 0 || strcmp(name, "OpenCL.DebugInfo.100") == 0 ||
           strcmp(name, "DebugInfo") == 0 || strcmp(name, "SPIRV.debug") == 0;
}

static sl_status instruction_set(sl_reader *reader, sl_step *step) {
    (void)reader;
    const char *name;
    SL_TRY(sl_spirv_string(step->inst, 0, &name, NULL));
    if (strcmp(name, "OpenCL.std") != 0 && !is_set_of_remarks(name))
        return sl_refuse("instruction set \"%.200s\" is not supported", name);
    return SL_OK;
}

static sl_status memory_model(sl_reader *reader, sl_step *step) {
    if (step->words[0] != SpvAddressingModelPhysical64)
        return sl_refuse("addressing model %s is not supported, only Physical64",
                         sl_spirv_spell(reader, SpvAddressingModelToString(step->words[0]), step->words[0]));
    if (step->words[1] != SpvMemoryModelOpenCL)
        return sl_refuse("memory model %s is not supported, only OpenCL",
                         sl_spirv_spell(reader, SpvMemoryModelToString(step->words[1]), step->words[1]));
    return SL_OK;
}

static bool is_from_set_of_remarks(const sl_reader *reader, const sl_inst *inst) {
    const sl_inst *set = inst->count && inst->words[0] < reader->bound ? reader->ids[inst->words[0]] : NULL;
    return set && set->opcode == SpvOpExtInstImport && set->state == SL_INST_DONE &&
           is_set_of_remarks((const char *)set->words);
}

bool sl_spirv_is_remark(const sl_reader *reader, const sl_inst *inst) {
    switch (inst->opcode) {
    case SpvOpNop:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpString:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpModuleProcessed:
    case SpvOpMemberName:
    case SpvOpAliasDomainDeclINTEL:
    case SpvOpAliasScopeDeclINTEL:
    case SpvOpAliasScopeListDeclINTEL: return true;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR: return is_from_set_of_remarks(reader, inst);
    default: return false;
    }
}

const sl_rule sl_preamble_rules[] = {
    {SpvOpCapability, SL_IN_MODULE, "-:#", capability, 0},
    {SpvOpExtension, SL_IN_MODULE, "-:#.", extension, 0},
    {SpvOpExtInstImport, SL_IN_MODULE, "-:#.", instruction_set, 0},
    {SpvOpMemoryModel, SL_IN_MODULE, "-:##", memory_model, 0},
    /* These have passes of their own, in entry_points.c and decorations.c. */
    {SpvOpEntryPoint, SL_IN_MODULE, "-:###.", NULL, 0},
    {SpvOpExecutionMode, SL_IN_MODULE, "-:##.", NULL, 0},
    {SpvOpExecutionModeId, SL_IN_MODULE, "-:##.", NULL, 0},
    {SpvOpName, SL_IN_MODULE, "-:.", NULL, 0},
    {SpvOpDecorate, SL_IN_MODULE, "-:.", NULL, 0},
    {SpvOpDecorateId, SL_IN_MODULE, "-:##.", NULL, 0},
    {SpvOpDecorationGroup, SL_IN_MODULE, "-:", NULL, 0},
    {SpvOpGroupDecorate, SL_IN_MODULE, "-:.", NULL, 0},
    /* In a kernel, these can carry only hints. */
    {SpvOpDecorateString, SL_IN_MODULE, "-:##.", NULL, 0},
    {SpvOpMemberDecorate, SL_IN_MODULE, "-:###.", NULL, 0},
    {SpvOpMemberDecorateString, SL_IN_MODULE, "-:###.", NULL, 0},
    {SpvOpGroupMemberDecorate, SL_IN_MODULE, "-:#.", NULL, 0},
    {0},
};
