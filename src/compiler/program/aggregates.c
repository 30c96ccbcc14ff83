/* Vectors, arrays and structs that are made from their parts. */
#include "compiler/ir/build.h"
#include "compiler/program/operations.h"

/* The builder would fold each insertion into a constant by copying all of it, which a vector alone can afford. */
LLVMValueRef sl_build_blank(sl_job *job, LLVMTypeRef type) {
    LLVMValueRef blank = LLVMGetPoison(type);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? blank : LLVMBuildFreeze(job->builder, blank, "");
}

LLVMValueRef sl_build_flagged_value(sl_job *job, LLVMValueRef value, LLVMValueRef flag) {
    LLVMTypeRef type =
        LLVMStructTypeInContext(job->context, (LLVMTypeRef[]){LLVMTypeOf(value), LLVMTypeOf(flag)}, 2, false);
    LLVMValueRef half = LLVMBuildInsertValue(job->builder, LLVMGetPoison(type), value, 0, "");
    return LLVMBuildInsertValue(job->builder, half, flag, 1, "");
}
