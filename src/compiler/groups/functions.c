/* Checks a call of a group function, and builds what does not depend on the sizes. */
#include "compiler/groups/parts.h"

#include <string.h>

/* The result, a colon and the operands: v a number or a vector, the same throughout; i an integer; n an integer or a
 * vector of ids; m a mask; p a pointer; - nothing. Those after a ? may be left out. */
static const char *const signatures[] = {
    [SL_GROUP_REDUCE] = "v:v?i",
    [SL_GROUP_INCLUSIVE_SCAN] = "v:v?i",
    [SL_GROUP_EXCLUSIVE_SCAN] = "v:v?i",
    [SL_GROUP_BROADCAST] = "v:vn?ii",
    [SL_GROUP_BROADCAST_FIRST] = "v:v",
    [SL_GROUP_SHUFFLE_XOR] = "v:vi",
    [SL_GROUP_SHUFFLE_UP] = "v:vi",
    [SL_GROUP_SHUFFLE_DOWN] = "v:vi",
    [SL_GROUP_SHUFFLE_UP_PAIR] = "v:vvi",
    [SL_GROUP_SHUFFLE_DOWN_PAIR] = "v:vvi",
    [SL_GROUP_ROTATE] = "v:vi?i",
    [SL_GROUP_ALL_EQUAL] = "i:v",
    [SL_GROUP_ELECT] = "i:",
    [SL_GROUP_BALLOT] = "m:i",
    [SL_GROUP_MASK_BIT] = "i:m?i",
    [SL_GROUP_MASK_COUNT] = "i:m",
    [SL_GROUP_MASK_INCLUSIVE_COUNT] = "i:m",
    [SL_GROUP_MASK_EXCLUSIVE_COUNT] = "i:m",
    [SL_GROUP_MASK_LOWEST] = "i:m",
    [SL_GROUP_MASK_HIGHEST] = "i:m",
    [SL_GROUP_BLOCK_READ] = "v:p",
    [SL_GROUP_BLOCK_WRITE] = "-:pv",
};

static bool fits(const sl_job *job, char letter, LLVMTypeRef type, LLVMTypeRef *value_type) {
    bool integral = sl_integer_bits(type) && sl_integer_bits(type) <= 64;
    switch (letter) {
    case 'v':
        *value_type = *value_type ? *value_type : type;
        return type == *value_type && (integral || sl_real_bits(type));
    case 'i': return integral && !sl_is_vector(type);
    case 'n': return integral && sl_component_count(type) <= 3;
    case 'm': return type == LLVMVectorType(sl_int(job, 32), 4);
    case 'p': return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    default: return LLVMGetTypeKind(type) == LLVMVoidTypeKind;
    }
}

static bool is_fold(const sl_group_call *call) {
    return call->function <= SL_GROUP_EXCLUSIVE_SCAN;
}

static sl_status check(const sl_job *job, const sl_group_call *call) {
    const char *signature = signatures[call->function], *letter = signature + 2;
    LLVMTypeRef value_type = NULL;
    bool good = fits(job, signature[0], call->type, &value_type) && call->count >= strcspn(letter, "?");
    for (unsigned i = 0; good && i < call->count; i++, letter++) {
        letter += *letter == '?';
        good = *letter && fits(job, *letter, LLVMTypeOf(call->args[i]), &value_type);
    }
    if (!good || (is_fold(call) && call->fold > SL_FOLD_MAX && sl_real_bits(call->type)))
        return sl_fail(SL_BUILD_FAILED, "the group function does not take or give these types");
    bool for_any_group = (is_fold(call) && call->count == 1) || call->function == SL_GROUP_BROADCAST;
    if (call->across == SL_ACROSS_GROUP && !for_any_group)
        return sl_fail(SL_BUILD_FAILED, "the function works on a sub-group, and not on a work-group");
    return SL_OK;
}

static LLVMValueRef resized(sl_job *job, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMBuildIntCast2(job->builder, value, type, false, "");
}

static LLVMValueRef operand_or(sl_job *job, const sl_group_call *call, unsigned index, LLVMValueRef otherwise) {
    return index < call->count ? resized(job, call->args[index], sl_int(job, 32)) : otherwise;
}

static LLVMValueRef none_say(sl_job *job, sl_across across, LLVMValueRef truth) {
    return LLVMBuildIsNull(job->builder, sl_build_ballot(job, across, truth), "");
}

static LLVMValueRef fold_truths(sl_job *job, const sl_group_call *call, LLVMValueRef truth, LLVMValueRef cluster) {
    LLVMBuilderRef b = job->builder;
    bool is_vote = call->function == SL_GROUP_REDUCE && call->across != SL_ACROSS_GROUP && call->count == 1;
    if (is_vote && call->fold == SL_FOLD_ALL)
        return none_say(job, call->across, LLVMBuildNot(b, truth, ""));
    if (is_vote && call->fold == SL_FOLD_ANY)
        return LLVMBuildNot(b, none_say(job, call->across, truth), "");
    sl_collective on_bits = {call->function, call->across, call->fold - SL_FOLD_ALL + SL_FOLD_AND};
    return LLVMBuildIsNotNull(b, sl_call_collective(job, on_bits, resized(job, truth, sl_int(job, 32)), cluster), "");
}

static LLVMValueRef collect(sl_job *job, const sl_group_call *call, LLVMValueRef operand) {
    LLVMValueRef result = call->args[0];
    for (unsigned i = 0; i < sl_component_count(call->type); i++) {
        LLVMValueRef value = sl_get_component(job, call->args[0], i);
        if (is_fold(call) && call->fold >= SL_FOLD_ALL)
            value = resized(job, fold_truths(job, call, LLVMBuildIsNotNull(job->builder, value, ""), operand),
                            LLVMTypeOf(value));
        else
            value = sl_call_collective(job, (sl_collective){call->function, call->across, call->fold}, value, operand);
        result = sl_set_component(job, result, i, value);
    }
    return result;
}

static LLVMValueRef broadcast(sl_job *job, const sl_group_call *call) {
    LLVMValueRef ids = call->args[1], linear = sl_i32(job, 0);
    bool packed = sl_is_vector(LLVMTypeOf(ids));
    for (unsigned d = packed ? sl_component_count(LLVMTypeOf(ids)) : call->count - 1; d-- > 0;) {
        LLVMValueRef size = resized(job, sl_build_query(job, SL_OP_GROUP_SIZE, d), sl_int(job, 32));
        LLVMValueRef id = resized(job, packed ? sl_get_component(job, ids, d) : call->args[1 + d], sl_int(job, 32));
        linear = LLVMBuildAdd(job->builder, LLVMBuildMul(job->builder, linear, size, ""), id, "");
    }
    return call->across == SL_ACROSS_GROUP ? collect(job, call, linear)
                                           : sl_build_from_lane(job, call->across, call->args[0], linear);
}

static LLVMValueRef first_lane(sl_job *job, sl_across across) {
    return sl_build_lowest_lane(job, sl_build_ballot(job, across, LLVMConstAllOnes(sl_int(job, 1))));
}

/* The two values are one row of twice the width. */
static LLVMValueRef shuffle_pair(sl_job *job, const sl_group_call *call) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef width = sl_build_sub_group_query(job, SL_SUB_GROUP_WIDTH), distance = operand_or(job, call, 2, NULL);
    if (call->function == SL_GROUP_SHUFFLE_UP_PAIR)
        distance = LLVMBuildSub(b, width, distance, "");
    LLVMValueRef place = LLVMBuildAdd(b, sl_build_lane(job), distance, "");
    LLVMValueRef first = sl_build_from_lane(job, call->across, call->args[0], place);
    LLVMValueRef second = sl_build_from_lane(job, call->across, call->args[1], place);
    return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, place, width, ""), first, second, "");
}

static LLVMValueRef rotated_lane(sl_job *job, const sl_group_call *call) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef lane = sl_build_lane(job), cluster = operand_or(job, call, 2, sl_i32(job, 0));
    LLVMValueRef changed = LLVMBuildXor(b, lane, LLVMBuildAdd(b, lane, operand_or(job, call, 1, NULL), ""), "");
    return LLVMBuildXor(b, lane, LLVMBuildAnd(b, changed, LLVMBuildSub(b, cluster, sl_i32(job, 1), ""), ""), "");
}

static LLVMValueRef source_lane(sl_job *job, const sl_group_call *call) {
    if (call->function == SL_GROUP_BROADCAST_FIRST)
        return first_lane(job, call->across);
    if (call->function == SL_GROUP_ROTATE)
        return rotated_lane(job, call);
    LLVMOpcode opcode = call->function == SL_GROUP_SHUFFLE_XOR  ? LLVMXor
                        : call->function == SL_GROUP_SHUFFLE_UP ? LLVMSub
                                                                : LLVMAdd;
    return LLVMBuildBinOp(job->builder, opcode, sl_build_lane(job), operand_or(job, call, 1, NULL), "");
}

static LLVMValueRef all_equal(sl_job *job, const sl_group_call *call) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef value = call->args[0],
                 first = sl_build_from_lane(job, call->across, value, first_lane(job, call->across));
    LLVMValueRef differ = sl_real_bits(LLVMTypeOf(value)) ? LLVMBuildFCmp(b, LLVMRealUNE, value, first, "")
                                                          : LLVMBuildICmp(b, LLVMIntNE, value, first, "");
    LLVMValueRef any = sl_get_component(job, differ, 0);
    for (unsigned i = 1; i < sl_component_count(LLVMTypeOf(value)); i++)
        any = LLVMBuildOr(b, any, sl_get_component(job, differ, i), "");
    return none_say(job, call->across, any);
}

/* The bits of the mask operand below `end`. */
static LLVMValueRef mask_below(sl_job *job, const sl_group_call *call, LLVMValueRef end) {
    LLVMValueRef halves = LLVMBuildBitCast(job->builder, call->args[0], LLVMVectorType(sl_int(job, 64), 2), "");
    return LLVMBuildAnd(job->builder, sl_get_component(job, halves, 0), sl_build_lanes_below(job, end), "");
}

static LLVMValueRef mask_bit(sl_job *job, const sl_group_call *call) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef lane = LLVMBuildAnd(b, operand_or(job, call, 1, sl_build_lane(job)), sl_i32(job, 127), "");
    LLVMValueRef word = LLVMBuildExtractElement(b, call->args[0], LLVMBuildLShr(b, lane, sl_i32(job, 5), ""), "");
    return resized(job, LLVMBuildLShr(b, word, LLVMBuildAnd(b, lane, sl_i32(job, 31), ""), ""), sl_int(job, 1));
}

static LLVMValueRef ask(sl_job *job, const sl_group_call *call) {
    LLVMValueRef lane = sl_build_lane(job), size = sl_build_sub_group_query(job, SL_SUB_GROUP_WIDTH);
    switch (call->function) {
    case SL_GROUP_ALL_EQUAL: return all_equal(job, call);
    case SL_GROUP_ELECT: return LLVMBuildICmp(job->builder, LLVMIntEQ, lane, first_lane(job, call->across), "");
    case SL_GROUP_MASK_BIT: return mask_bit(job, call);
    case SL_GROUP_MASK_LOWEST: return sl_build_lowest_lane(job, mask_below(job, call, size));
    case SL_GROUP_MASK_HIGHEST: return sl_build_highest_lane(job, mask_below(job, call, size));
    case SL_GROUP_MASK_COUNT: return SL_CALL(job, "llvm.ctpop", mask_below(job, call, size));
    case SL_GROUP_MASK_EXCLUSIVE_COUNT: return SL_CALL(job, "llvm.ctpop", mask_below(job, call, lane));
    default:
        return SL_CALL(job, "llvm.ctpop", mask_below(job, call, LLVMBuildAdd(job->builder, lane, sl_i32(job, 1), "")));
    }
}

/* Component i of each work-item lies in row i of a block that is as wide as a sub-group. */
static LLVMValueRef move_block(sl_job *job, const sl_group_call *call) {
    LLVMBuilderRef b = job->builder;
    bool writes = call->function == SL_GROUP_BLOCK_WRITE;
    LLVMValueRef value = writes ? call->args[1] : LLVMGetPoison(call->type), index = sl_build_lane(job);
    LLVMTypeRef element = sl_component_type(LLVMTypeOf(value));
    for (unsigned i = 0; i < sl_component_count(LLVMTypeOf(value)); i++) {
        LLVMValueRef address = LLVMBuildGEP2(b, element, call->args[0], &index, 1, "");
        if (writes)
            LLVMBuildStore(b, sl_get_component(job, value, i), address);
        else
            value = sl_set_component(job, value, i, LLVMBuildLoad2(b, element, address, ""));
        index = LLVMBuildNSWAdd(b, index, sl_build_sub_group_query(job, SL_SUB_GROUP_WIDTH), "");
    }
    return writes ? NULL : value;
}

static LLVMValueRef build(sl_job *job, const sl_group_call *call) {
    if (is_fold(call))
        return collect(job, call, operand_or(job, call, 1, sl_i32(job, 0)));
    switch (call->function) {
    case SL_GROUP_BROADCAST: return broadcast(job, call);
    case SL_GROUP_SHUFFLE_UP_PAIR:
    case SL_GROUP_SHUFFLE_DOWN_PAIR: return shuffle_pair(job, call);
    case SL_GROUP_BLOCK_READ:
    case SL_GROUP_BLOCK_WRITE: return move_block(job, call);
    case SL_GROUP_BALLOT:
        return sl_build_wide_mask(
            job, sl_build_ballot(job, call->across, LLVMBuildIsNotNull(job->builder, call->args[0], "")));
    default:
        return call->function <= SL_GROUP_ROTATE
                   ? sl_build_from_lane(job, call->across, call->args[0], source_lane(job, call))
                   : resized(job, ask(job, call), call->type);
    }
}

sl_status sl_build_group_function(sl_job *job, const sl_group_call *call, LLVMValueRef *out) {
    SL_TRY(check(job, call));
    *out = build(job, call);
    return SL_OK;
}
