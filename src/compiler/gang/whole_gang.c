/* Questions that checked code asks of a whole gang. Shapes answer most of them without a vector. */
#include "compiler/gang/emit.h"

#include <stdlib.h>

enum { DEEPEST_SUM = 6, FARTHEST = 1 << 24, LARGEST_INDEX = 1 << 30 };

static bool widens_index(const sl_value *value) {
    return (value->opcode == LLVMSExt || value->opcode == LLVMZExt) && value->operands[0]->bits == 32;
}

static bool is_opened(const sl_value *value, unsigned depth) {
    return depth && value->bits == 64 && (value->shape.lanes == SL_VARYING || value->shape.rows == SL_VARYING);
}

/* The shape that an offset has unless a 32-bit index in it wraps. */
static sl_shape plain_shape(sl_extent extent, const sl_value *value, unsigned depth) {
    uint64_t factor;
    if (!is_opened(value, depth))
        return value->shape;
    if (widens_index(value))
        return value->operands[0]->shape;
    if (sl_is_sum(value->ref))
        return sl_add_shapes(extent, plain_shape(extent, value->operands[0], depth - 1),
                             plain_shape(extent, value->operands[1], depth - 1), 1, 64);
    if (sl_is_scaling(value->ref, &factor))
        return sl_add_shapes(extent, (sl_shape){0}, plain_shape(extent, value->operands[0], depth - 1), factor, 64);
    return value->shape;
}

/* Gives false unless the lanes lie at constant distances, and near each other. */
static bool find_span(const sl_emitter *e, sl_shape shape, int64_t *low, int64_t *high) {
    *low = *high = 0;
    for (unsigned lane = 0; lane < e->lanes; lane++) {
        *low = SL_MIN(*low, sl_lane_offset(shape, lane));
        *high = SL_MAX(*high, sl_lane_offset(shape, lane));
    }
    return shape.lanes != SL_VARYING && *low > -FARTHEST && *high < FARTHEST;
}

static LLVMValueRef is_below(sl_emitter *e, LLVMValueRef first, int64_t low, LLVMValueRef limit) {
    LLVMValueRef lowest = LLVMBuildAdd(e->builder, first, sl_constant(LLVMTypeOf(first), (uint64_t)low), "");
    return LLVMBuildICmp(e->builder, LLVMIntULT, lowest, limit, "");
}

/* Builds the first lane of such an offset, and adds to `holds` that no index wraps. */
static LLVMValueRef first_lane(sl_emitter *e, const sl_value *value, unsigned row, LLVMValueRef *holds) {
    LLVMBuilderRef b = e->builder;
    uint64_t factor;
    int64_t low, high;
    if (value->shape.lanes != SL_VARYING)
        return sl_scalar(e, value, row);
    if (widens_index(value)) {
        LLVMValueRef index = sl_scalar(e, value->operands[0], row);
        bool is_near = find_span(e, value->operands[0]->shape, &low, &high);
        *holds = LLVMBuildAnd(b, *holds, is_below(e, index, low, sl_i32(e->job, is_near ? LARGEST_INDEX : 0)), "");
        return LLVMBuildSExt(b, index, sl_int(e->job, 64), "");
    }
    LLVMValueRef left = first_lane(e, value->operands[0], row, holds);
    return sl_is_scaling(value->ref, &factor)
               ? LLVMBuildMul(b, left, sl_i64(e->job, factor), "")
               : LLVMBuildAdd(b, left, first_lane(e, value->operands[1], row, holds), "");
}

/* Tests only the lowest and the highest lane, whether they are on or not. Gives null if that will not do. */
static LLVMValueRef test_ends(sl_emitter *e, const sl_value *test, unsigned row) {
    if (test->opcode != LLVMICmp || test->operands[0]->bits != 64)
        return NULL;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test->ref);
    const sl_value *offset = test->operands[predicate == LLVMIntUGT], *limit = test->operands[predicate != LLVMIntUGT];
    int64_t low, high;
    if ((predicate != LLVMIntULT && predicate != LLVMIntUGT) || limit->shape.lanes != SL_UNIFORM ||
        !find_span(e, plain_shape(sl_extent_of(e->graph), offset, DEEPEST_SUM), &low, &high))
        return NULL;
    LLVMValueRef holds = LLVMConstAllOnes(sl_int(e->job, 1)), first = first_lane(e, offset, row, &holds);
    LLVMValueRef room =
        SL_CALL(e->job, "llvm.usub.sat", sl_scalar(e, limit, row), sl_i64(e->job, (uint64_t)(high - low)));
    return LLVMBuildAnd(e->builder, holds, is_below(e, first, low, room), "");
}

static LLVMValueRef test_lanes(sl_emitter *e, const sl_value *test, unsigned row, unsigned count) {
    LLVMValueRef failing = LLVMBuildNot(e->builder, sl_vector(e, test, row), ""),
                 on = sl_mask_for(e, e->mask, row, count);
    return LLVMBuildNot(e->builder, sl_any(e, on ? LLVMBuildAnd(e->builder, failing, on, "") : failing), "");
}

LLVMValueRef sl_emit_all(sl_emitter *e, const sl_value *value) {
    const sl_value *test = value->operands[0];
    LLVMValueRef all = LLVMConstAllOnes(sl_int(e->job, 1));
    for (unsigned row = 0, count = sl_row_count(sl_extent_of(e->graph), test->shape); row < count; row++) {
        LLVMValueRef holds = test->shape.lanes == SL_UNIFORM ? sl_scalar(e, test, row) : test_ends(e, test, row);
        all = LLVMBuildAnd(e->builder, all, holds ? holds : test_lanes(e, test, row, count), "");
    }
    return all;
}

static int by_size(const void *left, const void *right) {
    return (*(const int64_t *)left > *(const int64_t *)right) - (*(const int64_t *)left < *(const int64_t *)right);
}

LLVMValueRef sl_emit_apart(sl_emitter *e, const sl_value *value) {
    sl_shape shape = plain_shape(sl_extent_of(e->graph), value->operands[0], DEEPEST_SUM);
    unsigned count = e->lanes * e->rows;
    int64_t *offsets = SL_NEW(e->job->arena, int64_t, count);
    for (unsigned i = 0; i < count; i++)
        offsets[i] = (int64_t)((uint64_t)sl_lane_offset(shape, i % e->lanes) + i / e->lanes * (uint64_t)shape.row_step);
    qsort(offsets, count, sizeof *offsets, by_size);
    bool apart = shape.lanes != SL_VARYING && shape.rows != SL_VARYING;
    for (unsigned i = 1; i < count; i++)
        apart &= offsets[i] != offsets[i - 1];
    return sl_constant(sl_int(e->job, 1), apart);
}
