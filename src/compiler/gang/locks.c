/* Finds loops that wait for a lock. A lane that gets the lock cannot go on until the gang's other lanes leave the loop,
 * so such a kernel needs a gang of one. Loops that make progress by themselves, as with compare-and-swap, and those in
 * which all lanes wait for the same event, are left to run in lanes. */
#include "compiler/gang/graph.h"
#include "compiler/ir/pointer.h"

enum { DEEPEST_INVARIANT = 8 };

static bool is_update(const sl_value *value, LLVMAtomicRMWBinOp kind) {
    return value->opcode == LLVMAtomicRMW && LLVMGetAtomicRMWBinOp(value->ref) == kind;
}

static bool is_constant(const sl_value *value) {
    return !value->opcode;
}

static bool precedes(const sl_value *value, const sl_gang_loop *loop) {
    return is_constant(value) || value->node->index < loop->header->index;
}

/* Without optimisation, what never changes is still computed inside the loop. */
static bool is_invariant(const sl_value *value, const sl_gang_loop *loop, unsigned depth) {
    if (precedes(value, loop))
        return true;
    bool holds = depth > 0 && (value->elementwise || value->opcode == LLVMGetElementPtr);
    for (unsigned i = 0; i < value->operand_count && holds; i++)
        holds = is_invariant(value->operands[i], loop, depth - 1);
    return holds;
}

/* It expects a constant or puts one in, to find out whether the lock was free. */
static bool tries_lock(const sl_value *value) {
    bool sets = is_update(value, LLVMAtomicRMWBinOpXchg) || is_update(value, LLVMAtomicRMWBinOpOr);
    return (value->opcode == LLVMAtomicCmpXchg || sets) && LLVMGetFirstUse(value->ref) &&
           is_constant(value->operands[1]);
}

/* Whether `read` is all that its loop does. */
static bool spins(const sl_graph *graph, const sl_value *read) {
    const sl_gang_loop *loop = read->node->loop;
    for (uint32_t i = loop->last_value; i > 0 && !precedes(graph->values.items[i - 1], loop); i--) {
        const sl_value *other = graph->values.items[i - 1];
        if (other != read && other->has_effects && other->opcode != LLVMFence)
            return false;
    }
    return true;
}

/* A loop compares `read` with `wanted`. It swaps its own mark into a lock, or waits for its own ticket. */
static bool waits_its_turn(const sl_graph *graph, const sl_value *read, const sl_value *wanted) {
    if (!read->has_effects || !sl_accessed_pointer(read->ref) || !read->node->loop ||
        !is_invariant(read->operands[0], read->node->loop, DEEPEST_INVARIANT))
        return false;
    if (is_update(read, LLVMAtomicRMWBinOpXchg))
        return is_invariant(read->operands[1], read->node->loop, DEEPEST_INVARIANT);
    bool only_reads = read->opcode == LLVMLoad || (read->opcode == LLVMAtomicRMW && LLVMIsNull(read->operands[1]->ref));
    return only_reads && !sl_is_uniform(wanted->shape) && spins(graph, read);
}

bool sl_waits_for_lock(const sl_graph *graph) {
    for (uint32_t i = 0; i < graph->values.count; i++) {
        const sl_value *value = graph->values.items[i];
        sl_value *const *in = value->operands;
        if (!value->node->loop)
            continue;
        if (tries_lock(value) ||
            (value->opcode == LLVMICmp && (waits_its_turn(graph, in[0], in[1]) || waits_its_turn(graph, in[1], in[0]))))
            return true;
    }
    return false;
}
