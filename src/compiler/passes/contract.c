/* contract: settles once which multiplications and additions are fused, how a GPU divides and which zero is the lesser,
 * and then takes away every floating-point liberty. Whatever happens to the kernel afterwards, in any lane or gang
 * shape, it computes the same bits. Keeps: the CFG. Leaves: no llvm.fmuladd and no fast-math flag. */
#include "compiler/ir/build.h"
#include "compiler/ir/elementwise.h"
#include "compiler/passes/passes.h"

#include <math.h>

static bool may_contract(LLVMValueRef inst) {
    return LLVMGetFastMathFlags(inst) & LLVMFastMathAllowContract;
}

/* A product with other uses would be rounded for some and not for others, and one from another block may have been
 * hoisted out of a loop. */
static bool is_fusable_product(LLVMValueRef value, LLVMValueRef sum) {
    return sl_opcode(value) == LLVMFMul && may_contract(value) && !LLVMGetNextUse(LLVMGetFirstUse(value)) &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(sum);
}

static void fuse(sl_job *job, LLVMValueRef sum) {
    for (unsigned side = 0; side < 2; side++) {
        LLVMValueRef product = LLVMGetOperand(sum, side), addend = LLVMGetOperand(sum, 1 - side);
        if (!is_fusable_product(product, sum))
            continue;
        LLVMValueRef factor = LLVMGetOperand(product, 0);
        sl_before(job, sum);
        if (sl_opcode(sum) == LLVMFSub && side == 0)
            addend = LLVMBuildFNeg(job->builder, addend, "");
        else if (sl_opcode(sum) == LLVMFSub)
            factor = LLVMBuildFNeg(job->builder, factor, "");
        sl_replace(sum, SL_CALL(job, "llvm.fma", factor, LLVMGetOperand(product, 1), addend));
        sl_replace(product, NULL);
        return;
    }
}

static void settle_mad(sl_job *job, LLVMValueRef mad, bool has_fma) {
    LLVMValueRef a = LLVMGetOperand(mad, 0), b = LLVMGetOperand(mad, 1), c = LLVMGetOperand(mad, 2);
    sl_before(job, mad);
    sl_replace(mad, has_fma ? SL_CALL(job, "llvm.fma", a, b, c)
                            : LLVMBuildFAdd(job->builder, LLVMBuildFMul(job->builder, a, b, ""), c, ""));
}

/* x86 has no half arithmetic, and emulates a fused one slowly. */
static bool has_fma(const sl_job *job, LLVMValueRef inst) {
    sl_isa isa = job->request->target.isa;
    return isa == SL_ISA_PTX ||
           (isa != SL_ISA_SSE2 && LLVMGetTypeKind(sl_element_type(LLVMTypeOf(inst))) != LLVMHalfTypeKind);
}

/* LLVM-C can only add flags, so the instruction is built again. */
static void strip_flags(sl_job *job, LLVMValueRef inst) {
    if (!LLVMCanValueUseFastMathFlags(inst) || !LLVMGetFastMathFlags(inst) || !sl_is_elementwise(inst))
        return;
    LLVMValueRef operands[SL_MAX_ELEMENTWISE_OPERANDS];
    for (unsigned i = 0; i < sl_data_operand_count(inst); i++)
        operands[i] = LLVMGetOperand(inst, i);
    sl_before(job, inst);
    sl_replace(inst, sl_build_like(job, inst, operands));
}

/* Whether the value is a constant that cannot tie with a zero of the other sign. */
static bool is_nonzero(sl_job *job, LLVMValueRef value) {
    if (!LLVMIsConstant(value))
        return false;
    LLVMValueRef differs = LLVMBuildFCmp(job->builder, LLVMRealONE, value, LLVMConstNull(LLVMTypeOf(value)), "");
    return differs == LLVMConstAllOnes(LLVMTypeOf(differs));
}

/* Of two zeros, LLVM's minimum or maximum gives whichever suits the code around it. This is one of the orders in which
 * x86 would do it anyway. */
static void settle_extreme(sl_job *job, LLVMValueRef call) {
    LLVMBuilderRef builder = job->builder;
    unsigned first = LLVMIsConstant(LLVMGetOperand(call, 0)) ? 1 : 0;
    LLVMValueRef a = LLVMGetOperand(call, first), b = LLVMGetOperand(call, 1 - first);
    sl_before(job, call);
    if (is_nonzero(job, b))
        return;
    LLVMRealPredicate beats = sl_is_intrinsic(call, "llvm.minnum") ? LLVMRealOLT : LLVMRealOGT;
    LLVMValueRef missing = LLVMBuildFCmp(builder, LLVMRealUNO, b, b, "");
    b = LLVMIsNull(missing) ? b : LLVMBuildSelect(builder, missing, a, b, "");
    sl_replace(call, LLVMBuildSelect(builder, LLVMBuildFCmp(builder, beats, a, b, ""), a, b, ""));
}

/* A GPU orders the zeros. */
static bool is_open_extreme(const sl_job *job, LLVMValueRef inst) {
    return job->request->target.isa != SL_ISA_PTX &&
           (sl_is_intrinsic(inst, "llvm.minnum") || sl_is_intrinsic(inst, "llvm.maxnum"));
}

/* Such a division is marked with the error that it may have. */
static bool is_open_division(const sl_job *job, LLVMValueRef inst) {
    return job->request->target.isa == SL_ISA_PTX && sl_opcode(inst) == LLVMFDiv &&
           LLVMGetTypeKind(sl_element_type(LLVMTypeOf(inst))) == LLVMFloatTypeKind &&
           LLVMGetMetadata(inst, sl_metadata_kind(job, "fpmath"));
}

/* div.full is within 2 ULP at a sixth of the size of an exact division, and so is a product with a normal inverse. */
static LLVMValueRef build_quotient(sl_job *job, LLVMValueRef dividend, LLVMValueRef divisor) {
    double constant = LLVMIsAConstantFP(divisor) ? LLVMConstRealGetDouble(divisor, &(LLVMBool){0}) : 0;
    if (fabs(constant) >= 0x1p-126 && fabs(constant) <= 0x1p126)
        return LLVMBuildFMul(job->builder, dividend, LLVMConstReal(LLVMTypeOf(divisor), 1 / constant), "");
    const char *name = job->request->options.flush_denormals ? "llvm.nvvm.div.full.ftz" : "llvm.nvvm.div.full";
    return sl_build_intrinsic(job, name, NULL, 0, (LLVMValueRef[]){dividend, divisor});
}

static void settle_division(sl_job *job, LLVMValueRef inst) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef dividend = LLVMGetOperand(inst, 0), divisor = LLVMGetOperand(inst, 1);
    sl_before(job, inst);
    if (!sl_is_kind(inst, LLVMVectorTypeKind)) {
        sl_replace(inst, build_quotient(job, dividend, divisor));
        return;
    }
    LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(inst));
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(inst)); i++) {
        LLVMValueRef at = sl_i32(job, i), part = LLVMBuildExtractElement(b, dividend, at, "");
        part = build_quotient(job, part, LLVMBuildExtractElement(b, divisor, at, ""));
        result = LLVMBuildInsertElement(b, result, part, at, "");
    }
    sl_replace(inst, result);
}

void sl_contract(sl_job *job) {
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        if (sl_is_intrinsic(inst, "llvm.fmuladd"))
            settle_mad(job, inst, has_fma(job, inst));
        else if (is_open_extreme(job, inst))
            settle_extreme(job, inst);
        else if ((sl_opcode(inst) == LLVMFAdd || sl_opcode(inst) == LLVMFSub) && may_contract(inst) &&
                 has_fma(job, inst))
            fuse(job, inst);
    }
    insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) /* Only now, as their products are not to be fused. */
        if (is_open_division(job, insts.items[i]))
            settle_division(job, insts.items[i]);
    insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++)
        strip_flags(job, insts.items[i]);
}
