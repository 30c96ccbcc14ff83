/* Takes values apart, and the built-in functions that only pick among components or bits. */
#include "compiler/builtins/lower.h"

LLVMValueRef sl_get_component(sl_job *job, LLVMValueRef value, unsigned index) {
    if (!sl_is_vector(LLVMTypeOf(value)))
        return value;
    return LLVMBuildExtractElement(job->builder, value, sl_i32(job, index), "");
}

LLVMValueRef sl_set_component(sl_job *job, LLVMValueRef value, unsigned index, LLVMValueRef component) {
    if (!sl_is_vector(LLVMTypeOf(value)))
        return component;
    return LLVMBuildInsertElement(job->builder, value, component, sl_i32(job, index), "");
}

LLVMValueRef sl_real_constant(sl_job *job, LLVMTypeRef type, double value) {
    LLVMValueRef one = LLVMConstReal(sl_component_type(type), value);
    return sl_is_vector(type) ? sl_build_splat(job, one, sl_component_count(type)) : one;
}

LLVMValueRef sl_build_bits(sl_job *job, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!sl_real_bits(type))
        return value;
    return LLVMBuildBitCast(job->builder, value, sl_shaped_like(type, sl_int(job, sl_real_bits(type))), "");
}

LLVMValueRef sl_build_promotion(sl_job *job, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (sl_real_bits(type) != 16)
        return value;
    return LLVMBuildFPExt(job->builder, value, sl_shaped_like(type, LLVMFloatTypeInContext(job->context)), "");
}

/* LLVM knows this form as one permutation, where the vectors stay whole. */
static LLVMValueRef permute(const sl_builtin *call, LLVMValueRef source, LLVMValueRef indices) {
    LLVMValueRef result = LLVMGetPoison(call->type);
    for (unsigned i = 0; i < sl_component_count(call->type); i++) {
        LLVMValueRef index = sl_get_component(call->job, indices, i);
        result = sl_set_component(call->job, result, i, LLVMBuildExtractElement(call->job->builder, source, index, ""));
    }
    return result;
}

/* Serves shuffle2 too. Only the mask's low bits count. */
LLVMValueRef sl_build_shuffle(sl_builtin *call) {
    LLVMBuilderRef builder = call->job->builder;
    LLVMValueRef mask = call->args[call->count - 1];
    LLVMValueRef length = sl_constant(LLVMTypeOf(mask), sl_component_count(LLVMTypeOf(call->args[0])));
    LLVMValueRef indices = LLVMBuildURem(builder, mask, length, ""), first = permute(call, call->args[0], indices);
    if (call->count == 2)
        return first;
    LLVMValueRef takes_second = LLVMBuildIsNotNull(builder, LLVMBuildAnd(builder, mask, length, ""), "");
    return LLVMBuildSelect(builder, takes_second, permute(call, call->args[1], indices), first, "");
}

/* A vector's mask speaks through its sign bits, and a scalar's by not being zero. */
LLVMValueRef sl_build_select(sl_builtin *call) {
    LLVMBuilderRef builder = call->job->builder;
    LLVMValueRef mask = call->args[2];
    LLVMIntPredicate test = sl_is_vector(call->type) ? LLVMIntSLT : LLVMIntNE;
    LLVMValueRef second = LLVMBuildICmp(builder, test, mask, LLVMConstNull(LLVMTypeOf(mask)), "");
    return LLVMBuildSelect(builder, second, call->args[1], call->args[0], "");
}

LLVMValueRef sl_build_bitselect(sl_builtin *call) {
    sl_job *job = call->job;
    LLVMValueRef first = sl_build_bits(job, call->args[0]);
    LLVMValueRef differing = LLVMBuildXor(job->builder, first, sl_build_bits(job, call->args[1]), "");
    LLVMValueRef flips = LLVMBuildAnd(job->builder, differing, sl_build_bits(job, call->args[2]), "");
    return LLVMBuildBitCast(job->builder, LLVMBuildXor(job->builder, first, flips, ""), call->type, "");
}

LLVMValueRef sl_build_real_dot(sl_job *job, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef sum = LLVMBuildFMul(job->builder, sl_get_component(job, a, 0), sl_get_component(job, b, 0), "");
    for (unsigned i = 1; i < sl_component_count(LLVMTypeOf(a)); i++)
        sum = SL_CALL(job, "llvm.fmuladd", sl_get_component(job, a, i), sl_get_component(job, b, i), sum);
    return sum;
}
