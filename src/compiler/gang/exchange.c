/* Shuffles and ballots. A row of the gang holds one or more whole sub-groups, side by side. */
#include "compiler/gang/emit.h"

sl_shape sl_exchange_shape(const sl_graph *graph, const sl_value *value) {
    bool one_sub_group = graph->layout.lanes == graph->sub_group;
    if (value->op == SL_OP_BALLOT)
        return sl_varying(sl_extent_of(graph), SL_AXIS_ROWS | (one_sub_group ? 0 : SL_AXIS_LANES));
    unsigned data = sl_axes_of(value->operands[0]->shape), source = sl_axes_of(value->operands[1]->shape);
    if (!(data & SL_AXIS_LANES))
        return sl_varying(sl_extent_of(graph), data);
    return sl_varying(sl_extent_of(graph), one_sub_group ? source | (data & SL_AXIS_ROWS) : source | data);
}

/* For each lane, the first one of its sub-group. */
static LLVMValueRef sub_group_starts(sl_emitter *e) {
    LLVMValueRef starts[SL_MAX_LANES];
    for (unsigned lane = 0; lane < e->lanes; lane++)
        starts[lane] = sl_i32(e->job, lane & -e->graph->sub_group);
    return LLVMConstVector(starts, e->lanes);
}

static LLVMValueRef emit_ballot(sl_emitter *e, const sl_value *value, unsigned row) {
    LLVMBuilderRef b = e->builder;
    LLVMValueRef votes = sl_vector(e, value->operands[0], row), mask = sl_mask_row(e, e->mask, row);
    LLVMValueRef bits = sl_to_bits(e, mask ? LLVMBuildAnd(b, votes, mask, "") : votes);
    LLVMTypeRef word = sl_int(e->job, 64);
    if (value->shape.lanes == SL_UNIFORM)
        return LLVMBuildZExtOrBitCast(b, bits, word, "");
    unsigned width = e->graph->sub_group;
    LLVMValueRef pieces[SL_MAX_LANES];
    for (unsigned first = 0; first < e->lanes; first += width) {
        LLVMValueRef own = LLVMBuildLShr(b, bits, sl_constant(LLVMTypeOf(bits), first), "");
        own = LLVMBuildZExtOrBitCast(b, LLVMBuildTrunc(b, own, sl_int(e->job, width), ""), word, "");
        pieces[first / width] = sl_build_splat(e->job, own, width);
    }
    return sl_join(e, pieces, e->lanes / width);
}

/* SSE2 has no shuffle by a variable. */
static LLVMValueRef pick_from_memory(sl_emitter *e, LLVMValueRef data, LLVMValueRef sources) {
    LLVMBuilderRef b = e->builder;
    LLVMTypeRef type = LLVMTypeOf(data), word = LLVMGetElementType(type);
    LLVMValueRef values = sl_build_slot(e->job, type), picks = sl_build_slot(e->job, type);
    LLVMBuildStore(b, data, values);
    LLVMBuildStore(b, sources, picks);
    sl_counted_loop loop = sl_begin_loop(e->job, sl_i64(e->job, 0), sl_i64(e->job, e->lanes), 1);
    LLVMValueRef place = LLVMBuildGEP2(b, word, picks, &loop.counter, 1, "");
    LLVMValueRef source = LLVMBuildLoad2(b, word, place, "");
    LLVMBuildStore(b, LLVMBuildLoad2(b, word, LLVMBuildGEP2(b, word, values, &source, 1, ""), ""), place);
    sl_end_loop(e->job, loop);
    return LLVMBuildLoad2(b, type, picks, "");
}

/* `sources` count from the row's first lane. */
static LLVMValueRef permute(sl_emitter *e, LLVMValueRef data, LLVMValueRef sources) {
    if (LLVMIsConstant(sources))
        return LLVMBuildShuffleVector(e->builder, data, LLVMGetPoison(LLVMTypeOf(data)), sources, "");
    if (e->job->request->target.isa == SL_ISA_SSE2)
        return pick_from_memory(e, data, sources);
    unsigned per = sl_register_bytes(e->job) / 4, count = (unsigned)sl_div_up(e->lanes, per);
    unsigned span = SL_MAX(e->graph->sub_group, per);
    LLVMValueRef pieces[SL_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        pieces[i] = sl_pick(e, data, i * per & -span, span, sl_slice(e, sources, i * per, per));
    return sl_slice(e, sl_join(e, pieces, count), 0, e->lanes);
}

static LLVMValueRef emit_shuffle(sl_emitter *e, const sl_value *value, unsigned row) {
    LLVMBuilderRef b = e->builder;
    if (value->operands[0]->shape.lanes == SL_UNIFORM)
        return sl_scalar(e, value->operands[0], row);
    LLVMValueRef data = sl_vector(e, value->operands[0], row), sources = sl_vector(e, value->operands[1], row);
    sources = LLVMBuildAnd(b, sources, sl_constant(LLVMTypeOf(sources), e->graph->sub_group - 1), "");
    data = permute(e, data, LLVMBuildOr(b, sources, sub_group_starts(e), ""));
    return value->shape.lanes == SL_VARYING ? data : LLVMBuildExtractElement(b, data, sl_i32(e->job, 0), "");
}

LLVMValueRef sl_emit_exchange(sl_emitter *e, const sl_value *value, unsigned row) {
    return (value->op == SL_OP_BALLOT ? emit_ballot : emit_shuffle)(e, value, row);
}
