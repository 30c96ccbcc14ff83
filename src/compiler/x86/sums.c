/* Atomic additions in job->deferrals go to a copy of their object, which is the thread's own and
 * starts as zeros. It is added to the object when the thread has run its tiles. Needs: the entry, with all inlined. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/x86/x86.h"

/* An addition that runs past the object lands in one spare element, which is dropped. */
static uint64_t copy_bytes(const sl_deferred_sums *sums) {
    return sums->bytes + SL_MAX_ALIGNMENT - sums->bytes % SL_MAX_ALIGNMENT;
}

uint64_t sl_deferred_bytes(const sl_job *job) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < job->deferrals.count; i++)
        bytes += copy_bytes(&job->deferrals.items[i]);
    return bytes;
}

static void add_to_copy(sl_job *job, const sl_deferred_sums *sums, LLVMValueRef update, LLVMValueRef object,
                        LLVMValueRef copy) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef number = sl_int(job, 64);
    sl_before(job, update);
    LLVMValueRef offset = LLVMBuildSub(b, LLVMBuildPtrToInt(b, LLVMGetOperand(update, 0), number, ""),
                                       LLVMBuildPtrToInt(b, object, number, ""), "");
    LLVMValueRef place = sl_build_offset(job, copy, SL_CALL(job, "llvm.umin", offset, sl_i64(job, sums->bytes)));
    LLVMOpcode opcode = LLVMGetAtomicRMWBinOp(update) == LLVMAtomicRMWBinOpAdd ? LLVMAdd : LLVMSub;
    LLVMValueRef old = LLVMBuildLoad2(b, sums->type, place, "");
    LLVMBuildStore(b, LLVMBuildBinOp(b, opcode, old, LLVMGetOperand(update, 1), ""), place);
    sl_replace(update, old);
}

static void add_copy_to_object(sl_job *job, const sl_deferred_sums *sums, LLVMValueRef object, LLVMValueRef copy) {
    LLVMBuilderRef b = job->builder;
    sl_counted_loop loop = sl_begin_loop(job, sl_i64(job, 0), sl_i64(job, sums->bytes), sl_size_of(job, sums->type));
    LLVMBasicBlockRef next = sl_new_block(job, "next_sum"), add = sl_new_block(job, "add_sum");
    LLVMValueRef sum = LLVMBuildLoad2(b, sums->type, sl_build_offset(job, copy, loop.counter), "");
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, sum, ""), next, add);
    LLVMPositionBuilderAtEnd(b, add);
    LLVMBuildAtomicRMW(b, LLVMAtomicRMWBinOpAdd, sl_build_offset(job, object, loop.counter), sum,
                       LLVMAtomicOrderingMonotonic, false);
    LLVMBuildBr(b, next);
    LLVMPositionBuilderAtEnd(b, next);
    sl_end_loop(job, loop);
}

static void defer(sl_job *job, const sl_deferred_sums *sums, uint64_t scratch_offset) {
    LLVMBuilderRef b = job->builder;
    sl_values insts = sl_instructions(job, job->kernel);
    sl_before(job, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(job->kernel)));
    LLVMValueRef field = sl_build_offset(job, LLVMGetParam(job->kernel, SL_ENTRY_LAUNCH), sl_i64(job, sums->field));
    LLVMValueRef object = LLVMBuildLoad2(b, sl_pointer(job, SL_SPACE_GLOBAL), field, "");
    LLVMValueRef copy = sl_build_offset(job, LLVMGetParam(job->kernel, SL_ENTRY_SCRATCH), sl_i64(job, scratch_offset));
    LLVMSetAlignment(object, 1);
    LLVMBuildMemSet(b, copy, LLVMConstNull(sl_int(job, 8)), sl_i64(job, copy_bytes(sums)), SL_MAX_ALIGNMENT);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        if (sl_opcode(inst) == LLVMAtomicRMW && LLVMGetMetadata(inst, sums->mark)) {
            add_to_copy(job, sums, inst, object, copy);
        } else if (sl_opcode(inst) == LLVMRet) {
            LLVMPositionBuilderAtEnd(b, LLVMGetInstructionParent(inst));
            sl_replace(inst, NULL);
            add_copy_to_object(job, sums, object, copy);
            LLVMBuildRetVoid(b);
        }
    }
}

void sl_defer_sums(sl_job *job, uint64_t scratch_offset) {
    for (uint32_t i = 0; i < job->deferrals.count; i++) {
        defer(job, &job->deferrals.items[i], scratch_offset);
        scratch_offset += copy_bytes(&job->deferrals.items[i]);
    }
}
