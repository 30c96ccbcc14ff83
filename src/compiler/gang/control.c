/* Writes a gang's function node by node, along the way that flow.c found. Masks and phis travel through stack slots,
 * which LLVM turns back into values. */
#include "compiler/gang/emit.h"

static unsigned mask_rows(const sl_emitter *e, sl_mask mask) {
    return mask.by_row ? e->rows : 1;
}

static LLVMValueRef load_slot(sl_emitter *e, LLVMValueRef slot) {
    return LLVMBuildLoad2(e->builder, LLVMGetAllocatedType(slot), slot, "");
}

static void clear_slots(sl_emitter *e, LLVMValueRef *slots, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        LLVMBuildStore(e->builder, LLVMConstNull(LLVMGetAllocatedType(slots[i])), slots[i]);
}

static LLVMValueRef *new_slots(sl_emitter *e, LLVMTypeRef type, unsigned count) {
    LLVMValueRef *slots = SL_NEW(e->job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        slots[i] = LLVMBuildAlloca(e->builder, type, "");
    return slots;
}

static LLVMValueRef *load_slots(sl_emitter *e, LLVMValueRef *slots, unsigned count) {
    LLVMValueRef *values = SL_NEW(e->job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        values[i] = load_slot(e, slots[i]);
    return values;
}

static sl_mask load_mask(sl_emitter *e, const sl_node *node) {
    return (sl_mask){load_slots(e, node->mask_slots.rows, mask_rows(e, node->mask_slots)), node->mask_slots.by_row};
}

static unsigned phi_rows(const sl_emitter *e, const sl_value *phi) {
    return phi->live ? sl_row_count(sl_extent_of(e->graph), phi->shape) : 0;
}

static uint32_t phi_count(const sl_node *node) {
    uint32_t count = 0;
    while (count < node->values.count && node->values.items[count]->opcode == LLVMPHI)
        count++;
    return count;
}

static void make_slots(sl_emitter *e, sl_node *node) {
    node->mask_slots = (sl_mask){.by_row = node->axes & SL_AXIS_ROWS};
    if (!node->whole)
        node->mask_slots.rows = new_slots(e, e->mask_type, mask_rows(e, node->mask_slots));
    for (uint32_t i = 0, count = phi_count(node); i < count; i++) {
        sl_value *phi = node->values.items[i];
        LLVMTypeRef type = LLVMTypeOf(phi->ref);
        phi->slots = new_slots(e, phi->shape.lanes == SL_VARYING ? sl_wide_type(e, type) : type, phi_rows(e, phi));
    }
}

/* Its one edge is taken, if only by an empty mask, whenever its parent runs. */
static bool is_plain_arm(const sl_node *node) {
    return node->block->preds.count == 1 && node->block->preds.items[0] == node->parent->block &&
           node->parent->branch == SL_BRANCH_DIVERGENT;
}

/* No work-item has reached `node` yet. */
static void reset_slots(sl_emitter *e, const sl_node *node) {
    if (!node->whole && !is_plain_arm(node))
        clear_slots(e, node->mask_slots.rows, mask_rows(e, node->mask_slots));
    for (uint32_t i = 0, count = node->joins || node->skip ? phi_count(node) : 0; i < count; i++)
        clear_slots(e, node->values.items[i]->slots, phi_rows(e, node->values.items[i]));
}

static void give_phi(sl_emitter *e, const sl_value *phi, const sl_value *incoming, sl_mask blend) {
    bool wide = phi->shape.lanes == SL_VARYING;
    for (unsigned row = 0, count = phi_rows(e, phi); row < count; row++) {
        LLVMValueRef value = (wide ? sl_vector : sl_scalar)(e, incoming, row);
        LLVMValueRef mask = sl_mask_for(e, blend, row, count);
        if (mask)
            value = LLVMBuildSelect(e->builder, wide ? sl_to_booleans(e, mask) : sl_any(e, mask), value,
                                    load_slot(e, phi->slots[row]), "");
        LLVMBuildStore(e->builder, value, phi->slots[row]);
    }
}

/* Sends the work-items of `mask` along an edge. */
static void take_edge(sl_emitter *e, const sl_node *from, const sl_edge *edge, sl_mask mask) {
    const sl_node *to = edge->to;
    if (!to->block)
        return;
    for (unsigned row = 0, count = mask_rows(e, to->mask_slots); row < count && !to->whole; row++) {
        LLVMValueRef slot = to->mask_slots.rows[row], more = sl_mask_for(e, mask, row, count);
        if (more && !is_plain_arm(to))
            more = LLVMBuildOr(e->builder, load_slot(e, slot), more, "");
        LLVMBuildStore(e->builder, more ? more : LLVMConstAllOnes(e->mask_type), slot);
    }
    for (uint32_t i = 0, count = phi_count(to); i < count; i++)
        give_phi(e, to->values.items[i], sl_incoming(to->values.items[i], from), edge->blends ? mask : (sl_mask){0});
}

static sl_mask condition_of(sl_emitter *e, const sl_node *node) {
    sl_mask condition = {SL_NEW(e->job->arena, LLVMValueRef, e->rows), node->condition->shape.rows != SL_UNIFORM};
    for (unsigned row = 0; row < mask_rows(e, condition); row++) {
        condition.rows[row] = sl_vector(e, node->condition, row);
        if (sl_makes_copies(e->job) && e->mask.rows) /* A copy that is switched off has poison. */
            condition.rows[row] = LLVMBuildFreeze(e->builder, condition.rows[row], "");
    }
    return condition;
}

static sl_mask narrow(sl_emitter *e, sl_mask condition, bool wanted) {
    sl_mask mask = {SL_NEW(e->job->arena, LLVMValueRef, e->rows), condition.by_row || e->mask.by_row};
    for (unsigned row = 0; row < mask_rows(e, mask); row++) {
        LLVMValueRef taken = sl_mask_row(e, condition, row), on = sl_mask_row(e, e->mask, row);
        taken = wanted ? taken : LLVMBuildNot(e->builder, taken, "");
        mask.rows[row] = on ? LLVMBuildAnd(e->builder, on, taken, "") : taken;
    }
    return mask;
}

/* Goes to ways[0] if the condition holds for all, and to ways[1] if for none. */
static void speculate(sl_emitter *e, const sl_node *node, const LLVMBasicBlockRef *ways) {
    LLVMBasicBlockRef turn_down = sl_new_block(e->job, "turn_down"), not_all = sl_new_block(e->job, "not_all");
    sl_mask condition = condition_of(e, node);
    LLVMValueRef all = condition.rows[0];
    for (unsigned row = 1; row < mask_rows(e, condition); row++)
        all = LLVMBuildAnd(e->builder, all, condition.rows[row], "");
    LLVMBuildCondBr(e->builder, sl_all(e, all), ways[0], not_all);
    LLVMPositionBuilderAtEnd(e->builder, not_all);
    LLVMBuildCondBr(e->builder, sl_any(e, sl_mask_row(e, condition, SL_ANY_ROW)), turn_down, ways[1]);
    LLVMPositionBuilderAtEnd(e->builder, turn_down);
    sl_tally_attempt(e, true);
    LLVMBuildRet(e->builder, sl_i32(e->job, SL_TURNED_DOWN));
}

static void emit_branch(sl_emitter *e, const sl_node *node) {
    if (node->branch == SL_BRANCH_DIVERGENT) {
        sl_mask condition = condition_of(e, node);
        take_edge(e, node, &node->edges[0], narrow(e, condition, true));
        take_edge(e, node, &node->edges[1], narrow(e, condition, false));
        LLVMBuildBr(e->builder, node->next->start);
        return;
    }
    LLVMBasicBlockRef ways[2] = {LLVMGetInsertBlock(e->builder)};
    if (node->condition) {
        ways[1] = sl_new_block(e->job, "edge");
        ways[0] = sl_new_block(e->job, "edge");
        if (node->branch == SL_BRANCH_SPECULATED)
            speculate(e, node, ways);
        else
            LLVMBuildCondBr(e->builder, sl_scalar(e, node->condition, 0), ways[0], ways[1]);
    }
    for (unsigned i = 0; i < node->edge_count; i++) {
        LLVMPositionBuilderAtEnd(e->builder, ways[i]);
        take_edge(e, node, &node->edges[i], e->mask);
        LLVMBuildBr(e->builder, node->edges[i].next->start);
    }
}

static sl_mask first_mask(sl_emitter *e) {
    if (!e->graph->layout.masked)
        return (sl_mask){0};
    LLVMValueRef live = sl_build_splat(e->job, LLVMGetParam(e->function, SL_GANG_LIVE_LANES), e->lanes);
    LLVMValueRef lanes = sl_lane_offsets(e, sl_int(e->job, 32), e->graph->item.shape);
    LLVMValueRef row = sl_to_mask(e, LLVMBuildICmp(e->builder, LLVMIntSLT, lanes, live, ""));
    return (sl_mask){.rows = (LLVMValueRef *)sl_arena_copy(e->job->arena, (const void *)&row, sizeof row)};
}

static void enter(sl_emitter *e, sl_node *node) {
    if (!node->parent) {
        e->mask = node->mask = first_mask(e);
        return;
    }
    e->mask = node->mask = node->whole ? node->parent->mask : load_mask(e, node);
    if (node->skip) {
        LLVMBasicBlockRef body = sl_new_block(e->job, "some");
        LLVMValueRef any = sl_any(e, sl_mask_row(e, e->mask, SL_ANY_ROW));
        if (node->rare && !node->parent->rare)
            sl_build_likely_branch(e->job, LLVMBuildNot(e->builder, any, ""), node->skip->start, body);
        else
            LLVMBuildCondBr(e->builder, any, body, node->skip->start);
        LLVMPositionBuilderAtEnd(e->builder, body);
    }
    if (sl_is_header(node) && !node->whole) /* They now collect the work-items of the next round. */
        clear_slots(e, node->mask_slots.rows, mask_rows(e, node->mask_slots));
}

static void emit_block(sl_emitter *e, sl_node *node) {
    enter(e, node);
    for (uint32_t i = 0; i < node->values.count; i++) {
        sl_value *value = node->values.items[i];
        if (value->opcode == LLVMPHI)
            value->rows = load_slots(e, value->slots, phi_rows(e, value));
        else if (value->live && !sl_makes_copies(e->job))
            sl_emit_value(e, value);
    }
    if (sl_makes_copies(e->job))
        sl_emit_copies(e, node);
    else
        sl_prefetch_later_walks(e, node);
    for (uint32_t i = 0; i < node->children.count; i++)
        reset_slots(e, node->children.items[i]);
    emit_branch(e, node);
}

static void emit_tail(sl_emitter *e, const sl_node *tail) {
    const sl_node *header = tail->loop->header;
    LLVMValueRef again = sl_any(e, sl_mask_row(e, load_mask(e, header), SL_ANY_ROW));
    LLVMBuildCondBr(e->builder, again, header->start, tail->next->start);
}

static LLVMValueRef declare_gang(sl_job *job, const char *name) {
    LLVMTypeRef types[SL_GANG_PARAMETERS];
    for (unsigned i = 0; i < SL_GANG_PARAMETERS; i++)
        types[i] = i >= SL_GANG_POSITION ? sl_int(job, 64)
                   : i >= SL_GANG_RESUME ? sl_int(job, 32)
                                         : sl_pointer(job, i == SL_GANG_LOCAL_ARGS ? SL_SPACE_LOCAL : SL_SPACE_GENERIC);
    LLVMValueRef function =
        LLVMAddFunction(job->module, name, LLVMFunctionType(sl_int(job, 32), types, SL_GANG_PARAMETERS, false));
    sl_add_attribute(function, SL_GANG_FRAME + 1, "noalias", 0);
    return function;
}

LLVMValueRef sl_emit_gang(sl_graph *graph, const char *name) {
    sl_job *job = graph->job;
    unsigned mask_bits = job->request->target.isa == SL_ISA_AVX512 || sl_makes_copies(job) ? 1 : 32;
    sl_emitter e = {.job = job,
                    .builder = job->builder,
                    .graph = graph,
                    .function = declare_gang(job, name),
                    .lanes = graph->layout.lanes,
                    .rows = graph->layout.rows,
                    .mask_type = LLVMVectorType(sl_int(job, mask_bits), graph->layout.lanes)};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        sl_node *node = graph->nodes.items[i];
        const char *label = node->block ? LLVMGetBasicBlockName(node->block->ref) : node->loop ? "tail" : "end";
        node->start = node->reached ? LLVMAppendBasicBlockInContext(job->context, e.function, label) : NULL;
    }
    LLVMPositionBuilderAtEnd(e.builder, graph->nodes.items[0]->start);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->block)
            make_slots(&e, graph->nodes.items[i]);
    sl_tally_attempt(&e, false);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        sl_node *node = graph->nodes.items[i];
        if (!node->reached)
            continue;
        LLVMPositionBuilderAtEnd(e.builder, node->start);
        if (node->block)
            emit_block(&e, node);
        else if (node->loop)
            emit_tail(&e, node);
        else
            LLVMBuildRet(e.builder, sl_i32(job, 0));
    }
    return e.function;
}
