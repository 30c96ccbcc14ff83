/* Bit fields, and dot products of small integers. */
#include "compiler/builtins/lower.h"

/* Brings a scalar to the width of `type`, and into each of its components. */
static LLVMValueRef spread(sl_job *job, LLVMValueRef scalar, LLVMTypeRef type) {
    scalar = LLVMBuildIntCast2(job->builder, scalar, sl_component_type(type), false, "");
    return sl_is_vector(type) ? sl_build_splat(job, scalar, sl_component_count(type)) : scalar;
}

LLVMValueRef sl_build_shift(sl_job *job, LLVMOpcode opcode, LLVMValueRef value, LLVMValueRef count) {
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned bits = sl_integer_bits(type);
    bool masks = sl_is_power_of_two(bits);
    count = sl_is_vector(LLVMTypeOf(count)) ? LLVMBuildIntCast2(job->builder, count, type, false, "")
                                            : spread(job, count, type);
    count = LLVMBuildBinOp(job->builder, masks ? LLVMAnd : LLVMURem, count, sl_constant(type, bits - masks), "");
    return LLVMBuildBinOp(job->builder, opcode, value, count, "");
}

/* The number of bits that a field leaves over. */
static LLVMValueRef spare_bits(sl_job *job, LLVMTypeRef type, LLVMValueRef count) {
    return LLVMBuildSub(job->builder, sl_constant(type, sl_integer_bits(type)), spread(job, count, type), "");
}

static LLVMValueRef zero_if_empty(sl_job *job, LLVMValueRef count, LLVMValueRef value) {
    return LLVMBuildSelect(job->builder, LLVMBuildIsNull(job->builder, count, ""), LLVMConstNull(LLVMTypeOf(value)),
                           value, "");
}

LLVMValueRef sl_build_extract_field(sl_job *job, LLVMValueRef base, sl_field field, LLVMOpcode shift) {
    LLVMValueRef spare = spare_bits(job, LLVMTypeOf(base), field.count);
    LLVMValueRef above = LLVMBuildSub(job->builder, spare, spread(job, field.offset, LLVMTypeOf(base)), "");
    LLVMValueRef at_top = sl_build_shift(job, LLVMShl, base, above);
    return zero_if_empty(job, field.count, sl_build_shift(job, shift, at_top, spare));
}

LLVMValueRef sl_build_insert_field(sl_job *job, LLVMValueRef base, LLVMValueRef insert, sl_field field) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef type = LLVMTypeOf(base);
    LLVMValueRef ones = sl_build_shift(job, LLVMLShr, LLVMConstAllOnes(type), spare_bits(job, type, field.count));
    LLVMValueRef mask = zero_if_empty(job, field.count, sl_build_shift(job, LLVMShl, ones, field.offset));
    LLVMValueRef moved = LLVMBuildAnd(builder, sl_build_shift(job, LLVMShl, insert, field.offset), mask, "");
    return LLVMBuildOr(builder, LLVMBuildAnd(builder, base, LLVMBuildNot(builder, mask, ""), ""), moved, "");
}

/* Null unless the value is a vector of integers, or four bytes packed into 32 bits. */
static LLVMValueRef as_factors(sl_job *job, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (type == sl_int(job, 32))
        return LLVMBuildBitCast(job->builder, value, LLVMVectorType(sl_int(job, 8), 4), "");
    return sl_is_vector(type) && sl_integer_bits(type) ? value : NULL;
}

sl_status sl_build_integer_dot(sl_job *job, const sl_integer_dot *dot, LLVMTypeRef type, LLVMValueRef *out) {
    LLVMValueRef sides[] = {as_factors(job, dot->args[0]), as_factors(job, dot->args[1])};
    if (!sides[0] || LLVMTypeOf(dot->args[0]) != LLVMTypeOf(dot->args[1]) || sl_is_vector(type) ||
        sl_integer_bits(type) < sl_integer_bits(LLVMTypeOf(sides[0])) ||
        (dot->accumulates && LLVMTypeOf(dot->args[2]) != type))
        return sl_fail(SL_BUILD_FAILED, "a dot product of integers does not take these types");
    LLVMTypeRef wide = sl_shaped_like(LLVMTypeOf(sides[0]), type);
    for (int side = 0; side < 2; side++)
        sides[side] = LLVMBuildIntCast2(job->builder, sides[side], wide, dot->is_signed[side], "");
    LLVMValueRef products = LLVMBuildMul(job->builder, sides[0], sides[1], "");
    *out = sl_get_component(job, products, 0);
    for (unsigned i = 1; i < sl_component_count(wide); i++)
        *out = LLVMBuildAdd(job->builder, *out, sl_get_component(job, products, i), "");
    if (dot->accumulates)
        *out = SL_CALL(job, dot->is_signed[0] || dot->is_signed[1] ? "llvm.sadd.sat" : "llvm.uadd.sat", *out,
                       dot->args[2]);
    return SL_OK;
}
