/* A function's reachable blocks with their dominators and natural loops, none of which LLVM-C gives. */
#pragma once

#include "base/map.h"
#include "compiler/job.h"

typedef struct sl_loop {
    struct sl_block *header;
    struct sl_loop *parent;
    uint32_t index, depth; /* An outermost loop has depth 1. */
} sl_loop;

typedef struct sl_block {
    LLVMBasicBlockRef ref;
    uint32_t index;                                     /* In reverse post-order. */
    SL_LIST(struct sl_block *) preds, succs, dominated; /* Each block once. */
    struct sl_block *idom;
    uint32_t entered, left; /* When a walk of the dominator tree did. */
    sl_loop *loop;          /* The innermost one. */
} sl_block;

typedef struct {
    SL_LIST(sl_block *) blocks; /* In reverse post-order. */
    SL_LIST(sl_loop *) loops;   /* Inner ones before those around them. */
    sl_map by_ref;
} sl_cfg;

/* It lives in the job's arena, and holds until an edge changes. */
sl_cfg *sl_cfg_of(sl_job *job, LLVMValueRef function);

/* NULL for a block that cannot be reached. */
static inline sl_block *sl_cfg_block(const sl_cfg *cfg, LLVMBasicBlockRef ref) {
    return sl_map_get(&cfg->by_ref, ref);
}

static inline bool sl_dominates(const sl_block *a, const sl_block *b) {
    return a->entered <= b->entered && b->left <= a->left;
}

/* A null loop stands for the whole function. */
bool sl_loop_contains(const sl_loop *loop, const sl_block *block);

/* Whether some cycle has more than one entry, and so is no natural loop. */
bool sl_is_irreducible(const sl_cfg *cfg);

/* Marks a loop for LLVM's unroller. A count of one keeps it rolled, and zero unrolls all of it if its number of rounds
 * is known. */
void sl_ask_to_unroll(sl_job *job, const sl_loop *loop, unsigned count);
