/* Marks a hot kernel's simple loops for unrolling, which LLVM does only to the shortest. The loads of several rounds
 * are then under way together, and those of neighbouring elements become one. */
#include "compiler/ir/build.h"
#include "compiler/ir/cfg.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/pointer.h"
#include "compiler/ptx/lower.h"

#include <string.h>

enum {
    SECTOR_BYTES = 32, /* The least that the caches move. */
    FEWEST_ROUNDS = 4,
    LONGEST_BODY = 512, /* In instructions, once it is unrolled. */
};

static bool has_wish(const sl_job *job, const sl_loop *loop) {
    LLVMValueRef id =
        LLVMGetMetadata(LLVMGetBasicBlockTerminator(loop->header->ref), sl_metadata_kind(job, "llvm.loop"));
    for (unsigned i = 1; id && i < LLVMGetMDNodeNumOperands(id); i++) {
        LLVMValueRef option = LLVMGetOperand(id, i);
        LLVMValueRef first =
            LLVMIsAMDNode(option) && LLVMGetMDNodeNumOperands(option) ? LLVMGetOperand(option, 0) : NULL;
        const char *name = first && LLVMIsAMDString(first) ? LLVMGetMDString(first, &(unsigned){0}) : "";
        if (strstr(name, "unroll"))
            return true;
    }
    return false;
}

static bool is_one_block(const sl_loop *loop) {
    for (uint32_t i = 0; i < loop->header->preds.count; i++)
        if (loop->header->preds.items[i] == loop->header)
            return true;
    return false;
}

/* The two sides of the test that keeps a loop going, if one compares integers and the other does not. */
static bool find_two_tests(LLVMValueRef branch, LLVMValueRef *counted, LLVMValueRef *other) {
    LLVMValueRef both = LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMGetCondition(branch) : NULL;
    bool is_and =
        both && (sl_opcode(both) == LLVMAnd || (LLVMIsASelectInst(both) && LLVMIsNull(LLVMGetOperand(both, 2))));
    if (!is_and || LLVMGetSuccessor(branch, 0) != LLVMGetInstructionParent(branch))
        return false;
    unsigned side = sl_opcode(LLVMGetOperand(both, 1)) == LLVMICmp;
    *counted = LLVMGetOperand(both, side);
    *other = LLVMGetOperand(both, 1 - side);
    return sl_opcode(*counted) == LLVMICmp && LLVMIsAConstantInt(LLVMGetOperand(*counted, 1)) &&
           sl_opcode(*other) == LLVMFCmp;
}

/* A loop that runs until it converges, or for a fixed number of rounds, gets an exit for each. Once it is unrolled,
 * only one round in several has to count. */
static void split_exit(sl_job *job, LLVMBasicBlockRef body, LLVMValueRef counted, LLVMValueRef other) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(body);
    LLVMBasicBlockRef exit = LLVMGetSuccessor(branch, 1);
    LLVMBasicBlockRef head = sl_split_before(job, branch);
    sl_before(job, branch);
    LLVMSetCondition(branch, counted);
    LLVMPositionBuilderAtEnd(b, head);
    LLVMBuildCondBr(b, LLVMBuildFreeze(b, other, ""), body, exit);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(exit); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
        for (unsigned i = 0, count = LLVMCountIncoming(phi); i < count; i++)
            if (LLVMGetIncomingBlock(phi, i) == body)
                LLVMAddIncoming(phi, (LLVMValueRef[]){LLVMGetIncomingValue(phi, i)}, &head, 1);
}

/* With few threads, nothing but their own loads can fill the wait for memory, and registers are to spare. */
static unsigned count_for(const sl_job *job, const sl_loop *loop, unsigned least, bool is_sparse) {
    enum { SPARSE_FACTOR = 4 };
    uint64_t count = least, size = 0, factor = is_sparse ? SPARSE_FACTOR : 1;
    SL_EACH_INST (inst, loop->header->ref) {
        size++;
        if (sl_op_of(inst) == SL_OP_BARRIER || sl_is_exchange(sl_op_of(inst)))
            return 0;
        if (LLVMIsALoadInst(inst) && !LLVMIsAAllocaInst(sl_pointer_root(sl_accessed_pointer(inst)))) {
            uint64_t rounds = SECTOR_BYTES / SL_MAX(sl_size_of(job, LLVMTypeOf(inst)), 1);
            count = SL_MAX(count, SL_MAX(rounds, FEWEST_ROUNDS) * factor);
        }
    }
    while (count * size > LONGEST_BODY)
        count /= 2;
    return (unsigned)count;
}

sl_status sl_ptx_unroll(sl_job *job, const sl_dealing *dealing) {
    uint64_t threads = sl_ptx_thread_count(job, dealing);
    const sl_cfg *cfg = sl_cfg_of(job, job->kernel);
    bool has_split = false;
    for (uint32_t i = 0; i < cfg->loops.count; i++) {
        const sl_loop *loop = cfg->loops.items[i];
        if (!is_one_block(loop) || has_wish(job, loop))
            continue;
        LLVMValueRef counted, other;
        bool splits = find_two_tests(LLVMGetBasicBlockTerminator(loop->header->ref), &counted, &other);
        unsigned count = count_for(job, loop, splits ? FEWEST_ROUNDS : 0, threads && threads < SL_BUSY_THREADS);
        if (count < 2)
            continue;
        sl_ask_to_unroll(job, loop, count);
        if (splits)
            split_exit(job, loop->header->ref, counted, other);
        has_split |= splits;
    }
    /* Later passes would join the exits again. */
    return has_split ? sl_job_passes(job, "function(loop-unroll)") : SL_OK;
}
