/* What work-items must do one after another: atomics, and calls that have no vector form. */
#include "compiler/gang/emit.h"
#include "compiler/ir/pointer.h"

/* An atomic operation as plain arithmetic: an opcode or an intrinsic, and the reduction that does it for a row. */
typedef struct {
    LLVMAtomicRMWBinOp kind;
    LLVMOpcode opcode;
    const char *intrinsic, *reduction;
    enum { SL_NEUTRAL_ZERO, SL_NEUTRAL_ONES, SL_NEUTRAL_HIGHEST, SL_NEUTRAL_LOWEST } neutral;
} sl_update;

static const sl_update updates[] = {
    {LLVMAtomicRMWBinOpAdd, LLVMAdd, NULL, "llvm.vector.reduce.add", SL_NEUTRAL_ZERO},
    {LLVMAtomicRMWBinOpSub, LLVMSub, NULL, "llvm.vector.reduce.add", SL_NEUTRAL_ZERO},
    {LLVMAtomicRMWBinOpAnd, LLVMAnd, NULL, "llvm.vector.reduce.and", SL_NEUTRAL_ONES},
    {LLVMAtomicRMWBinOpOr, LLVMOr, NULL, "llvm.vector.reduce.or", SL_NEUTRAL_ZERO},
    {LLVMAtomicRMWBinOpXor, LLVMXor, NULL, "llvm.vector.reduce.xor", SL_NEUTRAL_ZERO},
    {LLVMAtomicRMWBinOpMin, 0, "llvm.smin", "llvm.vector.reduce.smin", SL_NEUTRAL_HIGHEST},
    {LLVMAtomicRMWBinOpMax, 0, "llvm.smax", "llvm.vector.reduce.smax", SL_NEUTRAL_LOWEST},
    {LLVMAtomicRMWBinOpUMin, 0, "llvm.umin", "llvm.vector.reduce.umin", SL_NEUTRAL_ONES},
    {LLVMAtomicRMWBinOpUMax, 0, "llvm.umax", "llvm.vector.reduce.umax", SL_NEUTRAL_ZERO},
    {LLVMAtomicRMWBinOpFAdd, LLVMFAdd, NULL, NULL, SL_NEUTRAL_ZERO},
    {LLVMAtomicRMWBinOpFSub, LLVMFSub, NULL, NULL, SL_NEUTRAL_ZERO},
    {LLVMAtomicRMWBinOpFMin, 0, "llvm.minnum", NULL, SL_NEUTRAL_ZERO},
    {LLVMAtomicRMWBinOpFMax, 0, "llvm.maxnum", NULL, SL_NEUTRAL_ZERO},
};

static const sl_update *update_of(const sl_value *value) {
    for (size_t i = 0; i < SL_COUNT(updates) && value->opcode == LLVMAtomicRMW; i++)
        if (updates[i].kind == LLVMGetAtomicRMWBinOp(value->ref))
            return &updates[i];
    return NULL;
}

static LLVMValueRef updated(sl_emitter *e, const sl_update *update, LLVMValueRef old, LLVMValueRef operand) {
    return update->opcode ? LLVMBuildBinOp(e->builder, update->opcode, old, operand, "")
                          : SL_CALL(e->job, update->intrinsic, old, operand);
}

/* A group runs on one thread, so its local memory needs no lock. */
static LLVMValueRef emit_unlocked(sl_emitter *e, const sl_value *value, LLVMValueRef *operands) {
    LLVMBuilderRef b = e->builder;
    LLVMValueRef old = LLVMBuildLoad2(b, LLVMTypeOf(operands[1]), operands[0], "");
    if (value->opcode == LLVMAtomicRMW) {
        LLVMBuildStore(b, update_of(value) ? updated(e, update_of(value), old, operands[1]) : operands[1], operands[0]);
        return old;
    }
    LLVMValueRef matches = LLVMBuildICmp(b, LLVMIntEQ, old, operands[1], "");
    LLVMBuildStore(b, LLVMBuildSelect(b, matches, operands[2], old, ""), operands[0]);
    return LLVMBuildInsertValue(b, LLVMBuildInsertValue(b, LLVMGetPoison(LLVMTypeOf(value->ref)), old, 0, ""), matches,
                                1, "");
}

/* A minimum or a maximum soon stops changing. One that is relaxed and changes nothing is the same as a load. */
static LLVMValueRef emit_if_changing(sl_emitter *e, const sl_value *value, LLVMValueRef *operands) {
    LLVMBuilderRef b = e->builder;
    LLVMValueRef results[2] = {LLVMBuildLoad2(b, LLVMTypeOf(value->ref), operands[0], "")};
    LLVMSetOrdering(results[0], LLVMAtomicOrderingMonotonic);
    LLVMBasicBlockRef done = sl_new_block(e->job, "settled");
    LLVMBasicBlockRef from[] = {LLVMGetInsertBlock(b), sl_new_block(e->job, "changes")};
    LLVMValueRef next = updated(e, update_of(value), results[0], operands[1]);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, next, results[0], ""), done, from[1]);
    LLVMPositionBuilderAtEnd(b, from[1]);
    results[1] = sl_emit_copy(e, value, operands);
    LLVMBuildBr(b, done);
    LLVMPositionBuilderAtEnd(b, done);
    LLVMValueRef phi = LLVMBuildPhi(b, LLVMTypeOf(value->ref), "");
    LLVMAddIncoming(phi, results, from, 2);
    return phi;
}

/* One work-item's operation. */
static LLVMValueRef emit_one(sl_emitter *e, const sl_value *value, LLVMValueRef *operands) {
    const sl_update *update = update_of(value);
    bool exchanges = value->opcode == LLVMAtomicCmpXchg ||
                     (value->opcode == LLVMAtomicRMW && LLVMGetAtomicRMWBinOp(value->ref) == LLVMAtomicRMWBinOpXchg);
    if ((update || exchanges) && sl_space_of(value->operands[0]->ref) == SL_SPACE_LOCAL)
        return emit_unlocked(e, value, operands);
    if (update && update->intrinsic && update->reduction && LLVMGetOrdering(value->ref) == LLVMAtomicOrderingMonotonic)
        return emit_if_changing(e, value, operands);
    return sl_emit_copy(e, value, operands);
}

static LLVMValueRef neutral_of(const sl_update *update, LLVMTypeRef type, unsigned bits) {
    uint64_t lowest = UINT64_C(1) << (bits - 1);
    uint64_t values[] = {0, UINT64_MAX, lowest - 1, lowest};
    return sl_constant(type, values[update->neutral]);
}

/* For each lane, the sum of those before it. */
static LLVMValueRef sum_before(sl_emitter *e, LLVMValueRef lanes) {
    LLVMValueRef sums = lanes;
    int picks[SL_MAX_LANES];
    for (unsigned distance = 1; distance < e->lanes; distance *= 2) {
        for (unsigned lane = 0; lane < e->lanes; lane++)
            picks[lane] = (int)(lane < distance ? e->lanes : lane - distance);
        sums =
            LLVMBuildAdd(e->builder, sums, sl_shuffle(e, sums, LLVMConstNull(LLVMTypeOf(sums)), picks, e->lanes), "");
    }
    return LLVMBuildSub(e->builder, sums, lanes, "");
}

static bool can_combine(const sl_value *value) {
    const sl_update *update = update_of(value);
    return update && update->reduction && value->operands[0]->shape.lanes == SL_UNIFORM &&
           (!LLVMGetFirstUse(value->ref) || update->opcode == LLVMAdd || update->opcode == LLVMSub);
}

/* A row whose lanes all update one address does it with one atomic operation. */
static LLVMValueRef emit_combined(sl_emitter *e, const sl_value *value, unsigned row, LLVMValueRef mask) {
    const sl_update *update = update_of(value);
    LLVMValueRef lanes = sl_vector(e, value->operands[1], row);
    if (mask)
        lanes = LLVMBuildSelect(e->builder, sl_to_booleans(e, mask), lanes,
                                neutral_of(update, LLVMTypeOf(lanes), value->bits), "");
    LLVMValueRef operands[] = {sl_scalar(e, value->operands[0], row), SL_CALL(e->job, update->reduction, lanes)};
    LLVMValueRef old = sl_build_splat(e->job, emit_one(e, value, operands), e->lanes);
    return LLVMGetFirstUse(value->ref) ? LLVMBuildBinOp(e->builder, update->opcode, old, sum_before(e, lanes), "")
                                       : old;
}

/* A row of values in memory, where a loop can index it. Booleans take a byte each. */
typedef struct {
    LLVMValueRef slot;
    LLVMTypeRef type, stored;
} sl_array;

static sl_array new_array(sl_emitter *e, LLVMTypeRef type) {
    LLVMTypeRef stored = type;
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
        stored = sl_int(e->job, 8 * (unsigned)sl_size_of(e->job, type));
    LLVMValueRef slot = sl_build_slot(e->job, LLVMVectorType(stored, e->lanes));
    LLVMSetAlignment(slot, sl_register_bytes(e->job));
    return (sl_array){slot, type, stored};
}

static LLVMValueRef resize(sl_emitter *e, LLVMValueRef value, LLVMTypeRef type) {
    type = sl_is_kind(value, LLVMVectorTypeKind) ? LLVMVectorType(type, e->lanes) : type;
    return LLVMTypeOf(value) == type ? value : LLVMBuildIntCast2(e->builder, value, type, false, "");
}

/* A null `lane` means the whole row. */
static LLVMValueRef read_array(sl_emitter *e, sl_array array, LLVMValueRef lane) {
    LLVMValueRef address = lane ? LLVMBuildGEP2(e->builder, array.stored, array.slot, &lane, 1, "") : array.slot;
    LLVMValueRef load = LLVMBuildLoad2(e->builder, lane ? array.stored : LLVMGetAllocatedType(array.slot), address, "");
    LLVMSetAlignment(load, 1);
    return resize(e, load, array.type);
}

static void write_array(sl_emitter *e, sl_array array, LLVMValueRef lane, LLVMValueRef value) {
    LLVMValueRef address = lane ? LLVMBuildGEP2(e->builder, array.stored, array.slot, &lane, 1, "") : array.slot;
    LLVMSetAlignment(LLVMBuildStore(e->builder, resize(e, value, array.stored), address), 1);
}

/* A loop over the lanes that are on, of which there is at least one. */
typedef struct {
    LLVMValueRef bits, lane;
    LLVMBasicBlockRef body;
} sl_lane_loop;

static sl_lane_loop begin_lanes(sl_emitter *e, LLVMValueRef mask) {
    LLVMValueRef first = mask ? sl_to_bits(e, mask) : sl_i64(e->job, 0);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
    sl_lane_loop loop = {.body = sl_new_block(e->job, "lane")};
    LLVMBuildBr(e->builder, loop.body);
    LLVMPositionBuilderAtEnd(e->builder, loop.body);
    loop.bits = loop.lane = LLVMBuildPhi(e->builder, LLVMTypeOf(first), "");
    LLVMAddIncoming(loop.bits, &first, &before, 1);
    if (mask)
        loop.lane =
            resize(e, SL_CALL(e->job, "llvm.cttz", loop.bits, LLVMConstAllOnes(sl_int(e->job, 1))), sl_int(e->job, 64));
    return loop;
}

static void end_lanes(sl_emitter *e, sl_lane_loop loop, LLVMValueRef mask) {
    LLVMBuilderRef b = e->builder;
    LLVMValueRef one = sl_constant(LLVMTypeOf(loop.bits), 1);
    LLVMValueRef next = mask ? LLVMBuildAnd(b, loop.bits, LLVMBuildSub(b, loop.bits, one, ""), "")
                             : LLVMBuildAdd(b, loop.bits, one, "");
    LLVMAddIncoming(loop.bits, &next, (LLVMBasicBlockRef[]){LLVMGetInsertBlock(b)}, 1);
    LLVMBasicBlockRef done = sl_new_block(e->job, "lanes_done");
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntNE, next, sl_constant(LLVMTypeOf(next), mask ? 0 : e->lanes), ""),
                    loop.body, done);
    LLVMPositionBuilderAtEnd(b, done);
}

/* A result is one scalar or a struct of them, whose row is then a struct of vectors. */
static unsigned member_count(const sl_value *value) {
    if (!LLVMGetFirstUse(value->ref))
        return 0;
    return sl_is_kind(value->ref, LLVMStructTypeKind) ? LLVMCountStructElementTypes(LLVMTypeOf(value->ref)) : 1;
}

static LLVMValueRef collect_results(sl_emitter *e, const sl_value *value, const sl_array *arrays) {
    unsigned count = member_count(value);
    if (count == 0)
        return NULL;
    if (!sl_is_kind(value->ref, LLVMStructTypeKind)) {
        LLVMValueRef lanes = LLVMBuildFreeze(e->builder, read_array(e, arrays[0], NULL), "");
        return value->bits == 1 ? sl_to_mask(e, lanes) : lanes;
    }
    LLVMTypeRef *types = SL_NEW(e->job->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMVectorType(arrays[i].type, e->lanes);
    LLVMValueRef result = LLVMGetPoison(LLVMStructTypeInContext(e->job->context, types, count, false));
    for (unsigned i = 0; i < count; i++)
        result = LLVMBuildInsertValue(e->builder, result,
                                      LLVMBuildFreeze(e->builder, read_array(e, arrays[i], NULL), ""), i, "");
    return result;
}

static LLVMValueRef emit_each_lane(sl_emitter *e, const sl_value *value, unsigned row, LLVMValueRef mask) {
    sl_array *inputs = SL_NEW(e->job->arena, sl_array, value->operand_count);
    sl_array *outputs = SL_NEW(e->job->arena, sl_array, member_count(value));
    LLVMValueRef *operands = SL_NEW(e->job->arena, LLVMValueRef, value->operand_count);
    for (unsigned i = 0; i < value->operand_count; i++) {
        const sl_value *operand = value->operands[i];
        if (operand->shape.lanes == SL_UNIFORM) {
            operands[i] = sl_scalar(e, operand, row);
            continue;
        }
        LLVMValueRef lanes = sl_vector(e, operand, row);
        inputs[i] = new_array(e, LLVMTypeOf(operand->ref));
        write_array(e, inputs[i], NULL, operand->bits == 1 ? sl_to_booleans(e, lanes) : lanes);
    }
    sl_lane_loop loop = begin_lanes(e, mask);
    for (unsigned i = 0; i < value->operand_count; i++)
        if (inputs[i].slot)
            operands[i] = read_array(e, inputs[i], loop.lane);
    LLVMValueRef result = emit_one(e, value, operands);
    for (unsigned i = 0; i < member_count(value); i++) {
        LLVMValueRef member =
            sl_is_kind(result, LLVMStructTypeKind) ? LLVMBuildExtractValue(e->builder, result, i, "") : result;
        outputs[i] = new_array(e, LLVMTypeOf(member));
        write_array(e, outputs[i], loop.lane, member);
    }
    end_lanes(e, loop, mask);
    return collect_results(e, value, outputs);
}

static LLVMValueRef emit_row(sl_emitter *e, const sl_value *value, unsigned row, LLVMValueRef mask) {
    if (value->shape.lanes == SL_VARYING)
        return can_combine(value) ? emit_combined(e, value, row, mask) : emit_each_lane(e, value, row, mask);
    LLVMValueRef *operands = SL_NEW(e->job->arena, LLVMValueRef, value->operand_count);
    for (unsigned i = 0; i < value->operand_count; i++)
        operands[i] = sl_scalar(e, value->operands[i], row);
    return emit_one(e, value, operands);
}

/* Skips a row that is wholly off. */
static LLVMValueRef emit_row_if_on(sl_emitter *e, const sl_value *value, unsigned row, LLVMValueRef mask) {
    LLVMBasicBlockRef from[] = {LLVMGetInsertBlock(e->builder), NULL};
    LLVMBasicBlockRef done = sl_new_block(e->job, "row_done"), body = sl_new_block(e->job, "row");
    LLVMBuildCondBr(e->builder, sl_any(e, mask), body, done);
    LLVMPositionBuilderAtEnd(e->builder, body);
    LLVMValueRef result = emit_row(e, value, row, mask);
    from[1] = LLVMGetInsertBlock(e->builder);
    LLVMBuildBr(e->builder, done);
    LLVMPositionBuilderAtEnd(e->builder, done);
    if (!LLVMGetFirstUse(value->ref))
        return NULL;
    LLVMValueRef phi = LLVMBuildPhi(e->builder, LLVMTypeOf(result), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){LLVMConstNull(LLVMTypeOf(result)), result}, from, 2);
    return phi;
}

void sl_emit_serial(sl_emitter *e, sl_value *value) {
    unsigned count = sl_row_count(sl_extent_of(e->graph), value->shape);
    for (unsigned row = 0; row < count; row++)
        value->rows[row] = (count > 1 && e->mask.by_row ? emit_row_if_on
                                                        : emit_row)(e, value, row, sl_mask_for(e, e->mask, row, count));
}
