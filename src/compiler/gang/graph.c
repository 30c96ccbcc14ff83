/* Gathers what the vectorizer needs to know of a kernel whatever the layout. */
#include "compiler/gang/graph.h"

#include "compiler/gang/access.h"
#include "compiler/ir/build.h"
#include "compiler/ir/elementwise.h"
#include "compiler/ir/leaves.h"

sl_value *sl_value_of(sl_graph *graph, LLVMValueRef ref) {
    sl_value *value = sl_map_get(&graph->value_of, ref);
    if (value)
        return value;
    value = SL_NEW(graph->job->arena, sl_value, 1);
    sl_map_put(&graph->value_of, ref, value);
    /* Poison in one lane could spread to a mask, and from there to all. */
    value->ref = LLVMIsUndef(ref) ? LLVMConstNull(LLVMTypeOf(ref)) : ref;
    value->opcode = sl_opcode(ref);
    LLVMTypeRef type = LLVMTypeOf(ref);
    value->bits = LLVMTypeIsSized(type) && !sl_is_compound(type) ? sl_bits_of(graph->job, type) : 0;
    value->rows = &value->ref;
    if (LLVMIsAConstantInt(value->ref) && value->bits <= 64)
        value->shape.zeros = (unsigned)__builtin_ctzg(LLVMConstIntGetZExtValue(value->ref), 64);
    return value;
}

sl_value *sl_incoming(const sl_value *phi, const sl_node *from) {
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi->ref, i) != from->block->ref)
        i++;
    return phi->operands[i];
}

static bool touches_no_memory(LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    unsigned kind = LLVMGetEnumAttributeKindForName("memory", sizeof "memory" - 1);
    LLVMAttributeRef memory =
        LLVMIsAFunction(callee) ? LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, kind) : NULL;
    return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

static bool has_effects(const sl_job *job, const sl_value *value) {
    switch (value->opcode) {
    case LLVMStore:
    case LLVMFence:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return true;
    case LLVMLoad: return LLVMGetVolatile(value->ref) || LLVMIsAtomic(value->ref);
    case LLVMCall:
        if (sl_makes_copies(job))
            return !touches_no_memory(value->ref);
        return value->op == SL_OP_BARRIER || value->op == SL_OP_SUB_GROUP_BARRIER ||
               (!value->op && !value->elementwise);
    default: return false;
    }
}

static void note_uses(sl_graph *graph, const sl_value *value) {
    value->node->fresh &= !value->has_effects;
    value->node->has_barrier |= value->op == SL_OP_BARRIER;
    graph->has_barriers |= value->op == SL_OP_BARRIER;
    graph->uses_local_memory |= value->op == SL_OP_LOCAL_ARGS;
    graph->polls |= value->node->loop && value->has_effects && LLVMGetFirstUse(value->ref);
    if (value->op == SL_OP_POSITION)
        graph->uses_position[sl_op_dimension(value->ref)] = true;
    if (value->op == SL_OP_LOCAL_ID || value->op == SL_OP_GROUP_ID)
        graph->uses_group[sl_op_dimension(value->ref)] = true;
}

static void add_instruction(sl_graph *graph, sl_node *node, LLVMValueRef inst) {
    sl_arena *arena = graph->job->arena;
    sl_value *value = sl_value_of(graph, inst);
    SL_PUSH(arena, &graph->values, value);
    SL_PUSH(arena, &node->values, value);
    value->index = graph->values.count;
    value->node = node;
    value->op = sl_op_of(inst);
    value->elementwise = sl_is_elementwise(inst);
    value->has_effects = has_effects(graph->job, value);
    value->operand_count = sl_data_operand_count(inst);
    value->operands = SL_NEW(arena, sl_value *, value->operand_count);
    for (unsigned i = 0; i < value->operand_count; i++)
        value->operands[i] = sl_value_of(graph, LLVMGetOperand(inst, i));
    note_uses(graph, value);
}

static void add_block(sl_graph *graph, sl_node *node) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block->ref);
    node->fresh = !node->loop;
    node->rare = node->parent && (node->parent->rare ||
                                  (node->block->preds.count == 1 &&
                                   sl_is_unlikely(graph->job, node->block->preds.items[0]->ref, node->block->ref)));
    for (uint32_t i = 0; i < node->block->preds.count; i++) {
        const sl_node *pred = sl_map_get(&graph->node_of, node->block->preds.items[i]->ref);
        node->fresh &= pred->fresh;
    }
    SL_EACH_INST (inst, node->block->ref)
        if (inst != branch)
            add_instruction(graph, node, inst);
    if (node->edge_count == 2)
        node->condition = sl_value_of(graph, LLVMGetCondition(branch));
}

sl_status sl_graph_of(sl_job *job, sl_graph **out) {
    sl_graph *graph = *out = SL_NEW(job->arena, sl_graph, 1);
    *graph = (sl_graph){.job = job,
                        .cfg = sl_cfg_of(job, job->kernel),
                        .sub_group = sl_lanes_together(job),
                        .node_of.arena = job->arena,
                        .value_of.arena = job->arena,
                        .item = {.ref = sl_i32(job, 0), .bits = 32, .rows = &graph->item.ref}};
    SL_TRY(sl_order_nodes(graph));
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->block)
            add_block(graph, graph->nodes.items[i]);
        else if (graph->nodes.items[i]->loop)
            graph->nodes.items[i]->loop->last_value = graph->values.count;
    if (sl_makes_copies(job))
        return SL_OK;
    sl_find_accesses(graph);
    return sl_place_privates(graph);
}
