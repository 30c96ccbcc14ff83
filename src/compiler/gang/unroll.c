/* Marks the loops whose accesses become cheaper once LLVM has unrolled them.
 * - A work-item that walks through memory of its own, as along a row of a matrix, gathers at every step. Neighbouring
 *   steps form a bundle, which pieces.c moves without gathers.
 * - A loop whose stride doubles or halves, as in a butterfly, has another pattern of addresses in each round. With the
 *   stride as a constant, each pattern is a few shuffles. */
#include "compiler/gang/access.h"
#include "compiler/ir/build.h"

#include <stdlib.h>

enum {
    LONGEST_BODY = 400, /* In instructions, once it is unrolled. */
    LONGEST_BUTTERFLY = 3000,
    BUTTERFLY_ROUNDS = 6, /* At a guess. */
};

/* Without tallies, so that code that counts is unrolled as the usual code is. */
static uint64_t size_of(const sl_node *node) {
    uint64_t size = 0;
    for (uint32_t i = 0; i < node->values.count; i++)
        size += node->values.items[i]->op != SL_OP_TALLY;
    return size;
}

/* How many rounds it takes the access to cover a piece, or zero if it does not walk so. */
static unsigned rounds_for(const sl_access *access) {
    if (access->way != SL_WAY_GATHER || access->root->private || access->bundle_count > 1 || access->leader != access)
        return 0;
    return labs(sl_loop_step(access)) == access->bytes ? SL_PIECE_BYTES / access->bytes : 0;
}

/* Steps can be bundled only within one block, so the loop must be no more than that. */
static unsigned count_for(const sl_gang_loop *loop) {
    sl_value_list values = loop->header->values;
    unsigned count = 0;
    if (loop->tail->index != loop->header->index + 1 || loop->header->has_barrier)
        return 0;
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i]->access && values.items[i]->live)
            count = SL_MAX(count, rounds_for(values.items[i]->access));
    while (count * size_of(loop->header) > LONGEST_BODY)
        count /= 2;
    return count;
}

static bool doubles_or_halves(const sl_value *phi) {
    for (unsigned i = 0; phi->opcode == LLVMPHI && i < phi->operand_count; i++) {
        const sl_value *next = phi->operands[i];
        LLVMOpcode opcode = next->opcode;
        bool scales = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr || opcode == LLVMSDiv;
        if (scales && next->operands[0] == phi && LLVMIsAConstantInt(next->operands[1]->ref))
            return sl_is_uniform(phi->shape);
    }
    return false;
}

static bool is_butterfly(const sl_graph *graph, const sl_gang_loop *loop) {
    bool scales = false, gathers = false;
    uint64_t size = 0;
    for (uint32_t n = loop->header->index; n < loop->tail->index; n++) {
        const sl_node *node = graph->nodes.items[n];
        size += size_of(node) * BUTTERFLY_ROUNDS * (node->loop == loop ? 1 : BUTTERFLY_ROUNDS);
        for (uint32_t i = 0; i < node->values.count; i++) {
            const sl_access *access = node->values.items[i]->access;
            scales |= node == loop->header && doubles_or_halves(node->values.items[i]);
            gathers |= access && !access->root->private && (access->way == SL_WAY_GATHER || access->checked);
        }
    }
    return scales && gathers && size <= LONGEST_BUTTERFLY;
}

bool sl_mark_for_unrolling(sl_graph *graph) {
    bool any = false, is_hot = graph->job->request->facts;
    for (const sl_gang_loop *loop = graph->loops; loop < graph->loops + graph->cfg->loops.count; loop++) {
        unsigned count = count_for(loop);
        bool wanted = count > 1 || (is_hot && is_butterfly(graph, loop));
        if (wanted)
            sl_ask_to_unroll(graph->job, loop->loop, count > 1 ? count : 0);
        any |= wanted;
    }
    return any;
}
