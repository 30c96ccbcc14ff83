/* guard-division: gives a value to x / 0 and to the most negative number over -1, which would trap on x86 and which
 * LLVM assumes never happen. The divisor's guard looks at the divisor alone, so that a uniform one stays uniform.
 * Needs: to run ahead of all optimisation. Works on: every function. Keeps: the CFG. */
#include "compiler/debug/lines.h"
#include "compiler/passes/passes.h"

static void guard(sl_job *job, LLVMValueRef inst) {
    LLVMBuilderRef b = job->builder;
    LLVMOpcode opcode = sl_opcode(inst);
    LLVMTypeRef type = LLVMTypeOf(inst);
    LLVMValueRef dividend = LLVMGetOperand(inst, 0), divisor = LLVMGetOperand(inst, 1);
    if (LLVMIsAConstantInt(divisor) && !LLVMIsNull(divisor) && divisor != LLVMConstAllOnes(type))
        return;
    sl_before(job, inst);
    divisor = LLVMBuildFreeze(b, divisor, "");
    LLVMValueRef unsafe = LLVMBuildICmp(b, LLVMIntEQ, divisor, LLVMConstNull(type), "");
    LLVMValueRef minus_one = LLVMBuildICmp(b, LLVMIntEQ, divisor, LLVMConstAllOnes(type), "");
    if (opcode == LLVMSDiv || opcode == LLVMSRem)
        unsafe = LLVMBuildOr(b, unsafe, minus_one, "");
    if (opcode == LLVMSDiv)
        LLVMSetOperand(inst, 0, LLVMBuildSelect(b, minus_one, LLVMBuildNeg(b, dividend, ""), dividend, ""));
    LLVMSetOperand(inst, 1, LLVMBuildSelect(b, unsafe, sl_constant(type, 1), divisor, ""));
}

void sl_guard_division(sl_job *job) {
    SL_EACH_FUNCTION (function, job->module)
        SL_EACH_BLOCK (block, function)
            SL_EACH_INST (inst, block)
                if (sl_is_division(inst))
                    guard(job, inst);
    sl_forget_line(job);
}
