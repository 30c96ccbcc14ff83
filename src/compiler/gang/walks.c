/* unroll-walks: a work-item that walks through memory of its own, as along a row of a matrix, gathers at every step.
 * Once the loop is unrolled, neighbouring steps form a bundle, which pieces.c moves without gathers. */
#include "compiler/gang/access.h"
#include "compiler/ir/build.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { LONGEST_BODY = 400 }; /* In instructions, once it is unrolled. */

/* What the loop's round adds to `value`, if that is a counter of the loop's. */
static uint64_t step_of(const sl_value *value, const sl_gang_loop *loop) {
    for (unsigned i = 0; value->opcode == LLVMPHI && value->node == loop->header && i < value->operand_count; i++) {
        const sl_value *next = value->operands[i];
        if (next->opcode == LLVMAdd && next->operands[0] == value && LLVMIsAConstantInt(next->operands[1]->ref))
            return (uint64_t)LLVMConstIntGetSExtValue(next->operands[1]->ref);
    }
    return 0;
}

/* How many rounds it takes the access to cover a piece, or zero if it does not walk so. */
static unsigned rounds_for(const sl_access *access) {
    const sl_gang_loop *loop = access->value->node->loop;
    uint64_t bytes = 0;
    if (access->way != SL_WAY_GATHER || access->root->private || access->bundle_count > 1 || access->leader != access)
        return 0;
    for (unsigned i = 0; i < access->sum.count; i++) {
        const sl_value *term = access->sum.terms[i].value;
        if (term->node && term->node->loop == loop && !step_of(term, loop))
            return 0;
        bytes += step_of(term, loop) * access->sum.terms[i].bytes;
    }
    return bytes == access->bytes || bytes == -(uint64_t)access->bytes ? SL_PIECE_BYTES / access->bytes : 0;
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
    while (count * values.count > LONGEST_BODY)
        count /= 2;
    return count;
}

static void ask_to_unroll(sl_job *job, LLVMBasicBlockRef latch, unsigned count) {
    static const char name[] = "llvm.loop.unroll.count";
    LLVMMetadataRef option[] = {LLVMMDStringInContext2(job->context, name, strlen(name)),
                                LLVMValueAsMetadata(sl_i32(job, count))};
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(job->context, NULL, 0),
                               LLVMMDNodeInContext2(job->context, option, SL_COUNT(option))};
    LLVMMetadataRef id = LLVMMDNodeInContext2(job->context, parts, SL_COUNT(parts));
    LLVMMetadataReplaceAllUsesWith(parts[0], id);
    LLVMSetMetadata(LLVMGetBasicBlockTerminator(latch), sl_metadata_kind(job, "llvm.loop"),
                    LLVMMetadataAsValue(job->context, id));
}

bool sl_mark_walks(sl_graph *graph) {
    bool any = false;
    for (uint32_t i = 0; i < graph->cfg->loops.count; i++) {
        unsigned count = count_for(&graph->loops[i]);
        if (count > 1)
            ask_to_unroll(graph->job, graph->loops[i].header->block->ref, count);
        any |= count > 1;
    }
    return any;
}
