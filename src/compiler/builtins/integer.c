/* The integer built-in functions that are more than one intrinsic. */
#include "compiler/builtins/lower.h"

static LLVMValueRef larger(const sl_builtin *call, LLVMValueRef a, LLVMValueRef b) {
    return SL_CALL(call->job, call->is_signed ? "llvm.smax" : "llvm.umax", a, b);
}

static LLVMValueRef smaller(const sl_builtin *call, LLVMValueRef a, LLVMValueRef b) {
    return SL_CALL(call->job, call->is_signed ? "llvm.smin" : "llvm.umin", a, b);
}

/* An argument at twice its width. */
static LLVMValueRef widened(const sl_builtin *call, unsigned index) {
    LLVMTypeRef wide = sl_shaped_like(call->type, sl_int(call->job, 2 * sl_integer_bits(call->type)));
    return LLVMBuildIntCast2(call->job->builder, call->args[index], wide, call->is_signed, "");
}

static LLVMValueRef wide_product(const sl_builtin *call) {
    LLVMValueRef first = widened(call, 0);
    return LLVMBuildMul(call->job->builder, first, widened(call, 1), "");
}

/* Makes the mad form of a multiplication. */
static LLVMValueRef add_any_third(const sl_builtin *call, LLVMValueRef product) {
    return call->count == 3 ? LLVMBuildAdd(call->job->builder, product, call->args[2], "") : product;
}

/* Half of the bits in which the two arguments differ: a + b is 2 (a & b) + (a ^ b), and 2 (a | b) - (a ^ b). */
static LLVMValueRef half_difference(const sl_builtin *call) {
    LLVMValueRef differing = LLVMBuildXor(call->job->builder, call->args[0], call->args[1], "");
    return LLVMBuildBinOp(call->job->builder, call->is_signed ? LLVMAShr : LLVMLShr, differing,
                          sl_constant(call->type, 1), "");
}

LLVMValueRef sl_build_abs(sl_builtin *call) {
    if (!call->is_signed)
        return call->args[0];
    return SL_CALL(call->job, "llvm.abs", call->args[0], LLVMConstNull(sl_int(call->job, 1)));
}

LLVMValueRef sl_build_abs_diff(sl_builtin *call) {
    LLVMValueRef high = larger(call, call->args[0], call->args[1]);
    return LLVMBuildSub(call->job->builder, high, smaller(call, call->args[0], call->args[1]), "");
}

LLVMValueRef sl_build_hadd(sl_builtin *call) {
    LLVMValueRef common = LLVMBuildAnd(call->job->builder, call->args[0], call->args[1], "");
    return LLVMBuildAdd(call->job->builder, common, half_difference(call), "");
}

LLVMValueRef sl_build_rhadd(sl_builtin *call) {
    LLVMValueRef either = LLVMBuildOr(call->job->builder, call->args[0], call->args[1], "");
    return LLVMBuildSub(call->job->builder, either, half_difference(call), "");
}

LLVMValueRef sl_build_clamp(sl_builtin *call) {
    return smaller(call, larger(call, call->args[0], call->args[1]), call->args[2]);
}

LLVMValueRef sl_build_count_zeros(sl_builtin *call) {
    return SL_CALL(call->job, call->callee, call->args[0], LLVMConstNull(sl_int(call->job, 1)));
}

/* The result is ours to choose for operands beyond 24 bits, and a full multiplication is the fastest. */
LLVMValueRef sl_build_mul24(sl_builtin *call) {
    return add_any_third(call, LLVMBuildMul(call->job->builder, call->args[0], call->args[1], ""));
}

LLVMValueRef sl_build_mul_hi(sl_builtin *call) {
    LLVMValueRef product = wide_product(call);
    LLVMValueRef width = sl_constant(LLVMTypeOf(product), sl_integer_bits(call->type));
    LLVMValueRef high = LLVMBuildLShr(call->job->builder, product, width, "");
    return add_any_third(call, LLVMBuildTrunc(call->job->builder, high, call->type, ""));
}

LLVMValueRef sl_build_mad_sat(sl_builtin *call) {
    LLVMValueRef product = wide_product(call);
    LLVMValueRef sum = LLVMBuildAdd(call->job->builder, product, widened(call, 2), "");
    sl_conversion how = {.from_signed = call->is_signed, .to_signed = call->is_signed, .saturate = true};
    return sl_build_conversion(call->job, sum, call->type, how);
}

LLVMValueRef sl_build_rotate(sl_builtin *call) {
    return SL_CALL(call->job, "llvm.fshl", call->args[0], call->args[0], call->args[1]);
}

LLVMValueRef sl_build_upsample(sl_builtin *call) {
    LLVMBuilderRef builder = call->job->builder;
    LLVMValueRef high = LLVMBuildZExt(builder, call->args[0], call->type, "");
    high = LLVMBuildShl(builder, high, sl_constant(call->type, sl_integer_bits(call->type) / 2), "");
    return LLVMBuildOr(builder, high, LLVMBuildZExt(builder, call->args[1], call->type, ""), "");
}
