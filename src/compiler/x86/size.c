/* LLVM's schedulers take time that grows with the square of a block's length, and its register allocator with the
 * number of blocks times the number of values. Long blocks are therefore cut, and a kernel that is too large gets
 * the simple code generator, whose code runs about 1.6 times slower. */
#include "compiler/ir/build.h"
#include "compiler/x86/x86.h"

enum { LONGEST_BLOCK = 1000 };

/* Up to here the full code generator takes a few seconds at most. Twenty instructions weigh as much as a block. */
static bool is_too_large(double blocks, double instructions) {
    return (blocks + instructions / 20) * instructions > 1e8;
}

void sl_limit_generation_time(sl_job *job) {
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
    if (is_too_large(LLVMCountBasicBlocks(job->kernel), insts.count)) {
        sl_add_attribute(job->kernel, LLVMAttributeFunctionIndex, "noinline", 0);
        sl_add_attribute(job->kernel, LLVMAttributeFunctionIndex, "optnone", 0);
    }
}
