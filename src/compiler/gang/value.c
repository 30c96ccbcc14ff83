/* The code for a value: once for the gang or once for each row, on a scalar or on a vector, as its shape allows. */
#include "compiler/gang/emit.h"
#include "compiler/ir/elementwise.h"

LLVMTypeRef sl_wide_type(const sl_emitter *e, LLVMTypeRef type) {
    return type == sl_int(e->job, 1) ? e->mask_type : LLVMVectorType(type, e->lanes);
}

static LLVMTypeRef offset_type(const sl_emitter *e, const sl_value *value) {
    return sl_is_kind(value->ref, LLVMPointerTypeKind) ? sl_int(e->job, 64) : LLVMTypeOf(value->ref);
}

static LLVMValueRef add(sl_emitter *e, LLVMValueRef base, LLVMValueRef offset) {
    if (LLVMGetTypeKind(sl_element_type(LLVMTypeOf(base))) == LLVMPointerTypeKind)
        return sl_build_offset(e->job, base, offset);
    return LLVMBuildAdd(e->builder, base, offset, "");
}

/* As it is kept: a vector if the lanes vary, and otherwise the first lane. */
static LLVMValueRef row_of(sl_emitter *e, const sl_value *value, unsigned row) {
    if (value->shape.rows != SL_AFFINE || row == 0)
        return value->rows[value->shape.rows == SL_VARYING ? row : 0];
    LLVMTypeRef type = offset_type(e, value);
    return add(e, value->rows[0],
               sl_constant(value->shape.lanes == SL_VARYING ? sl_wide_type(e, type) : type,
                           (uint64_t)value->shape.row_step * row));
}

LLVMValueRef sl_scalar(sl_emitter *e, const sl_value *value, unsigned row) {
    LLVMValueRef kept = row_of(e, value, row);
    return value->shape.lanes == SL_VARYING ? LLVMBuildExtractElement(e->builder, kept, sl_i64(e->job, 0), "") : kept;
}

LLVMValueRef sl_lane_offsets(sl_emitter *e, LLVMTypeRef type, sl_shape shape) {
    LLVMValueRef offsets[SL_MAX_LANES];
    for (unsigned lane = 0; lane < e->lanes; lane++)
        offsets[lane] = sl_constant(type, (uint64_t)sl_lane_offset(shape, lane));
    return LLVMConstVector(offsets, e->lanes);
}

/* Built anew at each use, so that only the scalar stays live. */
LLVMValueRef sl_vector(sl_emitter *e, const sl_value *value, unsigned row) {
    LLVMValueRef kept = row_of(e, value, row);
    if (value->shape.lanes == SL_VARYING)
        return kept;
    if (value->bits == 1)
        kept = LLVMBuildSExtOrBitCast(e->builder, kept, LLVMGetElementType(e->mask_type), "");
    LLVMValueRef copies = sl_build_splat(e->job, kept, e->lanes);
    return value->shape.lanes == SL_AFFINE ? add(e, copies, sl_lane_offsets(e, offset_type(e, value), value->shape))
                                           : copies;
}

LLVMValueRef sl_emit_copy(sl_emitter *e, const sl_value *value, LLVMValueRef *operands) {
    LLVMValueRef copy = LLVMInstructionClone(value->ref);
    for (unsigned i = 0; i < value->operand_count; i++)
        LLVMSetOperand(copy, i, operands[i]);
    LLVMInsertIntoBuilder(e->builder, copy);
    return copy;
}

static LLVMValueRef emit_id(sl_emitter *e, const sl_value *value, unsigned row) {
    unsigned dimension = sl_op_dimension(value->ref);
    unsigned first = value->op == SL_OP_POSITION   ? SL_GANG_POSITION
                     : value->op == SL_OP_LOCAL_ID ? SL_GANG_LOCAL_ID
                                                   : SL_GANG_GROUP_ID;
    uint32_t size = e->job->request->variant.group_size[dimension];
    /* Constants let LLVM work out masks and addresses in a gang that spans its group. */
    if (value->op == SL_OP_LOCAL_ID && sl_gang_extent(&e->graph->layout, dimension) >= size)
        return sl_i64(e->job, row % size);
    LLVMValueRef id = LLVMGetParam(e->function, first + dimension);
    return row ? LLVMBuildAdd(e->builder, id, sl_i64(e->job, row / size), "") : id;
}

static LLVMValueRef emit_rsqrt_estimate(sl_emitter *e, const sl_value *value, unsigned row) {
    enum { PER_REGISTER = 16 };
    bool wide = value->shape.lanes == SL_VARYING;
    LLVMValueRef input = wide ? sl_vector(e, value->operands[0], row)
                              : sl_build_splat(e->job, sl_scalar(e, value->operands[0], row), PER_REGISTER);
    LLVMValueRef pieces[SL_MAX_LANES / PER_REGISTER] = {0};
    unsigned count = wide ? (unsigned)sl_div_up(e->lanes, PER_REGISTER) : 1;
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef piece = sl_slice(e, input, i * PER_REGISTER, PER_REGISTER);
        LLVMValueRef args[] = {piece, LLVMConstNull(LLVMTypeOf(piece)), LLVMConstAllOnes(sl_int(e->job, PER_REGISTER))};
        pieces[i] = sl_build_intrinsic(e->job, "llvm.x86.avx512.rsqrt14.ps.512", NULL, 0, args);
    }
    return wide ? sl_slice(e, sl_join(e, pieces, count), 0, e->lanes)
                : LLVMBuildExtractElement(e->builder, pieces[0], sl_i64(e->job, 0), "");
}

/* LLVM may have dropped the divisor's guard where a branch made it needless, but work-items that are switched off did
 * not take that branch. */
static LLVMValueRef emit_division(sl_emitter *e, const sl_value *value, unsigned row, LLVMValueRef *operands) {
    bool wide = value->shape.lanes == SL_VARYING;
    LLVMValueRef mask = sl_mask_for(e, e->mask, row, sl_row_count(sl_extent_of(e->graph), value->shape));
    if (mask)
        operands[1] = LLVMBuildSelect(e->builder, wide ? sl_to_booleans(e, mask) : sl_any(e, mask), operands[1],
                                      sl_constant(LLVMTypeOf(operands[1]), 1), "");
    return sl_build_like(e->job, value->ref, operands);
}

/* Poison in a lane that is switched off could spread to a mask and switch the lane on. Without their flags, only these
 * instructions make any. */
static bool may_poison(const sl_value *value) {
    LLVMOpcode opcode = value->opcode;
    bool shifts = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
    return (shifts && value->operands[1]->opcode) || opcode == LLVMFPToSI || opcode == LLVMFPToUI;
}

static LLVMValueRef emit_operation(sl_emitter *e, const sl_value *value, unsigned row, LLVMValueRef *operands) {
    if (value->opcode == LLVMGetElementPtr || (sl_is_sum(value->ref) && value->bits > 1))
        return add(e, operands[0], operands[1]);
    if (value->opcode == LLVMExtractValue)
        return LLVMBuildExtractValue(e->builder, operands[0], LLVMGetIndices(value->ref)[0], "");
    if (sl_is_division(value->ref) && sl_divides_as_reals(e->graph, value))
        return sl_divide_as_reals(e, value, operands[0], operands[1]);
    if (sl_is_division(value->ref) && value->operands[1]->opcode)
        return emit_division(e, value, row, operands);
    LLVMValueRef result = sl_build_like(e->job, value->ref, operands);
    return may_poison(value) ? LLVMBuildFreeze(e->builder, result, "") : result;
}

static LLVMValueRef emit_scalar(sl_emitter *e, const sl_value *value, unsigned row) {
    /* As a work-item's lane in its sub-group is. What follows from it then folds to constants, shuffles included. */
    if (value->opcode == LLVMAnd && value->shape.zeros >= 64)
        return LLVMConstNull(LLVMTypeOf(value->ref));
    LLVMValueRef *operands = SL_NEW(e->job->arena, LLVMValueRef, value->operand_count);
    bool shared = true;
    for (unsigned i = 0; i < value->operand_count; i++) {
        operands[i] = sl_scalar(e, value->operands[i], row);
        shared &= sl_is_uniform(value->operands[i]->shape);
    }
    /* An instruction's flags hold only for work-items that run it. The first lane and the first row may not. */
    return shared ? sl_emit_copy(e, value, operands) : emit_operation(e, value, row, operands);
}

static LLVMValueRef emit_vector(sl_emitter *e, const sl_value *value, unsigned row) {
    LLVMOpcode opcode = value->opcode;
    bool on_masks = value->bits == 1 && (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor ||
                                         opcode == LLVMSelect || opcode == LLVMFreeze);
    LLVMValueRef operands[SL_MAX_ELEMENTWISE_OPERANDS] = {0};
    for (unsigned i = 0; i < value->operand_count; i++) {
        const sl_value *operand = value->operands[i];
        bool chooses = opcode == LLVMSelect && i == 0;
        if ((chooses || (opcode == LLVMGetElementPtr && i == 0)) && operand->shape.lanes == SL_UNIFORM)
            operands[i] = sl_scalar(e, operand, row);
        else if (operand->bits == 1 && (chooses || !on_masks))
            operands[i] = sl_to_booleans(e, sl_vector(e, operand, row));
        else
            operands[i] = sl_vector(e, operand, row);
    }
    LLVMValueRef result = emit_operation(e, value, row, operands);
    return value->bits == 1 ? sl_to_mask(e, result) : result;
}

static LLVMValueRef emit_row(sl_emitter *e, const sl_value *value, unsigned row) {
    if (value->private)
        return sl_build_offset(e->job, LLVMGetParam(e->function, SL_GANG_PRIVATE),
                               sl_i64(e->job, value->private->offset * e->lanes * e->rows));
    switch (value->op) {
    case SL_OP_POSITION:
    case SL_OP_LOCAL_ID:
    case SL_OP_GROUP_ID: return emit_id(e, value, row);
    case SL_OP_LAUNCH: return LLVMGetParam(e->function, SL_GANG_LAUNCH);
    case SL_OP_LOCAL_ARGS: return LLVMGetParam(e->function, SL_GANG_LOCAL_ARGS);
    case SL_OP_SHUFFLE:
    case SL_OP_BALLOT: return sl_emit_exchange(e, value, row);
    case SL_OP_SUB_GROUP_BARRIER: return NULL; /* Lanes run in step. */
    case SL_OP_ALL: return sl_emit_all(e, value);
    case SL_OP_APART: return sl_emit_apart(e, value);
    case SL_OP_RSQRT_ESTIMATE: return emit_rsqrt_estimate(e, value, row);
    default: return value->shape.lanes == SL_VARYING ? emit_vector(e, value, row) : emit_scalar(e, value, row);
    }
}

void sl_emit_value(sl_emitter *e, sl_value *value) {
    if (value->access) {
        if (value->access->leader == value->access)
            sl_emit_access(e, value->access);
        return;
    }
    if (value->op == SL_OP_TALLY) {
        sl_emit_tally(e, value);
        return;
    }
    unsigned count = sl_row_count(sl_extent_of(e->graph), value->shape);
    value->rows = SL_NEW(e->job->arena, LLVMValueRef, count);
    if ((value->has_effects && value->opcode != LLVMFence && !value->op) || value->op == SL_OP_REGION) {
        sl_emit_serial(e, value);
        return;
    }
    for (unsigned row = 0; row < count; row++)
        value->rows[row] = emit_row(e, value, row);
}
