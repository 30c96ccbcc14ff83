#include "compiler/ir/cfg.h"

#include "compiler/ir/build.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static sl_block *visit(sl_job *job, sl_cfg *cfg, LLVMBasicBlockRef ref) {
    sl_block *block = sl_cfg_block(cfg, ref);
    if (block)
        return block;
    block = SL_NEW(job->arena, sl_block, 1);
    block->ref = ref;
    sl_map_put(&cfg->by_ref, ref, block);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(ref);
    unsigned count = LLVMGetNumSuccessors(branch);
    for (unsigned i = count; i-- > 0;) /* Backwards, so that the first successor comes first in the end. */
        visit(job, cfg, LLVMGetSuccessor(branch, i));
    for (unsigned i = 0; i < count; i++) {
        sl_block *next = sl_cfg_block(cfg, LLVMGetSuccessor(branch, i));
        if (next->preds.count && next->preds.items[next->preds.count - 1] == block)
            continue;
        SL_PUSH(job->arena, &block->succs, next);
        SL_PUSH(job->arena, &next->preds, block);
    }
    SL_PUSH(job->arena, &cfg->blocks, block);
    return block;
}

static void reverse_blocks(sl_cfg *cfg) {
    sl_block **blocks = cfg->blocks.items;
    for (uint32_t i = 0, j = cfg->blocks.count - 1; i < j; i++, j--) {
        sl_block *swap = blocks[i];
        blocks[i] = blocks[j];
        blocks[j] = swap;
    }
    for (uint32_t i = 0; i < cfg->blocks.count; i++)
        blocks[i]->index = i;
}

static sl_block *common_dominator(sl_block *a, sl_block *b) {
    while (a != b) {
        if (a->index > b->index)
            a = a->idom;
        else
            b = b->idom;
    }
    return a;
}

/* Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
static void find_dominators(sl_cfg *cfg) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < cfg->blocks.count; i++) {
            sl_block *block = cfg->blocks.items[i], *idom = NULL;
            for (uint32_t p = 0; p < block->preds.count; p++) {
                sl_block *pred = block->preds.items[p];
                if (pred->idom || pred->index == 0)
                    idom = idom ? common_dominator(idom, pred) : pred;
            }
            changed |= idom != block->idom;
            block->idom = idom;
        }
    }
}

static uint32_t number_tree(sl_block *block, uint32_t clock) {
    block->entered = clock++;
    for (uint32_t i = 0; i < block->dominated.count; i++)
        clock = number_tree(block->dominated.items[i], clock);
    block->left = clock;
    return clock;
}

/* Walks back from a latch, and steps over the inner loops that were found before. */
static void claim(sl_loop *loop, sl_block *block) {
    if (block->loop) {
        sl_loop *inner = block->loop;
        while (inner->parent)
            inner = inner->parent;
        if (inner == loop)
            return;
        inner->parent = loop;
        block = inner->header;
    } else {
        block->loop = loop;
    }
    for (uint32_t p = 0; p < block->preds.count; p++)
        claim(loop, block->preds.items[p]);
}

static void find_loops(sl_job *job, sl_cfg *cfg) {
    for (uint32_t i = cfg->blocks.count; i-- > 0;) {
        sl_block *header = cfg->blocks.items[i];
        for (uint32_t p = 0; p < header->preds.count; p++) {
            if (!sl_dominates(header, header->preds.items[p]))
                continue;
            if (!header->loop) {
                header->loop = SL_NEW(job->arena, sl_loop, 1);
                *header->loop = (sl_loop){.header = header, .index = cfg->loops.count};
                SL_PUSH(job->arena, &cfg->loops, header->loop);
            }
            claim(header->loop, header->preds.items[p]);
        }
    }
    for (uint32_t i = cfg->loops.count; i-- > 0;) {
        sl_loop *loop = cfg->loops.items[i];
        loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
    }
}

sl_cfg *sl_cfg_of(sl_job *job, LLVMValueRef function) {
    sl_cfg *cfg = SL_NEW(job->arena, sl_cfg, 1);
    cfg->by_ref.arena = job->arena;
    sl_block *entry = visit(job, cfg, LLVMGetEntryBasicBlock(function));
    reverse_blocks(cfg);
    find_dominators(cfg);
    for (uint32_t i = 1; i < cfg->blocks.count; i++)
        SL_PUSH(job->arena, &cfg->blocks.items[i]->idom->dominated, cfg->blocks.items[i]);
    number_tree(entry, 0);
    find_loops(job, cfg);
    return cfg;
}

bool sl_loop_contains(const sl_loop *loop, const sl_block *block) {
    const sl_loop *around = block->loop;
    while (loop && around && around->depth > loop->depth)
        around = around->parent;
    return !loop || around == loop;
}

bool sl_is_irreducible(const sl_cfg *cfg) {
    for (uint32_t i = 0; i < cfg->blocks.count; i++) {
        const sl_block *block = cfg->blocks.items[i];
        for (uint32_t p = 0; p < block->preds.count; p++)
            if (block->preds.items[p]->index >= i && !sl_dominates(block, block->preds.items[p]))
                return true;
    }
    return false;
}

void sl_ask_to_unroll(sl_job *job, const sl_loop *loop, unsigned count) {
    const char *name = count ? "llvm.loop.unroll.count" : "llvm.loop.unroll.full";
    LLVMMetadataRef option[] = {LLVMMDStringInContext2(job->context, name, strlen(name)),
                                LLVMValueAsMetadata(sl_i32(job, count))};
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(job->context, NULL, 0),
                               LLVMMDNodeInContext2(job->context, option, count ? 2 : 1)};
    LLVMMetadataRef id = LLVMMDNodeInContext2(job->context, parts, SL_COUNT(parts));
    LLVMMetadataReplaceAllUsesWith(parts[0], id);
    for (uint32_t i = 0; i < loop->header->preds.count; i++)
        if (sl_loop_contains(loop, loop->header->preds.items[i]))
            LLVMSetMetadata(LLVMGetBasicBlockTerminator(loop->header->preds.items[i]->ref),
                            sl_metadata_kind(job, "llvm.loop"), LLVMMetadataAsValue(job->context, id));
}
