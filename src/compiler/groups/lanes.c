/* A work-item's place in its sub-group, masks of lanes, and values from other lanes. */
#include "compiler/groups/parts.h"

static LLVMValueRef narrow(sl_job *job, LLVMValueRef value) {
    return LLVMBuildTrunc(job->builder, value, sl_int(job, 32), "");
}

static LLVMValueRef width(sl_job *job) {
    return sl_build_op(job, SL_OP_SUB_GROUP_WIDTH, NULL);
}

static LLVMValueRef linear_id(sl_job *job) {
    return narrow(job, sl_build_local_linear_id(job));
}

static LLVMValueRef items(sl_job *job, sl_op size) {
    LLVMValueRef product = sl_build_query(job, size, 0);
    for (unsigned d = 1; d < 3; d++)
        product = LLVMBuildNUWMul(job->builder, product, sl_build_query(job, size, d), "");
    return narrow(job, product);
}

static LLVMValueRef sub_groups_in(sl_job *job, LLVMValueRef count) {
    LLVMValueRef more = LLVMBuildSub(job->builder, width(job), sl_i32(job, 1), "");
    return LLVMBuildUDiv(job->builder, LLVMBuildAdd(job->builder, count, more, ""), width(job), "");
}

LLVMValueRef sl_build_lane(sl_job *job) {
    return LLVMBuildURem(job->builder, linear_id(job), width(job), "lane");
}

/* The first test folds once the sizes are known, so that the usual size is a constant. */
static LLVMValueRef own_size(sl_job *job) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef count = items(job, SL_OP_GROUP_SIZE);
    LLVMValueRef rest = LLVMBuildSub(b, count, LLVMBuildSub(b, linear_id(job), sl_build_lane(job), ""), "");
    return LLVMBuildSelect(b, LLVMBuildIsNull(b, LLVMBuildURem(b, count, width(job), ""), ""), width(job),
                           SL_CALL(job, "llvm.umin", rest, width(job)), "");
}

LLVMValueRef sl_build_lanes_below(sl_job *job, LLVMValueRef lane) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef ones = sl_i64(job, UINT64_MAX);
    LLVMValueRef shift = LLVMBuildZExt(b, LLVMBuildAnd(b, lane, sl_i32(job, 63), ""), sl_int(job, 64), "");
    return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, lane, sl_i32(job, 64), ""),
                           LLVMBuildNot(b, LLVMBuildShl(b, ones, shift, ""), ""), ones, "");
}

LLVMValueRef sl_build_lowest_lane(sl_job *job, LLVMValueRef mask) {
    return narrow(job, SL_CALL(job, "llvm.cttz", mask, LLVMConstNull(sl_int(job, 1))));
}

LLVMValueRef sl_build_highest_lane(sl_job *job, LLVMValueRef mask) {
    LLVMValueRef above = narrow(job, SL_CALL(job, "llvm.ctlz", mask, LLVMConstNull(sl_int(job, 1))));
    return LLVMBuildSub(job->builder, sl_i32(job, 63), above, "");
}

LLVMValueRef sl_build_wide_mask(sl_job *job, LLVMValueRef mask) {
    LLVMValueRef wide = sl_set_component(job, LLVMConstNull(LLVMVectorType(sl_int(job, 32), 4)), 0, narrow(job, mask));
    return sl_set_component(job, wide, 1, narrow(job, LLVMBuildLShr(job->builder, mask, sl_i64(job, 32), "")));
}

static LLVMValueRef compared_lanes(sl_job *job, sl_sub_group_query query) {
    LLVMValueRef lane = sl_build_lane(job), next = LLVMBuildAdd(job->builder, lane, sl_i32(job, 1), "");
    LLVMValueRef first = query == SL_SUB_GROUP_GT_MASK ? next : query < SL_SUB_GROUP_GT_MASK ? lane : sl_i32(job, 0);
    LLVMValueRef end = query == SL_SUB_GROUP_GE_MASK || query == SL_SUB_GROUP_GT_MASK ? width(job)
                       : query == SL_SUB_GROUP_LT_MASK                                ? lane
                                                                                      : next;
    return LLVMBuildXor(job->builder, sl_build_lanes_below(job, end), sl_build_lanes_below(job, first), "");
}

LLVMValueRef sl_build_sub_group_query(sl_job *job, sl_sub_group_query query) {
    switch (query) {
    case SL_SUB_GROUP_WIDTH: return width(job);
    case SL_SUB_GROUP_SIZE: return own_size(job);
    case SL_SUB_GROUP_COUNT: return sub_groups_in(job, items(job, SL_OP_GROUP_SIZE));
    case SL_SUB_GROUP_ENQUEUED_COUNT: return sub_groups_in(job, items(job, SL_OP_ENQUEUED_SIZE));
    case SL_SUB_GROUP_ID: return LLVMBuildUDiv(job->builder, linear_id(job), width(job), "sub_group");
    case SL_SUB_GROUP_LANE: return sl_build_lane(job);
    default: return sl_build_wide_mask(job, compared_lanes(job, query));
    }
}

static LLVMValueRef all_take_part(const sl_job *job, sl_across across) {
    return sl_constant(sl_int(job, 1), across != SL_ACROSS_ACTIVE);
}

LLVMValueRef sl_build_ballot(sl_job *job, sl_across across, LLVMValueRef truth) {
    return sl_build_op(job, SL_OP_BALLOT, (LLVMValueRef[]){truth, all_take_part(job, across)});
}

static LLVMValueRef scalar_from_lane(sl_job *job, sl_across across, LLVMValueRef value, LLVMValueRef lane) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef bits = sl_build_bits(job, value), result = NULL;
    LLVMTypeRef type = LLVMTypeOf(bits);
    for (unsigned first = 0; first < LLVMGetIntTypeWidth(type); first += 32) {
        LLVMValueRef shift = sl_constant(type, first);
        LLVMValueRef word = LLVMBuildIntCast2(b, LLVMBuildLShr(b, bits, shift, ""), sl_int(job, 32), false, "");
        word = sl_build_op(job, SL_OP_SHUFFLE, (LLVMValueRef[]){word, lane, all_take_part(job, across)});
        word = LLVMBuildShl(b, LLVMBuildIntCast2(b, word, type, false, ""), shift, "");
        result = result ? LLVMBuildOr(b, result, word, "") : word;
    }
    return LLVMBuildBitCast(b, result, LLVMTypeOf(value), "");
}

LLVMValueRef sl_build_from_lane(sl_job *job, sl_across across, LLVMValueRef value, LLVMValueRef lane) {
    LLVMValueRef result = value;
    for (unsigned i = 0; i < sl_component_count(LLVMTypeOf(value)); i++)
        result = sl_set_component(job, result, i, scalar_from_lane(job, across, sl_get_component(job, value, i), lane));
    return result;
}
