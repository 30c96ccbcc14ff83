/* x86 has no vector division of integers, so lanes divide as reals. That cannot trap either. */
#include "compiler/gang/emit.h"

static bool is_signed(const sl_value *value) {
    return value->opcode == LLVMSDiv || value->opcode == LLVMSRem;
}

/* LLVM multiplies by the inverse of a constant, but for 64 bits it does that lane by lane. */
bool sl_divides_as_reals(const sl_graph *graph, const sl_value *value) {
    LLVMValueRef divisor = value->operands[1]->ref;
    if (value->shape.lanes != SL_VARYING || value->bits == 1)
        return false;
    if (value->bits <= 32)
        return value->operands[1]->opcode;
    return value->bits == 64 && graph->job->request->target.isa == SL_ISA_AVX512 &&
           !(LLVMIsAConstantInt(divisor) && sl_is_power_of_two(LLVMConstIntGetZExtValue(divisor)));
}

/* A float's quotient is close enough to truncate for 16 bits, and a double's for 32. */
static LLVMValueRef short_quotient(sl_emitter *e, const sl_value *value, LLVMValueRef a, LLVMValueRef b) {
    LLVMContextRef context = e->job->context;
    LLVMTypeRef real =
        sl_wide_type(e, value->bits <= 16 ? LLVMFloatTypeInContext(context) : LLVMDoubleTypeInContext(context));
    LLVMOpcode there = is_signed(value) ? LLVMSIToFP : LLVMUIToFP, back = is_signed(value) ? LLVMFPToSI : LLVMFPToUI;
    LLVMValueRef ratio = LLVMBuildFDiv(e->builder, LLVMBuildCast(e->builder, there, a, real, ""),
                                       LLVMBuildCast(e->builder, there, b, real, ""), "");
    return LLVMBuildFreeze(e->builder, LLVMBuildCast(e->builder, back, ratio, LLVMTypeOf(a), ""), "");
}

/* The inverse is too small by more than four roundings can make up for, so no estimate is too large. The first leaves
 * less than b + 2^15, and the second less than 2 b. */
static LLVMValueRef unsigned_long_quotient(sl_emitter *e, LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = e->builder;
    LLVMTypeRef type = LLVMTypeOf(a), real = LLVMDoubleTypeInContext(e->job->context), reals = sl_wide_type(e, real);
    LLVMValueRef nearly_one = sl_build_splat(e->job, LLVMConstReal(real, 1 - 0x1p-50), e->lanes);
    LLVMValueRef inverse = LLVMBuildFDiv(builder, nearly_one, LLVMBuildUIToFP(builder, b, reals, ""), "");
    LLVMValueRef quotient = LLVMConstNull(type);
    for (int round = 0; round < 2; round++) {
        LLVMValueRef part = LLVMBuildFMul(builder, LLVMBuildUIToFP(builder, a, reals, ""), inverse, "");
        part = LLVMBuildFreeze(builder, LLVMBuildFPToUI(builder, part, type, ""), "");
        a = LLVMBuildSub(builder, a, LLVMBuildMul(builder, part, b, ""), "");
        quotient = LLVMBuildAdd(builder, quotient, part, "");
    }
    LLVMValueRef one_more = LLVMBuildICmp(builder, LLVMIntUGE, a, b, "");
    return LLVMBuildAdd(builder, quotient, LLVMBuildZExt(builder, one_more, type, ""), "");
}

static LLVMValueRef signed_long_quotient(sl_emitter *e, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef wraps = LLVMConstNull(sl_int(e->job, 1));
    LLVMValueRef size =
        unsigned_long_quotient(e, SL_CALL(e->job, "llvm.abs", a, wraps), SL_CALL(e->job, "llvm.abs", b, wraps));
    LLVMValueRef is_negative =
        LLVMBuildICmp(e->builder, LLVMIntSLT, LLVMBuildXor(e->builder, a, b, ""), LLVMConstNull(LLVMTypeOf(a)), "");
    return LLVMBuildSelect(e->builder, is_negative, LLVMBuildNeg(e->builder, size, ""), size, "");
}

LLVMValueRef sl_divide_as_reals(sl_emitter *e, const sl_value *value, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef quotient = value->bits <= 32
                                ? short_quotient(e, value, a, b)
                                : (is_signed(value) ? signed_long_quotient : unsigned_long_quotient)(e, a, b);
    if (value->opcode == LLVMSDiv || value->opcode == LLVMUDiv)
        return quotient;
    return LLVMBuildSub(e->builder, a, LLVMBuildMul(e->builder, quotient, b, ""), "");
}
