/* A function's control-flow graph. Producers do not keep blocks in dominance order, so the reader sorts them: in
 * reverse post-order, every definition comes ahead of its uses. A block that nothing reaches is left out. */
#include "compiler/spirv/blocks.h"

static bool is_terminator(SpvOp opcode) {
    return opcode >= SpvOpBranch && opcode <= SpvOpUnreachable;
}

static sl_status find_blocks(sl_reader *reader, sl_function *function) {
    sl_block *open = NULL;
    for (sl_inst *inst = function->body; inst <= function->last; inst++) {
        reader->current = inst;
        bool is_label = inst->opcode == SpvOpLabel;
        if (open && (is_label || inst == function->last))
            return sl_refuse("block %%%u ahead of it has no terminator", open->label->id);
        if (is_label) {
            open = SL_NEW(reader->job->arena, sl_block, 1);
            open->label = inst;
        }
        if (!open && inst != function->last && !sl_spirv_is_remark(reader, inst))
            return sl_refuse("it stands outside any block");
        inst->block = open;
        if (open && is_terminator(inst->opcode)) {
            open->terminator = inst;
            open = NULL;
        }
    }
    return SL_OK;
}

sl_status sl_spirv_find_block(sl_reader *reader, uint32_t id, sl_block **out) {
    sl_inst *label;
    SL_TRY(sl_spirv_find(reader, id, &label));
    if (label->opcode != SpvOpLabel || label->function != reader->function)
        return sl_refuse("%%%u is not a block of this function", id);
    *out = label->block;
    return SL_OK;
}

static sl_status add_edge(sl_reader *reader, sl_block *from, uint32_t index) {
    sl_block *to;
    SL_TRY(sl_spirv_need_words(from->terminator->count, index + 1));
    SL_TRY(sl_spirv_find_block(reader, from->terminator->words[index], &to));
    if (to->label == reader->function->body)
        return sl_refuse("it branches to the function's first block");
    SL_PUSH(reader->job->arena, &from->successors, to);
    SL_PUSH(reader->job->arena, &to->predecessors, from);
    return SL_OK;
}

uint32_t sl_spirv_case_words(const sl_type *selector) {
    return LLVMGetIntTypeWidth(selector->llvm) > 32 ? 3 : 2;
}

static sl_status add_switch_edges(sl_reader *reader, sl_block *block) {
    const sl_inst *inst = block->terminator;
    sl_inst *selector;
    const sl_type *type;
    SL_TRY(add_edge(reader, block, 1));
    SL_TRY(sl_spirv_find(reader, inst->words[0], &selector));
    if (!selector->type_id || sl_spirv_type(reader, selector->type_id, &type) != SL_OK || type->kind != SL_TYPE_INT)
        return sl_refuse("%%%u is not an integer", selector->id);
    for (uint32_t at = 2; at < inst->count; at += sl_spirv_case_words(type))
        SL_TRY(add_edge(reader, block, at + sl_spirv_case_words(type) - 1));
    return SL_OK;
}

static sl_status add_edges(sl_reader *reader, sl_block *block) {
    reader->current = block->terminator;
    block->seen = true;
    switch (block->terminator->opcode) {
    case SpvOpBranch: return add_edge(reader, block, 0);
    case SpvOpBranchConditional: SL_TRY(add_edge(reader, block, 1)); return add_edge(reader, block, 2);
    case SpvOpSwitch: return add_switch_edges(reader, block);
    default: return SL_OK;
    }
}

/* Takes the last successor first, which keeps the reversed order close to the source's. */
static sl_status sort_blocks(sl_reader *reader, sl_block *entry, sl_blocks *post_order) {
    sl_blocks path = {0};
    SL_PUSH(reader->job->arena, &path, entry);
    while (path.count) {
        sl_block *block = path.items[path.count - 1];
        if (!block->seen)
            SL_TRY(add_edges(reader, block));
        if (block->followed == block->successors.count) {
            block->rank = post_order->count;
            SL_PUSH(reader->job->arena, post_order, block);
            path.count--;
            continue;
        }
        sl_block *next = block->successors.items[block->successors.count - ++block->followed];
        if (!next->seen)
            SL_PUSH(reader->job->arena, &path, next);
    }
    return SL_OK;
}

static sl_block *common_dominator(sl_reader *reader, sl_block *left, sl_block *right) {
    for (; left != right; reader->dominance_steps++) {
        if (left->rank < right->rank)
            left = left->dominator;
        else
            right = right->dominator;
    }
    return left;
}

/* Later predecessors go first, which saves climbing the same chain once for each exit from it. */
static sl_status update_dominator(sl_reader *reader, sl_block *block, bool *changed) {
    sl_block *dominator = NULL;
    for (uint32_t i = block->predecessors.count; i-- > 0;) {
        sl_block *predecessor = block->predecessors.items[i];
        if (predecessor->dominator)
            dominator = dominator ? common_dominator(reader, dominator, predecessor) : predecessor;
        if (++reader->dominance_steps > SL_SPIRV_MAX_DOMINANCE_STEPS)
            return sl_refuse("the control flow is too tangled: finding dominators takes over %d steps",
                             SL_SPIRV_MAX_DOMINANCE_STEPS);
    }
    *changed |= dominator != block->dominator;
    block->dominator = dominator;
    return SL_OK;
}

/* Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
static sl_status find_dominators(sl_reader *reader, const sl_blocks *order) {
    sl_block *entry = order->items[order->count - 1];
    entry->dominator = entry;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = order->count - 1; i-- > 0;)
            SL_TRY(update_dominator(reader, order->items[i], &changed));
    }
    return SL_OK;
}

/* Numbers the dominator tree so that the blocks below each one follow it in a run. */
static void number_dominator_tree(const sl_blocks *order) {
    for (uint32_t i = 0; i < order->count - 1; i++) {
        sl_block *block = order->items[i];
        block->number = block->dominator->below + 1;
        block->dominator->below += block->below + 1;
    }
    for (uint32_t i = order->count - 1; i-- > 0;)
        order->items[i]->number += order->items[i]->dominator->number;
}

bool sl_spirv_dominates(const sl_block *upper, const sl_block *lower) {
    return lower->number - upper->number <= upper->below;
}

sl_status sl_spirv_order_blocks(sl_reader *reader, sl_blocks *post_order) {
    sl_function *function = reader->function;
    SL_TRY(find_blocks(reader, function));
    SL_TRY(sort_blocks(reader, function->body->block, post_order));
    reader->current = function->first;
    SL_TRY(find_dominators(reader, post_order));
    number_dominator_tree(post_order);
    return SL_OK;
}
