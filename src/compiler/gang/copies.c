/* The code of a block on a GPU: each value that varies is copied, flags and all, for each of the thread's work-items.
 * Where some of them may be switched off, each one's copies stand under a branch. */
#include "compiler/gang/emit.h"

static bool varies(const sl_value *value) {
    return value->shape.rows != SL_UNIFORM;
}

static void emit_copy(sl_emitter *e, sl_value *value, unsigned row) {
    if (value->op == SL_OP_COPY && varies(value)) {
        value->rows[row] = sl_i64(e->job, row);
        return;
    }
    LLVMValueRef *operands = SL_NEW(e->job->arena, LLVMValueRef, value->operand_count);
    for (unsigned i = 0; i < value->operand_count; i++)
        operands[i] = sl_scalar(e, value->operands[i], row);
    value->rows[row] = sl_emit_copy(e, value, operands);
}

static void emit_if_on(sl_emitter *e, sl_value_list run, unsigned row) {
    LLVMBasicBlockRef after = sl_new_block(e->job, "copied");
    LLVMBasicBlockRef ways[] = {sl_new_block(e->job, "copy"), LLVMGetInsertBlock(e->builder)};
    LLVMBuildCondBr(e->builder, sl_any(e, e->mask.rows[row]), ways[0], after);
    LLVMPositionBuilderAtEnd(e->builder, ways[0]);
    for (uint32_t i = 0; i < run.count; i++)
        emit_copy(e, run.items[i], row);
    LLVMBuildBr(e->builder, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
    for (uint32_t i = 0; i < run.count; i++) {
        LLVMValueRef *kept = &run.items[i]->rows[row];
        if (sl_is_kind(*kept, LLVMVoidTypeKind))
            continue;
        LLVMValueRef values[] = {*kept, LLVMGetPoison(LLVMTypeOf(*kept))};
        *kept = LLVMBuildPhi(e->builder, LLVMTypeOf(*kept), "");
        LLVMAddIncoming(*kept, values, ways, 2);
    }
}

static void emit_run(sl_emitter *e, sl_value_list *run) {
    for (unsigned row = 0; row < e->rows && run->count; row++)
        emit_if_on(e, *run, row);
    run->count = 0;
}

/* A run ends ahead of the first use of one of its loads, so that all the copies wait for memory at once. */
static bool waits_for(sl_value_list run, const sl_value *value) {
    for (unsigned i = 0; i < value->operand_count && run.count; i++) {
        const sl_value *operand = value->operands[i];
        if (operand->opcode == LLVMLoad && varies(operand) && operand->index >= run.items[0]->index)
            return true;
    }
    return false;
}

void sl_emit_copies(sl_emitter *e, const sl_node *node) {
    bool is_masked = e->mask.rows && e->mask.by_row;
    sl_value_list run = {0};
    for (uint32_t i = 0; i < node->values.count; i++) {
        sl_value *value = node->values.items[i];
        if (value->opcode == LLVMPHI || !value->live)
            continue;
        unsigned count = varies(value) ? e->rows : 1;
        bool joins_run = is_masked && varies(value) && value->opcode != LLVMAlloca;
        bool is_ordered = value->has_effects || value->opcode == LLVMLoad;
        value->rows = SL_NEW(e->job->arena, LLVMValueRef, count);
        if (joins_run ? waits_for(run, value) : is_ordered)
            emit_run(e, &run);
        if (joins_run)
            SL_PUSH(e->job->arena, &run, value);
        for (unsigned row = 0; row < count && !joins_run; row++)
            emit_copy(e, value, row);
    }
    emit_run(e, &run);
}
