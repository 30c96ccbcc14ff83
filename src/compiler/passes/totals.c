/* totals: turns each tally into an addition to a variable, and hands the sums to the launch's sl_counter_block
 * where the code returns. Needs: everything inlined, and mem2reg afterwards. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/passes/count.h"

#include <string.h>

/* Null for a counter that nothing adds to. */
typedef struct {
    LLVMValueRef now[SL_KERNEL_COUNTERS], saved[SL_KERNEL_COUNTERS];
} sl_sums;

static LLVMValueRef read_sum(sl_job *job, LLVMValueRef slot) {
    return LLVMBuildLoad2(job->builder, sl_int(job, 64), slot, "");
}

static void make_sums(sl_job *job, sl_values insts, sl_sums *sums) {
    sl_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->kernel)));
    for (uint32_t i = 0; i < insts.count; i++) {
        unsigned counter = sl_op_of(insts.items[i]) == SL_OP_TALLY ? sl_tallied_counter(insts.items[i]) : SL_TALLY_SAVE;
        if (counter >= SL_KERNEL_COUNTERS || sums->now[counter])
            continue;
        sums->now[counter] = LLVMBuildAlloca(job->builder, sl_int(job, 64), "sum");
        sums->saved[counter] = LLVMBuildAlloca(job->builder, sl_int(job, 64), "saved");
        LLVMBuildStore(job->builder, sl_i64(job, 0), sums->now[counter]);
    }
}

static void copy_sums(sl_job *job, const LLVMValueRef *to, const LLVMValueRef *from) {
    for (unsigned counter = 0; counter < SL_KERNEL_COUNTERS; counter++)
        if (from[counter])
            LLVMBuildStore(job->builder, read_sum(job, from[counter]), to[counter]);
}

static void lower_tally(sl_job *job, LLVMValueRef call, const sl_sums *sums) {
    unsigned counter = sl_tallied_counter(call);
    if (counter == SL_TALLY_SAVE)
        copy_sums(job, sums->saved, sums->now);
    else if (counter == SL_TALLY_RESTORE)
        copy_sums(job, sums->now, sums->saved);
    else
        LLVMBuildStore(job->builder,
                       LLVMBuildAdd(job->builder, read_sum(job, sums->now[counter]), LLVMGetOperand(call, 0), ""),
                       sums->now[counter]);
}

void sl_add_atomically(sl_job *job, LLVMValueRef address, LLVMValueRef sum) {
    LLVMBuildAtomicRMWSyncScope(job->builder, LLVMAtomicRMWBinOpAdd, address, sum, LLVMAtomicOrderingMonotonic,
                                LLVMGetSyncScopeID(job->context, "device", strlen("device")));
}

void sl_total_tallies(sl_job *job, void (*add)(sl_job *job, LLVMValueRef address, LLVMValueRef sum)) {
    sl_values insts = sl_instructions(job, job->kernel);
    sl_sums sums = {0};
    make_sums(job, insts, &sums);
    LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(job->context, job->kernel, "totals");
    for (uint32_t i = 0; i < insts.count; i++) {
        sl_before(job, insts.items[i]);
        if (sl_op_of(insts.items[i]) == SL_OP_TALLY)
            lower_tally(job, insts.items[i], &sums);
        else if (LLVMIsAReturnInst(insts.items[i]))
            LLVMBuildBr(job->builder, end);
        else
            continue;
        sl_replace(insts.items[i], NULL);
    }
    LLVMPositionBuilderAtEnd(job->builder, end);
    LLVMValueRef field =
        sl_build_offset(job, LLVMGetParam(job->kernel, 0), sl_i64(job, offsetof(sl_launch_header, counters)));
    LLVMValueRef row = LLVMBuildLoad2(job->builder, sl_pointer(job, SL_SPACE_GLOBAL), field, "counters");
    for (unsigned counter = 0; counter < SL_KERNEL_COUNTERS; counter++)
        if (sums.now[counter])
            add(job, sl_build_offset(job, row, sl_i64(job, counter * sizeof(uint64_t))),
                read_sum(job, sums.now[counter]));
    LLVMBuildRetVoid(job->builder);
}
