/* Built-in functions that reach a front door as calls by name. The name, the count and the types are untrusted. */
#include "compiler/builtins/call.h"
#include "compiler/builtins/lower.h"
#include "compiler/ir/build.h"
#include "compiler/program/operations.h"

#include <spirv/unified1/OpenCL.std.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sl_job *job;
    const char *parameters; /* The rest of the name: the mangled parameter types, or an intrinsic's suffix. */
    LLVMTypeRef type;
    LLVMValueRef *args;
    unsigned count;
    int variant;
    LLVMValueRef result;
} sl_import_call;

static sl_status wrong_type(void) {
    return sl_fail(SL_BUILD_FAILED, "the built-in function has another type");
}

static sl_status maths(sl_import_call *call) {
    return sl_build_opencl_std(call->job, (uint32_t)call->variant, call->type, call->args, call->count, NULL,
                               &call->result);
}

static sl_status move_memory(sl_import_call *call) {
    LLVMValueRef *args = call->args;
    if (call->count != 4 || !sl_is_kind(args[0], LLVMPointerTypeKind) || !sl_is_kind(args[1], LLVMPointerTypeKind) ||
        LLVMTypeOf(args[2]) != sl_int(call->job, 64))
        return wrong_type();
    LLVMBuildMemMove(call->job->builder, args[0], 1, args[1], 1, args[2]);
    return SL_OK;
}

static sl_status query(sl_import_call *call) {
    if (call->count != 1 || LLVMTypeOf(call->args[0]) != sl_int(call->job, 32))
        return wrong_type();
    call->result = sl_build_any_query(call->job, (sl_op)call->variant, call->args[0]);
    return SL_OK;
}

static sl_status fence(sl_import_call *call) {
    sl_build_fence(call->job, (sl_memory_order){SL_SCOPE_GROUP, (LLVMAtomicOrdering)call->variant});
    return SL_OK;
}

static sl_status barrier(sl_import_call *call) {
    sl_build_op(call->job, SL_OP_BARRIER, NULL);
    return SL_OK;
}

static bool takes_generic_pointer(const sl_import_call *call) {
    return call->count == 1 && LLVMTypeOf(call->args[0]) == sl_pointer(call->job, SL_SPACE_GENERIC);
}

static sl_status checked_cast(sl_import_call *call) {
    if (!takes_generic_pointer(call))
        return wrong_type();
    call->result = sl_build_checked_cast(call->job, call->args[0], (unsigned)call->variant);
    return SL_OK;
}

static sl_status fence_flags(sl_import_call *call) {
    enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2 };
    if (!takes_generic_pointer(call))
        return wrong_type();
    call->result = sl_build_space_choice(call->job, call->args[0], sl_i32(call->job, CLK_LOCAL_MEM_FENCE),
                                         sl_i32(call->job, CLK_GLOBAL_MEM_FENCE));
    return SL_OK;
}

/* The order and the scope among the arguments that follow the first `operands`, in OpenCL C's numbering. */
static sl_memory_order explicit_order(const sl_import_call *call, unsigned operands) {
    enum { RELAXED = 0, ALL_DEVICES = 3 };
    sl_memory_order how = {SL_SCOPE_DEVICE, LLVMAtomicOrderingSequentiallyConsistent};
    if (call->count > operands && call->args[operands] == sl_i32(call->job, RELAXED))
        how.order = LLVMAtomicOrderingMonotonic;
    LLVMValueRef scope = call->count > operands + 1 ? call->args[operands + 1] : NULL;
    if (scope && (!LLVMIsAConstantInt(scope) || scope == sl_i32(call->job, ALL_DEVICES)))
        how.scope = SL_SCOPE_SYSTEM;
    return how;
}

/* Takes an operation on signed integers to the one for the type that the pointer's mangled name gives. */
static LLVMAtomicRMWBinOp typed_change(const sl_import_call *call) {
    const char *pointee = strstr(call->parameters, "_Atomic");
    pointee = pointee ? pointee + strlen("_Atomic") : call->parameters + strspn(call->parameters, "PUASV0123456789");
    bool is_unsigned = *pointee && strchr("htjmy", *pointee);
    bool is_float = LLVMGetTypeKind(call->type) != LLVMIntegerTypeKind;
    LLVMAtomicRMWBinOp change = (LLVMAtomicRMWBinOp)call->variant;
    switch (change) {
    case LLVMAtomicRMWBinOpAdd: return is_float ? LLVMAtomicRMWBinOpFAdd : change;
    case LLVMAtomicRMWBinOpSub: return is_float ? LLVMAtomicRMWBinOpFSub : change;
    case LLVMAtomicRMWBinOpMin:
        return is_float ? LLVMAtomicRMWBinOpFMin : is_unsigned ? LLVMAtomicRMWBinOpUMin : change;
    case LLVMAtomicRMWBinOpMax:
        return is_float ? LLVMAtomicRMWBinOpFMax : is_unsigned ? LLVMAtomicRMWBinOpUMax : change;
    default: return change;
    }
}

static sl_status change_atomically(sl_import_call *call, LLVMValueRef value, sl_memory_order how) {
    if (!value || !sl_is_kind(call->args[0], LLVMPointerTypeKind) || LLVMTypeOf(value) != call->type)
        return wrong_type();
    sl_atomic atomic = {LLVMAtomicRMW, typed_change(call), how, call->type, call->args[0], value, NULL};
    return sl_build_atomic(call->job, &atomic, &call->result);
}

static sl_status c11_atomic(sl_import_call *call) {
    return change_atomically(call, call->count >= 2 ? call->args[1] : NULL, explicit_order(call, 2));
}

/* OpenCL 1.2's atomics are relaxed, and those without a value count by one. */
static sl_status old_atomic(sl_import_call *call) {
    LLVMValueRef value = call->count == 2 ? call->args[1] : NULL;
    if (call->count == 1 && LLVMGetTypeKind(call->type) == LLVMIntegerTypeKind)
        value = sl_constant(call->type, 1);
    return change_atomically(call, value, (sl_memory_order){SL_SCOPE_DEVICE, LLVMAtomicOrderingMonotonic});
}

static bool is_number(LLVMTypeRef type) {
    return sl_real_bits(type) || (sl_integer_bits(type) >= 8 && sl_integer_bits(type) <= 64);
}

static unsigned length_of(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

/* The operand's mangled type, such as "j" or "Dv4_j", ends in the letter that tells its sign. */
static sl_status convert(sl_import_call *call) {
    if (call->count != 1 || !*call->parameters || !sl_real_bits(call->type) || !is_number(LLVMTypeOf(call->args[0])) ||
        length_of(call->type) != length_of(LLVMTypeOf(call->args[0])))
        return wrong_type();
    sl_conversion how = {.from_signed = !strchr("htjmy", call->parameters[strlen(call->parameters) - 1]),
                         .rounding = (sl_rounding)call->variant};
    call->result = sl_build_conversion(call->job, call->args[0], call->type, how);
    return SL_OK;
}

#define CONVERT(name)                                                                                                  \
    {name, convert, SL_ROUND_DEFAULT}, {name "_rte", convert, SL_ROUND_EVEN}, {name "_rtz", convert, SL_ROUND_ZERO},   \
        {name "_rtp", convert, SL_ROUND_UP}, {                                                                         \
        name "_rtn", convert, SL_ROUND_DOWN                                                                            \
    }
#define CONVERSIONS(name)                                                                                              \
    CONVERT(name), CONVERT(name "2"), CONVERT(name "3"), CONVERT(name "4"), CONVERT(name "8"), CONVERT(name "16")

#define ATOMIC(name, change)                                                                                           \
    {"atomic_" name, old_atomic, change}, {"atom_" name, old_atomic, change},                                          \
        {"atomic_fetch_" name, c11_atomic, change}, {                                                                  \
        "atomic_fetch_" name "_explicit", c11_atomic, change                                                           \
    }

static const struct {
    const char *name;
    sl_status (*build)(sl_import_call *call);
    int variant;
} imports[] = {
    {"llvm.acos", maths, OpenCLstd_Acos},
    {"llvm.asin", maths, OpenCLstd_Asin},
    {"llvm.atan", maths, OpenCLstd_Atan},
    {"llvm.atan2", maths, OpenCLstd_Atan2},
    {"llvm.cosh", maths, OpenCLstd_Cosh},
    {"llvm.exp10", maths, OpenCLstd_Exp10},
    {"llvm.ldexp", maths, OpenCLstd_Ldexp},
    {"llvm.sinh", maths, OpenCLstd_Sinh},
    {"llvm.tan", maths, OpenCLstd_Tan},
    {"llvm.tanh", maths, OpenCLstd_Tanh},
    {"llvm.sadd.sat", maths, OpenCLstd_SAdd_sat},
    {"llvm.uadd.sat", maths, OpenCLstd_UAdd_sat},
    {"llvm.ssub.sat", maths, OpenCLstd_SSub_sat},
    {"llvm.usub.sat", maths, OpenCLstd_USub_sat},
    {"llvm.memmove", move_memory, 0},
    {"get_global_id", query, SL_OP_GLOBAL_ID},
    {"get_local_id", query, SL_OP_LOCAL_ID},
    {"get_group_id", query, SL_OP_GROUP_ID},
    {"get_local_size", query, SL_OP_GROUP_SIZE},
    {"get_num_groups", query, SL_OP_GROUP_COUNT},
    {"get_global_size", query, SL_OP_GLOBAL_SIZE},
    {"get_global_offset", query, SL_OP_GLOBAL_OFFSET},
    {"barrier", barrier, 0},
    {"mem_fence", fence, LLVMAtomicOrderingAcquireRelease},
    {"read_mem_fence", fence, LLVMAtomicOrderingAcquire},
    {"write_mem_fence", fence, LLVMAtomicOrderingRelease},
    {"get_fence", fence_flags, 0},
    {"__to_global", checked_cast, SL_SPACE_GLOBAL},
    {"__to_local", checked_cast, SL_SPACE_LOCAL},
    {"__to_private", checked_cast, SL_SPACE_GENERIC},
    {"atomic_inc", old_atomic, LLVMAtomicRMWBinOpAdd},
    {"atom_inc", old_atomic, LLVMAtomicRMWBinOpAdd},
    {"atomic_dec", old_atomic, LLVMAtomicRMWBinOpSub},
    {"atom_dec", old_atomic, LLVMAtomicRMWBinOpSub},
    {"atomic_xchg", old_atomic, LLVMAtomicRMWBinOpXchg},
    {"atom_xchg", old_atomic, LLVMAtomicRMWBinOpXchg},
    {"atomic_exchange", c11_atomic, LLVMAtomicRMWBinOpXchg},
    {"atomic_exchange_explicit", c11_atomic, LLVMAtomicRMWBinOpXchg},
    CONVERSIONS("convert_half"),
    CONVERSIONS("convert_double"),
    ATOMIC("add", LLVMAtomicRMWBinOpAdd),
    ATOMIC("sub", LLVMAtomicRMWBinOpSub),
    ATOMIC("min", LLVMAtomicRMWBinOpMin),
    ATOMIC("max", LLVMAtomicRMWBinOpMax),
    ATOMIC("and", LLVMAtomicRMWBinOpAnd),
    ATOMIC("or", LLVMAtomicRMWBinOpOr),
    ATOMIC("xor", LLVMAtomicRMWBinOpXor),
};

/* An intrinsic's types follow its name, each as a dot, a letter and a digit with more after them. */
static size_t intrinsic_length(const char *name) {
    const char *dot = strchr(name, '.');
    while (dot && !(dot[1] && dot[2] >= '0' && dot[2] <= '9'))
        dot = strchr(dot + 1, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

/* Finds the plain name in "_Z10atomic_incPU3AS3Vj", "llvm.tanh.f32" or "__to_local". */
static sl_span plain_name(const char *name) {
    if (strncmp(name, "llvm.", strlen("llvm.")) == 0)
        return (sl_span){name, intrinsic_length(name)};
    if (strncmp(name, "_Z", 2) != 0)
        return (sl_span){name, strncmp(name, "__", 2) == 0 ? strlen(name) : 0};
    char *start;
    size_t length = strtoul(name + 2, &start, 10);
    return (sl_span){start, strnlen(start, length)};
}

sl_status sl_build_import(sl_job *job, const char *name, LLVMTypeRef type, LLVMValueRef *args, unsigned count,
                          LLVMValueRef *out) {
    sl_span plain = plain_name(name);
    for (size_t i = 0; i < SL_COUNT(imports); i++) {
        if (strlen(imports[i].name) != plain.size || memcmp(imports[i].name, plain.data, plain.size) != 0)
            continue;
        sl_import_call call = {job, (const char *)plain.data + plain.size, type, args, count, imports[i].variant, NULL};
        if (imports[i].build(&call) != SL_OK)
            return sl_fail(SL_BUILD_FAILED, "calling \"%.200s\": %s", name, sl_message());
        *out = call.result;
        return SL_OK;
    }
    return sl_fail(SL_BUILD_FAILED, "the function \"%.700s\" is imported, and nothing defines it", name);
}
