/* A copy that the work-items of a group, or of a sub-group, share. */
#include "compiler/groups/groups.h"
#include "compiler/ir/build.h"
#include "compiler/program/operations.h"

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
