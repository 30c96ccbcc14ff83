/* OpenCL C's functions of values: those of OpenCL.std, and those for which SPIR-V has instructions of its own. */
#include "compiler/program/import.h"

#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

static sl_status standard(sl_import_call *call, uint32_t instruction, LLVMTypeRef pointee) {
    return sl_build_opencl_std(call->job, instruction, call->type, call->args, call->count, pointee, &call->result);
}

bool sl_find_standard_import(sl_import_call *call) {
    const char *name = call->name + (strncmp(call->name, "llvm.", strlen("llvm.")) == 0 ? strlen("llvm.") : 0);
    bool is_real = call->count && sl_real_bits(LLVMTypeOf(call->args[0]));
    const char *typed = !is_real ? sl_arena_printf(call->job->arena, "%c_%s", "su"[call->is_unsigned], name)
                        : strcmp(name, "clamp") == 0 ? "fclamp"
                                                     : sl_arena_printf(call->job->arena, "f%s_common", name);
    call->variant = sl_find_opencl_std(name);
    if (call->variant < 0)
        call->variant = sl_find_opencl_std(typed);
    return call->variant >= 0;
}

sl_status sl_build_standard_import(sl_import_call *call) {
    bool gives_integers =
        call->variant == OpenCLstd_Frexp || call->variant == OpenCLstd_Lgamma_r || call->variant == OpenCLstd_Remquo;
    return standard(call, call->variant,
                    gives_integers ? sl_shaped_like(call->type, sl_int(call->job, 32)) : call->type);
}

static sl_rounding rounding_of(const char *name) {
    static const char letters[] = "ezpn";
    const char *suffix = strstr(name, "_rt");
    return suffix ? (sl_rounding)(SL_ROUND_EVEN + (strchr(letters, suffix[3]) - letters)) : SL_ROUND_DEFAULT;
}

static void add_literal(sl_import_call *call, uint32_t literal) {
    LLVMValueRef *args = SL_NEW(call->job->arena, LLVMValueRef, call->count + 1);
    for (unsigned i = 0; i < call->count; i++)
        args[i] = call->args[i];
    args[call->count++] = sl_i32(call->job, literal);
    call->args = args;
}

static LLVMTypeRef stored_type(const sl_import_call *call, LLVMTypeRef value) {
    return strstr(call->name, "_half") ? LLVMHalfTypeInContext(call->job->context) : sl_component_type(value);
}

static sl_status vload(sl_import_call *call) {
    add_literal(call, sl_component_count(call->type));
    return standard(call, call->variant, stored_type(call, call->type));
}

static sl_status vstore(sl_import_call *call) {
    if (!call->count)
        return sl_wrong_import_type();
    if (rounding_of(call->name) != SL_ROUND_DEFAULT)
        add_literal(call, rounding_of(call->name) - SL_ROUND_EVEN);
    return standard(call, call->variant, stored_type(call, LLVMTypeOf(call->args[0])));
}

static bool is_number(LLVMTypeRef type) {
    return sl_real_bits(type) || sl_integer_bits(type) >= 8;
}

/* Whether the call has `count` arguments of one type, whose shape the result has too. */
static bool is_elementwise(const sl_import_call *call, unsigned count) {
    if (call->count != count || LLVMTypeOf(call->args[0]) != LLVMTypeOf(call->args[count - 1]))
        return false;
    LLVMTypeRef type = LLVMTypeOf(call->args[0]);
    return is_number(type) && is_number(call->type) &&
           call->type == sl_shaped_like(type, sl_component_type(call->type));
}

static sl_status convert(sl_import_call *call) {
    if (!is_elementwise(call, 1))
        return sl_wrong_import_type();
    sl_conversion how = {.from_signed = !call->is_unsigned,
                         .to_signed = call->name[strlen("convert_")] != 'u',
                         .saturate = strstr(call->name, "_sat"),
                         .rounding = rounding_of(call->name)};
    call->result = sl_build_conversion(call->job, call->args[0], call->type, how);
    return SL_OK;
}

static bool is_relation(const sl_import_call *call, unsigned count) {
    return is_elementwise(call, count) && sl_real_bits(LLVMTypeOf(call->args[0])) && sl_integer_bits(call->type);
}

/* True is 1 in a scalar and -1 in a vector. */
static sl_status answer(sl_import_call *call, LLVMValueRef truth) {
    call->result = LLVMBuildIntCast2(call->job->builder, truth, call->type, sl_is_vector(call->type), "");
    return SL_OK;
}

static LLVMValueRef sign_bits(sl_job *job, LLVMValueRef value) {
    value = sl_build_bits(job, value);
    return LLVMBuildICmp(job->builder, LLVMIntSLT, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

static sl_status compare(sl_import_call *call) {
    if (!is_relation(call, 2))
        return sl_wrong_import_type();
    return answer(call, LLVMBuildFCmp(call->job->builder, call->variant, call->args[0], call->args[1], ""));
}

static sl_status classify(sl_import_call *call) {
    if (!is_relation(call, 1))
        return sl_wrong_import_type();
    return answer(call, SL_CALL(call->job, "llvm.is.fpclass", call->args[0], sl_i32(call->job, call->variant)));
}

static sl_status sign_bit(sl_import_call *call) {
    return is_relation(call, 1) ? answer(call, sign_bits(call->job, call->args[0])) : sl_wrong_import_type();
}

static sl_status any_or_all(sl_import_call *call) {
    sl_job *job = call->job;
    if (call->count != 1 || !sl_integer_bits(LLVMTypeOf(call->args[0])) || call->type != sl_int(job, 32))
        return sl_wrong_import_type();
    LLVMValueRef folded = sl_get_component(job, call->args[0], 0);
    for (unsigned i = 1; i < sl_component_count(LLVMTypeOf(call->args[0])); i++)
        folded = LLVMBuildBinOp(job->builder, call->variant, folded, sl_get_component(job, call->args[0], i), "");
    return answer(call, sign_bits(job, folded));
}

static sl_status dot(sl_import_call *call) {
    sl_job *job = call->job;
    if (sl_integer_bits(call->type))
        return sl_build_vector_dot_import(call);
    if (call->count != 2 || !sl_real_bits(call->type) || LLVMTypeOf(call->args[0]) != LLVMTypeOf(call->args[1]) ||
        sl_component_type(LLVMTypeOf(call->args[0])) != call->type)
        return sl_wrong_import_type();
    call->result = sl_build_real_dot(job, call->args[0], call->args[1]);
    return SL_OK;
}

#define WIDTH "?(2|3|4|8|16)"
#define ROUNDING "_rt[ezpn]"

static sl_status funnel_shift(sl_import_call *call) {
    bool fits = call->count == 3 && sl_integer_bits(call->type);
    for (unsigned i = 0; fits && i < call->count; i++)
        fits = LLVMTypeOf(call->args[i]) == call->type;
    if (!fits)
        return sl_wrong_import_type();
    call->result = sl_build_simple_intrinsic(call->job, call->name, call->args);
    return SL_OK;
}

const sl_import sl_value_imports[] = {
    {"llvm.fsh[lr]", funnel_shift, 0},
    {"convert_@(?(u)@(char|short|int|long)|half|float|double)" WIDTH "?(_sat)?(" ROUNDING ")", convert, 0},
    {"vload" WIDTH, vload, OpenCLstd_Vloadn},
    {"vload_half" WIDTH, vload, OpenCLstd_Vload_halfn},
    {"vloada_half" WIDTH, vload, OpenCLstd_Vloada_halfn},
    {"vstore" WIDTH, vstore, OpenCLstd_Vstoren},
    {"vstore_half" WIDTH, vstore, OpenCLstd_Vstore_halfn},
    {"vstore_half" WIDTH ROUNDING, vstore, OpenCLstd_Vstore_halfn_r},
    {"vstorea_half" WIDTH, vstore, OpenCLstd_Vstorea_halfn},
    {"vstorea_half" WIDTH ROUNDING, vstore, OpenCLstd_Vstorea_halfn_r},
    {"isequal", compare, LLVMRealOEQ},
    {"isnotequal", compare, LLVMRealUNE},
    {"isgreater", compare, LLVMRealOGT},
    {"isgreaterequal", compare, LLVMRealOGE},
    {"isless", compare, LLVMRealOLT},
    {"islessequal", compare, LLVMRealOLE},
    {"islessgreater", compare, LLVMRealONE},
    {"isordered", compare, LLVMRealORD},
    {"isunordered", compare, LLVMRealUNO},
    {"isfinite", classify, SL_CLASS_FINITE},
    {"isinf", classify, SL_CLASS_INFINITE},
    {"isnan", classify, SL_CLASS_NAN},
    {"isnormal", classify, SL_CLASS_NORMAL},
    {"signbit", sign_bit, 0},
    {"any", any_or_all, LLVMOr},
    {"all", any_or_all, LLVMAnd},
    {"dot", dot, 0},
    /* Most of LLVM's maths intrinsics have the name that OpenCL has. */
    {"llvm.sadd.sat", sl_build_standard_import, OpenCLstd_SAdd_sat},
    {"llvm.uadd.sat", sl_build_standard_import, OpenCLstd_UAdd_sat},
    {"llvm.ssub.sat", sl_build_standard_import, OpenCLstd_SSub_sat},
    {"llvm.usub.sat", sl_build_standard_import, OpenCLstd_USub_sat},
    {0},
};
