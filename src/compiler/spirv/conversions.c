/* Conversions of numbers and pointers. */
#include "compiler/builtins/call.h"
#include "compiler/program/operations.h"
#include "compiler/spirv/reader.h"

#include <llvm-c/Target.h>

enum { FROM_SIGNED = 1, TO_SIGNED = 2, SATURATED = 4 };

static sl_status convert(sl_reader *reader, sl_step *step) {
    const sl_inst *inst = step->inst;
    sl_conversion how = {
        .from_signed = step->variant & FROM_SIGNED,
        .to_signed = step->variant & TO_SIGNED,
        .saturate = step->variant & SATURATED || sl_has_decoration(inst, SL_DECOR_SATURATED),
        .rounding =
            sl_has_decoration(inst, SL_DECOR_ROUNDING) ? SL_ROUND_EVEN + inst->decorations->rounding : SL_ROUND_DEFAULT,
    };
    LLVMValueRef value = step->args[0];
    LLVMTypeRef to = step->type->llvm;
    bool has_bool = sl_component_type(step->defs[0]->type)->kind == SL_TYPE_BOOL ||
                    sl_component_type(step->type)->kind == SL_TYPE_BOOL;
    /* A constant needs a plain cast, as that is all that the builder folds. */
    if (has_bool || (!reader->function && !how.saturate && !how.rounding))
        step->result =
            LLVMBuildCast(reader->builder, LLVMGetCastOpcode(value, how.from_signed, to, how.to_signed), value, to, "");
    else
        step->result = sl_build_conversion(reader->job, value, to, how);
    return SL_OK;
}

static LLVMTypeRef like_result(const sl_step *step, LLVMTypeRef component) {
    return step->type->kind == SL_TYPE_VECTOR ? LLVMVectorType(component, step->type->count) : component;
}

static sl_status from_bfloat16(sl_reader *reader, sl_step *step) {
    if (LLVMTypeOf(step->args[0]) != like_result(step, sl_int(reader->job, 16)))
        return sl_refuse("%%%u does not have 16 bits", step->words[0]);
    step->result = sl_build_from_bfloat16(reader->job, step->args[0]);
    return SL_OK;
}

static sl_status to_bfloat16(sl_reader *reader, sl_step *step) {
    if (LLVMTypeOf(step->args[0]) != like_result(step, LLVMFloatTypeInContext(reader->job->context)))
        return sl_refuse("%%%u does not have 32 bits", step->words[0]);
    step->result = sl_build_to_bfloat16(reader->job, step->args[0]);
    return SL_OK;
}

static sl_status pointer_to_integer(sl_reader *reader, sl_step *step) {
    step->result = LLVMBuildPtrToInt(reader->builder, step->args[0], step->type->llvm, "");
    return SL_OK;
}

static sl_status integer_to_pointer(sl_reader *reader, sl_step *step) {
    step->result = LLVMBuildIntToPtr(reader->builder, step->args[0], step->type->llvm, "");
    return SL_OK;
}

static sl_status cast_pointer(sl_reader *reader, sl_step *step) {
    step->result = sl_build_pointer_cast(reader->job, step->args[0], step->type->llvm);
    step->inst->is_volatile = step->defs[0]->is_volatile;
    step->inst->is_packed = step->defs[0]->is_packed;
    return SL_OK;
}

static LLVMValueRef as_generic(sl_reader *reader, LLVMValueRef pointer) {
    return sl_build_pointer_cast(reader->job, pointer, sl_pointer(reader->job, SL_SPACE_GENERIC));
}

static sl_status checked_cast(sl_reader *reader, sl_step *step) {
    if (step->words[1] != step->type->storage || step->type->storage == SpvStorageClassGeneric)
        return sl_refuse("its storage class must be its type's, and not Generic");
    step->result = sl_build_checked_cast(reader->job, as_generic(reader, step->args[0]),
                                         LLVMGetPointerAddressSpace(step->type->llvm));
    return SL_OK;
}

static sl_status memory_semantics(sl_reader *reader, sl_step *step) {
    step->result = sl_build_space_choice(reader->job, as_generic(reader, step->args[0]),
                                         sl_i32(reader->job, SpvMemorySemanticsWorkgroupMemoryMask),
                                         sl_i32(reader->job, SpvMemorySemanticsCrossWorkgroupMemoryMask));
    return SL_OK;
}

static sl_status bitcast(sl_reader *reader, sl_step *step) {
    const sl_type *from = step->defs[0]->type;
    LLVMValueRef value = step->args[0];
    bool from_pointer = sl_is_kind(value, LLVMPointerTypeKind);
    bool to_pointer = LLVMGetTypeKind(step->type->llvm) == LLVMPointerTypeKind;
    if (from_pointer && to_pointer)
        return cast_pointer(reader, step);
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(reader->job->module);
    if (from->kind > SL_TYPE_VECTOR || step->type->kind > SL_TYPE_VECTOR)
        return sl_refuse("it cannot cast an array or a struct");
    if (LLVMSizeOfTypeInBits(layout, from->llvm) != LLVMSizeOfTypeInBits(layout, step->type->llvm))
        return sl_refuse("%%%u and the result differ in their number of bits", step->words[0]);
    LLVMTypeRef address = sl_int(reader->job, 64);
    if (from_pointer)
        value = LLVMBuildPtrToInt(reader->builder, value, address, "");
    value = LLVMBuildBitCast(reader->builder, value, to_pointer ? address : step->type->llvm, "");
    step->result = to_pointer ? LLVMBuildIntToPtr(reader->builder, value, step->type->llvm, "") : value;
    return SL_OK;
}

const sl_rule sl_conversion_rules[] = {
    {SpvOpConvertFToU, SL_PURE, "i:f", convert, 0},
    {SpvOpConvertFToS, SL_PURE, "i:f", convert, TO_SIGNED},
    {SpvOpConvertSToF, SL_PURE, "f:n", convert, FROM_SIGNED},
    {SpvOpConvertUToF, SL_PURE, "f:n", convert, 0},
    {SpvOpUConvert, SL_PURE, "n:n", convert, 0},
    {SpvOpSConvert, SL_PURE, "n:n", convert, FROM_SIGNED | TO_SIGNED},
    {SpvOpFConvert, SL_PURE, "f:f", convert, 0},
    {SpvOpSatConvertSToU, SL_IN_FUNCTION, "i:i", convert, FROM_SIGNED | SATURATED},
    {SpvOpSatConvertUToS, SL_IN_FUNCTION, "i:i", convert, TO_SIGNED | SATURATED},
    {SpvOpConvertFToBF16INTEL, SL_IN_FUNCTION, "i:f", to_bfloat16, 0},
    {SpvOpConvertBF16ToFINTEL, SL_IN_FUNCTION, "f:i", from_bfloat16, 0},
    {SpvOpConvertPtrToU, SL_PURE, "I:p", pointer_to_integer, 0},
    {SpvOpConvertUToPtr, SL_PURE, "p:I", integer_to_pointer, 0},
    {SpvOpPtrCastToGeneric, SL_PURE, "p:p", cast_pointer, 0},
    {SpvOpGenericCastToPtr, SL_PURE, "p:p", cast_pointer, 0},
    {SpvOpGenericCastToPtrExplicit, SL_IN_FUNCTION, "p:p#", checked_cast, 0},
    {SpvOpGenericPtrMemSemantics, SL_IN_FUNCTION, "I:p", memory_semantics, 0},
    {SpvOpBitcast, SL_PURE, "a:a", bitcast, 0},
    {0},
};
