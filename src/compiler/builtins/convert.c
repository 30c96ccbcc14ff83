/* Conversions with rounding modes and saturation. Hardware converts to the nearest value, so a directed conversion
 * converts back, and steps to the neighbour if the result lies on the wrong side. */
#include "compiler/builtins/lower.h"

#include <math.h>

static LLVMValueRef largest(LLVMTypeRef type, bool is_signed) {
    return sl_constant(type, UINT64_MAX >> (64 - LLVMGetIntTypeWidth(sl_component_type(type)) + is_signed));
}

static LLVMValueRef smallest(LLVMTypeRef type, bool is_signed) {
    return is_signed ? LLVMConstNot(largest(type, true)) : LLVMConstNull(type);
}

static LLVMValueRef integer_to_integer(sl_job *job, LLVMValueRef value, LLVMTypeRef to, sl_conversion how) {
    LLVMTypeRef from = LLVMTypeOf(value);
    if (how.saturate && how.from_signed && (!how.to_signed || sl_integer_bits(to) < sl_integer_bits(from))) {
        LLVMValueRef low = LLVMBuildIntCast2(job->builder, smallest(to, how.to_signed), from, true, "");
        value = SL_CALL(job, "llvm.smax", value, low);
    }
    if (how.saturate && sl_integer_bits(to) - how.to_signed < sl_integer_bits(from) - how.from_signed) {
        LLVMValueRef high = LLVMBuildIntCast2(job->builder, largest(to, how.to_signed), from, false, "");
        value = SL_CALL(job, how.from_signed ? "llvm.smin" : "llvm.umin", value, high);
    }
    return LLVMBuildIntCast2(job->builder, value, to, how.from_signed, "");
}

/* Whether a float or double is above every integer of type `integer`. */
static LLVMValueRef overflows(sl_job *job, LLVMValueRef value, LLVMTypeRef integer, bool is_signed) {
    double limit = ldexp(1, (int)sl_integer_bits(integer) - is_signed);
    return LLVMBuildFCmp(job->builder, LLVMRealOGE, value, sl_real_constant(job, LLVMTypeOf(value), limit), "");
}

/* A small integer keeps the low bits of an int. Out of its range it would otherwise wrap in scalar code and saturate
 * in vectors. */
static LLVMValueRef cut_fraction(sl_job *job, LLVMValueRef value, LLVMTypeRef to, sl_conversion how) {
    bool wraps = !how.saturate && sl_integer_bits(to) < 32;
    LLVMValueRef result = LLVMBuildCast(job->builder, how.to_signed || wraps ? LLVMFPToSI : LLVMFPToUI, value,
                                        wraps ? sl_shaped_like(to, sl_int(job, 32)) : to, "");
    return LLVMBuildTruncOrBitCast(job->builder, LLVMBuildFreeze(job->builder, result, ""), to, "");
}

static LLVMValueRef real_to_integer(sl_job *job, LLVMValueRef value, LLVMTypeRef to, sl_conversion how) {
    static const char *const rounders[] = {[SL_ROUND_EVEN] = "rint", [SL_ROUND_UP] = "ceil", [SL_ROUND_DOWN] = "floor"};
    value = sl_build_promotion(job, value);
    LLVMTypeRef from = LLVMTypeOf(value);
    if (rounders[how.rounding])
        value = sl_build_library_call(
            &(sl_builtin){.job = job, .callee = rounders[how.rounding], .type = from, .args = {value}, .count = 1});
    if (!how.saturate)
        return cut_fraction(job, value, to, how);
    return sl_build_intrinsic(job, how.to_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat", (LLVMTypeRef[]){to, from}, 2,
                              &value);
}

static LLVMValueRef spell_out(sl_job *job, LLVMValueRef value, LLVMTypeRef to, sl_conversion how) {
    LLVMBuilderRef builder = job->builder;
    value = sl_build_promotion(job, value);
    LLVMTypeRef from = LLVMTypeOf(value);
    LLVMValueRef result = cut_fraction(job, value, to, how);
    LLVMValueRef low = sl_real_constant(job, from, how.to_signed ? -ldexp(1, (int)sl_integer_bits(to) - 1) : 0);
    LLVMValueRef underflows = LLVMBuildFCmp(builder, LLVMRealOLT, value, low, "");
    result = LLVMBuildSelect(builder, underflows, smallest(to, how.to_signed), result, "");
    result = LLVMBuildSelect(builder, overflows(job, value, to, how.to_signed), largest(to, how.to_signed), result, "");
    return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, value, value, ""), LLVMConstNull(to), result,
                           "");
}

void sl_spell_out_saturation(sl_job *job, LLVMValueRef function) {
    sl_values insts = sl_instructions(job, function);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef call = insts.items[i];
        sl_conversion how = {.saturate = true, .to_signed = sl_is_intrinsic(call, "llvm.fptosi.sat")};
        if (!how.to_signed && !sl_is_intrinsic(call, "llvm.fptoui.sat"))
            continue;
        sl_before(job, call);
        sl_replace(call, spell_out(job, LLVMGetOperand(call, 0), LLVMTypeOf(call), how));
    }
}

static LLVMValueRef has_sign(sl_job *job, LLVMValueRef value) {
    LLVMValueRef bits = sl_build_bits(job, value);
    return LLVMBuildICmp(job->builder, LLVMIntSLT, bits, LLVMConstNull(LLVMTypeOf(bits)), "");
}

LLVMValueRef sl_build_neighbour(sl_job *job, LLVMValueRef value, LLVMValueRef up) {
    LLVMValueRef bits = sl_build_bits(job, value);
    LLVMValueRef grows = LLVMBuildXor(job->builder, up, has_sign(job, value), "");
    LLVMValueRef step =
        LLVMBuildSelect(job->builder, grows, sl_constant(LLVMTypeOf(bits), 1), LLVMConstAllOnes(LLVMTypeOf(bits)), "");
    return LLVMBuildBitCast(job->builder, LLVMBuildAdd(job->builder, bits, step, ""), LLVMTypeOf(value), "");
}

static bool is_directed(sl_rounding rounding) {
    return rounding != SL_ROUND_DEFAULT && rounding != SL_ROUND_EVEN;
}

/* `above` and `below` say where `nearest` lies from the exact value. */
static LLVMValueRef redirect(sl_job *job, LLVMValueRef nearest, LLVMValueRef above, LLVMValueRef below,
                             sl_rounding rounding) {
    LLVMValueRef up =
        rounding == SL_ROUND_ZERO ? has_sign(job, nearest) : sl_constant(LLVMTypeOf(above), rounding == SL_ROUND_UP);
    LLVMValueRef wrong = LLVMBuildSelect(job->builder, up, below, above, "");
    return LLVMBuildSelect(job->builder, wrong, sl_build_neighbour(job, nearest, up), nearest, "");
}

static LLVMTypeRef floats_like(const sl_job *job, LLVMTypeRef shape) {
    return sl_shaped_like(shape, LLVMFloatTypeInContext(job->context));
}

/* Makes a float of a double so that a second rounding, to the nearest half, gives what a single one would: the bits
 * that are cut off set the last that is kept. x86 has no instruction that goes all the way. */
static LLVMValueRef narrow_to_odd(sl_job *job, LLVMValueRef value) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef bits = sl_build_bits(job, value), cut = sl_constant(LLVMTypeOf(bits), (1 << (52 - 23)) - 1);
    bits = LLVMBuildOr(builder, bits, LLVMBuildAdd(builder, LLVMBuildAnd(builder, bits, cut, ""), cut, ""), "");
    bits = LLVMBuildAnd(builder, bits, LLVMConstNot(cut), "");
    return LLVMBuildFPTrunc(builder, LLVMBuildBitCast(builder, bits, LLVMTypeOf(value), ""),
                            floats_like(job, LLVMTypeOf(value)), "");
}

static LLVMValueRef real_to_real(sl_job *job, LLVMValueRef value, LLVMTypeRef to, sl_rounding rounding) {
    unsigned from_bits = sl_real_bits(LLVMTypeOf(value));
    if (from_bits <= sl_real_bits(to))
        return LLVMBuildFPCast(job->builder, value, to, "");
    bool takes_two_steps = from_bits == 64 && sl_real_bits(to) == 16;
    LLVMValueRef nearest = LLVMBuildFPTrunc(job->builder, takes_two_steps ? narrow_to_odd(job, value) : value, to, "");
    if (!is_directed(rounding))
        return nearest;
    LLVMValueRef back = LLVMBuildFPExt(job->builder, nearest, LLVMTypeOf(value), "");
    LLVMValueRef above = LLVMBuildFCmp(job->builder, LLVMRealOGT, back, value, "");
    return redirect(job, nearest, above, LLVMBuildFCmp(job->builder, LLVMRealOLT, back, value, ""), rounding);
}

/* `to` is float or double. */
static LLVMValueRef integer_to_real(sl_job *job, LLVMValueRef value, LLVMTypeRef to, sl_conversion how) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef from = LLVMTypeOf(value);
    LLVMValueRef nearest = LLVMBuildCast(builder, how.from_signed ? LLVMSIToFP : LLVMUIToFP, value, to, "");
    if (!is_directed(how.rounding) || sl_integer_bits(from) <= (sl_real_bits(to) == 32 ? 24 : 53))
        return nearest;
    LLVMValueRef back = real_to_integer(job, nearest, from, (sl_conversion){.to_signed = how.from_signed});
    LLVMValueRef beyond = overflows(job, nearest, from, how.from_signed);
    LLVMValueRef above = LLVMBuildICmp(builder, how.from_signed ? LLVMIntSGT : LLVMIntUGT, back, value, "");
    LLVMValueRef below = LLVMBuildICmp(builder, how.from_signed ? LLVMIntSLT : LLVMIntULT, back, value, "");
    return redirect(job, nearest, LLVMBuildOr(builder, above, beyond, ""),
                    LLVMBuildAnd(builder, below, LLVMBuildNot(builder, beyond, ""), ""), how.rounding);
}

LLVMValueRef sl_build_conversion(sl_job *job, LLVMValueRef value, LLVMTypeRef to, sl_conversion how) {
    bool from_real = sl_real_bits(LLVMTypeOf(value)) != 0;
    if (!sl_real_bits(to))
        return from_real ? real_to_integer(job, value, to, how) : integer_to_integer(job, value, to, how);
    /* Going through float is safe: an integer that it cannot hold is far beyond half's range. */
    if (!from_real)
        value = integer_to_real(job, value, sl_real_bits(to) == 16 ? floats_like(job, to) : to, how);
    return real_to_real(job, value, to, how.rounding);
}
