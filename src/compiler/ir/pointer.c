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

unsigned sl_stated_alignment(LLVMValueRef call, unsigned operand) {
    LLVMAttributeRef align =
        LLVMGetCallSiteEnumAttribute(call, operand + 1, LLVMGetEnumAttributeKindForName("align", 5));
    return align ? (unsigned)LLVMGetEnumAttributeValue(align) : 1;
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

LLVMValueRef sl_build_gep_offset(sl_job *job, LLVMValueRef gep) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    LLVMValueRef sum = sl_i64(job, 0);
    for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
        LLVMValueRef index = LLVMGetOperand(gep, i), bytes;
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned field = (unsigned)LLVMConstIntGetZExtValue(index);
            bytes = sl_i64(job, LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, field));
            type = LLVMStructGetTypeAtIndex(type, field);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            bytes = LLVMBuildIntCast2(job->builder, index, sl_int(job, 64), true, "");
            if (sl_size_of(job, type) != 1)
                bytes = LLVMBuildMul(job->builder, bytes, sl_i64(job, sl_size_of(job, type)), "");
        }
        sum = LLVMIsNull(sum) ? bytes : LLVMBuildAdd(job->builder, sum, bytes, "");
    }
    return sum;
}
