/* Arithmetic, bit operations and comparisons. Division is left unguarded: a later pass makes it safe. */
#include "compiler/builtins/call.h"
#include "compiler/program/operations.h"
#include "compiler/spirv/reader.h"

#include <spirv/unified1/OpenCL.std.h>

static LLVMFastMathFlags fast_math(const sl_reader *reader, const sl_inst *inst, LLVMOpcode opcode) {
    static const uint32_t meanings[][2] = {
        {SpvFPFastMathModeNotNaNMask, LLVMFastMathNoNaNs},
        {SpvFPFastMathModeNotInfMask, LLVMFastMathNoInfs},
        {SpvFPFastMathModeNSZMask, LLVMFastMathNoSignedZeros},
        {SpvFPFastMathModeAllowRecipMask, LLVMFastMathAllowReciprocal},
        {SpvFPFastMathModeFastMask, LLVMFastMathAll},
        {SpvFPFastMathModeAllowContractMask, LLVMFastMathAllowContract},
        {SpvFPFastMathModeAllowReassocMask, LLVMFastMathAllowReassoc},
    };
    LLVMFastMathFlags flags = 0;
    for (size_t i = 0; i < SL_COUNT(meanings); i++)
        flags |= inst->decorations->fast_math & meanings[i][0] ? meanings[i][1] : 0;
    if ((opcode == LLVMFMul || opcode == LLVMFAdd || opcode == LLVMFSub) && !reader->function->contraction_off)
        flags |= LLVMFastMathAllowContract;
    if (sl_has_decoration(inst, SL_DECOR_NO_CONTRACTION))
        flags &= ~(LLVMFastMathFlags)(LLVMFastMathAllowContract | LLVMFastMathAllowReassoc);
    return flags;
}

/* Gives a value that was just built the flags that the instruction's decorations allow. */
static LLVMValueRef flagged(const sl_reader *reader, const sl_step *step, LLVMValueRef value) {
    LLVMOpcode opcode = sl_opcode(value);
    if (!opcode || !reader->function)
        return value;
    if (LLVMCanValueUseFastMathFlags(value))
        LLVMSetFastMathFlags(value, fast_math(reader, step->inst, opcode));
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl) {
        LLVMSetNSW(value, sl_has_decoration(step->inst, SL_DECOR_NO_SIGNED_WRAP));
        LLVMSetNUW(value, sl_has_decoration(step->inst, SL_DECOR_NO_UNSIGNED_WRAP));
    }
    return value;
}

static sl_status binary(sl_reader *reader, sl_step *step) {
    step->result =
        flagged(reader, step, LLVMBuildBinOp(reader->builder, step->variant, step->args[0], step->args[1], ""));
    return SL_OK;
}

static sl_status negate(sl_reader *reader, sl_step *step) {
    bool is_float = step->opcode == SpvOpFNegate;
    step->result = flagged(reader, step, (is_float ? LLVMBuildFNeg : LLVMBuildNeg)(reader->builder, step->args[0], ""));
    return SL_OK;
}

static sl_status invert(sl_reader *reader, sl_step *step) {
    step->result = LLVMBuildNot(reader->builder, step->args[0], "");
    return SL_OK;
}

/* The builder folds a division of constants, and where that is undefined it leaves poison for no pass to guard. */
static sl_status divide(sl_reader *reader, sl_step *step) {
    step->result = LLVMBuildBinOp(reader->builder, step->variant, step->args[0], step->args[1], "");
    if (LLVMIsPoison(step->result))
        step->result = LLVMConstNull(step->type->llvm);
    else if (reader->function && LLVMIsAConstantVector(step->result))
        step->result = LLVMBuildFreeze(reader->builder, step->result, "");
    return SL_OK;
}

static unsigned component_bits(const sl_reader *reader, const sl_type *type) {
    const sl_type *component = sl_component_type(type);
    return component->kind == SL_TYPE_FLOAT ? 8 * sl_size_of(reader->job, component->llvm)
                                            : LLVMGetIntTypeWidth(component->llvm);
}

/* The integer type with the shape of `type` and components of `bits`. */
static LLVMTypeRef integers_like(const sl_reader *reader, const sl_type *type, unsigned bits) {
    LLVMTypeRef component = sl_int(reader->job, bits);
    return type->kind == SL_TYPE_VECTOR ? LLVMVectorType(component, type->count) : component;
}

static LLVMValueRef sign_bit(sl_reader *reader, const sl_type *type, LLVMValueRef value) {
    LLVMTypeRef bits = integers_like(reader, type, component_bits(reader, type));
    return LLVMBuildICmp(reader->builder, LLVMIntSLT, LLVMBuildBitCast(reader->builder, value, bits, ""),
                         LLVMConstNull(bits), "");
}

/* Turns a remainder with the dividend's sign into one with the divisor's. */
static LLVMValueRef toward_divisor(sl_reader *reader, const sl_step *step, LLVMValueRef remainder) {
    LLVMBuilderRef builder = reader->builder;
    LLVMValueRef zero = LLVMConstNull(step->type->llvm);
    bool is_float = step->opcode == SpvOpFMod;
    LLVMValueRef exact = is_float ? LLVMBuildFCmp(builder, LLVMRealOEQ, remainder, zero, "")
                                  : LLVMBuildICmp(builder, LLVMIntEQ, remainder, zero, "");
    LLVMValueRef moved = LLVMBuildBinOp(builder, is_float ? LLVMFAdd : LLVMAdd, remainder, step->args[1], "");
    moved = LLVMBuildSelect(builder, exact, is_float ? LLVMBuildFNeg(builder, remainder, "") : zero, moved, "");
    LLVMValueRef opposed =
        LLVMBuildXor(builder, sign_bit(reader, step->type, remainder), sign_bit(reader, step->type, step->args[1]), "");
    return LLVMBuildSelect(builder, opposed, moved, remainder, "");
}

static sl_status modulo(sl_reader *reader, sl_step *step) {
    SL_TRY(divide(reader, step));
    step->result = toward_divisor(reader, step, step->result);
    return SL_OK;
}

/* No device has an instruction for frem, so only constants use it. */
static sl_status float_remainder(sl_reader *reader, sl_step *step) {
    if (reader->function)
        SL_TRY(sl_build_opencl_std(reader->job, OpenCLstd_Fmod, step->type->llvm, step->args, 2, NULL, &step->result));
    else
        step->result = LLVMBuildFRem(reader->builder, step->args[0], step->args[1], "");
    if (step->opcode == SpvOpFMod)
        step->result = toward_divisor(reader, step, step->result);
    return SL_OK;
}

static sl_status fused(sl_reader *reader, sl_step *step) {
    return sl_build_opencl_std(reader->job, OpenCLstd_Fma, step->type->llvm, step->args, 3, NULL, &step->result);
}

static sl_status vector_times_scalar(sl_reader *reader, sl_step *step) {
    if (step->type->kind != SL_TYPE_VECTOR || step->type->element->llvm != step->defs[1]->type->llvm)
        return sl_refuse("%%%u is not a vector of the type of %%%u", step->words[0], step->words[1]);
    step->args[1] = sl_build_splat(reader->job, step->args[1], step->type->count);
    return binary(reader, step);
}

static LLVMValueRef fold_components(sl_reader *reader, const sl_step *step, LLVMValueRef vector) {
    if (!sl_is_kind(vector, LLVMVectorTypeKind))
        return vector;
    LLVMValueRef result = LLVMBuildExtractElement(reader->builder, vector, sl_i32(reader->job, 0), "");
    for (unsigned i = 1; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        LLVMValueRef next = LLVMBuildExtractElement(reader->builder, vector, sl_i32(reader->job, i), "");
        result = flagged(reader, step, LLVMBuildBinOp(reader->builder, step->variant, result, next, ""));
    }
    return result;
}

static sl_status dot(sl_reader *reader, sl_step *step) {
    step->result = sl_build_real_dot(reader->job, step->args[0], step->args[1]);
    return SL_OK;
}

/* LLVM's back end passes the integers of OpenCL C's any and all, where the top bit counts. */
static sl_status any_or_all(sl_reader *reader, sl_step *step) {
    bool is_bool = sl_component_type(step->defs[0]->type)->kind == SL_TYPE_BOOL;
    step->result =
        fold_components(reader, step, is_bool ? step->args[0] : sign_bit(reader, step->defs[0]->type, step->args[0]));
    return SL_OK;
}

/* The low word of a sum, a difference or a product, beside the carry, the borrow or the high word. */
static sl_status extended(sl_reader *reader, sl_step *step) {
    LLVMBuilderRef builder = reader->builder;
    const sl_type *type = step->defs[0]->type;
    if (step->type->llvm !=
        LLVMStructTypeInContext(reader->job->context, (LLVMTypeRef[]){type->llvm, type->llvm}, 2, false))
        return sl_refuse("its result is not a struct of two members of the operands' type");
    LLVMValueRef low = LLVMBuildBinOp(builder, step->variant, step->args[0], step->args[1], "");
    LLVMValueRef high;
    if (step->variant == LLVMMul) {
        uint32_t instruction = step->opcode == SpvOpSMulExtended ? OpenCLstd_SMul_hi : OpenCLstd_UMul_hi;
        SL_TRY(sl_build_opencl_std(reader->job, instruction, type->llvm, step->args, 2, NULL, &high));
    } else {
        LLVMValueRef left = step->variant == LLVMAdd ? low : step->args[0];
        high = LLVMBuildZExt(builder, LLVMBuildICmp(builder, LLVMIntULT, left, step->args[1], ""), type->llvm, "");
    }
    LLVMValueRef half = LLVMBuildInsertValue(builder, LLVMGetPoison(step->type->llvm), low, 0, "");
    step->result = LLVMBuildInsertValue(builder, half, high, 1, "");
    return SL_OK;
}

static sl_status shift(sl_reader *reader, sl_step *step) {
    step->result = flagged(reader, step, sl_build_shift(reader->job, step->variant, step->args[0], step->args[1]));
    return SL_OK;
}

static sl_status extract_field(sl_reader *reader, sl_step *step) {
    LLVMValueRef *args = step->args;
    step->result = sl_build_extract_field(reader->job, args[0], (sl_field){args[1], args[2]}, step->variant);
    return SL_OK;
}

static sl_status insert_field(sl_reader *reader, sl_step *step) {
    LLVMValueRef *args = step->args;
    step->result = sl_build_insert_field(reader->job, args[0], args[1], (sl_field){args[2], args[3]});
    return SL_OK;
}

static sl_status count_or_reverse(sl_reader *reader, sl_step *step) {
    const char *intrinsic = step->opcode == SpvOpBitCount ? "llvm.ctpop" : "llvm.bitreverse";
    step->result =
        LLVMBuildIntCast2(reader->builder, SL_CALL(reader->job, intrinsic, step->args[0]), step->type->llvm, false, "");
    return SL_OK;
}

/* The variant counts the signed vectors. A last operand may name the packing, of which there is only one. */
static sl_status integer_dot(sl_reader *reader, sl_step *step) {
    sl_integer_dot dot = {step->args, {step->variant > 0, step->variant > 1}, step->opcode >= SpvOpSDotAccSat};
    return sl_build_integer_dot(reader->job, &dot, step->type->llvm, &step->result);
}

static sl_status compare(sl_reader *reader, sl_step *step) {
    step->result = LLVMBuildICmp(reader->builder, step->variant, step->args[0], step->args[1], "");
    return SL_OK;
}

static sl_status compare_floats(sl_reader *reader, sl_step *step) {
    step->result =
        flagged(reader, step, LLVMBuildFCmp(reader->builder, step->variant, step->args[0], step->args[1], ""));
    return SL_OK;
}

static sl_status classify(sl_reader *reader, sl_step *step) {
    step->result = step->opcode == SpvOpSignBitSet
                       ? sign_bit(reader, step->defs[0]->type, step->args[0])
                       : SL_CALL(reader->job, "llvm.is.fpclass", step->args[0], sl_i32(reader->job, step->variant));
    return SL_OK;
}

static sl_status choose(sl_reader *reader, sl_step *step) {
    const sl_type *condition = step->defs[0]->type;
    if (condition->kind == SL_TYPE_VECTOR &&
        (step->type->kind != SL_TYPE_VECTOR || step->type->count != condition->count))
        return sl_refuse("%%%u and the result differ in their number of components", step->words[0]);
    step->result =
        flagged(reader, step, LLVMBuildSelect(reader->builder, step->args[0], step->args[1], step->args[2], ""));
    return SL_OK;
}

/* LLVM's producers mix up booleans and integers of one bit, and compare pointers as integers. */
/* An operation merges with the one that made its operand only if that allows it too. */
static sl_status fence(sl_reader *reader, sl_step *step) {
    (void)reader;
    step->result = step->args[0];
    if (LLVMIsAInstruction(step->result) && LLVMCanValueUseFastMathFlags(step->result))
        LLVMSetFastMathFlags(step->result, LLVMFastMathNone);
    return SL_OK;
}

const sl_rule sl_arithmetic_rules[] = {
    {SpvOpArithmeticFenceEXT, SL_IN_FUNCTION, "f:=", fence, 0},
    {SpvOpSNegate, SL_PURE, "i:=", negate, 0},
    {SpvOpFNegate, SL_PURE, "f:=", negate, 0},
    {SpvOpIAdd, SL_PURE, "n:==", binary, LLVMAdd},
    {SpvOpISub, SL_PURE, "n:==", binary, LLVMSub},
    {SpvOpIMul, SL_PURE, "n:==", binary, LLVMMul},
    {SpvOpUDiv, SL_PURE, "i:==", divide, LLVMUDiv},
    {SpvOpSDiv, SL_PURE, "i:==", divide, LLVMSDiv},
    {SpvOpUMod, SL_PURE, "i:==", divide, LLVMURem},
    {SpvOpSRem, SL_PURE, "i:==", divide, LLVMSRem},
    {SpvOpSMod, SL_PURE, "i:==", modulo, LLVMSRem},
    {SpvOpFAdd, SL_PURE, "f:==", binary, LLVMFAdd},
    {SpvOpFSub, SL_PURE, "f:==", binary, LLVMFSub},
    {SpvOpFMul, SL_PURE, "f:==", binary, LLVMFMul},
    {SpvOpFDiv, SL_PURE, "f:==", binary, LLVMFDiv},
    {SpvOpFRem, SL_PURE, "f:==", float_remainder, 0},
    {SpvOpFMod, SL_PURE, "f:==", float_remainder, 0},
    {SpvOpFmaKHR, SL_IN_FUNCTION, "f:===", fused, 0},
    {SpvOpVectorTimesScalar, SL_IN_FUNCTION, "f:=F", vector_times_scalar, LLVMFMul},
    {SpvOpDot, SL_IN_FUNCTION, "F:f1", dot, 0},
    {SpvOpUDot, SL_IN_FUNCTION, "I:aa.", integer_dot, 0},
    {SpvOpSUDot, SL_IN_FUNCTION, "I:aa.", integer_dot, 1},
    {SpvOpSDot, SL_IN_FUNCTION, "I:aa.", integer_dot, 2},
    {SpvOpUDotAccSat, SL_IN_FUNCTION, "I:aa=.", integer_dot, 0},
    {SpvOpSUDotAccSat, SL_IN_FUNCTION, "I:aa=.", integer_dot, 1},
    {SpvOpSDotAccSat, SL_IN_FUNCTION, "I:aa=.", integer_dot, 2},
    {SpvOpIAddCarry, SL_IN_FUNCTION, "a:i1", extended, LLVMAdd},
    {SpvOpISubBorrow, SL_IN_FUNCTION, "a:i1", extended, LLVMSub},
    {SpvOpUMulExtended, SL_IN_FUNCTION, "a:i1", extended, LLVMMul},
    {SpvOpSMulExtended, SL_IN_FUNCTION, "a:i1", extended, LLVMMul},

    {SpvOpShiftLeftLogical, SL_PURE, "i:=i", shift, LLVMShl},
    {SpvOpShiftRightLogical, SL_PURE, "i:=i", shift, LLVMLShr},
    {SpvOpShiftRightArithmetic, SL_PURE, "i:=i", shift, LLVMAShr},
    {SpvOpBitwiseOr, SL_PURE, "n:==", binary, LLVMOr},
    {SpvOpBitwiseXor, SL_PURE, "n:==", binary, LLVMXor},
    {SpvOpBitwiseAnd, SL_PURE, "n:==", binary, LLVMAnd},
    {SpvOpNot, SL_PURE, "n:=", invert, 0},
    {SpvOpBitFieldInsert, SL_IN_FUNCTION, "i:==II", insert_field, 0},
    {SpvOpBitFieldSExtract, SL_IN_FUNCTION, "i:=II", extract_field, LLVMAShr},
    {SpvOpBitFieldUExtract, SL_IN_FUNCTION, "i:=II", extract_field, LLVMLShr},
    {SpvOpBitReverse, SL_IN_FUNCTION, "i:=", count_or_reverse, 0},
    {SpvOpBitCount, SL_IN_FUNCTION, "i:i", count_or_reverse, 0},

    {SpvOpAny, SL_IN_FUNCTION, "B:n", any_or_all, LLVMOr},
    {SpvOpAll, SL_IN_FUNCTION, "B:n", any_or_all, LLVMAnd},
    {SpvOpLogicalEqual, SL_PURE, "b:==", compare, LLVMIntEQ},
    {SpvOpLogicalNotEqual, SL_PURE, "b:==", binary, LLVMXor},
    {SpvOpLogicalOr, SL_PURE, "b:==", binary, LLVMOr},
    {SpvOpLogicalAnd, SL_PURE, "b:==", binary, LLVMAnd},
    {SpvOpLogicalNot, SL_PURE, "b:=", invert, 0},
    {SpvOpSelect, SL_PURE, "a:b==", choose, 0},

    {SpvOpIEqual, SL_PURE, "b:c1", compare, LLVMIntEQ},
    {SpvOpINotEqual, SL_PURE, "b:c1", compare, LLVMIntNE},
    {SpvOpUGreaterThan, SL_PURE, "b:c1", compare, LLVMIntUGT},
    {SpvOpSGreaterThan, SL_PURE, "b:c1", compare, LLVMIntSGT},
    {SpvOpUGreaterThanEqual, SL_PURE, "b:c1", compare, LLVMIntUGE},
    {SpvOpSGreaterThanEqual, SL_PURE, "b:c1", compare, LLVMIntSGE},
    {SpvOpULessThan, SL_PURE, "b:c1", compare, LLVMIntULT},
    {SpvOpSLessThan, SL_PURE, "b:c1", compare, LLVMIntSLT},
    {SpvOpULessThanEqual, SL_PURE, "b:c1", compare, LLVMIntULE},
    {SpvOpSLessThanEqual, SL_PURE, "b:c1", compare, LLVMIntSLE},
    {SpvOpPtrEqual, SL_PURE, "B:p1", compare, LLVMIntEQ},
    {SpvOpPtrNotEqual, SL_PURE, "B:p1", compare, LLVMIntNE},

    {SpvOpFOrdEqual, SL_PURE, "b:f1", compare_floats, LLVMRealOEQ},
    {SpvOpFUnordEqual, SL_PURE, "b:f1", compare_floats, LLVMRealUEQ},
    {SpvOpFOrdNotEqual, SL_PURE, "b:f1", compare_floats, LLVMRealONE},
    {SpvOpFUnordNotEqual, SL_PURE, "b:f1", compare_floats, LLVMRealUNE},
    {SpvOpFOrdLessThan, SL_PURE, "b:f1", compare_floats, LLVMRealOLT},
    {SpvOpFUnordLessThan, SL_PURE, "b:f1", compare_floats, LLVMRealULT},
    {SpvOpFOrdGreaterThan, SL_PURE, "b:f1", compare_floats, LLVMRealOGT},
    {SpvOpFUnordGreaterThan, SL_PURE, "b:f1", compare_floats, LLVMRealUGT},
    {SpvOpFOrdLessThanEqual, SL_PURE, "b:f1", compare_floats, LLVMRealOLE},
    {SpvOpFUnordLessThanEqual, SL_PURE, "b:f1", compare_floats, LLVMRealULE},
    {SpvOpFOrdGreaterThanEqual, SL_PURE, "b:f1", compare_floats, LLVMRealOGE},
    {SpvOpFUnordGreaterThanEqual, SL_PURE, "b:f1", compare_floats, LLVMRealUGE},
    {SpvOpLessOrGreater, SL_PURE, "b:f1", compare_floats, LLVMRealONE},
    {SpvOpOrdered, SL_PURE, "b:f1", compare_floats, LLVMRealORD},
    {SpvOpUnordered, SL_PURE, "b:f1", compare_floats, LLVMRealUNO},
    {SpvOpIsNan, SL_IN_FUNCTION, "b:f", classify, SL_CLASS_NAN},
    {SpvOpIsInf, SL_IN_FUNCTION, "b:f", classify, SL_CLASS_INFINITE},
    {SpvOpIsFinite, SL_IN_FUNCTION, "b:f", classify, SL_CLASS_FINITE},
    {SpvOpIsNormal, SL_IN_FUNCTION, "b:f", classify, SL_CLASS_NORMAL},
    {SpvOpSignBitSet, SL_IN_FUNCTION, "b:f", classify, 0},
    {0},
};
