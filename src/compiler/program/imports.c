/* Built-in functions that reach a front door as calls by name: the names, and those that ask about the work-item. */
#include "compiler/program/import.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static sl_status move_memory(sl_import_call *call) {
    LLVMValueRef *args = call->args;
    if (call->count != 4 || !sl_is_kind(args[0], LLVMPointerTypeKind) || !sl_is_kind(args[1], LLVMPointerTypeKind) ||
        LLVMTypeOf(args[2]) != sl_int(call->job, 64))
        return sl_wrong_import_type();
    LLVMBuildMemMove(call->job->builder, args[0], 1, args[1], 1, args[2]);
    return SL_OK;
}

LLVMValueRef sl_build_any_query(sl_job *job, sl_op op, LLVMValueRef dimension) {
    if (LLVMIsAConstantInt(dimension) && LLVMConstIntGetZExtValue(dimension) < 3)
        return sl_build_query(job, op, (unsigned)LLVMConstIntGetZExtValue(dimension));
    LLVMValueRef value = sl_i64(job, op >= SL_OP_GROUP_SIZE && op <= SL_OP_GLOBAL_SIZE);
    for (unsigned i = 0; i < 3 && !LLVMIsAConstantInt(dimension); i++) {
        LLVMValueRef asked =
            LLVMBuildICmp(job->builder, LLVMIntEQ, dimension, sl_constant(LLVMTypeOf(dimension), i), "");
        value = LLVMBuildSelect(job->builder, asked, sl_build_query(job, op, i), value, "");
    }
    return value;
}

static sl_status query(sl_import_call *call) {
    if (call->count != 1 || LLVMTypeOf(call->args[0]) != sl_int(call->job, 32))
        return sl_wrong_import_type();
    call->result = sl_build_any_query(call->job, (sl_op)call->variant, call->args[0]);
    return SL_OK;
}

static sl_status plain_query(sl_import_call *call) {
    call->result = call->variant == SL_OP_GLOBAL_ID  ? sl_build_global_linear_id(call->job)
                   : call->variant == SL_OP_LOCAL_ID ? sl_build_local_linear_id(call->job)
                                                     : sl_build_op(call->job, (sl_op)call->variant, NULL);
    return SL_OK;
}

static bool takes_generic_pointer(const sl_import_call *call) {
    return call->count == 1 && LLVMTypeOf(call->args[0]) == sl_pointer(call->job, SL_SPACE_GENERIC);
}

static sl_status checked_cast(sl_import_call *call) {
    if (!takes_generic_pointer(call))
        return sl_wrong_import_type();
    call->result = sl_build_checked_cast(call->job, call->args[0], (unsigned)call->variant);
    return SL_OK;
}

static sl_status fence_flags(sl_import_call *call) {
    enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2 };
    if (!takes_generic_pointer(call))
        return sl_wrong_import_type();
    call->result = sl_build_space_choice(call->job, call->args[0], sl_i32(call->job, CLK_LOCAL_MEM_FENCE),
                                         sl_i32(call->job, CLK_GLOBAL_MEM_FENCE));
    return SL_OK;
}

static sl_status print(sl_import_call *call) {
    return sl_build_printf(call->job, call->args, call->count, &call->result);
}

static sl_status fail_assertion(sl_import_call *call) {
    return call->count == SL_ASSERTION_ARGS ? sl_build_failed_assertion(call->job, call->args) : sl_wrong_import_type();
}

static sl_status test_class(sl_import_call *call) {
    enum { ALL_CLASSES = 0x3ff };
    if (call->count != 2 || !sl_real_bits(LLVMTypeOf(call->args[0])) || !LLVMIsAConstantInt(call->args[1]))
        return sl_wrong_import_type();
    call->result = SL_CALL(call->job, "llvm.is.fpclass", call->args[0],
                           sl_i32(call->job, LLVMConstIntGetZExtValue(call->args[1]) & ALL_CLASSES));
    return SL_OK;
}

static const sl_import imports[] = {
    {"get_global_id", query, SL_OP_GLOBAL_ID},
    {"get_local_id", query, SL_OP_LOCAL_ID},
    {"get_group_id", query, SL_OP_GROUP_ID},
    {"get_local_size", query, SL_OP_GROUP_SIZE},
    {"get_enqueued_local_size", query, SL_OP_ENQUEUED_SIZE},
    {"get_num_groups", query, SL_OP_GROUP_COUNT},
    {"get_global_size", query, SL_OP_GLOBAL_SIZE},
    {"get_global_offset", query, SL_OP_GLOBAL_OFFSET},
    {"get_work_dim", plain_query, SL_OP_WORK_DIM},
    {"get_global_linear_id", plain_query, SL_OP_GLOBAL_ID},
    {"get_local_linear_id", plain_query, SL_OP_LOCAL_ID},
    {"get_fence", fence_flags, 0},
    {"__to_global", checked_cast, SL_SPACE_GLOBAL},
    {"__to_local", checked_cast, SL_SPACE_LOCAL},
    {"__to_private", checked_cast, SL_SPACE_GENERIC},
    {"llvm.memmove", move_memory, 0},
    {"llvm.is.fpclass", test_class, 0},
    {"printf", print, 0},
    {"__devicelib_assert_fail", fail_assertion, 0},
    {0},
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
        return (sl_span){name, strncmp(name, "__", 2) == 0 || strcmp(name, "printf") == 0 ? strlen(name) : 0};
    char *start;
    size_t length = strtoul(name + 2, &start, 10);
    return (sl_span){start, strnlen(start, length)};
}

static LLVMTypeRef mangled_scalar(const sl_job *job, const char *text) {
    static const char integers[] = "chstijlm";
    const char *integer = *text ? strchr(integers, *text) : NULL;
    if (integer)
        return sl_int(job, 8U << (integer - integers) / 2);
    if (*text == 'D' && text[1] == 'h')
        return LLVMHalfTypeInContext(job->context);
    if (*text == 'd')
        return LLVMDoubleTypeInContext(job->context);
    return *text == 'f' ? LLVMFloatTypeInContext(job->context) : NULL;
}

/* As in "PU3AS1VU7_Atomicj" or "Dv4_f". Being the first, it never refers back to another. */
static void read_first_parameter(sl_import_call *call, const char *parameters) {
    char *text = (char *)parameters;
    while (*(text += strspn(text, "PVKr")) == 'U') {
        size_t length = strtoul(text + 1, &text, 10);
        text += strnlen(text, length);
    }
    size_t count = strncmp(text, "Dv", 2) == 0 ? strtoul(text + 2, &text, 10) : 0;
    text += *text == '_';
    call->is_unsigned = *text && strchr("htjmy", *text);
    call->first = mangled_scalar(call->job, text);
    if (call->first && count)
        call->first = count <= 16 ? LLVMVectorType(call->first, count) : NULL;
}

static const sl_import *find_import(const char *name) {
    const sl_import *const tables[] = {imports,          sl_bfloat16_imports, sl_sync_imports,
                                       sl_value_imports, sl_integer_imports,  sl_group_imports,
                                       sl_image_imports};
    for (size_t i = 0; i < SL_COUNT(tables); i++)
        for (const sl_import *row = tables[i]; row->pattern; row++)
            if (row->pattern[0] == name[0] && fnmatch(row->pattern, name, FNM_EXTMATCH) == 0)
                return row;
    return NULL;
}

/* Gives false if no built-in function has the name. `*row` is null for an instruction of OpenCL.std. */
static bool identify(sl_import_call *call, const char *name, const sl_import **row) {
    enum { LONGEST_NAME = 64 };
    sl_span plain = plain_name(name);
    call->name =
        sl_arena_printf(call->job->arena, "%.*s", (int)SL_MIN(plain.size, LONGEST_NAME), (const char *)plain.data);
    call->parameters = (const char *)plain.data + plain.size;
    read_first_parameter(call, call->parameters);
    *row = find_import(call->name);
    if (*row)
        call->variant = (*row)->variant;
    return *row || sl_find_standard_import(call);
}

bool sl_is_built_in(sl_job *job, const char *name, LLVMValueRef *args, unsigned count) {
    return identify(&(sl_import_call){.job = job, .args = args, .count = count}, name, &(const sl_import *){0});
}

sl_status sl_build_import(sl_job *job, const char *name, LLVMTypeRef type, LLVMValueRef *args, unsigned count,
                          LLVMValueRef *out) {
    sl_import_call call = {.job = job, .type = type, .args = args, .count = count};
    const sl_import *row;
    if (!identify(&call, name, &row))
        return sl_fail(SL_BUILD_FAILED, "the function \"%.700s\" is imported, and nothing defines it", name);
    sl_status status = (row ? row->build : sl_build_standard_import)(&call);
    if (status == SL_OK && (call.result ? LLVMTypeOf(call.result) : LLVMVoidTypeInContext(job->context)) != type)
        status = sl_wrong_import_type();
    if (status != SL_OK)
        return sl_fail(SL_BUILD_FAILED, "calling \"%.200s\": %s", name, sl_message());
    *out = call.result;
    return SL_OK;
}
