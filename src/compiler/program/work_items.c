/* Work-item functions that follow from the scalar form's own, address spaces, and copies by a whole group. */
#include "compiler/groups/groups.h"
#include "compiler/ir/build.h"
#include "compiler/program/operations.h"

LLVMValueRef sl_build_any_query(sl_job *job, sl_op op, LLVMValueRef dimension) {
    if (LLVMIsAConstantInt(dimension) && LLVMConstIntGetZExtValue(dimension) < 3)
        return sl_build_query(job, op, (unsigned)LLVMConstIntGetZExtValue(dimension));
    LLVMValueRef value = sl_i64(job, op >= SL_OP_GROUP_SIZE && op <= SL_OP_GLOBAL_SIZE);
    for (unsigned i = 0; i < 3 && !LLVMIsAConstantInt(dimension); i++) {
        LLVMValueRef asked =
            LLVMBuildICmp(job->builder, LLVMIntEQ, dimension, sl_constant(LLVMTypeOf(dimension), i), "");
        value = LLVMBuildSelect(job->builder, asked, sl_build_query(job, op, i), value, "");
    }
    return value;
}

/* The builder would fold each insertion into a constant by copying all of it, which a vector alone can afford. */
LLVMValueRef sl_build_blank(sl_job *job, LLVMTypeRef type) {
    LLVMValueRef blank = LLVMGetPoison(type);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? blank : LLVMBuildFreeze(job->builder, blank, "");
}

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

static LLVMValueRef element_at(sl_job *job, LLVMTypeRef element, LLVMValueRef base, LLVMValueRef index,
                               LLVMValueRef stride) {
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(base)) != SL_SPACE_LOCAL)
        index = LLVMBuildMul(job->builder, index, stride, "");
    return LLVMBuildGEP2(job->builder, element, base, &index, 1, "");
}

void sl_build_group_copy(sl_job *job, bool by_sub_group, LLVMTypeRef element, LLVMValueRef to, LLVMValueRef from,
                         LLVMValueRef count, LLVMValueRef stride) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef first = sl_build_local_linear_id(job);
    LLVMValueRef items = sl_i64(job, 1);
    for (unsigned i = 0; i < 3; i++)
        items = LLVMBuildMul(builder, items, sl_build_query(job, SL_OP_GROUP_SIZE, i), "");
    if (by_sub_group) {
        first = LLVMBuildZExt(builder, sl_build_sub_group_query(job, SL_SUB_GROUP_LANE), sl_int(job, 64), "");
        items = LLVMBuildZExt(builder, sl_build_sub_group_query(job, SL_SUB_GROUP_SIZE), sl_int(job, 64), "");
    }
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef loop = LLVMAppendBasicBlockInContext(job->context, LLVMGetBasicBlockParent(before), "");
    LLVMBasicBlockRef after = LLVMAppendBasicBlockInContext(job->context, LLVMGetBasicBlockParent(before), "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, first, count, ""), loop, after);

    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef index = LLVMBuildPhi(builder, sl_int(job, 64), "");
    LLVMValueRef value = LLVMBuildLoad2(builder, element, element_at(job, element, from, index, stride), "");
    LLVMValueRef store = LLVMBuildStore(builder, value, element_at(job, element, to, index, stride));
    if (!by_sub_group) {
        sl_mark(job, value, SL_GROUP_COPY_NOTE);
        sl_mark(job, store, SL_GROUP_COPY_NOTE);
    }
    LLVMValueRef next = LLVMBuildAdd(builder, index, items, "");
    LLVMAddIncoming(index, (LLVMValueRef[]){first, next}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, count, ""), loop, after);
    LLVMPositionBuilderAtEnd(builder, after);
}
