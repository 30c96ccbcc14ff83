/* Bit fields, dot products of integers, and arithmetic that tells of overflow. */
#include "compiler/program/import.h"

#include <string.h>

/* Whether `values` integers of the result's type come first, and then a field's offset and count. */
static bool takes_field(const sl_import_call *call, unsigned values) {
    bool fits = call->count == values + 2 && sl_integer_bits(call->type);
    for (unsigned i = 0; fits && i < call->count; i++)
        fits = LLVMTypeOf(call->args[i]) == (i < values ? call->type : sl_int(call->job, 32));
    return fits;
}

static sl_status extract_field(sl_import_call *call) {
    if (!takes_field(call, 1))
        return sl_wrong_import_type();
    LLVMValueRef *args = call->args;
    call->result = sl_build_extract_field(call->job, args[0], (sl_field){args[1], args[2]}, call->variant);
    return SL_OK;
}

static sl_status insert_field(sl_import_call *call) {
    if (!takes_field(call, 2))
        return sl_wrong_import_type();
    LLVMValueRef *args = call->args;
    call->result = sl_build_insert_field(call->job, args[0], args[1], (sl_field){args[2], args[3]});
    return SL_OK;
}

static sl_status reverse(sl_import_call *call) {
    if (call->count != 1 || !sl_integer_bits(LLVMTypeOf(call->args[0])))
        return sl_wrong_import_type();
    call->result = SL_CALL(call->job, "llvm.bitreverse", call->args[0]);
    return SL_OK;
}

static sl_status build_dot(sl_import_call *call, bool first_signed, bool second_signed) {
    sl_integer_dot dot = {call->args, {first_signed, second_signed}, strstr(call->name, "_acc_sat")};
    if (call->count != 2U + dot.accumulates)
        return sl_wrong_import_type();
    return sl_build_integer_dot(call->job, &dot, call->type, &call->result);
}

/* A second vector of the same type is mangled as a reference to the first. */
sl_status sl_build_vector_dot_import(sl_import_call *call) {
    bool same = strstr(call->parameters, "S_");
    return build_dot(call, !call->is_unsigned, same != call->is_unsigned);
}

static sl_status packed_dot(sl_import_call *call) {
    const char *signs = strstr(call->name, "packed_") + strlen("packed_");
    return build_dot(call, signs[0] == 's', signs[1] == 's');
}

/* Sums and differences are tested at their own width, which keeps 64-bit ones in vector registers. */
static LLVMValueRef sum_overflows(sl_job *job, LLVMOpcode opcode, bool is_signed, LLVMValueRef *args,
                                  LLVMValueRef sum) {
    LLVMBuilderRef builder = job->builder;
    LLVMIntPredicate turned =
        opcode == LLVMAdd ? (is_signed ? LLVMIntSLT : LLVMIntULT) : (is_signed ? LLVMIntSGT : LLVMIntUGT);
    LLVMValueRef went_back = LLVMBuildICmp(builder, turned, sum, args[0], "");
    if (!is_signed)
        return went_back;
    LLVMValueRef negative = LLVMBuildICmp(builder, LLVMIntSLT, args[1], LLVMConstNull(LLVMTypeOf(sum)), "");
    return LLVMBuildXor(builder, went_back, negative, "");
}

static LLVMValueRef product_overflows(sl_job *job, bool is_signed, LLVMValueRef *args, LLVMValueRef product) {
    LLVMTypeRef wide = sl_int(job, 2 * sl_integer_bits(LLVMTypeOf(product)));
    LLVMValueRef widened[] = {args[0], args[1], product};
    for (size_t i = 0; i < SL_COUNT(widened); i++)
        widened[i] = LLVMBuildIntCast2(job->builder, widened[i], wide, is_signed, "");
    LLVMValueRef exact = LLVMBuildMul(job->builder, widened[0], widened[1], "");
    return LLVMBuildICmp(job->builder, LLVMIntNE, exact, widened[2], "");
}

static sl_status with_overflow(sl_import_call *call) {
    sl_job *job = call->job;
    LLVMValueRef *args = call->args;
    if (call->count != 2 || !sl_is_kind(args[0], LLVMIntegerTypeKind) || LLVMTypeOf(args[0]) != LLVMTypeOf(args[1]))
        return sl_wrong_import_type();
    bool is_signed = call->name[strlen("llvm.")] == 's';
    LLVMValueRef value = LLVMBuildBinOp(job->builder, call->variant, args[0], args[1], "");
    LLVMValueRef overflows = call->variant == LLVMMul ? product_overflows(job, is_signed, args, value)
                                                      : sum_overflows(job, call->variant, is_signed, args, value);
    /* A struct of SPIR-V's holds a truth in a byte. */
    if (LLVMGetTypeKind(call->type) == LLVMStructTypeKind && LLVMCountStructElementTypes(call->type) == 2 &&
        LLVMStructGetTypeAtIndex(call->type, 1) == sl_int(job, 8))
        overflows = LLVMBuildZExt(job->builder, overflows, sl_int(job, 8), "");
    call->result = sl_build_flagged_value(job, value, overflows);
    return SL_OK;
}

const sl_import sl_integer_imports[] = {
    {"bitfield_extract_signed", extract_field, LLVMAShr},
    {"bitfield_extract_unsigned", extract_field, LLVMLShr},
    {"bitfield_insert", insert_field, 0},
    {"bit_reverse", reverse, 0},
    {"dot_acc_sat", sl_build_vector_dot_import, 0},
    {"dot?(_acc_sat)_4x8packed_[su][su]_?(u)int", packed_dot, 0},
    {"llvm.[su]add.with.overflow", with_overflow, LLVMAdd},
    {"llvm.[su]sub.with.overflow", with_overflow, LLVMSub},
    {"llvm.[su]mul.with.overflow", with_overflow, LLVMMul},
    {0},
};
