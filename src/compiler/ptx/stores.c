/* narrow-stores: LLVM stores the low bits of a value straight from its wider register. If a floating-point instruction
 * wrote that register, NVIDIA's assembler converts the number to an integer instead of taking its bits. So the narrow
 * value goes through a move that LLVM cannot see into, which costs no machine instruction. Keeps: the CFG. */
#include "compiler/ir/build.h"
#include "compiler/ptx/lower.h"

#include <string.h>

static bool may_be_cut(LLVMValueRef value) {
    LLVMOpcode opcode = sl_opcode(value);
    if (opcode == LLVMBitCast || opcode == LLVMFreeze)
        return may_be_cut(LLVMGetOperand(value, 0));
    return opcode == LLVMTrunc || opcode == LLVMExtractElement;
}

LLVMValueRef sl_ptx_build_instruction(sl_job *job, LLVMTypeRef result, const char *text, const char *operands,
                                      LLVMValueRef value) {
    static const char *const attributes[] = {"memory", "nounwind", "willreturn"}; /* Zero means no memory. */
    LLVMTypeRef signature = LLVMFunctionType(result, (LLVMTypeRef[]){LLVMTypeOf(value)}, 1, false);
    LLVMValueRef code = LLVMGetInlineAsm(signature, text, strlen(text), operands, strlen(operands), false, false,
                                         LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(job->builder, signature, code, &value, 1, "");
    for (size_t i = 0; i < SL_COUNT(attributes); i++) {
        unsigned kind = LLVMGetEnumAttributeKindForName(attributes[i], strlen(attributes[i]));
        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, LLVMCreateEnumAttribute(job->context, kind, 0));
    }
    return call;
}

static LLVMValueRef build_move(sl_job *job, LLVMValueRef value, unsigned bits) {
    return bits == 32 ? sl_ptx_build_instruction(job, LLVMTypeOf(value), "mov.b32 $0, $1;", "=r,r", value)
                      : sl_ptx_build_instruction(job, LLVMTypeOf(value), "mov.b16 $0, $1;", "=h,h", value);
}

static void protect(sl_job *job, LLVMValueRef store) {
    LLVMValueRef value = LLVMGetOperand(store, 0);
    if (!may_be_cut(value) || sl_bits_of(job, LLVMTypeOf(value)) > 32)
        return;
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef narrow = sl_int(job, sl_bits_of(job, LLVMTypeOf(value)));
    unsigned bits = LLVMGetIntTypeWidth(narrow) > 16 ? 32 : 16; /* PTX has no smaller registers. */
    sl_before(job, store);
    value = LLVMBuildZExt(b, LLVMBuildBitCast(b, value, narrow, ""), sl_int(job, bits), "");
    LLVMSetOperand(store, 0, LLVMBuildTrunc(b, build_move(job, value, bits), narrow, ""));
}

void sl_ptx_narrow_stores(sl_job *job, LLVMValueRef function) {
    SL_EACH_BLOCK (block, function)
        SL_EACH_INST (inst, block)
            if (LLVMIsAStoreInst(inst))
                protect(job, inst);
}
