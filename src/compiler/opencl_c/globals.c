/* Types, constants, and the declarations of variables and functions. */
#include "compiler/builtins/call.h"
#include "compiler/opencl_c/copy.h"
#include "compiler/program/operations.h"

#include <string.h>

enum {
    MAX_ALIGNMENT = 4096,
    MAX_INTEGER_BITS = 65, /* In which clang checks a long and a ulong for overflow. */
};

static unsigned space_of(unsigned spir) {
    if (spir == SL_SPIR_GLOBAL || spir == SL_SPIR_CONSTANT)
        return SL_SPACE_GLOBAL;
    return spir == SL_SPIR_LOCAL ? SL_SPACE_LOCAL : SL_SPACE_GENERIC;
}

static sl_status copy_composite(sl_copier *copier, LLVMTypeRef type, LLVMTypeRef *out) {
    unsigned count = LLVMGetNumContainedTypes(type);
    LLVMTypeRef *parts = SL_NEW(copier->job->arena, LLVMTypeRef, count);
    LLVMGetSubtypes(type, parts);
    for (unsigned i = 0; i < count; i++)
        SL_TRY(sl_copy_type(copier, parts[i], &parts[i]));
    switch (LLVMGetTypeKind(type)) {
    case LLVMArrayTypeKind: *out = LLVMArrayType2(parts[0], LLVMGetArrayLength2(type)); break;
    case LLVMVectorTypeKind: *out = LLVMVectorType(parts[0], LLVMGetVectorSize(type)); break;
    case LLVMFunctionTypeKind: *out = LLVMFunctionType(parts[0], parts + 1, count - 1, false); break;
    default: *out = LLVMStructTypeInContext(copier->job->context, parts, count, LLVMIsPackedStruct(type));
    }
    sl_map_put(&copier->copies, type, *out);
    return SL_OK;
}

static sl_status refuse_type(LLVMTypeRef type) {
    char *name = LLVMPrintTypeToString(type);
    if (LLVMGetTypeKind(type) == LLVMTargetExtTypeKind)
        sl_set_message("pipes and device-side queues are not supported");
    else
        sl_set_message("the type %.200s is not supported", name);
    LLVMDisposeMessage(name);
    return SL_BUILD_FAILED;
}

bool sl_is_opaque_type(LLVMTypeRef type, const char *name) {
    return LLVMGetTypeKind(type) == LLVMTargetExtTypeKind && strcmp(LLVMGetTargetExtTypeName(type), name) == 0;
}

static sl_status copy_opaque(const sl_job *job, LLVMTypeRef type, LLVMTypeRef *out) {
    bool is_image = sl_is_opaque_type(type, "spirv.Image");
    *out = is_image ? sl_pointer(job, SL_SPACE_GENERIC) : sl_int(job, 64);
    bool is_known = is_image || sl_is_opaque_type(type, "spirv.Sampler") || sl_is_opaque_type(type, "spirv.Event");
    return is_known ? SL_OK : refuse_type(type);
}

sl_status sl_copy_type(sl_copier *copier, LLVMTypeRef type, LLVMTypeRef *out) {
    *out = type;
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind: return SL_OK;
    case LLVMIntegerTypeKind: return LLVMGetIntTypeWidth(type) <= MAX_INTEGER_BITS ? SL_OK : refuse_type(type);
    case LLVMPointerTypeKind: *out = sl_pointer(copier->job, space_of(LLVMGetPointerAddressSpace(type))); return SL_OK;
    case LLVMTargetExtTypeKind: return copy_opaque(copier->job, type, out);
    case LLVMArrayTypeKind:
    case LLVMVectorTypeKind:
    case LLVMStructTypeKind:
    case LLVMFunctionTypeKind:
        *out = sl_map_get(&copier->copies, type);
        return *out ? SL_OK : copy_composite(copier, type, out);
    default: return refuse_type(type);
    }
}

sl_status sl_copy_alignment(LLVMValueRef original, LLVMValueRef copy) {
    if (LLVMGetAlignment(original) > MAX_ALIGNMENT && !LLVMIsALoadInst(original) && !LLVMIsAStoreInst(original))
        return sl_fail(SL_BUILD_FAILED, "a variable is aligned to more than %d bytes", MAX_ALIGNMENT);
    LLVMSetAlignment(copy, LLVMGetAlignment(original));
    return SL_OK;
}

static LLVMAttributeRef attribute(LLVMValueRef function, unsigned parameter, const char *name) {
    return LLVMGetEnumAttributeAtIndex(function, parameter + 1, LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static sl_status copy_parameter(sl_copier *copier, LLVMValueRef original, LLVMValueRef copy, unsigned index) {
    if (attribute(original, index, "noalias"))
        sl_add_attribute(copy, index + 1, "noalias", 0);
    LLVMAttributeRef by_value = attribute(original, index, "byval"), alignment = attribute(original, index, "align");
    if (!by_value)
        return SL_OK;
    LLVMTypeRef type;
    SL_TRY(sl_copy_type(copier, LLVMGetTypeAttributeValue(by_value), &type));
    LLVMAddAttributeAtIndex(copy, index + 1,
                            LLVMCreateTypeAttribute(copier->job->context, LLVMGetEnumAttributeKind(by_value), type));
    if (alignment)
        LLVMAddAttributeAtIndex(copy, index + 1, alignment);
    return SL_OK;
}

static sl_status declare(sl_copier *copier, LLVMValueRef original, LLVMValueRef *out) {
    sl_job *job = copier->job;
    const char *symbol = sl_program_symbol(job, copier->pending.count, sl_name(original));
    LLVMTypeRef type;
    SL_TRY(sl_copy_type(copier, LLVMGlobalGetValueType(original), &type));
    if (LLVMIsAFunction(original)) {
        *out = LLVMAddFunction(job->module, symbol, type);
        for (unsigned i = 0; i < LLVMCountParams(original); i++)
            SL_TRY(copy_parameter(copier, original, *out, i));
        return SL_OK;
    }
    bool is_local = LLVMGetPointerAddressSpace(LLVMTypeOf(original)) == SL_SPIR_LOCAL;
    *out = LLVMAddGlobalInAddressSpace(job->module, type, symbol, is_local ? SL_SPACE_LOCAL : SL_SPACE_GLOBAL);
    LLVMSetGlobalConstant(*out, LLVMIsGlobalConstant(original));
    return sl_copy_alignment(original, *out);
}

sl_status sl_copy_global(sl_copier *copier, LLVMValueRef original, LLVMValueRef *out) {
    *out = sl_map_get(&copier->copies, original);
    if (*out)
        return SL_OK;
    if (LLVMIsDeclaration(original))
        return sl_fail(SL_BUILD_FAILED, "the variable \"%.200s\" is declared, and nothing defines it",
                       sl_name(original));
    SL_TRY(declare(copier, original, out));
    sl_map_put(&copier->copies, original, *out);
    sl_map_put(&copier->originals, *out, original);
    SL_PUSH(copier->job->arena, &copier->pending, original);
    return SL_OK;
}

sl_status sl_copy_operation(sl_copier *copier, LLVMValueRef original, LLVMOpcode opcode, LLVMValueRef *operands,
                            LLVMValueRef *out) {
    LLVMBuilderRef builder = copier->job->builder;
    LLVMTypeRef type;
    SL_TRY(sl_copy_type(
        copier, opcode == LLVMGetElementPtr ? LLVMGetGEPSourceElementType(original) : LLVMTypeOf(original), &type));
    if (opcode == LLVMGetElementPtr)
        *out = LLVMBuildGEPWithNoWrapFlags(builder, type, operands[0], operands + 1, LLVMGetNumOperands(original) - 1,
                                           "", LLVMGEPGetNoWrapFlags(original));
    else if (opcode == LLVMAddrSpaceCast)
        *out = sl_build_pointer_cast(copier->job, operands[0], type);
    else if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
        *out = sl_build_conversion(copier->job, operands[0], type, (sl_conversion){.to_signed = opcode == LLVMFPToSI});
    else if (opcode >= LLVMTrunc && opcode <= LLVMBitCast)
        *out = LLVMBuildCast(builder, opcode, operands[0], type, "");
    else if (opcode >= LLVMAdd && opcode <= LLVMXor && opcode != LLVMFRem)
        *out = LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
    else
        return sl_fail(SL_BUILD_FAILED, "it uses an operation that OpenCL C does not have (LLVM's opcode %d)", opcode);
    return SL_OK;
}

static sl_status copy_compound(sl_copier *copier, LLVMValueRef constant, LLVMTypeRef type, LLVMValueRef *out) {
    unsigned count = LLVMGetNumOperands(constant);
    LLVMValueRef *parts = SL_NEW(copier->job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        SL_TRY(sl_copy_constant(copier, LLVMGetOperand(constant, i), &parts[i]));
    if (LLVMIsAConstantExpr(constant))
        SL_TRY(sl_copy_operation(copier, constant, LLVMGetConstOpcode(constant), parts, out));
    else if (LLVMIsAConstantArray(constant))
        *out = LLVMConstArray2(LLVMGetElementType(type), parts, count);
    else if (LLVMIsAConstantStruct(constant))
        *out = LLVMConstNamedStruct(type, parts, count);
    else if (LLVMIsAConstantVector(constant))
        *out = LLVMConstVector(parts, count);
    else
        return sl_fail(SL_BUILD_FAILED, "labels and aliases cannot be used as values");
    sl_map_put(&copier->copies, constant, *out);
    return SL_OK;
}

sl_status sl_copy_constant(sl_copier *copier, LLVMValueRef constant, LLVMValueRef *out) {
    LLVMTypeRef type;
    SL_TRY(sl_copy_type(copier, LLVMTypeOf(constant), &type));
    if (LLVMIsAGlobalVariable(constant)) {
        SL_TRY(sl_copy_global(copier, constant, out));
        *out = sl_build_pointer_cast(copier->job, *out, type);
    } else if (LLVMIsNull(constant) || LLVMIsAFunction(constant) || LLVMIsPoison(constant)) {
        /* A block holds the address of its function, but is called directly. Poison is what clang makes of 1 / 0. */
        *out = LLVMConstNull(type);
    } else if (LLVMIsUndef(constant)) {
        *out = LLVMGetUndef(type);
    } else if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant) || LLVMIsAConstantDataSequential(constant)) {
        *out = constant;
    } else {
        *out = sl_map_get(&copier->copies, constant);
        return *out ? SL_OK : copy_compound(copier, constant, type, out);
    }
    return SL_OK;
}
