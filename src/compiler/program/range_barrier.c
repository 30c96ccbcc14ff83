/* A barrier across groups: one work-item of each counts its group in, and waits until the count is full. */
#include "compiler/ir/build.h"
#include "compiler/program/operations.h"

static const sl_memory_order device_wide = {SL_SCOPE_DEVICE, LLVMAtomicOrderingAcquireRelease};

/* The count never goes down, so it is full at the next multiple of `groups`. */
static sl_status wait_for_groups(sl_job *job, LLVMValueRef arrivals, LLVMValueRef groups, LLVMBasicBlockRef done) {
    LLVMTypeRef word = sl_int(job, 64);
    sl_atomic access = {LLVMAtomicRMW, LLVMAtomicRMWBinOpAdd, device_wide, word, arrivals, sl_i64(job, 1), NULL};
    LLVMValueRef before, now;
    SL_TRY(sl_build_atomic(job, &access, &before));
    LLVMValueRef start = LLVMBuildSub(job->builder, before, LLVMBuildURem(job->builder, before, groups, ""), "");
    LLVMValueRef full = LLVMBuildAdd(job->builder, start, groups, "");
    LLVMBasicBlockRef spin = sl_new_block(job, "");
    LLVMBuildBr(job->builder, spin);
    LLVMPositionBuilderAtEnd(job->builder, spin);
    access.opcode = LLVMLoad;
    SL_TRY(sl_build_atomic(job, &access, &now));
    LLVMBuildCondBr(job->builder, LLVMBuildICmp(job->builder, LLVMIntULT, now, full, ""), spin, done);
    return SL_OK;
}

sl_status sl_build_range_barrier(sl_job *job) {
    sl_build_barrier(job, SL_OP_BARRIER, device_wide, true);
    LLVMValueRef buffer = sl_build_op(job, SL_OP_PRINT_BUFFER, NULL);
    LLVMValueRef arrivals = sl_build_offset(job, buffer, sl_i64(job, offsetof(sl_print_buffer, arrivals)));
    LLVMValueRef groups =
        LLVMBuildLoad2(job->builder, sl_int(job, 64),
                       sl_build_offset(job, buffer, sl_i64(job, offsetof(sl_print_buffer, groups))), "");
    LLVMValueRef waits = LLVMBuildAnd(job->builder, LLVMBuildIsNull(job->builder, sl_build_local_linear_id(job), ""),
                                      LLVMBuildIsNotNull(job->builder, groups, ""), "");
    LLVMBasicBlockRef done = sl_new_block(job, ""), arrive = sl_new_block(job, "");
    LLVMBuildCondBr(job->builder, waits, arrive, done);
    LLVMPositionBuilderAtEnd(job->builder, arrive);
    SL_TRY(wait_for_groups(job, arrivals, groups, done));
    LLVMPositionBuilderAtEnd(job->builder, done);
    sl_build_barrier(job, SL_OP_BARRIER, device_wide, true);
    return SL_OK;
}
