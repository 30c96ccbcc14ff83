/* Puts a kernel's blocks in the order in which a gang visits them. Every edge but a loop's back edge leads forwards,
 * a loop's blocks stay together, and so do the blocks that one block dominates. With that order, skipping forwards
 * never passes a definition and lands on its use. */
#include "compiler/gang/graph.h"
#include "compiler/ir/build.h"

typedef SL_LIST(const sl_block *) sl_block_list;

typedef struct {
    sl_graph *graph;
    sl_block_list *inside; /* For each block, those that it dominates within its loop. */
    sl_block_list *behind; /* For each loop, the blocks outside it that its blocks dominate. */
    bool *returns;         /* For each block: nothing is left to do from its start. */
    bool *meets_barrier;
} sl_orderer;

static bool only_returns(const sl_orderer *o, const sl_block *block) {
    if (block->index == 0 || !LLVMIsATerminatorInst(sl_first_non_phi(block->ref)))
        return false;
    return block->succs.count == 0 || (block->succs.count == 1 && o->returns[block->succs.items[0]->index]);
}

static void mark_meets_barrier(sl_orderer *o, const sl_block *block) {
    if (o->meets_barrier[block->index])
        return;
    o->meets_barrier[block->index] = true;
    for (uint32_t i = 0; i < block->preds.count; i++)
        mark_meets_barrier(o, block->preds.items[i]);
}

/* Work-items that leave ahead of a barrier finish first, so that the others see what they wrote. */
static bool goes_first(const sl_orderer *o, const sl_block *block) {
    return block->preds.count == 1 && !o->meets_barrier[block->index] && o->meets_barrier[block->idom->index] &&
           block->idom->loop == block->loop;
}

static void file_block(sl_orderer *o, const sl_block *block) {
    const sl_loop *left = NULL;
    for (const sl_loop *loop = block->idom->loop; !sl_loop_contains(loop, block); loop = loop->parent)
        left = loop;
    sl_block_list *list = left ? &o->behind[left->index] : &o->inside[block->idom->index];
    SL_PUSH(o->graph->job->arena, list, block);
}

static sl_gang_loop *loop_of(const sl_graph *graph, const sl_loop *loop) {
    return loop ? &graph->loops[loop->index] : NULL;
}

static sl_node *add_node(sl_graph *graph, const sl_block *block, sl_gang_loop *loop, sl_node *parent) {
    sl_arena *arena = graph->job->arena;
    sl_node *node = SL_NEW(arena, sl_node, 1);
    *node = (sl_node){.index = graph->nodes.count, .block = block, .loop = loop, .parent = parent};
    SL_PUSH(arena, &graph->nodes, node);
    if (parent)
        SL_PUSH(arena, &parent->children, node);
    if (block)
        sl_map_put(&graph->node_of, block->ref, node);
    return node;
}

static void place(sl_orderer *o, const sl_block *block, sl_node *parent) {
    sl_gang_loop *loop = loop_of(o->graph, block->loop);
    sl_node *node = add_node(o->graph, block, loop, parent);
    for (uint32_t i = 0; i < o->inside[block->index].count; i++)
        place(o, o->inside[block->index].items[i], node);
    if (!loop || block->loop->header != block)
        return;
    loop->loop = block->loop;
    loop->parent = loop_of(o->graph, block->loop->parent);
    loop->header = node;
    loop->tail = add_node(o->graph, NULL, loop, NULL);
    for (uint32_t i = 0; i < o->behind[block->loop->index].count; i++)
        place(o, o->behind[block->loop->index].items[i], parent);
}

static sl_status connect(const sl_orderer *o, sl_node *node) {
    sl_graph *graph = o->graph;
    const sl_block *block = node->block;
    node->edge_count = SL_MAX(block->succs.count, 1);
    for (unsigned i = 0; i < node->edge_count; i++) {
        const sl_block *succ = block->succs.count ? block->succs.items[i] : NULL;
        sl_node *to = !succ || o->returns[succ->index] ? sl_end_node(graph) : sl_map_get(&graph->node_of, succ->ref);
        if (to->index <= node->index && !(node->loop && node->loop->header == to))
            return sl_fail(SL_INTERNAL, "a loop kept more than one entry");
        node->edges[i].to = to;
        for (sl_gang_loop *loop = node->loop; loop && to->index > loop->tail->index; loop = loop->parent)
            SL_PUSH(graph->job->arena, &loop->exits, to);
    }
    if (node->edge_count == 2 && node->edges[0].to == node->edges[1].to)
        node->edge_count = 1;
    return SL_OK;
}

sl_status sl_order_nodes(sl_graph *graph) {
    sl_arena *arena = graph->job->arena;
    const sl_cfg *cfg = graph->cfg;
    sl_orderer o = {.graph = graph,
                    .inside = SL_NEW(arena, sl_block_list, cfg->blocks.count),
                    .behind = SL_NEW(arena, sl_block_list, cfg->loops.count),
                    .returns = SL_NEW(arena, bool, cfg->blocks.count),
                    .meets_barrier = SL_NEW(arena, bool, cfg->blocks.count)};
    graph->loops = SL_NEW(arena, sl_gang_loop, cfg->loops.count);
    for (uint32_t i = cfg->blocks.count; i-- > 0;) {
        o.returns[i] = only_returns(&o, cfg->blocks.items[i]);
        SL_EACH_INST (inst, cfg->blocks.items[i]->ref)
            if (sl_op_of(inst) == SL_OP_BARRIER)
                mark_meets_barrier(&o, cfg->blocks.items[i]);
    }
    for (int first = 1; first >= 0; first--)
        for (uint32_t i = 1; i < cfg->blocks.count; i++)
            if (!o.returns[i] && goes_first(&o, cfg->blocks.items[i]) == first)
                file_block(&o, cfg->blocks.items[i]);
    place(&o, cfg->blocks.items[0], NULL);
    add_node(graph, NULL, NULL, NULL);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->block)
            SL_TRY(connect(&o, graph->nodes.items[i]));
    return SL_OK;
}
