/* The blocks of the function that the reader is in. */
#pragma once

#include "compiler/spirv/reader.h"

typedef SL_LIST(sl_block *) sl_blocks;

struct sl_block {
    sl_inst *label, *terminator;
    sl_blocks successors;   /* In the order of the terminator's operands. */
    sl_blocks predecessors; /* One for each edge. */
    bool seen;
    uint32_t followed; /* Successors that the search has been to. */
    uint32_t rank;     /* In post-order. */
    sl_block *dominator;
    uint32_t number, below; /* In the dominator tree: its place in pre-order, and how many blocks are under it. */

    /* The rest is for translating it. */
    LLVMBasicBlockRef entry, exit; /* They differ if an instruction takes several blocks in LLVM. */
    LLVMMetadataRef loop_hint;     /* For the loop that it heads. */
    const sl_inst *phi;            /* The last phi that named it, */
    uint32_t phi_value;            /* and the id that comes from it there. */
};

/* Finds the blocks that the first one reaches, with their edges and dominators. */
sl_status sl_spirv_order_blocks(sl_reader *reader, sl_blocks *post_order);
sl_status sl_spirv_find_block(sl_reader *reader, uint32_t id, sl_block **out);
bool sl_spirv_dominates(const sl_block *upper, const sl_block *lower);

/* The words that each case of a switch takes: a literal as wide as the selector, and a label. */
uint32_t sl_spirv_case_words(const sl_type *selector);
