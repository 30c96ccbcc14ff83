#include "compiler/ir/variables.h"

#include "compiler/ir/build.h"

static LLVMValueRef expand_constant(sl_job *job, LLVMValueRef constant) {
    if (!LLVMIsAConstantExpr(constant))
        return constant;
    LLVMOpcode opcode = LLVMGetConstOpcode(constant);
    unsigned count = (unsigned)LLVMGetNumOperands(constant);
    LLVMValueRef *operands = SL_NEW(job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        operands[i] = expand_constant(job, LLVMGetOperand(constant, i));
    /* The builder would fold it straight back, so it is built on a stand-in. */
    LLVMValueRef stand_in = LLVMBuildFreeze(job->builder, operands[0], ""), inst;
    if (opcode == LLVMGetElementPtr)
        inst =
            LLVMBuildGEP2(job->builder, LLVMGetGEPSourceElementType(constant), stand_in, operands + 1, count - 1, "");
    else if (count == 1)
        inst = LLVMBuildCast(job->builder, opcode, stand_in, LLVMTypeOf(constant), "");
    else
        inst = LLVMBuildBinOp(job->builder, opcode, stand_in, operands[1], "");
    sl_replace(stand_in, operands[0]);
    return inst == stand_in ? operands[0] : inst;
}

static void expand_constants(sl_job *job, LLVMValueRef inst) {
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        if (!LLVMIsAConstantExpr(operand))
            continue;
        sl_before(job, LLVMIsAPHINode(inst) ? LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->kernel)) : inst);
        LLVMValueRef expanded = expand_constant(job, operand);
        for (int same = i; same < LLVMGetNumOperands(inst); same++)
            if (LLVMGetOperand(inst, same) == operand)
                LLVMSetOperand(inst, same, expanded);
    }
}

void sl_expand_constants(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++)
        expand_constants(job, insts.items[i]);
}

sl_values sl_instructions_using(sl_job *job, LLVMValueRef value) {
    sl_values users = {0};
    SL_EACH_USE (use, value)
        if (LLVMIsAInstruction(LLVMGetUser(use)) &&
            LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))) == job->kernel)
            SL_PUSH(job->arena, &users, LLVMGetUser(use));
    return users;
}

void sl_redirect(sl_values users, LLVMValueRef from, LLVMValueRef to) {
    for (uint32_t n = 0; n < users.count; n++)
        for (int i = 0; i < LLVMGetNumOperands(users.items[n]); i++)
            if (LLVMGetOperand(users.items[n], i) == from)
                LLVMSetOperand(users.items[n], i, to);
}
