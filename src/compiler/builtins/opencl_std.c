/* The OpenCL.std instruction set as a table: what each instruction takes, and what builds it. */
#include "compiler/builtins/signature.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

typedef struct {
    const char *name, *signature;
    sl_builtin_builder *build;
    const char *callee; /* If it is not the name. */
    bool is_signed;
} sl_std_instruction;

static LLVMValueRef intrinsic(sl_builtin *call) {
    return sl_build_simple_intrinsic(call->job, call->callee, call->args);
}

static LLVMValueRef ignore(sl_builtin *call) {
    (void)call;
    return NULL;
}

#define ROW(number, text, letters, ...)                                                                                \
    [OpenCLstd_##number] = {.name = text, .signature = letters, .build = __VA_ARGS__}

static const sl_std_instruction instructions[] = {
    /* Maths. */
    ROW(Acos, "acos", "ff", sl_build_library_call),
    ROW(Acosh, "acosh", "ff", sl_build_library_call),
    ROW(Acospi, "acospi", "ff", sl_build_library_call),
    ROW(Asin, "asin", "ff", sl_build_library_call),
    ROW(Asinh, "asinh", "ff", sl_build_library_call),
    ROW(Asinpi, "asinpi", "ff", sl_build_library_call),
    ROW(Atan, "atan", "ff", sl_build_library_call),
    ROW(Atan2, "atan2", "fff", sl_build_library_call),
    ROW(Atanh, "atanh", "ff", sl_build_library_call),
    ROW(Atanpi, "atanpi", "ff", sl_build_library_call),
    ROW(Atan2pi, "atan2pi", "fff", sl_build_library_call),
    ROW(Cbrt, "cbrt", "ff", sl_build_library_call),
    ROW(Ceil, "ceil", "ff", sl_build_library_call),
    ROW(Copysign, "copysign", "fff", intrinsic, .callee = "llvm.copysign"),
    ROW(Cos, "cos", "ff", sl_build_library_call),
    ROW(Cosh, "cosh", "ff", sl_build_library_call),
    ROW(Cospi, "cospi", "ff", sl_build_library_call),
    ROW(Erfc, "erfc", "ff", sl_build_library_call),
    ROW(Erf, "erf", "ff", sl_build_library_call),
    ROW(Exp, "exp", "ff", sl_build_library_call),
    ROW(Exp2, "exp2", "ff", sl_build_library_call),
    ROW(Exp10, "exp10", "ff", sl_build_library_call),
    ROW(Expm1, "expm1", "ff", sl_build_library_call),
    ROW(Fabs, "fabs", "ff", intrinsic, .callee = "llvm.fabs"),
    ROW(Fdim, "fdim", "fff", sl_build_library_call),
    ROW(Floor, "floor", "ff", sl_build_library_call),
    ROW(Fma, "fma", "ffff", sl_build_fma),
    ROW(Fmax, "fmax", "fff", intrinsic, .callee = "llvm.maxnum"),
    ROW(Fmin, "fmin", "fff", intrinsic, .callee = "llvm.minnum"),
    ROW(Fmod, "fmod", "fff", sl_build_library_call),
    ROW(Fract, "fract", "ffF", sl_build_fract),
    ROW(Frexp, "frexp", "ffN", sl_build_pair),
    ROW(Hypot, "hypot", "fff", sl_build_library_call),
    ROW(Ilogb, "ilogb", "nf", sl_build_library_call),
    ROW(Ldexp, "ldexp", "ffn", sl_build_library_call),
    ROW(Lgamma, "lgamma", "ff", sl_build_library_call),
    ROW(Lgamma_r, "lgamma_r", "ffN", sl_build_pair),
    ROW(Log, "log", "ff", sl_build_library_call),
    ROW(Log2, "log2", "ff", sl_build_library_call),
    ROW(Log10, "log10", "ff", sl_build_library_call),
    ROW(Log1p, "log1p", "ff", sl_build_library_call),
    ROW(Logb, "logb", "ff", sl_build_library_call),
    ROW(Mad, "mad", "ffff", intrinsic, .callee = "llvm.fmuladd"),
    ROW(Maxmag, "maxmag", "fff", sl_build_library_call),
    ROW(Minmag, "minmag", "fff", sl_build_library_call),
    ROW(Modf, "modf", "ffF", sl_build_pair),
    ROW(Nan, "nan", "fm", sl_build_nan),
    ROW(Nextafter, "nextafter", "fff", sl_build_nextafter),
    ROW(Pow, "pow", "fff", sl_build_library_call),
    ROW(Pown, "pown", "ffn", sl_build_library_call),
    ROW(Powr, "powr", "fff", sl_build_library_call),
    ROW(Remainder, "remainder", "fff", sl_build_library_call),
    ROW(Remquo, "remquo", "fffN", sl_build_pair),
    ROW(Rint, "rint", "ff", sl_build_library_call),
    ROW(Rootn, "rootn", "ffn", sl_build_library_call),
    ROW(Round, "round", "ff", sl_build_library_call),
    ROW(Rsqrt, "rsqrt", "ff", sl_build_library_call),
    ROW(Sin, "sin", "ff", sl_build_library_call),
    ROW(Sincos, "sincos", "ffF", sl_build_pair),
    ROW(Sinh, "sinh", "ff", sl_build_library_call),
    ROW(Sinpi, "sinpi", "ff", sl_build_library_call),
    ROW(Sqrt, "sqrt", "ff", sl_build_library_call),
    ROW(Tan, "tan", "ff", sl_build_library_call),
    ROW(Tanh, "tanh", "ff", sl_build_library_call),
    ROW(Tanpi, "tanpi", "ff", sl_build_library_call),
    ROW(Tgamma, "tgamma", "ff", sl_build_library_call),
    ROW(Trunc, "trunc", "ff", sl_build_library_call),

    /* Maths of less precision. Only some have a form that is faster and still accurate enough. */
    ROW(Half_cos, "half_cos", "ff", sl_build_library_call, .callee = "cos"),
    ROW(Half_divide, "half_divide", "fff", sl_build_divide),
    ROW(Half_exp, "half_exp", "ff", sl_build_library_call, .callee = "native_exp"),
    ROW(Half_exp2, "half_exp2", "ff", sl_build_library_call, .callee = "exp2"),
    ROW(Half_exp10, "half_exp10", "ff", sl_build_library_call, .callee = "native_exp10"),
    ROW(Half_log, "half_log", "ff", sl_build_library_call, .callee = "log"),
    ROW(Half_log2, "half_log2", "ff", sl_build_library_call, .callee = "log2"),
    ROW(Half_log10, "half_log10", "ff", sl_build_library_call, .callee = "log10"),
    ROW(Half_powr, "half_powr", "fff", sl_build_library_call, .callee = "powr"),
    ROW(Half_recip, "half_recip", "ff", sl_build_divide),
    ROW(Half_rsqrt, "half_rsqrt", "ff", sl_build_library_call, .callee = "rsqrt"),
    ROW(Half_sin, "half_sin", "ff", sl_build_library_call, .callee = "sin"),
    ROW(Half_sqrt, "half_sqrt", "ff", sl_build_library_call, .callee = "native_sqrt"),
    ROW(Half_tan, "half_tan", "ff", sl_build_library_call, .callee = "tan"),
    ROW(Native_cos, "native_cos", "ff", sl_build_library_call),
    ROW(Native_divide, "native_divide", "fff", sl_build_library_call),
    ROW(Native_exp, "native_exp", "ff", sl_build_library_call),
    ROW(Native_exp2, "native_exp2", "ff", sl_build_library_call, .callee = "exp2"),
    ROW(Native_exp10, "native_exp10", "ff", sl_build_library_call),
    ROW(Native_log, "native_log", "ff", sl_build_library_call),
    ROW(Native_log2, "native_log2", "ff", sl_build_library_call),
    ROW(Native_log10, "native_log10", "ff", sl_build_library_call),
    ROW(Native_powr, "native_powr", "fff", sl_build_library_call),
    ROW(Native_recip, "native_recip", "ff", sl_build_library_call),
    ROW(Native_rsqrt, "native_rsqrt", "ff", sl_build_library_call, .callee = "rsqrt"),
    ROW(Native_sin, "native_sin", "ff", sl_build_library_call),
    ROW(Native_sqrt, "native_sqrt", "ff", sl_build_library_call),
    ROW(Native_tan, "native_tan", "ff", sl_build_library_call),

    /* Integers. */
    ROW(SAbs, "s_abs", "ii", sl_build_abs, .is_signed = true),
    ROW(UAbs, "u_abs", "ii", sl_build_abs),
    ROW(SAbs_diff, "s_abs_diff", "iii", sl_build_abs_diff, .is_signed = true),
    ROW(UAbs_diff, "u_abs_diff", "iii", sl_build_abs_diff),
    ROW(SAdd_sat, "s_add_sat", "iii", intrinsic, .callee = "llvm.sadd.sat"),
    ROW(UAdd_sat, "u_add_sat", "iii", intrinsic, .callee = "llvm.uadd.sat"),
    ROW(SSub_sat, "s_sub_sat", "iii", intrinsic, .callee = "llvm.ssub.sat"),
    ROW(USub_sat, "u_sub_sat", "iii", intrinsic, .callee = "llvm.usub.sat"),
    ROW(SHadd, "s_hadd", "iii", sl_build_hadd, .is_signed = true),
    ROW(UHadd, "u_hadd", "iii", sl_build_hadd),
    ROW(SRhadd, "s_rhadd", "iii", sl_build_rhadd, .is_signed = true),
    ROW(URhadd, "u_rhadd", "iii", sl_build_rhadd),
    ROW(SClamp, "s_clamp", "iiii", sl_build_clamp, .is_signed = true),
    ROW(UClamp, "u_clamp", "iiii", sl_build_clamp),
    ROW(SMax, "s_max", "iii", intrinsic, .callee = "llvm.smax"),
    ROW(UMax, "u_max", "iii", intrinsic, .callee = "llvm.umax"),
    ROW(SMin, "s_min", "iii", intrinsic, .callee = "llvm.smin"),
    ROW(UMin, "u_min", "iii", intrinsic, .callee = "llvm.umin"),
    ROW(SMul_hi, "s_mul_hi", "iii", sl_build_mul_hi, .is_signed = true),
    ROW(UMul_hi, "u_mul_hi", "iii", sl_build_mul_hi),
    ROW(SMad_hi, "s_mad_hi", "iiii", sl_build_mul_hi, .is_signed = true),
    ROW(UMad_hi, "u_mad_hi", "iiii", sl_build_mul_hi),
    ROW(SMad_sat, "s_mad_sat", "iiii", sl_build_mad_sat, .is_signed = true),
    ROW(UMad_sat, "u_mad_sat", "iiii", sl_build_mad_sat),
    ROW(SMul24, "s_mul24", "iii", sl_build_mul24),
    ROW(UMul24, "u_mul24", "iii", sl_build_mul24),
    ROW(SMad24, "s_mad24", "iiii", sl_build_mul24),
    ROW(UMad24, "u_mad24", "iiii", sl_build_mul24),
    ROW(S_Upsample, "s_upsample", "wii", sl_build_upsample),
    ROW(U_Upsample, "u_upsample", "wii", sl_build_upsample),
    ROW(Clz, "clz", "ii", sl_build_count_zeros, .callee = "llvm.ctlz"),
    ROW(Ctz, "ctz", "ii", sl_build_count_zeros, .callee = "llvm.cttz"),
    ROW(Popcount, "popcount", "ii", intrinsic, .callee = "llvm.ctpop"),
    ROW(Rotate, "rotate", "iii", sl_build_rotate),

    /* Common functions. */
    ROW(FClamp, "fclamp", "ffff", sl_build_library_call),
    ROW(Degrees, "degrees", "ff", sl_build_library_call),
    ROW(FMax_common, "fmax_common", "fff", sl_build_library_call),
    ROW(FMin_common, "fmin_common", "fff", sl_build_library_call),
    ROW(Mix, "mix", "ffff", sl_build_library_call),
    ROW(Radians, "radians", "ff", sl_build_library_call),
    ROW(Step, "step", "fff", sl_build_library_call),
    ROW(Smoothstep, "smoothstep", "ffff", sl_build_library_call),
    ROW(Sign, "sign", "ff", sl_build_library_call),

    /* Geometry. */
    ROW(Cross, "cross", "xxx", sl_build_cross),
    ROW(Distance, "distance", "eqq", sl_build_geometric, .callee = "length"),
    ROW(Length, "length", "eq", sl_build_geometric),
    ROW(Normalize, "normalize", "qq", sl_build_geometric),
    ROW(Fast_distance, "fast_distance", "eqq", sl_build_geometric, .callee = "fast_length"),
    ROW(Fast_length, "fast_length", "eq", sl_build_geometric),
    ROW(Fast_normalize, "fast_normalize", "qq", sl_build_geometric),

    /* Picking. */
    ROW(Bitselect, "bitselect", "gggg", sl_build_bitselect),
    ROW(Select, "select", "gggm", sl_build_select),
    ROW(Shuffle, "shuffle", "sum", sl_build_shuffle),
    ROW(Shuffle2, "shuffle2", "suum", sl_build_shuffle),

    /* Memory. */
    ROW(Vloadn, "vloadn", "gzEc", sl_build_vload),
    ROW(Vload_half, "vload_half", "fzH", sl_build_vload),
    ROW(Vload_halfn, "vload_halfn", "fzHc", sl_build_vload),
    ROW(Vloada_halfn, "vloada_halfn", "fzHc", sl_build_vloada),
    ROW(Vstoren, "vstoren", "vgzE", sl_build_vstore),
    ROW(Vstore_half, "vstore_half", "vfzH", sl_build_vstore),
    ROW(Vstore_half_r, "vstore_half_r", "vfzHr", sl_build_vstore),
    ROW(Vstore_halfn, "vstore_halfn", "vfzH", sl_build_vstore),
    ROW(Vstore_halfn_r, "vstore_halfn_r", "vfzHr", sl_build_vstore),
    ROW(Vstorea_halfn, "vstorea_halfn", "vfzH", sl_build_vstorea),
    ROW(Vstorea_halfn_r, "vstorea_halfn_r", "vfzHr", sl_build_vstorea),
    ROW(Prefetch, "prefetch", "vpz", ignore),
};

int sl_find_opencl_std(const char *name) {
    for (size_t i = 0; i < SL_COUNT(instructions); i++)
        if (instructions[i].name && strcmp(instructions[i].name, name) == 0)
            return (int)i;
    return -1;
}

sl_status sl_build_opencl_std(sl_job *job, uint32_t instruction, LLVMTypeRef result_type, LLVMValueRef *args,
                              unsigned count, LLVMTypeRef pointee, LLVMValueRef *out) {
    if (instruction >= SL_COUNT(instructions) || !instructions[instruction].name)
        return sl_fail(SL_BUILD_FAILED, "OpenCL.std instruction %u is not supported", instruction);
    const sl_std_instruction *row = &instructions[instruction];
    size_t wanted = strlen(row->signature) - 1;
    if (count != wanted)
        return sl_fail(SL_BUILD_FAILED, "%s has %u operands, but takes %zu", row->name, count, wanted);
    sl_builtin call = {
        .job = job,
        .callee = row->callee ? row->callee : row->name,
        .is_signed = row->is_signed,
        .type = result_type,
        .pointee = pointee,
        .count = count,
    };
    for (unsigned i = 0; i < count; i++)
        call.args[i] = args[i];
    SL_TRY(sl_check_builtin(&call, row->name, row->signature));
    *out = row->build(&call);
    return SL_OK;
}
