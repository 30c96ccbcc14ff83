/* signs-as-bits: LLVM turns a mask on a float's sign bit into fabs or fneg, whose instructions flush denormals in a
 * program that flushes. Where the result is used as an integer, this turns it back. Keeps: the CFG. */
#include "compiler/ir/build.h"
#include "compiler/ptx/lower.h"

static bool changes_sign(LLVMValueRef value) {
    return sl_opcode(value) == LLVMFNeg || sl_is_intrinsic(value, "llvm.fabs");
}

static LLVMValueRef bits_of(sl_job *job, LLVMValueRef value) {
    if (!changes_sign(value))
        return LLVMBuildBitCast(job->builder, value, sl_int(job, 32), "");
    LLVMValueRef bits = bits_of(job, LLVMGetOperand(value, 0));
    return sl_opcode(value) == LLVMFNeg ? LLVMBuildXor(job->builder, bits, sl_i32(job, UINT32_C(1) << 31), "")
                                        : LLVMBuildAnd(job->builder, bits, sl_i32(job, INT32_MAX), "");
}

void sl_ptx_signs_as_bits(sl_job *job, LLVMValueRef function) {
    sl_values insts = sl_instructions(job, function);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef cast = insts.items[i];
        if (!LLVMIsABitCastInst(cast) || LLVMTypeOf(cast) != sl_int(job, 32) ||
            !sl_is_kind(LLVMGetOperand(cast, 0), LLVMFloatTypeKind) || !changes_sign(LLVMGetOperand(cast, 0)))
            continue;
        sl_before(job, cast);
        sl_replace(cast, bits_of(job, LLVMGetOperand(cast, 0)));
    }
}
