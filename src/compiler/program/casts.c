/* Casts between address spaces, and questions about where a generic pointer points. */
#include "compiler/ir/build.h"
#include "compiler/program/operations.h"

LLVMValueRef sl_build_pointer_cast(sl_job *job, LLVMValueRef pointer, LLVMTypeRef to) {
    if (LLVMTypeOf(pointer) == to)
        return pointer;
    if (LLVMIsNull(pointer))
        return LLVMConstNull(to);
    /* NVPTX casts only to and from the generic space. */
    LLVMValueRef generic = LLVMBuildPointerCast(job->builder, pointer, sl_pointer(job, SL_SPACE_GENERIC), "");
    return LLVMBuildPointerCast(job->builder, generic, to, "");
}

LLVMValueRef sl_build_space_choice(sl_job *job, LLVMValueRef pointer, LLVMValueRef local, LLVMValueRef global) {
    LLVMValueRef is_private = sl_build_op(job, SL_OP_IS_PRIVATE, &pointer);
    LLVMValueRef other = LLVMBuildSelect(job->builder, is_private, LLVMConstNull(LLVMTypeOf(global)), global, "");
    return LLVMBuildSelect(job->builder, sl_build_op(job, SL_OP_IS_LOCAL, &pointer), local, other, "");
}

LLVMValueRef sl_build_checked_cast(sl_job *job, LLVMValueRef pointer, unsigned space) {
    LLVMValueRef null = LLVMConstNull(sl_pointer(job, space));
    LLVMValueRef cast = sl_build_pointer_cast(job, pointer, LLVMTypeOf(null));
    if (space == SL_SPACE_GLOBAL)
        return sl_build_space_choice(job, pointer, null, cast);
    LLVMValueRef fits = sl_build_op(job, space == SL_SPACE_LOCAL ? SL_OP_IS_LOCAL : SL_OP_IS_PRIVATE, &pointer);
    return LLVMBuildSelect(job->builder, fits, cast, null, "");
}
