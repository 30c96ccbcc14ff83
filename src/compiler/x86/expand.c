/* expand-for-lanes: spells out operations that x86 has no vector instruction for, and that LLVM would do lane by lane.
 * Needs: to run after the last instcombine, which folds them back. Keeps: the CFG, and every result's bits. */
#include "compiler/builtins/lower.h"
#include "compiler/ir/build.h"
#include "compiler/ir/elementwise.h"
#include "compiler/x86/x86.h"

static bool holds_halves(LLVMValueRef value) {
    return LLVMGetTypeKind(sl_element_type(LLVMTypeOf(value))) == LLVMHalfTypeKind;
}

/* Those whose result on floats is exact, so that nothing is rounded twice. */
static bool is_exact_on_floats(LLVMValueRef inst) {
    static const char *const names[] = {"llvm.minnum", "llvm.maxnum", "llvm.floor",     "llvm.ceil",
                                        "llvm.trunc",  "llvm.rint",   "llvm.roundeven", "llvm.round"};
    for (size_t i = 0; i < SL_COUNT(names) && LLVMIsACallInst(inst); i++)
        if (sl_is_intrinsic(inst, names[i]))
            return true;
    return LLVMIsAFCmpInst(inst) || LLVMIsAFPToSIInst(inst) || LLVMIsAFPToUIInst(inst);
}

static LLVMValueRef on_floats(sl_job *job, LLVMValueRef inst) {
    LLVMValueRef operands[SL_MAX_ELEMENTWISE_OPERANDS] = {0};
    for (unsigned i = 0; i < sl_data_operand_count(inst); i++)
        operands[i] = sl_build_promotion(job, LLVMGetOperand(inst, i));
    LLVMValueRef result = sl_build_like(job, inst, operands);
    return holds_halves(inst) ? LLVMBuildFPTrunc(job->builder, result, LLVMTypeOf(inst), "") : result;
}

static bool is_widened_long(sl_job *job, LLVMValueRef value) {
    if (LLVMIsAConstantInt(value))
        return LLVMIsNull(LLVMBuildLShr(job->builder, value, sl_constant(LLVMTypeOf(value), 64), ""));
    return (LLVMIsAZExtInst(value) || LLVMIsASExtInst(value)) &&
           LLVMTypeOf(LLVMGetOperand(value, 0)) == sl_int(job, 64);
}

/* The product whose upper 64 bits `inst` takes, or null. */
static LLVMValueRef long_product_under(sl_job *job, LLVMValueRef inst) {
    LLVMTypeRef wide = sl_int(job, 128);
    LLVMValueRef shift = LLVMIsATruncInst(inst) && LLVMTypeOf(inst) == sl_int(job, 64) ? LLVMGetOperand(inst, 0) : NULL;
    if (!shift || sl_opcode(shift) != LLVMLShr || LLVMGetOperand(shift, 1) != sl_constant(wide, 64))
        return NULL;
    LLVMValueRef product = LLVMGetOperand(shift, 0);
    bool of_longs = sl_opcode(product) == LLVMMul && is_widened_long(job, LLVMGetOperand(product, 0)) &&
                    is_widened_long(job, LLVMGetOperand(product, 1));
    return of_longs ? product : NULL;
}

/* From four products of 32 bits. A negative factor is 2^64 less than its bits say, which takes the other one off. */
static LLVMValueRef upper_half(sl_job *job, LLVMValueRef product) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef mask = sl_i64(job, UINT32_MAX), half = sl_i64(job, 32), factors[2], low[2], high[2];
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef wide = LLVMGetOperand(product, i);
        factors[i] = LLVMIsAConstantInt(wide) ? LLVMConstTrunc(wide, sl_int(job, 64)) : LLVMGetOperand(wide, 0);
        low[i] = LLVMBuildAnd(b, factors[i], mask, "");
        high[i] = LLVMBuildLShr(b, factors[i], half, "");
    }
    LLVMValueRef first = LLVMBuildLShr(b, LLVMBuildMul(b, low[0], low[1], ""), half, "");
    first = LLVMBuildAdd(b, first, LLVMBuildMul(b, high[0], low[1], ""), "");
    LLVMValueRef second = LLVMBuildAnd(b, first, mask, "");
    second = LLVMBuildAdd(b, second, LLVMBuildMul(b, low[0], high[1], ""), "");
    LLVMValueRef sum = LLVMBuildMul(b, high[0], high[1], "");
    sum = LLVMBuildAdd(b, sum, LLVMBuildLShr(b, first, half, ""), "");
    sum = LLVMBuildAdd(b, sum, LLVMBuildLShr(b, second, half, ""), "");
    for (unsigned i = 0; i < 2; i++)
        if (LLVMIsASExtInst(LLVMGetOperand(product, i))) {
            LLVMValueRef sign = LLVMBuildAShr(b, factors[i], sl_i64(job, 63), "");
            sum = LLVMBuildSub(b, sum, LLVMBuildAnd(b, sign, factors[1 - i], ""), "");
        }
    return sum;
}

void sl_expand_for_lanes(sl_job *job) {
    /* One work-item, or two lanes of SSE2, are better served by the scalar multiplier. */
    bool has_lanes = !job->whole_vectors && job->request->target.isa != SL_ISA_SSE2;
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i], product = has_lanes ? long_product_under(job, inst) : NULL;
        sl_before(job, inst);
        if (product)
            sl_replace(inst, upper_half(job, product));
        else if (is_exact_on_floats(inst) && holds_halves(LLVMGetOperand(inst, 0)))
            sl_replace(inst, on_floats(job, inst));
    }
}
