/* A sub-group is a warp, or an aligned part of one. */
#include "compiler/ir/build.h"
#include "compiler/ptx/lower.h"

enum { WARP = 32 };

static uint32_t width_of(const sl_job *job) {
    return sl_sub_group_width(job->request->kernel, job->request->target);
}

/* The sub-group's first lane in its warp. */
static LLVMValueRef first_lane(sl_job *job) {
    LLVMValueRef lane = sl_build_intrinsic(job, "llvm.nvvm.read.ptx.sreg.laneid", NULL, 0, NULL);
    return LLVMBuildAnd(job->builder, lane, sl_i32(job, WARP - width_of(job)), "");
}

/* Lanes that have ended, or that the group does not have, are not waited for. */
static LLVMValueRef members(sl_job *job, bool all_take_part) {
    LLVMValueRef own =
        LLVMBuildShl(job->builder, sl_i32(job, UINT32_MAX >> (WARP - width_of(job))), first_lane(job), "");
    if (all_take_part)
        return own;
    return LLVMBuildAnd(job->builder, own, sl_build_intrinsic(job, "llvm.nvvm.activemask", NULL, 0, NULL), "");
}

LLVMValueRef sl_ptx_build_shuffle(sl_job *job, LLVMValueRef call) {
    LLVMValueRef segments = sl_i32(job, (WARP - width_of(job)) << 8 | (WARP - 1));
    LLVMValueRef args[] = {members(job, !LLVMIsNull(LLVMGetOperand(call, 2))), LLVMGetOperand(call, 0),
                           LLVMGetOperand(call, 1), segments};
    return sl_build_intrinsic(job, "llvm.nvvm.shfl.sync.idx.i32", NULL, 0, args);
}

LLVMValueRef sl_ptx_build_ballot(sl_job *job, LLVMValueRef call) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef args[] = {members(job, !LLVMIsNull(LLVMGetOperand(call, 1))), LLVMGetOperand(call, 0)};
    LLVMValueRef votes =
        LLVMBuildAnd(b, sl_build_intrinsic(job, "llvm.nvvm.vote.ballot.sync", NULL, 0, args), args[0], "");
    return LLVMBuildZExt(b, LLVMBuildLShr(b, votes, first_lane(job), ""), sl_int(job, 64), "");
}

LLVMValueRef sl_ptx_build_sub_group_barrier(sl_job *job, LLVMValueRef call) {
    (void)call;
    sl_build_intrinsic(job, "llvm.nvvm.bar.warp.sync", NULL, 0, (LLVMValueRef[]){members(job, true)});
    return NULL;
}
