/* Reductions and scans within a sub-group. The order of the steps depends on the sizes alone, and so does the rounding
 * of a sum: it is the same in every gang. */
#include "compiler/groups/parts.h"

#include <math.h>

LLVMValueRef sl_fold_two(const sl_folder *f, LLVMValueRef a, LLVMValueRef b) {
    static const struct {
        LLVMOpcode opcode;
        const char *intrinsic;
    } folds[][2] = {
        [SL_FOLD_ADD] = {{.opcode = LLVMAdd}, {.opcode = LLVMFAdd}},
        [SL_FOLD_MUL] = {{.opcode = LLVMMul}, {.opcode = LLVMFMul}},
        [SL_FOLD_MIN] = {{.intrinsic = "llvm.smin"}, {.intrinsic = "llvm.minnum"}},
        [SL_FOLD_MAX] = {{.intrinsic = "llvm.smax"}, {.intrinsic = "llvm.maxnum"}},
        [SL_FOLD_UMIN] = {{.intrinsic = "llvm.umin"}},
        [SL_FOLD_UMAX] = {{.intrinsic = "llvm.umax"}},
        [SL_FOLD_AND] = {{.opcode = LLVMAnd}},
        [SL_FOLD_OR] = {{.opcode = LLVMOr}},
        [SL_FOLD_XOR] = {{.opcode = LLVMXor}},
    };
    bool real = sl_real_bits(LLVMTypeOf(a));
    return folds[f->fold][real].opcode ? LLVMBuildBinOp(f->job->builder, folds[f->fold][real].opcode, a, b, "")
                                       : SL_CALL(f->job, folds[f->fold][real].intrinsic, a, b);
}

LLVMValueRef sl_fold_identity(const sl_folder *f, LLVMTypeRef type) {
    static const double reals[] = {[SL_FOLD_MUL] = 1, [SL_FOLD_MIN] = INFINITY, [SL_FOLD_MAX] = -INFINITY};
    if (sl_real_bits(type))
        return LLVMConstReal(type, reals[f->fold]);
    uint64_t lowest = UINT64_C(1) << (LLVMGetIntTypeWidth(type) - 1);
    const uint64_t integers[SL_FOLD_ALL] = {[SL_FOLD_MUL] = 1,
                                            [SL_FOLD_MIN] = lowest - 1,
                                            [SL_FOLD_MAX] = lowest,
                                            [SL_FOLD_UMIN] = UINT64_MAX,
                                            [SL_FOLD_AND] = UINT64_MAX};
    return sl_constant(type, integers[f->fold]);
}

/* How far apart two lanes of a sub-group can be. */
static uint32_t span_of(const sl_folder *f) {
    return SL_MIN(f->width, f->items);
}

static LLVMValueRef from_lane(const sl_folder *f, LLVMValueRef value, LLVMOpcode opcode, uint32_t distance) {
    LLVMValueRef lane = LLVMBuildBinOp(f->job->builder, opcode, sl_build_lane(f->job), sl_i32(f->job, distance), "");
    return sl_build_from_lane(f->job, SL_ACROSS_SUB_GROUP, value, lane);
}

static LLVMValueRef from_lane_on(const sl_folder *f, uint32_t first, LLVMValueRef value, LLVMValueRef otherwise) {
    LLVMBuilderRef b = f->job->builder;
    LLVMValueRef reached = LLVMBuildICmp(b, LLVMIntUGE, sl_build_lane(f->job), sl_i32(f->job, first), "");
    return LLVMBuildSelect(b, reached, value, otherwise, "");
}

LLVMValueRef sl_fold_sub_group(const sl_folder *f, sl_group_function function, LLVMValueRef value, bool full) {
    sl_job *job = f->job;
    if (function == SL_GROUP_REDUCE && full) {
        for (uint32_t distance = f->width / 2; distance; distance /= 2)
            value = sl_fold_two(f, value, from_lane(f, value, LLVMXor, distance));
        /* All lanes have the result. Taking the first one's shows that to the vectorizer. */
        return sl_build_from_lane(job, SL_ACROSS_SUB_GROUP, value, sl_i32(job, 0));
    }
    for (uint32_t distance = 1; distance < span_of(f); distance *= 2)
        value = from_lane_on(f, distance, sl_fold_two(f, from_lane(f, value, LLVMSub, distance), value), value);
    if (function == SL_GROUP_INCLUSIVE_SCAN)
        return value;
    if (function == SL_GROUP_EXCLUSIVE_SCAN)
        return from_lane_on(f, 1, from_lane(f, value, LLVMSub, 1), sl_fold_identity(f, LLVMTypeOf(value)));
    LLVMValueRef last =
        LLVMBuildSub(job->builder, sl_build_sub_group_query(job, SL_SUB_GROUP_SIZE), sl_i32(job, 1), "");
    return sl_build_from_lane(job, SL_ACROSS_SUB_GROUP, value, last);
}

/* A cluster size of zero gives all lanes. */
static LLVMValueRef members_of(sl_job *job, LLVMValueRef cluster) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef last = LLVMBuildAnd(b, LLVMBuildSub(b, cluster, sl_i32(job, 1), ""), sl_i32(job, 63), "");
    LLVMValueRef first = LLVMBuildAnd(b, sl_build_lane(job), LLVMBuildNot(b, last, ""), "");
    LLVMValueRef end = LLVMBuildAdd(b, LLVMBuildOr(b, first, last, ""), sl_i32(job, 1), "");
    LLVMValueRef inside = LLVMBuildXor(b, sl_build_lanes_below(job, end), sl_build_lanes_below(job, first), "");
    return LLVMBuildAnd(b, inside, sl_build_ballot(job, SL_ACROSS_ACTIVE, LLVMConstAllOnes(sl_int(job, 1))), "");
}

/* Each lane points at the member before those that it has folded, or at itself if there is none. Following the
 * pointers doubles their number at each step. */
static LLVMValueRef fold_members(const sl_folder *f, sl_group_function function, LLVMValueRef value,
                                 LLVMValueRef members) {
    sl_job *job = f->job;
    LLVMBuilderRef b = job->builder;
    LLVMValueRef lane = sl_build_lane(job);
    LLVMValueRef earlier = LLVMBuildAnd(b, members, sl_build_lanes_below(job, lane), "");
    LLVMValueRef is_first = LLVMBuildIsNull(b, earlier, "");
    LLVMValueRef neighbour = LLVMBuildSelect(b, is_first, lane, sl_build_highest_lane(job, earlier), "");
    LLVMValueRef before = neighbour;
    for (uint32_t distance = 1; distance < span_of(f); distance *= 2) {
        LLVMValueRef folded = sl_fold_two(f, sl_build_from_lane(job, SL_ACROSS_ACTIVE, value, before), value);
        LLVMValueRef farther = sl_build_from_lane(job, SL_ACROSS_ACTIVE, before, before);
        value = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntEQ, before, lane, ""), value, folded, "");
        before = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntEQ, farther, before, ""), lane, farther, "");
    }
    if (function == SL_GROUP_REDUCE)
        return sl_build_from_lane(job, SL_ACROSS_ACTIVE, value, sl_build_highest_lane(job, members));
    if (function == SL_GROUP_INCLUSIVE_SCAN)
        return value;
    return LLVMBuildSelect(b, is_first, sl_fold_identity(f, LLVMTypeOf(value)),
                           sl_build_from_lane(job, SL_ACROSS_ACTIVE, value, neighbour), "");
}

/* Usually all lanes take part, and their places are then constants. */
LLVMValueRef sl_fold_active(const sl_folder *f, sl_group_function function, LLVMValueRef value, LLVMValueRef cluster) {
    sl_job *job = f->job;
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef done = sl_new_block(job, "folded");
    LLVMBasicBlockRef ways[] = {sl_new_block(job, "some_lanes"), sl_new_block(job, "all_lanes")};
    LLVMValueRef members = members_of(job, cluster), all = sl_build_lanes_below(job, sl_i32(job, f->width)), results[2];
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, members, all, ""), ways[1], ways[0]);
    for (unsigned whole = 0; whole < 2; whole++) {
        LLVMPositionBuilderAtEnd(b, ways[whole]);
        results[whole] =
            whole ? sl_fold_sub_group(f, function, value, true) : fold_members(f, function, value, members);
        LLVMBuildBr(b, done);
    }
    LLVMPositionBuilderAtEnd(b, done);
    LLVMValueRef result = LLVMBuildPhi(b, LLVMTypeOf(value), "");
    LLVMAddIncoming(result, results, ways, 2);
    return result;
}
