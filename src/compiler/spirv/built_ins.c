/* Built-in variables. They take no memory: a pointer into one is followed as an offset through casts and access chains,
 * and a load becomes the sl.* operations that give the components. Their storage class differs by producer, so only
 * the decoration counts. */
#include "compiler/groups/groups.h"
#include "compiler/program/operations.h"
#include "compiler/spirv/reader.h"

static sl_op query_of(SpvBuiltIn built_in) {
    switch (built_in) {
    case SpvBuiltInGlobalInvocationId: return SL_OP_GLOBAL_ID;
    case SpvBuiltInLocalInvocationId: return SL_OP_LOCAL_ID;
    case SpvBuiltInWorkgroupId: return SL_OP_GROUP_ID;
    case SpvBuiltInWorkgroupSize: return SL_OP_GROUP_SIZE;
    case SpvBuiltInEnqueuedWorkgroupSize: return SL_OP_ENQUEUED_SIZE;
    case SpvBuiltInNumWorkgroups: return SL_OP_GROUP_COUNT;
    case SpvBuiltInGlobalSize: return SL_OP_GLOBAL_SIZE;
    case SpvBuiltInGlobalOffset: return SL_OP_GLOBAL_OFFSET;
    default: return SL_OP_NONE;
    }
}

static LLVMValueRef sub_group_component(sl_job *job, SpvBuiltIn built_in, LLVMValueRef index) {
    static const SpvBuiltIn variables[] = {[SL_SUB_GROUP_WIDTH] = SpvBuiltInSubgroupMaxSize,
                                           [SL_SUB_GROUP_SIZE] = SpvBuiltInSubgroupSize,
                                           [SL_SUB_GROUP_COUNT] = SpvBuiltInNumSubgroups,
                                           [SL_SUB_GROUP_ENQUEUED_COUNT] = SpvBuiltInNumEnqueuedSubgroups,
                                           [SL_SUB_GROUP_ID] = SpvBuiltInSubgroupId,
                                           [SL_SUB_GROUP_LANE] = SpvBuiltInSubgroupLocalInvocationId,
                                           [SL_SUB_GROUP_EQ_MASK] = SpvBuiltInSubgroupEqMask,
                                           [SL_SUB_GROUP_GE_MASK] = SpvBuiltInSubgroupGeMask,
                                           [SL_SUB_GROUP_GT_MASK] = SpvBuiltInSubgroupGtMask,
                                           [SL_SUB_GROUP_LE_MASK] = SpvBuiltInSubgroupLeMask,
                                           [SL_SUB_GROUP_LT_MASK] = SpvBuiltInSubgroupLtMask};
    for (sl_sub_group_query query = 0; query < SL_COUNT(variables); query++) {
        if (variables[query] != built_in)
            continue;
        LLVMValueRef value = sl_build_sub_group_query(job, query);
        if (query >= SL_SUB_GROUP_EQ_MASK)
            value = LLVMBuildExtractElement(job->builder, value, index, "");
        return LLVMBuildZExt(job->builder, value, sl_int(job, 64), "");
    }
    return NULL;
}

static sl_status component(sl_reader *reader, SpvBuiltIn built_in, LLVMValueRef index, LLVMValueRef *out) {
    sl_job *job = reader->job;
    if (query_of(built_in))
        *out = sl_build_any_query(job, query_of(built_in), index);
    else if (built_in == SpvBuiltInWorkDim)
        *out = LLVMBuildZExt(job->builder, sl_build_op(job, SL_OP_WORK_DIM, NULL), sl_int(job, 64), "");
    else if (built_in == SpvBuiltInLocalInvocationIndex)
        *out = sl_build_local_linear_id(job);
    else if (built_in == SpvBuiltInGlobalLinearId)
        *out = sl_build_global_linear_id(job);
    else
        *out = sub_group_component(job, built_in, index);
    if (!*out)
        return sl_refuse("built-in variable %s is not supported",
                         sl_spirv_spell(reader, SpvBuiltInToString(built_in), built_in));
    return SL_OK;
}

/* Loads an integer that is no wider than the variable's components. */
static sl_status load_integer(sl_reader *reader, const sl_inst *variable, LLVMValueRef offset, const sl_type *type,
                              LLVMValueRef *out) {
    const sl_type *whole;
    SL_TRY(sl_spirv_pointee(reader, variable->type, &whole));
    const sl_type *part = whole->kind == SL_TYPE_ARRAY ? whole->element : sl_component_type(whole);
    if (part->kind != SL_TYPE_INT || type->kind != SL_TYPE_INT ||
        LLVMGetIntTypeWidth(type->llvm) > LLVMGetIntTypeWidth(part->llvm))
        return sl_refuse("a built-in variable can be loaded only as the integers that it is made of");
    LLVMBuilderRef builder = reader->builder;
    LLVMValueRef size = sl_i64(reader->job, sl_size_of(reader->job, part->llvm));
    LLVMValueRef value;
    SL_TRY(component(reader, variable->decorations->built_in, LLVMBuildUDiv(builder, offset, size, ""), &value));
    if (type->llvm != part->llvm) {
        LLVMValueRef bits = LLVMBuildMul(builder, LLVMBuildURem(builder, offset, size, ""), sl_i64(reader->job, 8), "");
        value = LLVMBuildLShr(builder, value, bits, "");
    }
    *out = LLVMBuildTrunc(builder, value, type->llvm, "");
    return SL_OK;
}

static LLVMValueRef advance(sl_reader *reader, LLVMValueRef offset, LLVMValueRef index, const sl_type *element) {
    LLVMValueRef wide = LLVMBuildSExt(reader->builder, index, sl_int(reader->job, 64), "");
    LLVMValueRef size = sl_i64(reader->job, sl_size_of(reader->job, element->stored));
    return LLVMBuildAdd(reader->builder, offset, LLVMBuildMul(reader->builder, wide, size, ""), "");
}

static sl_status load(sl_reader *reader, sl_step *step) {
    const sl_inst *variable = step->defs[0]->built_in;
    const sl_type *type = step->type;
    if (type->kind != SL_TYPE_VECTOR)
        return load_integer(reader, variable, step->args[0], type, &step->result);
    step->result = LLVMGetPoison(type->llvm);
    for (uint64_t i = 0; i < type->count; i++) {
        LLVMValueRef index = sl_i64(reader->job, i);
        LLVMValueRef value;
        SL_TRY(load_integer(reader, variable, advance(reader, step->args[0], index, type->element), type->element,
                            &value));
        step->result = LLVMBuildInsertElement(reader->builder, step->result, value, index, "");
    }
    return SL_OK;
}

static sl_status access_chain(sl_reader *reader, sl_step *step, bool has_element) {
    const sl_type *type;
    SL_TRY(sl_spirv_sized_pointee(reader, step->defs[0]->type, &type));
    for (uint32_t i = 1; i < step->count; i++) {
        type = i == 1 && has_element ? type : type->element;
        if (!type || step->defs[i]->type->kind != SL_TYPE_INT)
            return sl_refuse("%%%u does not pick a component of a built-in variable", step->words[i]);
        step->result = advance(reader, step->result, step->args[i], type);
    }
    return SL_OK;
}

sl_status sl_spirv_use_built_in(sl_reader *reader, sl_step *step) {
    if (step->opcode == SpvOpLoad)
        return load(reader, step);
    step->inst->built_in = step->defs[0]->built_in;
    step->result = step->args[0];
    switch (step->type && step->type->kind == SL_TYPE_POINTER ? step->opcode : SpvOpNop) {
    case SpvOpBitcast:
    case SpvOpCopyObject:
    case SpvOpPtrCastToGeneric:
    case SpvOpGenericCastToPtr: return SL_OK;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: return access_chain(reader, step, false);
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: return access_chain(reader, step, true);
    default: return sl_refuse("%%%u points to a built-in variable, which can only be loaded", step->words[0]);
    }
}
