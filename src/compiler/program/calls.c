/* Walks the call graph. Every call is inlined later, so a callee counts once for each call. */
#include "compiler/groups/groups.h"
#include "compiler/program/program.h"

/* Totals stop here, since they can double at each level of calls. */
#define CEILING (UINT64_C(1) << 56)

typedef struct {
    sl_job *job;
    sl_map *summaries;
    sl_map named_by; /* For each constant, the last summary whose function was seen to name it. */
    LLVMValueRef *culprit;
} sl_call_walk;

static void add(uint64_t *total, uint64_t amount) {
    *total = SL_MIN(*total + amount, CEILING);
}

static void find_locals(sl_call_walk *walk, sl_summary *summary, LLVMValueRef user) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        if (!LLVMIsAConstant(operand) || LLVMIsAFunction(operand) || LLVMGetNumOperands(operand) == 0 ||
            sl_map_get(&walk->named_by, operand) == summary)
            continue;
        sl_map_put(&walk->named_by, operand, summary);
        if (!LLVMIsAGlobalVariable(operand))
            find_locals(walk, summary, operand);
        else if (LLVMGetPointerAddressSpace(LLVMTypeOf(operand)) == SL_SPACE_LOCAL)
            SL_PUSH(walk->job->arena, &summary->locals, operand);
    }
}

static void add_callee(sl_job *job, sl_summary *summary, sl_summary *callee) {
    add(&summary->instructions, callee->instructions);
    add(&summary->private_bytes, callee->private_bytes);
    summary->uses_barriers |= callee->uses_barriers;
    summary->uses_group_functions |= callee->uses_group_functions;
    summary->prints |= callee->prints;
    if (callee->uses_locals)
        SL_PUSH(job->arena, &summary->callees, callee);
}

static void add_instruction(sl_call_walk *walk, sl_summary *summary, LLVMValueRef inst) {
    add(&summary->instructions, 1);
    if (LLVMIsAAllocaInst(inst))
        add(&summary->private_bytes, sl_size_of(walk->job, LLVMGetAllocatedType(inst)));
    summary->uses_group_functions |= sl_is_work_group_function(inst);
    summary->uses_barriers |=
        sl_op_of(inst) == SL_OP_BARRIER || sl_op_of(inst) == SL_OP_SUB_GROUP_BARRIER || summary->uses_group_functions;
    summary->prints |= sl_op_of(inst) == SL_OP_PRINT_BUFFER;
    find_locals(walk, summary, inst);
}

static sl_status refuse(sl_call_walk *walk, LLVMValueRef function, bool recursive) {
    *walk->culprit = function;
    if (recursive)
        return sl_fail(SL_BUILD_FAILED,
                       "the function calls itself, directly or through others: recursion is not allowed");
    return sl_fail(SL_BUILD_FAILED, "calls nest more than %d deep", SL_MAX_CALL_DEPTH);
}

static sl_status summarize(sl_call_walk *walk, LLVMValueRef function, unsigned level) {
    sl_summary *summary = sl_map_get(walk->summaries, function);
    if (summary)
        return summary->depth ? SL_OK : refuse(walk, function, true);
    if (level > SL_MAX_CALL_DEPTH)
        return refuse(walk, function, false);
    summary = SL_NEW(walk->job->arena, sl_summary, 1);
    sl_map_put(walk->summaries, function, summary);
    uint32_t deepest = 0;
    SL_EACH_BLOCK (block, function) {
        SL_EACH_INST (inst, block) {
            add_instruction(walk, summary, inst);
            if (!LLVMIsACallInst(inst) || LLVMIsDeclaration(LLVMGetCalledValue(inst)))
                continue;
            SL_TRY(summarize(walk, LLVMGetCalledValue(inst), level + 1));
            sl_summary *callee = sl_map_get(walk->summaries, LLVMGetCalledValue(inst));
            add_callee(walk->job, summary, callee);
            deepest = SL_MAX(deepest, callee->depth);
        }
    }
    summary->uses_locals = summary->locals.count || summary->callees.count;
    summary->depth = deepest + 1;
    return summary->depth > SL_MAX_CALL_DEPTH ? refuse(walk, function, false) : SL_OK;
}

sl_status sl_summarize_calls(sl_job *job, sl_map *summaries, LLVMValueRef *culprit) {
    sl_call_walk walk = {job, summaries, {.arena = job->arena}, culprit};
    SL_EACH_FUNCTION (function, job->module)
        if (!LLVMIsDeclaration(function))
            SL_TRY(summarize(&walk, function, 1));
    return SL_OK;
}

static uint64_t add_locals(sl_job *job, sl_summary *summary, sl_map *counted, uint64_t bytes) {
    if (summary->visitor == counted)
        return bytes;
    summary->visitor = counted;
    for (uint32_t i = 0; i < summary->locals.count; i++) {
        LLVMValueRef local = summary->locals.items[i];
        if (!sl_map_get(counted, local))
            bytes =
                sl_round_up(bytes, SL_MAX(LLVMGetAlignment(local), 1)) + sl_size_of(job, LLVMGlobalGetValueType(local));
        sl_map_put(counted, local, local);
    }
    for (uint32_t i = 0; i < summary->callees.count; i++)
        bytes = add_locals(job, summary->callees.items[i], counted, bytes);
    return bytes;
}

uint64_t sl_local_bytes(sl_job *job, sl_summary *summary) {
    sl_map *counted = SL_NEW(job->arena, sl_map, 1); /* Its address also tells this walk from earlier ones. */
    sl_arena scratch = {.exhausted = job->arena->exhausted};
    counted->arena = &scratch;
    uint64_t bytes = add_locals(job, summary, counted, 0);
    sl_arena_release(&scratch);
    return bytes;
}
