/* Works out, for one layout, the shape of every value and the way that the gang takes through the kernel.
 *
 * This is partial linearization (Moll and Hack, "Partial Control-Flow Linearization", PLDI 2018). The gang always
 * goes on to the earliest node at which work-items wait, so a branch on which all agree stays a branch. The lists of
 * waiting work-items also tell which phis and loops diverge, so shapes and control flow are settled together. */
#include "compiler/gang/access.h"
#include "compiler/gang/graph.h"

#include <string.h>

static void add_waiting(sl_graph *graph, sl_node *node, sl_waiting entry) {
    uint32_t at = node->waiting.count;
    while (at > 0 && node->waiting.items[at - 1].node->index > entry.node->index)
        at--;
    if (at > 0 && node->waiting.items[at - 1].node == entry.node) {
        node->waiting.items[at - 1].sender = SL_MAX(node->waiting.items[at - 1].sender, entry.sender);
        return;
    }
    SL_PUSH(graph->job->arena, &node->waiting, entry);
    memmove(&node->waiting.items[at + 1], &node->waiting.items[at], (node->waiting.count - 1 - at) * sizeof entry);
    node->waiting.items[at] = entry;
}

static bool is_waited_at(const sl_node *from, const sl_node *node) {
    for (uint32_t i = 0; i < from->waiting.count; i++)
        if (from->waiting.items[i].node == node)
            return true;
    return false;
}

static sl_node *earliest_waiting(const sl_graph *graph, const sl_node *node) {
    return node->waiting.count ? node->waiting.items[0].node : sl_end_node(graph);
}

/* Sends the running work-items to `targets`, and returns the node that the gang runs next. */
static sl_node *go_on(sl_graph *graph, const sl_node *from, sl_node **targets, unsigned count, unsigned axes) {
    sl_node *next = earliest_waiting(graph, from);
    for (unsigned i = 0; i < count; i++)
        if (targets[i]->index < next->index)
            next = targets[i];
    for (uint32_t i = 0; i < from->waiting.count; i++)
        if (from->waiting.items[i].node != next)
            add_waiting(graph, next, from->waiting.items[i]);
    for (unsigned i = 0; i < count; i++)
        if (targets[i] != next)
            add_waiting(graph, next, (sl_waiting){targets[i], from->index});
    next->reached = true;
    next->axes |= axes;
    return next;
}

/* Work-items that leave a divergent loop, or are done with one round of it, first wait at its tail. */
static sl_node *first_stop(const sl_gang_loop *loop, sl_node *to) {
    for (; loop && (to->index > loop->tail->index || to == loop->header); loop = loop->parent)
        if (loop->axes)
            return loop->tail;
    return to;
}

/* Finds the loops in which other work-items may stay behind when some take `edge`. Returns whether that is news. */
static bool note_exit(const sl_graph *graph, const sl_node *node, const sl_edge *edge, unsigned axes) {
    bool changed = false, splits = node->branch == SL_BRANCH_DIVERGENT;
    const sl_node *earliest = earliest_waiting(graph, node);
    for (sl_gang_loop *loop = node->loop; loop && edge->to->index > loop->tail->index; loop = loop->parent) {
        splits |= earliest->index < loop->tail->index;
        loop->leaks |= splits && edge->to != sl_end_node(graph);
        if (splits || loop->axes) {
            changed |= (axes & ~loop->axes) != 0;
            axes = loop->axes |= axes;
            splits = true;
        }
    }
    return changed;
}

static sl_branch classify_branch(sl_graph *graph, const sl_node *node) {
    if (!node->condition || sl_is_uniform(node->condition->shape))
        return SL_BRANCH_UNIFORM;
    if (!graph->layout.speculates || !node->fresh || node->axes || !node->condition->shape.positional)
        return SL_BRANCH_DIVERGENT;
    graph->speculated = true;
    return SL_BRANCH_SPECULATED;
}

static bool follow_edges(sl_graph *graph, sl_node *node) {
    bool changed = false;
    sl_node *stops[2] = {0};
    node->branch = classify_branch(graph, node);
    unsigned axes = node->axes | (node->branch == SL_BRANCH_DIVERGENT ? sl_axes_of(node->condition->shape) : 0);
    for (unsigned i = 0; i < node->edge_count; i++)
        changed |= note_exit(graph, node, &node->edges[i], axes);
    for (unsigned i = 0; i < node->edge_count; i++) {
        sl_edge *edge = &node->edges[i];
        stops[i] = first_stop(node->loop, edge->to);
        bool goes_back = edge->to->index <= node->index;
        edge->blends = !goes_back && (stops[i] != edge->to || is_waited_at(node, edge->to));
        edge->to->joins |= edge->blends;
        if (node->branch != SL_BRANCH_DIVERGENT)
            edge->next = goes_back && stops[i] == edge->to ? edge->to : go_on(graph, node, &stops[i], 1, axes);
    }
    if (node->branch == SL_BRANCH_DIVERGENT)
        node->next = go_on(graph, node, stops, node->edge_count, axes);
    return changed;
}

static void leave_loop(sl_graph *graph, sl_node *tail) {
    const sl_gang_loop *loop = tail->loop;
    sl_node **stops = SL_NEW(graph->job->arena, sl_node *, loop->exits.count);
    for (uint32_t i = 0; i < loop->exits.count; i++)
        stops[i] = first_stop(loop->parent, loop->exits.items[i]);
    tail->next = go_on(graph, tail, stops, loop->exits.count, tail->axes | loop->axes);
}

static sl_shape phi_shape(sl_graph *graph, const sl_node *node, const sl_value *phi) {
    sl_shape shape = phi->operands[0]->shape;
    for (unsigned i = 0; i < phi->operand_count; i++)
        shape = sl_either_shape(sl_extent_of(graph), shape, phi->operands[i]->shape, node->joins ? node->axes : 0);
    if (node->joins && !graph->nodes.items[node->index - 1]->block)
        shape.has_guess = false; /* Work-items that left a loop at different times have little in common. */
    return shape;
}

/* A loop's phi starts with the hope that it keeps its first shape, and only ever gives up more of it. */
static bool weaken(sl_graph *graph, sl_value *phi, const sl_value *incoming) {
    enum { PATIENCE = 3 };
    sl_extent extent = sl_extent_of(graph);
    sl_shape shape = sl_either_shape(extent, phi->shape, incoming->shape, 0);
    int64_t stride;
    if (phi->changes > PATIENCE || !sl_usual_stride(extent, incoming->shape, &stride) || stride != shape.guess) {
        shape.has_guess = false;
        shape.guess = 0;
    }
    if (phi->changes > PATIENCE)
        shape.zeros = 0;
    if (sl_same_shape(extent, shape, phi->shape))
        return false;
    phi->shape = shape;
    phi->changes++;
    return true;
}

static void infer_values(sl_graph *graph, const sl_node *node, bool first_pass) {
    for (uint32_t i = 0; i < node->values.count; i++) {
        sl_value *value = node->values.items[i];
        if (value->opcode != LLVMPHI) {
            value->shape = sl_infer_shape(graph, value);
        } else if (!sl_is_header(node)) {
            value->shape = phi_shape(graph, node, value);
        } else {
            const sl_value *start = sl_incoming(value, node->parent);
            if (first_pass) {
                value->shape = start->shape;
                value->changes = 0;
            }
            weaken(graph, value, start);
        }
    }
}

static void settle_mask(sl_graph *graph, sl_node *node) {
    node->whole = true;
    if (!node->parent)
        return;
    for (uint32_t i = 0; i < node->waiting.count; i++)
        node->whole &= node->waiting.items[i].sender < node->parent->index;
    if (node->whole)
        node->axes = node->parent->axes;
    else
        node->skip = go_on(graph, node, NULL, 0, node->axes);
    if (sl_is_header(node) && node->loop->axes) {
        node->whole = false;
        node->axes |= node->loop->axes;
    }
}

static bool run_pass(sl_graph *graph, bool first) {
    bool changed = false;
    graph->speculated = false;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        sl_node *node = graph->nodes.items[i];
        node->waiting.count = node->axes = 0;
        node->reached = i == 0;
        node->joins = false;
        node->skip = NULL;
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        sl_node *node = graph->nodes.items[i];
        if (node->block) {
            infer_values(graph, node, first);
            settle_mask(graph, node);
            changed |= follow_edges(graph, node);
        } else if (node->loop && node->loop->axes) {
            leave_loop(graph, node);
        }
    }
    for (uint32_t i = 0; i < graph->values.count; i++) {
        sl_value *phi = graph->values.items[i];
        for (unsigned k = 0; phi->opcode == LLVMPHI && sl_is_header(phi->node) && k < phi->operand_count; k++)
            changed |= weaken(graph, phi, phi->operands[k]);
    }
    return changed;
}

static bool strands(const sl_node *node) {
    for (uint32_t i = 0; i < node->waiting.count; i++)
        if (node->waiting.items[i].node->block)
            return true;
    for (const sl_gang_loop *loop = node->loop; loop; loop = loop->parent)
        if (loop->leaks)
            return true;
    return false;
}

static void mark_live(sl_value *value) {
    if (value->live || !value->opcode)
        return;
    value->live = true;
    sl_value_list inputs = sl_inputs_of(value);
    for (uint32_t i = 0; i < inputs.count; i++)
        mark_live(inputs.items[i]);
}

static void find_live_values(sl_graph *graph) {
    for (uint32_t i = 0; i < graph->values.count; i++)
        graph->values.items[i]->live = false;
    for (uint32_t i = 0; i < graph->values.count; i++)
        if (graph->values.items[i]->has_effects || graph->values.items[i]->op == SL_OP_TALLY)
            mark_live(graph->values.items[i]);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->condition)
            mark_live(graph->nodes.items[i]->condition);
}

void sl_analyse(sl_graph *graph, sl_layout layout) {
    graph->layout = layout;
    graph->item.shape = sl_item_shape(graph, 1);
    for (uint32_t i = 0; i < graph->cfg->loops.count; i++) {
        graph->loops[i].axes = 0;
        graph->loops[i].leaks = false;
    }
    for (bool first = true; run_pass(graph, first);)
        first = false;
    graph->strands = false;
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        graph->strands |= graph->nodes.items[i]->has_barrier && strands(graph->nodes.items[i]);
    find_live_values(graph);
    sl_bundle_accesses(graph);
}
