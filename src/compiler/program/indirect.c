#include "compiler/program/indirect.h"

enum { MAX_STEPS = 1 << 20 }; /* Of the search for targets, which can grow with the square of a module's size. */

typedef struct {
    sl_job *job;
    sl_map choosers;
    sl_map callers; /* For each function, the last chooser that it was seen to lead to by direct calls. */
    uint64_t steps;
} sl_resolver;

LLVMValueRef sl_build_indirect_call(sl_job *job, sl_indirect_calls *calls, LLVMValueRef *args, unsigned count,
                                    LLVMTypeRef result) {
    LLVMTypeRef *types = SL_NEW(job->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(args[i]);
    const char *name = sl_arena_printf(job->arena, "choose%u", calls->choosers.count);
    LLVMValueRef chooser = LLVMAddFunction(job->module, name, LLVMFunctionType(result, types, count, false));
    SL_PUSH(job->arena, &calls->choosers, chooser);
    return sl_build_call(job, chooser, args);
}

/* A call of one of these would be recursion, which no program may have. */
static void mark_callers(sl_resolver *resolver, LLVMValueRef function, LLVMValueRef chooser) {
    SL_EACH_USE (use, function) {
        LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use)));
        if (++resolver->steps > MAX_STEPS || sl_map_get(&resolver->choosers, caller) ||
            sl_map_get(&resolver->callers, caller) == chooser)
            continue;
        sl_map_put(&resolver->callers, caller, chooser);
        mark_callers(resolver, caller, chooser);
    }
}

static void build_case(sl_job *job, LLVMValueRef pointer, sl_call_target target, LLVMValueRef *args) {
    LLVMBasicBlockRef other = sl_new_block(job, ""), chosen = sl_new_block(job, "");
    LLVMBuildCondBr(job->builder, LLVMBuildICmp(job->builder, LLVMIntEQ, pointer, sl_i64(job, target.number), ""),
                    chosen, other);
    LLVMPositionBuilderAtEnd(job->builder, chosen);
    LLVMValueRef result = sl_build_call(job, target.function, args);
    if (sl_is_kind(result, LLVMVoidTypeKind))
        LLVMBuildRetVoid(job->builder);
    else
        LLVMBuildRet(job->builder, result);
    LLVMPositionBuilderAtEnd(job->builder, other);
}

static void define_chooser(sl_resolver *resolver, const sl_indirect_calls *calls, LLVMValueRef chooser) {
    sl_job *job = resolver->job;
    unsigned count = LLVMCountParams(chooser);
    LLVMValueRef *args = SL_NEW(job->arena, LLVMValueRef, count);
    LLVMTypeRef *types = SL_NEW(job->arena, LLVMTypeRef, count), own = LLVMGlobalGetValueType(chooser);
    LLVMGetParams(chooser, args);
    LLVMGetParamTypes(own, types);
    LLVMTypeRef wanted = LLVMFunctionType(LLVMGetReturnType(own), types + 1, count - 1, false);
    mark_callers(resolver, chooser, chooser);
    LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, chooser, ""));
    LLVMValueRef pointer = LLVMBuildPtrToInt(job->builder, args[0], sl_int(job, 64), "");
    for (uint32_t i = 0; i < calls->targets.count && ++resolver->steps <= MAX_STEPS; i++) {
        sl_call_target target = calls->targets.items[i];
        if (LLVMGlobalGetValueType(target.function) == wanted &&
            sl_map_get(&resolver->callers, target.function) != chooser)
            build_case(job, pointer, target, args + 1);
    }
    LLVMBuildUnreachable(job->builder);
}

sl_status sl_resolve_indirect_calls(sl_job *job, const sl_indirect_calls *calls) {
    sl_resolver resolver = {job, {.arena = job->arena}, {.arena = job->arena}, 0};
    for (uint32_t i = 0; i < calls->choosers.count; i++)
        sl_map_put(&resolver.choosers, calls->choosers.items[i], &resolver);
    for (uint32_t i = 0; i < calls->choosers.count; i++)
        define_chooser(&resolver, calls, calls->choosers.items[i]);
    if (resolver.steps > MAX_STEPS)
        return sl_fail(SL_BUILD_FAILED, "finding the targets of calls through pointers takes more than %d steps",
                       MAX_STEPS);
    return SL_OK;
}
