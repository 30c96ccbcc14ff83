/* Works out constant addresses, which LLVM keeps as expressions. */
#include "compiler/program/program.h"

#include <llvm-c/Target.h>

enum { MAX_STEPS = 64 };

static bool add_indices(sl_job *job, LLVMValueRef gep, uint64_t *offset) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
        if (!LLVMIsAConstantInt(LLVMGetOperand(gep, i)))
            return false;
        uint64_t index = (uint64_t)LLVMConstIntGetSExtValue(LLVMGetOperand(gep, i));
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            *offset += LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, (unsigned)index);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)index);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            *offset += index * sl_size_of(job, type);
        }
    }
    return true;
}

/* Adds what an expression adds to its first operand. */
static bool add_step(sl_job *job, LLVMValueRef expression, uint64_t *offset) {
    if (!sl_is_kind(expression, LLVMPointerTypeKind) && LLVMTypeOf(expression) != sl_int(job, 64))
        return false;
    LLVMOpcode opcode = LLVMGetConstOpcode(expression);
    if (opcode == LLVMAdd || opcode == LLVMSub) {
        LLVMValueRef amount = LLVMGetOperand(expression, 1);
        if (LLVMIsAConstantInt(amount))
            *offset += opcode == LLVMAdd ? LLVMConstIntGetZExtValue(amount) : -LLVMConstIntGetZExtValue(amount);
        return LLVMIsAConstantInt(amount);
    }
    if (opcode == LLVMGetElementPtr)
        return add_indices(job, expression, offset);
    return opcode == LLVMAddrSpaceCast || opcode == LLVMPtrToInt || opcode == LLVMIntToPtr;
}

bool sl_resolve_address(sl_job *job, LLVMValueRef constant, sl_address *out) {
    *out = (sl_address){0};
    for (int steps = 0; LLVMIsAConstantExpr(constant); steps++) {
        if (steps == MAX_STEPS || !add_step(job, constant, &out->offset))
            return false;
        constant = LLVMGetOperand(constant, 0);
    }
    if (LLVMIsAConstantInt(constant))
        out->offset += LLVMConstIntGetZExtValue(constant);
    out->variable = LLVMIsAGlobalVariable(constant);
    return out->variable || LLVMIsAConstantInt(constant) || LLVMIsNull(constant) || LLVMIsUndef(constant);
}
