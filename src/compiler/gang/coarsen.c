#include "compiler/gang/coarsen.h"

#include "compiler/gang/emit.h"
#include "compiler/gang/threads.h"
#include "compiler/passes/passes.h"

/* The masks are vectors of one lane, in stack slots. */
static const char cleanup[] =
    "function(mem2reg,simplifycfg,scalarizer<min-bits=2>," SL_INSTCOMBINE ",early-cse,adce,simplifycfg)";

static LLVMValueRef *copy_variable(sl_job *job, LLVMValueRef variable, unsigned count) {
    LLVMValueRef *copies = SL_NEW(job->arena, LLVMValueRef, count);
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    copies[0] = variable;
    for (unsigned i = 1; i < count; i++) {
        copies[i] = LLVMAddGlobalInAddressSpace(job->module, type, "local_copy", SL_SPACE_LOCAL);
        LLVMSetInitializer(copies[i], LLVMGetUndef(type));
        LLVMSetLinkage(copies[i], LLVMInternalLinkage);
        LLVMSetAlignment(copies[i], LLVMGetAlignment(variable));
    }
    return copies;
}

static sl_values returns_of(sl_job *job, LLVMValueRef function) {
    sl_values returns = {0};
    SL_EACH_BLOCK (block, function)
        if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
            SL_PUSH(job->arena, &returns, LLVMGetBasicBlockTerminator(block));
    return returns;
}

/* Makes a kernel of a gang's function. Rows that are turned down are those of one column. */
static LLVMValueRef adopt(sl_job *job, LLVMValueRef gang, unsigned dimension) {
    LLVMValueRef kernel = sl_new_kernel(job);
    sl_move_blocks(gang, kernel);
    LLVMDeleteFunction(gang);
    sl_values returns = returns_of(job, kernel);
    for (uint32_t i = 0; i < returns.count; i++) {
        sl_before(job, returns.items[i]);
        if (!LLVMIsNull(LLVMGetOperand(returns.items[i], 0))) {
            LLVMValueRef columns =
                dimension ? LLVMBuildShl(job->builder, sl_i64(job, 1), sl_build_query(job, SL_OP_COPY, 0), "")
                          : sl_i64(job, UINT64_MAX);
            sl_build_op(job, SL_OP_REDO, &columns);
        }
        LLVMBuildRetVoid(job->builder);
        sl_replace(returns.items[i], NULL);
    }
    return kernel;
}

/* Leaves the old kernel in the module. */
static sl_status copy_along(sl_job *job, unsigned dimension, unsigned count, bool independent) {
    sl_graph *graph;
    SL_TRY(sl_read_thread(job, &graph));
    sl_analyse_copies(graph, dimension, count, independent);
    job->too_coarse = !sl_copies_keep_step(graph); /* The survey did not see the test for the range's end. */
    if (job->too_coarse)
        return sl_fail(SL_INTERNAL, "a thread's work-items would not meet their barriers together");
    sl_values variables = sl_local_variables(job);
    for (uint32_t i = 0; i < variables.count; i++) {
        sl_value *variable = sl_value_of(graph, variables.items[i]);
        if (!sl_is_uniform(variable->shape))
            variable->rows = copy_variable(job, variable->ref, count);
    }
    LLVMValueRef old = job->kernel;
    job->kernel = adopt(job, sl_emit_gang(graph, "copies"), dimension);
    if (!independent)
        LLVMDeleteFunction(old);
    return sl_job_passes(job, cleanup);
}

static void answer_copies(sl_job *job, LLVMValueRef x, LLVMValueRef y) {
    for (LLVMValueRef call; (call = sl_any_call(job, SL_OP_COPY));)
        sl_replace(call, sl_op_dimension(call) ? y : x);
}

/* Makes every return of the kernel go to a new block, and gives the columns that are to be redone there. */
static LLVMValueRef gather_columns(sl_job *job) {
    LLVMBuilderRef b = job->builder;
    sl_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->kernel)));
    LLVMValueRef slot = LLVMBuildAlloca(b, sl_int(job, 64), "columns");
    LLVMBuildStore(b, sl_i64(job, 0), slot);
    for (LLVMValueRef call; (call = sl_any_call(job, SL_OP_REDO));) {
        sl_before(job, call);
        LLVMValueRef before = LLVMBuildLoad2(b, sl_int(job, 64), slot, "");
        LLVMBuildStore(b, LLVMBuildOr(b, before, LLVMGetOperand(call, 0), ""), slot);
        sl_replace(call, NULL);
    }
    sl_values returns = returns_of(job, job->kernel);
    LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(job->context, job->kernel, "redo");
    for (uint32_t i = 0; i < returns.count; i++) {
        sl_before(job, returns.items[i]);
        LLVMBuildBr(b, end);
        sl_replace(returns.items[i], NULL);
    }
    LLVMPositionBuilderAtEnd(b, end);
    return LLVMBuildLoad2(b, sl_int(job, 64), slot, "");
}

static void keep_rolled(sl_job *job, LLVMValueRef function, LLVMBasicBlockRef only) {
    const sl_cfg *cfg = sl_cfg_of(job, function);
    for (uint32_t i = 0; i < cfg->loops.count; i++)
        if (!only || cfg->loops.items[i]->header->ref == only)
            sl_ask_to_unroll(job, cfg->loops.items[i], 1);
}

/* Ends the kernel with a loop in which `single` runs each work-item that was turned down. */
static sl_status add_redoing(sl_job *job, LLVMValueRef single, const uint32_t copies[2]) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef columns = gather_columns(job);
    LLVMValueRef count = LLVMBuildSelect(b, LLVMBuildIsNull(b, columns, ""), sl_i64(job, 0),
                                         sl_i64(job, (uint64_t)copies[0] * copies[1]), "");
    sl_counted_loop loop = sl_begin_loop(job, sl_i64(job, 0), count, 1);
    LLVMValueRef x = LLVMBuildURem(b, loop.counter, sl_i64(job, copies[0]), "");
    LLVMValueRef y = LLVMBuildUDiv(b, loop.counter, sl_i64(job, copies[0]), "");
    LLVMBasicBlockRef next = sl_new_block(job, "next"), run = sl_new_block(job, "one");
    LLVMBuildCondBr(b, LLVMBuildTrunc(b, LLVMBuildLShr(b, columns, x, ""), sl_int(job, 1), ""), run, next);
    LLVMPositionBuilderAtEnd(b, run);
    sl_build_call(job, single, NULL);
    LLVMBuildBr(b, next);
    LLVMPositionBuilderAtEnd(b, next);
    sl_end_loop(job, loop);
    LLVMBuildRetVoid(b);
    keep_rolled(job, job->kernel, loop.body);
    keep_rolled(job, single, NULL);
    LLVMSetLinkage(single, LLVMInternalLinkage);
    sl_add_attribute(single, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    SL_TRY(sl_job_passes(job, "always-inline"));
    answer_copies(job, x, y);
    return SL_OK;
}

sl_status sl_coarsen(sl_job *job, const uint32_t copies[2], bool independent) {
    LLVMValueRef single = job->kernel;
    for (unsigned d = 2; d-- > 0;) {
        LLVMValueRef old = job->kernel;
        if (copies[d] > 1)
            SL_TRY(copy_along(job, d, copies[d], independent));
        if (independent && old != single && old != job->kernel)
            LLVMDeleteFunction(old);
    }
    if (single == job->kernel)
        return SL_OK;
    sl_values insts = sl_instructions(job, job->kernel);
    for (uint32_t i = 0; i < insts.count; i++)
        if (sl_op_of(insts.items[i]) == SL_OP_COPY) /* Of a dimension with one copy. */
            sl_replace(insts.items[i], sl_i64(job, 0));
    if (sl_any_call(job, SL_OP_REDO))
        SL_TRY(add_redoing(job, single, copies));
    else if (independent)
        LLVMDeleteFunction(single);
    sl_job_show(job, "gang");
    return sl_job_verify(job);
}
