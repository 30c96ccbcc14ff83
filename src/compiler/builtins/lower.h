/* What the files that lower built-in functions share. Unless it says otherwise, a function here takes scalars and
 * vectors alike. */
#pragma once

#include "compiler/builtins/call.h"
#include "compiler/ir/build.h"

/* A library function is named by this prefix, its name in the library's source, and "_f32" or "_f64". */
#define SL_LIBRARY_PREFIX "__sl_"

enum { SL_MAX_BUILTIN_ARGS = 4 };

/* A call whose operands have been checked. */
typedef struct {
    sl_job *job;
    const char *callee; /* The library function or the intrinsic, for builders that serve several. */
    bool is_signed;
    LLVMTypeRef type;    /* Of the result. */
    LLVMTypeRef pointee; /* Of the pointer among the arguments, if there is one. */
    LLVMValueRef args[SL_MAX_BUILTIN_ARGS];
    unsigned count;
} sl_builtin;

typedef LLVMValueRef sl_builtin_builder(sl_builtin *call);

static inline bool sl_is_vector(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static inline LLVMTypeRef sl_component_type(LLVMTypeRef type) {
    return sl_is_vector(type) ? LLVMGetElementType(type) : type;
}

static inline unsigned sl_component_count(LLVMTypeRef type) {
    return sl_is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

/* The type that has as many components as `shape`, each a `component`. */
static inline LLVMTypeRef sl_shaped_like(LLVMTypeRef shape, LLVMTypeRef component) {
    return sl_is_vector(shape) ? LLVMVectorType(component, LLVMGetVectorSize(shape)) : component;
}

/* The width of a floating-point type's components, or 0 for any other type. */
static inline unsigned sl_real_bits(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(sl_component_type(type))) {
    case LLVMHalfTypeKind: return 16;
    case LLVMFloatTypeKind: return 32;
    case LLVMDoubleTypeKind: return 64;
    default: return 0;
    }
}

/* The width of an integer type's components, or 0 for any other type. */
static inline unsigned sl_integer_bits(LLVMTypeRef type) {
    LLVMTypeRef component = sl_component_type(type);
    return LLVMGetTypeKind(component) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(component) : 0;
}

/* components.c */
LLVMValueRef sl_get_component(sl_job *job, LLVMValueRef value, unsigned index);
LLVMValueRef sl_set_component(sl_job *job, LLVMValueRef value, unsigned index, LLVMValueRef component);
LLVMValueRef sl_real_constant(sl_job *job, LLVMTypeRef type, double value);
/* The integers that have the bits of `value`. */
LLVMValueRef sl_build_bits(sl_job *job, LLVMValueRef value);
/* Turns halves into floats, and leaves other values alone. */
LLVMValueRef sl_build_promotion(sl_job *job, LLVMValueRef value);
sl_builtin_builder sl_build_shuffle, sl_build_select, sl_build_bitselect;

/* convert.c: the next floating-point value above `value` where `up` holds, and else the next below. The step must not
 * cross zero. */
LLVMValueRef sl_build_neighbour(sl_job *job, LLVMValueRef value, LLVMValueRef up);

/* real.c */
sl_builtin_builder sl_build_library_call, sl_build_pair, sl_build_fract, sl_build_fma, sl_build_divide, sl_build_nan,
    sl_build_nextafter, sl_build_geometric, sl_build_cross;

/* integer.c */
sl_builtin_builder sl_build_abs, sl_build_abs_diff, sl_build_hadd, sl_build_rhadd, sl_build_clamp, sl_build_count_zeros,
    sl_build_mul24, sl_build_mul_hi, sl_build_mad_sat, sl_build_rotate, sl_build_upsample;

/* vload.c */
sl_builtin_builder sl_build_vload, sl_build_vloada, sl_build_vstore, sl_build_vstorea;

/* x86 would split llvm.fptosi.sat and llvm.fptoui.sat into scalars. */
void sl_spell_out_saturation(sl_job *job, LLVMValueRef function);
