/* The sl.* operations as functions, which ask the device who is running. They have no lines, so a debugger steps over
 * them. */
#include "compiler/ir/ops.h"
#include "compiler/passes/passes.h"
#include "compiler/x86/steps/steps.h"

#include <string.h>

LLVMValueRef sl_call_device(sl_job *job, const char *name, LLVMTypeRef result, LLVMValueRef *args, unsigned count) {
    LLVMValueRef function = LLVMGetNamedFunction(job->module, name);
    LLVMTypeRef *types = SL_NEW(job->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result ? result : LLVMVoidTypeInContext(job->context), types, count, false);
    return sl_build_call(job, function ? function : LLVMAddFunction(job->module, name, type), args);
}

static LLVMValueRef item_field(sl_job *job, uint64_t offset) {
    LLVMValueRef item = sl_call_device(job, "sl_current_work_item", sl_pointer(job, SL_SPACE_GENERIC), NULL, 0);
    return sl_build_offset(job, item, sl_i64(job, offset));
}

static LLVMValueRef load_id(sl_job *job, uint64_t array, LLVMValueRef dimension) {
    LLVMTypeRef type = sl_int(job, 64);
    return LLVMBuildLoad2(job->builder, type,
                          LLVMBuildGEP2(job->builder, type, item_field(job, array), &dimension, 1, ""), "");
}

static LLVMValueRef build_wait(sl_job *job, sl_wait_kind kind, LLVMValueRef value, LLVMValueRef lane,
                               LLVMTypeRef result) {
    LLVMTypeRef pointer = sl_pointer(job, SL_SPACE_GENERIC);
    LLVMValueRef zero = sl_i32(job, 0);
    LLVMValueRef args[] = {sl_i32(job, kind), value ? LLVMBuildZExt(job->builder, value, sl_int(job, 32), "") : zero,
                           lane ? lane : zero, sl_build_intrinsic(job, "llvm.frameaddress", &pointer, 1, &zero)};
    LLVMValueRef answer = sl_call_device(job, "sl_work_item_wait", sl_int(job, 64), args, SL_COUNT(args));
    return value ? LLVMBuildTrunc(job->builder, answer, result, "") : NULL;
}

static LLVMValueRef begin_function(sl_job *job, const char *name, LLVMTypeRef type) {
    LLVMValueRef function = LLVMAddFunction(job->module, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, function, ""));
    sl_forget_line(job);
    return function;
}

/* Makes a function of the launch block and a dimension, since that is where sl_lower_queries finds the block. */
static LLVMValueRef define_query(sl_job *job, sl_op op, LLVMTypeRef result) {
    LLVMTypeRef types[] = {sl_pointer(job, SL_SPACE_GENERIC), sl_int(job, 32)};
    LLVMValueRef kernel = job->kernel;
    LLVMValueRef query = job->kernel = begin_function(job, "query", LLVMFunctionType(result, types, 2, false));
    LLVMValueRef answer = sl_build_query(job, op, 0);
    for (unsigned d = 1; d < 3 && op <= SL_OP_GLOBAL_OFFSET; d++)
        answer = LLVMBuildSelect(job->builder,
                                 LLVMBuildICmp(job->builder, LLVMIntEQ, LLVMGetParam(query, 1), sl_i32(job, d), ""),
                                 sl_build_query(job, op, d), answer, "");
    LLVMBuildRet(job->builder, answer);
    sl_lower_queries(job);
    job->kernel = kernel;
    return query;
}

static LLVMValueRef build_query(sl_job *job, sl_op op, LLVMValueRef dimension, LLVMTypeRef result) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(job->builder);
    LLVMValueRef query = define_query(job, op, result);
    LLVMPositionBuilderAtEnd(job->builder, here);
    LLVMValueRef launch = LLVMBuildLoad2(job->builder, sl_pointer(job, SL_SPACE_GENERIC),
                                         item_field(job, offsetof(sl_work_item, launch)), "");
    return sl_build_call(job, query, (LLVMValueRef[]){launch, dimension ? dimension : sl_i32(job, 0)});
}

static LLVMValueRef build_estimate(sl_job *job, LLVMValueRef x) {
    LLVMValueRef all = sl_build_splat(job, x, 4);
    LLVMValueRef args[] = {all, all, sl_constant(sl_int(job, 8), UINT8_MAX)};
    LLVMValueRef estimates = sl_build_intrinsic(job, "llvm.x86.avx512.rsqrt14.ps.128", NULL, 0, args);
    return LLVMBuildExtractElement(job->builder, estimates, sl_i32(job, 0), "");
}

/* Gives null for an operation without a result. */
static LLVMValueRef build_operation(sl_job *job, sl_op op, LLVMValueRef *args, LLVMTypeRef type) {
    LLVMBuilderRef b = job->builder;
    switch (op) {
    case SL_OP_POSITION: return load_id(job, offsetof(sl_work_item, position), args[0]);
    case SL_OP_LOCAL_ID: return load_id(job, offsetof(sl_work_item, local_id), args[0]);
    case SL_OP_GROUP_ID: return load_id(job, offsetof(sl_work_item, group_id), args[0]);
    case SL_OP_LAUNCH: return LLVMBuildLoad2(b, type, item_field(job, offsetof(sl_work_item, launch)), "");
    case SL_OP_LOCAL_ARGS: return LLVMBuildLoad2(b, type, item_field(job, offsetof(sl_work_item, local_args)), "");
    case SL_OP_BARRIER: return build_wait(job, SL_WAIT_GROUP, NULL, NULL, type);
    case SL_OP_EXIT: return build_wait(job, SL_WAIT_FOREVER, NULL, NULL, type);
    case SL_OP_SUB_GROUP_BARRIER: return build_wait(job, SL_WAIT_SUB_GROUP, NULL, NULL, type);
    case SL_OP_SHUFFLE: return build_wait(job, SL_WAIT_SHUFFLE, args[0], args[1], type);
    case SL_OP_BALLOT: return build_wait(job, SL_WAIT_BALLOT, args[0], NULL, type);
    case SL_OP_RSQRT_ESTIMATE: return build_estimate(job, args[0]);
    default: return build_query(job, op, args[0], type);
    }
}

/* The declaration promises LLVM too much, so the body goes into another function. */
static void define_operation(sl_job *job, sl_op op, LLVMValueRef declaration) {
    LLVMTypeRef type = LLVMGlobalGetValueType(declaration);
    LLVMValueRef function = begin_function(job, sl_arena_printf(job->arena, "item.%s", sl_name(declaration)), type);
    LLVMValueRef args[4] = {0};
    LLVMReplaceAllUsesWith(declaration, function);
    LLVMGetParams(function, args);
    LLVMValueRef result = build_operation(job, op, args, LLVMGetReturnType(type));
    if (result)
        LLVMBuildRet(job->builder, result);
    else
        LLVMBuildRetVoid(job->builder);
}

bool sl_define_operations(sl_job *job) {
    bool waits = false;
    for (sl_op op = SL_OP_NONE + 1; op < SL_OP_COUNT; op++) {
        LLVMValueRef call = sl_any_call(job, op);
        if (call)
            define_operation(job, op, LLVMGetCalledValue(call));
        waits |= call && (op == SL_OP_BARRIER || (op >= SL_OP_SHUFFLE && op <= SL_OP_SUB_GROUP_BARRIER));
    }
    return waits;
}

void sl_show_work_item(sl_job *job, LLVMValueRef function) {
    enum { DW_ATE_UNSIGNED = 7 };
    static const char *const names[] = {"__global_id", "__local_id", "__group_id"}; /* As in sl_work_item. */
    LLVMDIBuilderRef builder = sl_debug_builder(job);
    LLVMMetadataRef id =
        LLVMDIBuilderCreateBasicType(builder, "size_t", strlen("size_t"), 64, DW_ATE_UNSIGNED, LLVMDIFlagZero);
    LLVMMetadataRef three = LLVMDIBuilderGetOrCreateSubrange(builder, 0, 3);
    LLVMMetadataRef type = LLVMDIBuilderCreateArrayType(builder, 3 * 64, 0, id, &three, 1);
    sl_enter_prologue(job, function);
    LLVMValueRef ids = item_field(job, offsetof(sl_work_item, global_id));
    for (size_t i = 0; i < SL_COUNT(names); i++)
        sl_declare_alias(job, function, names[i], type,
                         sl_build_offset(job, ids, sl_i64(job, i * sizeof(uint64_t[3]))));
}
