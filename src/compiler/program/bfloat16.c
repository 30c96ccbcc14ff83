/* A bfloat16 is the upper half of a float. */
#include "compiler/program/import.h"

#include <stdlib.h>
#include <string.h>

LLVMValueRef sl_build_from_bfloat16(sl_job *job, LLVMValueRef value) {
    LLVMTypeRef words = sl_shaped_like(LLVMTypeOf(value), sl_int(job, 32));
    LLVMValueRef bits = LLVMBuildZExt(job->builder, value, words, "");
    bits = LLVMBuildShl(job->builder, bits, sl_constant(words, 16), "");
    return LLVMBuildBitCast(job->builder, bits, sl_shaped_like(words, LLVMFloatTypeInContext(job->context)), "");
}

/* Rounds to the nearest even value. A NaN is made quiet instead, lest it round to infinity. */
LLVMValueRef sl_build_to_bfloat16(sl_job *job, LLVMValueRef value) {
    enum { JUST_UNDER_HALF = 0x7fff, QUIET = 0x400000 };
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef words = sl_shaped_like(LLVMTypeOf(value), sl_int(job, 32));
    LLVMValueRef bits = LLVMBuildBitCast(builder, value, words, "");
    LLVMValueRef odd =
        LLVMBuildAnd(builder, LLVMBuildLShr(builder, bits, sl_constant(words, 16), ""), sl_constant(words, 1), "");
    LLVMValueRef rounded =
        LLVMBuildAdd(builder, bits, LLVMBuildAdd(builder, odd, sl_constant(words, JUST_UNDER_HALF), ""), "");
    bits = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, value, value, ""),
                           LLVMBuildOr(builder, bits, sl_constant(words, QUIET), ""), rounded, "");
    return LLVMBuildTrunc(builder, LLVMBuildLShr(builder, bits, sl_constant(words, 16), ""),
                          sl_shaped_like(words, sl_int(job, 16)), "");
}

enum { WIDENS, NARROWS };

static LLVMValueRef element_at(sl_job *job, LLVMTypeRef type, LLVMValueRef array, uint64_t index) {
    return sl_build_offset(job, array, sl_i64(job, index * sl_size_of(job, type)));
}

/* DPC++ passes a number by reference and takes the result, or passes two arrays whose length ends the name. */
static sl_status convert(sl_import_call *call) {
    sl_job *job = call->job;
    const char *length = strstr(call->name, "Vec");
    if (call->count != (length ? 2 : 1) || !sl_is_kind(call->args[0], LLVMPointerTypeKind) ||
        !sl_is_kind(call->args[call->count - 1], LLVMPointerTypeKind))
        return sl_wrong_import_type();
    LLVMTypeRef from = call->variant == NARROWS ? LLVMFloatTypeInContext(job->context) : sl_int(job, 16);
    for (uint64_t i = 0; i < (length ? strtoul(length + strlen("Vec"), NULL, 10) : 1); i++) {
        LLVMValueRef value = LLVMBuildLoad2(job->builder, from, element_at(job, from, call->args[0], i), "");
        value = (call->variant == NARROWS ? sl_build_to_bfloat16 : sl_build_from_bfloat16)(job, value);
        if (length)
            LLVMBuildStore(job->builder, value, element_at(job, LLVMTypeOf(value), call->args[1], i));
        else
            call->result = value;
    }
    return SL_OK;
}

const sl_import sl_bfloat16_imports[] = {
    {"__devicelib_ConvertFToBF16INTEL?(Vec@([1-48]|16))", convert, NARROWS},
    {"__devicelib_ConvertBF16ToFINTEL?(Vec@([1-48]|16))", convert, WIDENS},
    {0},
};
