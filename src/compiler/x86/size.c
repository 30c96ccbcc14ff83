/* LLVM's schedulers take time that grows with the square of a block's length, and its register allocator with the
 * number of blocks times the number of values. Long blocks are therefore cut, and a kernel that is too large gets
 * the simple code generator, whose code runs about 1.6 times slower. */
#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"
#include "compiler/x86/x86.h"

enum { LONGEST_BLOCK = 1000 };

/* Up to here the full code generator takes a few seconds at most. Twenty instructions weigh as much as a block. The
 * ways out of a switch, which has one for each barrier, weigh far more. */
static bool is_too_large(sl_job *job, sl_values insts) {
    unsigned ways = 0;
    SL_EACH_BLOCK (block, job->kernel)
        ways = SL_MAX(ways, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)));
    double weight = LLVMCountBasicBlocks(job->kernel) + insts.count / 20.0 + 30.0 * ways;
    /* Nobody waits for a hot kernel's code. */
    return job->request->facts ? weight * insts.count > 6e8 : weight * insts.count > 6e7 || sl_has_many_loops(job);
}

bool sl_limit_generation_time(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel), cuts = {0};
    for (uint32_t i = 0, length = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        bool must_stay = LLVMIsAPHINode(inst) || LLVMIsAAllocaInst(inst) || LLVMIsATerminatorInst(inst);
        length = must_stay ? 0 : length + 1;
        if (length > 0 && length % LONGEST_BLOCK == 0)
            SL_PUSH(job->arena, &cuts, inst);
    }
    for (uint32_t i = 0; i < cuts.count; i++) {
        sl_split_before(job, cuts.items[i]);
        LLVMBuildBr(job->builder, LLVMGetInstructionParent(cuts.items[i]));
    }
    for (uint32_t i = 0; i < cuts.count; i++) /* LLVM joins two blocks again unless the address of one is taken. */
        LLVMBlockAddress(job->kernel, LLVMGetInstructionParent(cuts.items[i]));
    return is_too_large(job, insts);
}
