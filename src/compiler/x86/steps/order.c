/* Work-items of a sub-group that have gone different ways must come together again. The device always lets those go on
 * whose place is first in the code. That is right if no branch leads to an earlier block, except to the top of a loop,
 * and if no work-item starts a loop's next round before the others have ended theirs. */
#include "compiler/ir/cfg.h"
#include "compiler/ir/ops.h"
#include "compiler/x86/steps/steps.h"

/* Marks the calls of a function, and all calls that lead to those. */
static void mark_calls(sl_map *marked, LLVMValueRef function) {
    if (sl_map_get(marked, function))
        return;
    sl_map_put(marked, function, function);
    SL_EACH_USE (use, function) {
        LLVMBasicBlockRef block = LLVMGetInstructionParent(LLVMGetUser(use));
        sl_map_put(marked, block, block);
        mark_calls(marked, LLVMGetBasicBlockParent(block));
    }
}

static void wait_at_end_of_round(sl_job *job, const sl_loop *loop) {
    for (uint32_t i = 0; i < loop->header->preds.count; i++) {
        const sl_block *latch = loop->header->preds.items[i];
        if (!sl_loop_contains(loop, latch))
            continue;
        sl_before(job, LLVMGetBasicBlockTerminator(latch->ref));
        sl_build_op(job, SL_OP_SUB_GROUP_BARRIER, NULL);
    }
}

/* Puts the blocks of a loop, or of the whole function, behind `*last`. Each inner loop stays in one piece. */
static void lay_out(const sl_cfg *cfg, const sl_loop *loop, LLVMBasicBlockRef *last) {
    for (uint32_t i = loop ? loop->header->index : 1; i < cfg->blocks.count; i++) {
        const sl_block *block = cfg->blocks.items[i];
        if (block->loop == loop) {
            LLVMMoveBasicBlockAfter(block->ref, *last);
            *last = block->ref;
        } else if (block->loop && block->loop->header == block && block->loop->parent == loop) {
            lay_out(cfg, block->loop, last);
        }
    }
}

static void order_function(sl_job *job, LLVMValueRef function, sl_map *marked) {
    const sl_cfg *cfg = sl_cfg_of(job, function);
    lay_out(cfg, NULL, &(LLVMBasicBlockRef){LLVMGetEntryBasicBlock(function)});
    for (uint32_t i = 0; i < cfg->blocks.count; i++) {
        const sl_block *block = cfg->blocks.items[i];
        for (sl_loop *loop = block->loop; sl_map_get(marked, block->ref) && loop && !sl_map_get(marked, loop);
             loop = loop->parent) {
            sl_map_put(marked, loop, loop);
            wait_at_end_of_round(job, loop);
        }
    }
}

sl_status sl_order_for_waits(sl_job *job) {
    SL_TRY(sl_job_passes(job, "function(loop-simplify)")); /* One way back to the top, from the loop's last block. */
    sl_map marked = {.arena = job->arena};
    for (sl_op op = SL_OP_SHUFFLE; op <= SL_OP_SUB_GROUP_BARRIER; op++)
        if (sl_any_call(job, op))
            mark_calls(&marked, LLVMGetCalledValue(sl_any_call(job, op)));
    SL_EACH_FUNCTION (function, job->module)
        if (!LLVMIsDeclaration(function))
            order_function(job, function, &marked);
    return SL_OK;
}
