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

/* Serves shuffle2 too. Only the mask's low bits count. */
LLVMValueRef sl_build_shuffle(sl_builtin *call) {
    sl_job *job = call->job;
    LLVMValueRef length = sl_i32(job, sl_component_count(LLVMTypeOf(call->args[0])));
    LLVMValueRef result = LLVMGetPoison(call->type);
    for (unsigned i = 0; i < sl_component_count(call->type); i++) {
        LLVMValueRef mask = sl_get_component(job, call->args[call->count - 1], i);
        mask = LLVMBuildIntCast2(job->builder, mask, sl_int(job, 32), false, "");
        LLVMValueRef index = LLVMBuildURem(job->builder, mask, length, "");
        LLVMValueRef picked = LLVMBuildExtractElement(job->builder, call->args[0], index, "");
        if (call->count == 3) {
            LLVMValueRef second = LLVMBuildIsNotNull(job->builder, LLVMBuildAnd(job->builder, mask, length, ""), "");
            LLVMValueRef other = LLVMBuildExtractElement(job->builder, call->args[1], index, "");
            picked = LLVMBuildSelect(job->builder, second, other, picked, "");
        }
        result = sl_set_component(job, result, i, picked);
    }
    return result;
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
