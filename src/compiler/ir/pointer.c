#include "compiler/ir/pointer.h"

#include "compiler/ir/build.h"

#include <llvm-c/Target.h>

LLVMValueRef sl_accessed_pointer(LLVMValueRef inst) {
    switch (sl_opcode(inst)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return LLVMGetOperand(inst, 0);
    case LLVMStore: return LLVMGetOperand(inst, 1);
    default: return NULL;
    }
}

LLVMTypeRef sl_accessed_type(LLVMValueRef inst) {
    return LLVMTypeOf(LLVMIsALoadInst(inst) ? inst : LLVMGetOperand(inst, LLVMIsAStoreInst(inst) ? 0 : 1));
}

LLVMValueRef sl_pointer_root(LLVMValueRef pointer) {
    for (;; pointer = LLVMGetOperand(pointer, 0)) {
        LLVMOpcode opcode = LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer) : sl_opcode(pointer);
        if (opcode != LLVMGetElementPtr && opcode != LLVMAddrSpaceCast)
            return pointer;
    }
}

unsigned sl_space_of(LLVMValueRef pointer) {
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
    return space ? space : LLVMGetPointerAddressSpace(LLVMTypeOf(sl_pointer_root(pointer)));
}

sl_gep_step *sl_gep_steps(sl_job *job, LLVMValueRef gep) {
    unsigned count = (unsigned)LLVMGetNumOperands(gep) - 1;
    sl_gep_step *steps = SL_NEW(job->arena, sl_gep_step, count);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef index = LLVMGetOperand(gep, i + 1);
        if (i > 0 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned field = (unsigned)LLVMConstIntGetZExtValue(index);
            steps[i].bytes = LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, field);
            type = LLVMStructGetTypeAtIndex(type, field);
        } else {
            type = i > 0 ? LLVMGetElementType(type) : type;
            steps[i] = (sl_gep_step){index, sl_size_of(job, type)};
        }
    }
    return steps;
}

LLVMValueRef sl_build_gep_offset(sl_job *job, LLVMValueRef gep) {
    const sl_gep_step *steps = sl_gep_steps(job, gep);
    LLVMValueRef sum = sl_i64(job, 0);
    for (int i = 0; i < LLVMGetNumOperands(gep) - 1; i++) {
        LLVMValueRef bytes = sl_i64(job, steps[i].bytes);
        if (steps[i].value && steps[i].bytes == 1)
            bytes = LLVMBuildIntCast2(job->builder, steps[i].value, sl_int(job, 64), true, "");
        else if (steps[i].value)
            bytes = LLVMBuildMul(job->builder,
                                 LLVMBuildIntCast2(job->builder, steps[i].value, sl_int(job, 64), true, ""), bytes, "");
        sum = LLVMIsNull(sum) ? bytes : LLVMBuildAdd(job->builder, sum, bytes, "");
    }
    return sum;
}
