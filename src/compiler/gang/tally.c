/* What a gang of a counting variant adds to the counters: the amounts of its work-items that are on, and what only the
 * gang knows. Tallies have no part in the choice of a layout, so that the counts are those of the usual code. */
#include "compiler/gang/emit.h"
#include "compiler/passes/count.h"

static LLVMValueRef lanes_on(sl_emitter *e, LLVMValueRef row) {
    if (!row)
        return sl_i64(e->job, e->lanes);
    return LLVMBuildIntCast2(e->builder, SL_CALL(e->job, "llvm.ctpop", sl_to_bits(e, row)), sl_int(e->job, 64), false,
                             "");
}

static LLVMValueRef items_on(sl_emitter *e) {
    LLVMValueRef items = lanes_on(e, sl_mask_row(e, e->mask, 0));
    if (!e->mask.by_row)
        return LLVMBuildMul(e->builder, items, sl_i64(e->job, e->rows), "");
    for (unsigned row = 1; row < e->rows; row++)
        items = LLVMBuildAdd(e->builder, items, lanes_on(e, sl_mask_row(e, e->mask, row)), "");
    return items;
}

static LLVMValueRef sum_of_row(sl_emitter *e, const sl_value *amount, unsigned row) {
    LLVMValueRef lanes = sl_vector(e, amount, row), on = sl_to_booleans(e, sl_mask_row(e, e->mask, row));
    if (on)
        lanes = LLVMBuildSelect(e->builder, on, lanes, LLVMConstNull(LLVMTypeOf(lanes)), "");
    return SL_CALL(e->job, "llvm.vector.reduce.add", lanes);
}

void sl_emit_tally(sl_emitter *e, const sl_value *value) {
    unsigned counter = sl_tallied_counter(value->ref);
    const sl_value *amount = value->operands[0];
    if (!sl_is_uniform(amount->shape)) {
        for (unsigned row = 0; row < e->rows; row++)
            sl_build_tally(e->job, counter, sum_of_row(e, amount, row));
        return;
    }
    LLVMValueRef each = sl_scalar(e, amount, 0);
    sl_build_tally(e->job, counter, LLVMBuildMul(e->builder, each, items_on(e), ""));
    if (counter == SL_COUNTER_ACTIVE_LANES)
        sl_build_tally(e->job, SL_COUNTER_ALL_LANES,
                       LLVMBuildMul(e->builder, each, sl_i64(e->job, (uint64_t)e->lanes * e->rows), ""));
}

void sl_tally_gather(sl_emitter *e, const sl_access *leader) {
    if (e->job->request->variant.counts)
        sl_build_tally(e->job, leader->value->opcode == LLVMLoad ? SL_COUNTER_GATHERS : SL_COUNTER_SCATTERS,
                       LLVMBuildMul(e->builder, items_on(e), sl_i64(e->job, leader->bundle_count), ""));
}

void sl_tally_attempt(sl_emitter *e, bool failed) {
    if (e->job->request->variant.counts && e->graph->speculated)
        sl_build_tally(e->job, failed ? SL_TALLY_RESTORE : SL_TALLY_SAVE, sl_i64(e->job, 0));
}

void sl_note_avoided_gathers(sl_graph *graph) {
    sl_layout chosen = graph->layout;
    if (!graph->job->request->variant.counts || chosen.lanes > 1 || graph->job->whole_vectors)
        return;
    sl_analyse(graph, sl_usual_layout(graph));
    for (uint32_t i = 0; i < graph->values.count; i++) {
        sl_access *access = graph->values.items[i]->access;
        if (access)
            access->avoids_gather = access->way == SL_WAY_GATHER;
    }
    sl_analyse(graph, chosen);
}
