/* Forms that the hardware has and that LLVM passes over. Both give the same bits. Keeps: the CFG. */
#include "compiler/ir/build.h"
#include "compiler/ptx/lower.h"

/* A conversion of a float saturates anyway, and takes NaN to zero. */
static void convert_directly(sl_job *job, LLVMValueRef call, bool is_signed) {
    LLVMValueRef real = LLVMGetOperand(call, 0);
    unsigned bits = sl_bits_of(job, LLVMTypeOf(call));
    if (!sl_is_kind(real, LLVMFloatTypeKind) || (bits != 8 && bits != 16 && bits != 32))
        return;
    const char *text = sl_arena_printf(job->arena, "cvt.rzi.%c%u.f32 $0, $1;", is_signed ? 's' : 'u', bits);
    sl_before(job, call);
    LLVMValueRef wide = sl_ptx_build_instruction(job, sl_int(job, 32), text, "=r,f", real);
    sl_replace(call, LLVMBuildTrunc(job->builder, wide, LLVMTypeOf(call), ""));
}

/* A sign costs nothing where the product is used, and the product itself may be at hand already. */
static void negate_last(sl_job *job, LLVMValueRef product) {
    for (unsigned side = 0; side < 2; side++) {
        LLVMValueRef factor = LLVMGetOperand(product, side), other = LLVMGetOperand(product, 1 - side);
        if (sl_opcode(factor) != LLVMFNeg || LLVMGetOperand(factor, 0) != other)
            continue;
        sl_before(job, product);
        sl_replace(product, LLVMBuildFNeg(job->builder, LLVMBuildFMul(job->builder, other, other, ""), ""));
        return;
    }
}

void sl_ptx_take_shortcuts(sl_job *job, LLVMValueRef function) {
    sl_values insts = sl_instructions(job, function);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        if (sl_is_intrinsic(inst, "llvm.fptosi.sat") || sl_is_intrinsic(inst, "llvm.fptoui.sat"))
            convert_directly(job, inst, sl_is_intrinsic(inst, "llvm.fptosi.sat"));
        else if (sl_opcode(inst) == LLVMFMul)
            negate_last(job, inst);
    }
}
