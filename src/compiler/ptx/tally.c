/* What only a warp knows of a counting variant's work: which of its threads run together, and where they reach. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/pointer.h"
#include "compiler/passes/count.h"
#include "compiler/ptx/lower.h"

enum {
    LINE_SHIFT = 7,
    /* A warp gathers if it touches more lines of 128 bytes than this, or than twice what wider elements need. */
    MOST_LINES = 8,
};

static LLVMValueRef call_nvvm(sl_job *job, const char *name, LLVMValueRef *args) {
    return sl_build_intrinsic(job, sl_arena_printf(job->arena, "llvm.nvvm.%s", name), NULL, 0, args);
}

static LLVMValueRef is_first_of(sl_job *job, LLVMValueRef lanes) {
    LLVMValueRef before = call_nvvm(job, "read.ptx.sreg.lanemask.lt", NULL);
    return LLVMBuildIsNull(job->builder, LLVMBuildAnd(job->builder, lanes, before, ""), "");
}

static LLVMValueRef lanes_with_same(sl_job *job, LLVMValueRef active, LLVMValueRef value) {
    return call_nvvm(job, "match.any.sync.i64", (LLVMValueRef[]){active, value});
}

static void tally_if(sl_job *job, LLVMValueRef condition, unsigned counter, LLVMValueRef amount) {
    sl_build_tally(job, counter, LLVMBuildSelect(job->builder, condition, amount, sl_i64(job, 0), ""));
}

static void tally_all_lanes(sl_job *job, LLVMValueRef instructions) {
    tally_if(job, is_first_of(job, call_nvvm(job, "activemask", NULL)), SL_COUNTER_ALL_LANES,
             LLVMBuildMul(job->builder, instructions, sl_i64(job, SL_GPU_SUB_GROUP), ""));
}

static void tally_gather(sl_job *job, LLVMValueRef access) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = sl_accessed_type(access);
    uint64_t components = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
    LLVMValueRef pointer = sl_accessed_pointer(access);
    LLVMValueRef amount = sl_build_if_global(job, pointer, sl_i64(job, components));
    if (LLVMIsNull(amount))
        return;
    LLVMValueRef active = call_nvvm(job, "activemask", NULL);
    LLVMValueRef line =
        LLVMBuildLShr(b, LLVMBuildPtrToInt(b, pointer, sl_int(job, 64), ""), sl_i64(job, LINE_SHIFT), "");
    LLVMValueRef firsts = call_nvvm(job, "vote.ballot.sync",
                                    (LLVMValueRef[]){active, is_first_of(job, lanes_with_same(job, active, line))});
    LLVMValueRef most = sl_i32(job, SL_MAX(MOST_LINES, sl_size_of(job, type) / 2));
    tally_if(job, LLVMBuildICmp(b, LLVMIntUGT, SL_CALL(job, "llvm.ctpop", firsts), most, ""),
             LLVMIsALoadInst(access) ? SL_COUNTER_GATHERS : SL_COUNTER_SCATTERS, amount);
}

void sl_ptx_tally_warps(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        sl_before(job, inst);
        if (sl_op_of(inst) == SL_OP_TALLY && sl_tallied_counter(inst) == SL_COUNTER_ACTIVE_LANES)
            tally_all_lanes(job, LLVMGetOperand(inst, 0));
        else if (sl_accessed_pointer(inst) && !LLVMIsAtomic(inst))
            tally_gather(job, inst);
    }
}

/* Threads mostly have the same sum, and then one of them adds for all. */
void sl_ptx_add_sum(sl_job *job, LLVMValueRef address, LLVMValueRef sum) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef peers = lanes_with_same(job, call_nvvm(job, "activemask", NULL), sum);
    LLVMBasicBlockRef done = sl_new_block(job, "added"), add = sl_new_block(job, "add");
    LLVMBuildCondBr(b, LLVMBuildAnd(b, is_first_of(job, peers), LLVMBuildIsNotNull(b, sum, ""), ""), add, done);
    LLVMPositionBuilderAtEnd(b, add);
    LLVMValueRef row =
        LLVMBuildURem(b, call_nvvm(job, "read.ptx.sreg.ctaid.x", NULL), sl_i32(job, SL_COUNTER_ROWS), "");
    LLVMValueRef offset = LLVMBuildMul(b, row, sl_i32(job, SL_COUNTER_ROW_WORDS * sizeof(uint64_t)), "");
    LLVMValueRef times = LLVMBuildZExt(b, SL_CALL(job, "llvm.ctpop", peers), sl_int(job, 64), "");
    sl_add_atomically(job, sl_build_offset(job, address, offset), LLVMBuildMul(b, sum, times, ""));
    LLVMBuildBr(b, done);
    LLVMPositionBuilderAtEnd(b, done);
}
