#include "compiler/ir/ops.h"

#include "compiler/ir/build.h"

#include <string.h>

/* A signature is the result and then the parameters: v void, b i1, i i32, l i64, f float, and p, g and s for
 * generic, global and local pointers. */
static const struct {
    const char *name, *signature;
    bool has_effects;
} ops[SL_OP_COUNT] = {
    [SL_OP_GLOBAL_ID] = {"sl.global_id", "li", false},
    [SL_OP_LOCAL_ID] = {"sl.local_id", "li", false},
    [SL_OP_GROUP_ID] = {"sl.group_id", "li", false},
    [SL_OP_GROUP_SIZE] = {"sl.group_size", "li", false},
    [SL_OP_ENQUEUED_SIZE] = {"sl.enqueued_size", "li", false},
    [SL_OP_GROUP_COUNT] = {"sl.group_count", "li", false},
    [SL_OP_GLOBAL_SIZE] = {"sl.global_size", "li", false},
    [SL_OP_GLOBAL_OFFSET] = {"sl.global_offset", "li", false},
    [SL_OP_WORK_DIM] = {"sl.work_dim", "i", false},
    [SL_OP_PRINT_BUFFER] = {"sl.print_buffer", "g", false},
    [SL_OP_VARIABLES] = {"sl.variables", "g", false},
    [SL_OP_BARRIER] = {"sl.barrier", "v", true},
    [SL_OP_EXIT] = {"sl.exit", "v", true},
    [SL_OP_IS_LOCAL] = {"sl.is_local", "bp", false},
    [SL_OP_IS_PRIVATE] = {"sl.is_private", "bp", false},
    [SL_OP_SUB_GROUP_WIDTH] = {"sl.sub_group_width", "i", false},
    [SL_OP_SHUFFLE] = {"sl.shuffle", "iiib", false},
    [SL_OP_BALLOT] = {"sl.ballot", "lbb", false},
    [SL_OP_SUB_GROUP_BARRIER] = {"sl.sub_group_barrier", "v", true},
    [SL_OP_LAUNCH] = {"sl.launch", "p", false},
    [SL_OP_LOCAL_ARGS] = {"sl.local_args", "s", false},
    [SL_OP_TALLY] = {"llvm.annotation.i64.p0", "llppi", true},
    [SL_OP_POSITION] = {"sl.position", "li", false},
    [SL_OP_REGION] = {"sl.region", "pl", false},
    [SL_OP_ALL] = {"sl.all", "bb", false},
    [SL_OP_APART] = {"sl.apart", "bl", false},
    [SL_OP_RSQRT_ESTIMATE] = {"sl.rsqrt_estimate", "ff", false},
    [SL_OP_COPY] = {"sl.copy", "li", false},
    [SL_OP_REDO] = {"sl.redo", "vl", true},
};

static LLVMTypeRef type_of(sl_job *job, char letter) {
    switch (letter) {
    case 'b': return sl_int(job, 1);
    case 'i': return sl_int(job, 32);
    case 'l': return sl_int(job, 64);
    case 'f': return LLVMFloatTypeInContext(job->context);
    case 'p': return sl_pointer(job, SL_SPACE_GENERIC);
    case 'g': return sl_pointer(job, SL_SPACE_GLOBAL);
    case 's': return sl_pointer(job, SL_SPACE_LOCAL);
    default: return LLVMVoidTypeInContext(job->context);
    }
}

static LLVMValueRef declare(sl_job *job, sl_op op) {
    LLVMValueRef function = LLVMGetNamedFunction(job->module, ops[op].name);
    if (function)
        return function;
    LLVMTypeRef params[4];
    unsigned count = 0;
    for (const char *letter = ops[op].signature + 1; *letter; letter++)
        params[count++] = type_of(job, *letter);
    LLVMTypeRef type = LLVMFunctionType(type_of(job, ops[op].signature[0]), params, count, false);
    function = LLVMAddFunction(job->module, ops[op].name, type);
    sl_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    bool convergent = op == SL_OP_BARRIER || sl_is_exchange(op);
    if (convergent)
        sl_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
    if (!ops[op].has_effects) {
        sl_add_attribute(function, LLVMAttributeFunctionIndex, "memory", 0);
        sl_add_attribute(function, LLVMAttributeFunctionIndex, "willreturn", 0);
    }
    if (!ops[op].has_effects && !convergent)
        sl_add_attribute(function, LLVMAttributeFunctionIndex, "speculatable", 0);
    return function;
}

sl_op sl_op_of(LLVMValueRef value) {
    if (!LLVMIsACallInst(value))
        return SL_OP_NONE;
    const char *name = sl_name(LLVMGetCalledValue(value));
    if (strncmp(name, "sl.", 3) != 0) /* A program's own annotations have a text. */
        return strcmp(name, ops[SL_OP_TALLY].name) == 0 && LLVMIsNull(LLVMGetOperand(value, 1)) ? SL_OP_TALLY
                                                                                                : SL_OP_NONE;
    for (sl_op op = SL_OP_NONE + 1; op < SL_OP_COUNT; op++)
        if (strcmp(name, ops[op].name) == 0)
            return op;
    return SL_OP_NONE;
}

unsigned sl_op_dimension(LLVMValueRef call) {
    return (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
}

LLVMValueRef sl_build_op(sl_job *job, sl_op op, LLVMValueRef *args) {
    return sl_build_call(job, declare(job, op), args);
}

LLVMValueRef sl_build_query(sl_job *job, sl_op op, unsigned dimension) {
    LLVMValueRef argument = sl_i32(job, dimension);
    return sl_build_op(job, op, &argument);
}

static LLVMValueRef linear_id(sl_job *job, sl_op id_op, sl_op size_op) {
    LLVMValueRef linear = sl_i64(job, 0);
    for (unsigned i = 3; i-- > 0;) {
        LLVMValueRef id = sl_build_query(job, id_op, i);
        if (id_op == SL_OP_GLOBAL_ID)
            id = LLVMBuildSub(job->builder, id, sl_build_query(job, SL_OP_GLOBAL_OFFSET, i), "");
        LLVMValueRef rows = LLVMBuildNUWMul(job->builder, linear, sl_build_query(job, size_op, i), "");
        linear = LLVMBuildNUWAdd(job->builder, rows, id, "");
    }
    return linear;
}

LLVMValueRef sl_build_local_linear_id(sl_job *job) {
    return linear_id(job, SL_OP_LOCAL_ID, SL_OP_GROUP_SIZE);
}

LLVMValueRef sl_build_global_linear_id(sl_job *job) {
    return linear_id(job, SL_OP_GLOBAL_ID, SL_OP_GLOBAL_SIZE);
}

LLVMValueRef sl_any_call(sl_job *job, sl_op op) {
    LLVMValueRef function = LLVMGetNamedFunction(job->module, ops[op].name);
    LLVMUseRef use = function ? LLVMGetFirstUse(function) : NULL;
    return use ? LLVMGetUser(use) : NULL;
}
