/* Floating-point built-in functions. Most are one call of the library for each component, with halves as floats. */
#include "compiler/builtins/lower.h"

#include <math.h>

static LLVMTypeRef promoted(const sl_job *job, LLVMTypeRef type) {
    return sl_real_bits(type) == 16 ? sl_shaped_like(type, LLVMFloatTypeInContext(job->context)) : type;
}

/* The first argument's type picks the library. */
static LLVMValueRef call_library(sl_job *job, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                                 unsigned count) {
    LLVMTypeRef params[SL_MAX_BUILTIN_ARGS] = {0};
    for (unsigned i = 0; i < count; i++)
        params[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, params, count, false);
    const char *symbol = sl_arena_printf(job->arena, SL_LIBRARY_PREFIX "%s_f%u", name, sl_real_bits(params[0]));
    LLVMValueRef function = LLVMGetNamedFunction(job->module, symbol);
    if (!function)
        function = LLVMAddFunction(job->module, symbol, type);
    return LLVMBuildCall2(job->builder, type, function, args, count, "");
}

/* Calls the library on one component of each of the first `count` arguments. */
static LLVMValueRef call_on_component(const sl_builtin *call, unsigned count, unsigned index, LLVMTypeRef result) {
    LLVMValueRef args[SL_MAX_BUILTIN_ARGS];
    for (unsigned i = 0; i < count; i++)
        args[i] = sl_build_promotion(call->job, sl_get_component(call->job, call->args[i], index));
    return call_library(call->job, call->callee, promoted(call->job, result), args, count);
}

static LLVMValueRef convert(sl_job *job, LLVMValueRef value, LLVMTypeRef to) {
    return sl_build_conversion(job, value, to, (sl_conversion){.from_signed = true, .to_signed = true});
}

LLVMValueRef sl_build_library_call(sl_builtin *call) {
    LLVMTypeRef component = sl_component_type(call->type);
    LLVMValueRef result = LLVMGetPoison(call->type);
    for (unsigned i = 0; i < sl_component_count(call->type); i++) {
        LLVMValueRef value = call_on_component(call, call->count, i, component);
        result = sl_set_component(call->job, result, i, convert(call->job, value, component));
    }
    return result;
}

/* The library gives both results of such a function as a vector of two, even where the second is an integer. */
LLVMValueRef sl_build_pair(sl_builtin *call) {
    sl_job *job = call->job;
    LLVMTypeRef component = sl_component_type(call->type);
    LLVMTypeRef stored = sl_component_type(call->pointee);
    LLVMValueRef first = LLVMGetPoison(call->type);
    LLVMValueRef second = LLVMGetPoison(call->pointee);
    for (unsigned i = 0; i < sl_component_count(call->type); i++) {
        LLVMValueRef pair = call_on_component(call, call->count - 1, i, LLVMVectorType(component, 2));
        first = sl_set_component(job, first, i, convert(job, sl_get_component(job, pair, 0), component));
        second = sl_set_component(job, second, i, convert(job, sl_get_component(job, pair, 1), stored));
    }
    LLVMSetAlignment(LLVMBuildStore(job->builder, second, call->args[call->count - 1]),
                     (unsigned)sl_size_of(job, stored));
    return first;
}

/* The result must stay below 1, which rounding to half can undo. */
LLVMValueRef sl_build_fract(sl_builtin *call) {
    sl_job *job = call->job;
    LLVMValueRef result = sl_build_pair(call);
    if (sl_real_bits(call->type) != 16)
        return result;
    LLVMValueRef limit = sl_real_constant(job, call->type, 0x1.ffcp-1);
    return LLVMBuildSelect(job->builder, LLVMBuildFCmp(job->builder, LLVMRealOGT, result, limit, ""), limit, result,
                           "");
}

/* For halves, a float result would be rounded twice. A double one is close enough for that to do no harm. */
LLVMValueRef sl_build_fma(sl_builtin *call) {
    sl_job *job = call->job;
    if (sl_real_bits(call->type) != 16)
        return sl_build_library_call(call);
    LLVMTypeRef doubles = sl_shaped_like(call->type, LLVMDoubleTypeInContext(job->context));
    for (unsigned i = 0; i < 3; i++)
        call->args[i] = convert(job, call->args[i], doubles);
    return convert(job, sl_build_simple_intrinsic(job, "llvm.fmuladd", call->args), call->type);
}

/* With one argument, its reciprocal. */
LLVMValueRef sl_build_divide(sl_builtin *call) {
    LLVMValueRef dividend = call->count == 2 ? call->args[0] : sl_real_constant(call->job, call->type, 1);
    return LLVMBuildFDiv(call->job->builder, dividend, call->args[call->count - 1], "");
}

LLVMValueRef sl_build_nan(sl_builtin *call) {
    sl_job *job = call->job;
    LLVMValueRef quiet = sl_build_bits(job, sl_real_constant(job, call->type, NAN));
    LLVMValueRef code = LLVMBuildIntCast2(job->builder, call->args[0], LLVMTypeOf(quiet), false, "");
    return LLVMBuildBitCast(job->builder, LLVMBuildOr(job->builder, quiet, code, ""), call->type, "");
}

/* Integers in the order of the values, with both zeros as 0. Unlike values, they are never flushed. */
static LLVMValueRef rank_of(sl_job *job, LLVMValueRef value) {
    LLVMValueRef bits = sl_build_bits(job, value), size = sl_build_bits(job, SL_CALL(job, "llvm.fabs", value));
    LLVMValueRef negative = LLVMBuildICmp(job->builder, LLVMIntNE, bits, size, "");
    return LLVMBuildSelect(job->builder, negative, LLVMBuildNeg(job->builder, size, ""), size, "");
}

LLVMValueRef sl_build_nextafter(sl_builtin *call) {
    sl_job *job = call->job;
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef from = call->args[0], to = call->args[1];
    LLVMValueRef here = rank_of(job, from), there = rank_of(job, to);
    /* A step from zero starts at the zero of the side that it goes to. */
    LLVMValueRef is_zero = LLVMBuildIsNull(builder, here, "");
    LLVMValueRef start = LLVMBuildSelect(builder, is_zero, SL_CALL(job, "llvm.copysign", from, to), from, "");
    LLVMValueRef next = sl_build_neighbour(job, start, LLVMBuildICmp(builder, LLVMIntSLT, here, there, ""));
    next = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntNE, here, there, ""), next, to, "");
    LLVMValueRef unordered = LLVMBuildFCmp(builder, LLVMRealUNO, from, to, "");
    return LLVMBuildSelect(builder, unordered, sl_real_constant(job, call->type, NAN), next, "");
}

/* Copies as many components of `source` into `target` as both have. */
static LLVMValueRef copy_components(sl_job *job, LLVMValueRef target, LLVMValueRef source) {
    unsigned count = SL_MIN(sl_component_count(LLVMTypeOf(target)), sl_component_count(LLVMTypeOf(source)));
    for (unsigned i = 0; i < count; i++)
        target = sl_set_component(job, target, i, sl_get_component(job, source, i));
    return target;
}

/* The library takes and gives vectors of four. With two points, it gets their difference. */
LLVMValueRef sl_build_geometric(sl_builtin *call) {
    sl_job *job = call->job;
    LLVMValueRef point = sl_build_promotion(job, call->args[0]);
    if (call->count == 2)
        point = LLVMBuildFSub(job->builder, point, sl_build_promotion(job, call->args[1]), "");
    LLVMTypeRef four = LLVMVectorType(sl_component_type(LLVMTypeOf(point)), 4);
    LLVMValueRef padded = copy_components(job, LLVMConstNull(four), point);
    LLVMValueRef result = call_library(job, call->callee, four, &padded, 1);
    return convert(job, copy_components(job, LLVMGetPoison(promoted(job, call->type)), result), call->type);
}

LLVMValueRef sl_build_cross(sl_builtin *call) {
    sl_job *job = call->job;
    LLVMValueRef a = sl_build_promotion(job, call->args[0]);
    LLVMValueRef b = sl_build_promotion(job, call->args[1]);
    LLVMValueRef result = LLVMConstNull(LLVMTypeOf(a));
    for (unsigned i = 0; i < 3; i++) {
        unsigned j = (i + 1) % 3;
        unsigned k = (i + 2) % 3;
        LLVMValueRef back = LLVMBuildFMul(job->builder, sl_get_component(job, a, k), sl_get_component(job, b, j), "");
        LLVMValueRef value = SL_CALL(job, "llvm.fmuladd", sl_get_component(job, a, j), sl_get_component(job, b, k),
                                     LLVMBuildFNeg(job->builder, back, ""));
        result = sl_set_component(job, result, i, value);
    }
    return convert(job, result, call->type);
}
