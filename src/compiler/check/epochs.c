/* Finds the reads of local memory that cannot race, because nothing writes their object between the same barriers. Such
 * a read need leave no trace in the shadow.
 *
 * Two accesses can share an epoch only if one barrier, or the kernel's start, leads to both without another barrier.
 * Work-items that wait at different barriers break that rule, and are reported for it. */
#include "compiler/check/checker.h"
#include "compiler/ir/cfg.h"
#include "compiler/ir/pointer.h"

/* A bit for each local object. If there are many, some share one. */
typedef uint64_t sl_objects;

/* A write, a read, or a barrier that orders local memory. */
typedef struct {
    sl_reach *reach;    /* Null for a barrier. */
    sl_objects objects; /* That it may reach; or that may be written in the epoch which the barrier starts. */
} sl_step;

typedef struct {
    SL_LIST(sl_step) steps;
    sl_objects ahead;  /* May be written between the block's start and the next barrier. */
    sl_objects around; /* May be written in an epoch that holds at the block's end. */
} sl_block_steps;

static bool only_reads(const sl_reach *reach) {
    return reach->deed == SL_DOES_READ || reach->deed == SL_DOES_ATOMIC_READ;
}

static sl_objects objects_of(sl_checker *c, sl_values *known, const sl_reach *reach) {
    LLVMValueRef object = reach->origin->object;
    if (!LLVMIsConstant(object))
        return ~(sl_objects)0;
    uint32_t index = 0;
    while (index < known->count && known->items[index] != object)
        index++;
    if (index == known->count)
        SL_PUSH(c->job->arena, known, object);
    return (sl_objects)1 << index % 64;
}

/* The reaches are in the order of the instructions. */
static sl_block_steps *list_steps(sl_checker *c, const sl_cfg *cfg, sl_reaches reaches, sl_values insts) {
    sl_block_steps *blocks = SL_NEW(c->job->arena, sl_block_steps, cfg->blocks.count);
    sl_values known = {0};
    for (uint32_t i = 0, next = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        const sl_block *block = sl_cfg_block(cfg, LLVMGetInstructionParent(inst));
        if (block && sl_op_of(inst) == SL_OP_BARRIER && sl_orders_local_memory(c, inst))
            SL_PUSH(c->job->arena, &blocks[block->index].steps, (sl_step){0});
        for (; next < reaches.count && reaches.items[next].inst == inst; next++)
            if (block && reaches.items[next].shadowed)
                SL_PUSH(c->job->arena, &blocks[block->index].steps,
                        (sl_step){&reaches.items[next], objects_of(c, &known, &reaches.items[next])});
    }
    return blocks;
}

/* These two give whether they have learnt more. */

static bool look_ahead(const sl_block *block, sl_block_steps *blocks) {
    sl_block_steps *own = &blocks[block->index];
    sl_objects written = 0, before = own->ahead;
    for (uint32_t i = 0; i < block->succs.count; i++)
        written |= blocks[block->succs.items[i]->index].ahead;
    for (uint32_t i = own->steps.count; i-- > 0;) {
        sl_step *step = &own->steps.items[i];
        if (!step->reach) {
            step->objects = written;
            written = 0;
        } else if (!only_reads(step->reach)) {
            written |= step->objects;
        }
    }
    own->ahead = written;
    return written != before;
}

static bool look_around(const sl_block *block, sl_block_steps *blocks) {
    sl_block_steps *own = &blocks[block->index];
    sl_objects written = block->index ? 0 : own->ahead, before = own->around;
    for (uint32_t i = 0; i < block->preds.count; i++)
        written |= blocks[block->preds.items[i]->index].around;
    for (uint32_t i = 0; i < own->steps.count; i++) {
        const sl_step *step = &own->steps.items[i];
        if (step->reach)
            step->reach->unrivalled = only_reads(step->reach) && !(written & step->objects);
        else
            written = step->objects;
    }
    own->around = written;
    return written != before;
}

static bool writes_back(const sl_reach *write, const sl_reach *read) {
    return write->deed == SL_DOES_WRITE && LLVMIsAStoreInst(write->inst) &&
           sl_accessed_pointer(write->inst) == sl_accessed_pointer(read->inst) &&
           sl_accessed_type(write->inst) == sl_accessed_type(read->inst);
}

/* In `part[i] += x`, whatever races with the read races with the write too. */
static void find_updates(const sl_block_steps *block) {
    for (uint32_t i = 0; i < block->steps.count; i++) {
        sl_reach *read = block->steps.items[i].reach, *later;
        if (!read || read->deed != SL_DOES_READ || !LLVMIsALoadInst(read->inst))
            continue;
        for (uint32_t j = i + 1; j < block->steps.count && (later = block->steps.items[j].reach); j++)
            if (writes_back(later, read))
                read->unrivalled = later->updates = true;
    }
}

void sl_find_unrivalled(sl_checker *c, sl_reaches reaches, sl_values insts) {
    if (!c->shadow)
        return;
    const sl_cfg *cfg = sl_cfg_of(c->job, c->job->kernel);
    sl_block_steps *blocks = list_steps(c, cfg, reaches, insts);
    for (bool learnt = true; learnt;) {
        learnt = false;
        for (uint32_t i = cfg->blocks.count; i-- > 0;)
            learnt |= look_ahead(cfg->blocks.items[i], blocks);
    }
    for (bool learnt = true; learnt;) {
        learnt = false;
        for (uint32_t i = 0; i < cfg->blocks.count; i++)
            learnt |= look_around(cfg->blocks.items[i], blocks);
    }
    for (uint32_t i = 0; i < cfg->blocks.count && !c->plan.ordered; i++)
        find_updates(&blocks[i]);
}
