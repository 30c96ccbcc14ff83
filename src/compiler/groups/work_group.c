/* Reductions, scans and broadcasts over a work-group of several sub-groups.
 *
 * Each has two barriers. Inputs are written ahead of the first; between the two, the first sub-group turns them into
 * outputs; and those are read after the second. So all calls can share the two arrays, and need no third barrier. */
#include "compiler/groups/parts.h"

typedef enum { SL_INPUTS, SL_OUTPUTS } sl_array;

uint64_t sl_work_group_function_bytes(uint32_t width) {
    return 2 * sizeof(uint64_t) * sl_div_up(SL_MAX_GROUP_ITEMS, width);
}

static uint32_t sub_group_count(const sl_folder *f) {
    return (uint32_t)sl_div_up(f->items, f->width);
}

/* On the CPU a gang stores its values in less time than it folds them, and local memory is not scarce. */
static bool stores_all_values(const sl_folder *f) {
    return f->job->request->target.isa != SL_ISA_PTX;
}

static LLVMValueRef element(const sl_folder *f, sl_array array, LLVMTypeRef type, LLVMValueRef index) {
    sl_job *job = f->job;
    const char *name = array == SL_INPUTS ? "sl_group_inputs" : "sl_group_outputs";
    LLVMValueRef variable = LLVMGetNamedGlobal(job->module, name);
    if (!variable) {
        uint32_t count = array == SL_INPUTS && stores_all_values(f) ? f->items : sub_group_count(f);
        LLVMTypeRef words = LLVMArrayType2(sl_int(job, 64), count);
        variable = LLVMAddGlobalInAddressSpace(job->module, words, name, SL_SPACE_LOCAL);
        LLVMSetInitializer(variable, LLVMGetUndef(words));
        LLVMSetAlignment(variable, sizeof(uint64_t));
    }
    return LLVMBuildInBoundsGEP2(job->builder, type, variable, &index, 1, "");
}

static void put(const sl_folder *f, sl_array array, LLVMValueRef index, LLVMValueRef value) {
    LLVMBuildStore(f->job->builder, value, element(f, array, LLVMTypeOf(value), index));
}

static LLVMValueRef get(const sl_folder *f, sl_array array, LLVMTypeRef type, LLVMValueRef index) {
    return LLVMBuildLoad2(f->job->builder, type, element(f, array, type, index), "");
}

/* Gives the block for end_if. */
static LLVMBasicBlockRef begin_if(sl_job *job, LLVMIntPredicate test, LLVMValueRef a, LLVMValueRef b) {
    LLVMBasicBlockRef after = sl_new_block(job, ""), body = sl_new_block(job, "");
    LLVMBuildCondBr(job->builder, LLVMBuildICmp(job->builder, test, a, b, ""), body, after);
    LLVMPositionBuilderAtEnd(job->builder, body);
    return after;
}

static void end_if(sl_job *job, LLVMBasicBlockRef after) {
    LLVMBuildBr(job->builder, after);
    LLVMPositionBuilderAtEnd(job->builder, after);
}

static LLVMValueRef own_id(sl_job *job) {
    return LLVMBuildTrunc(job->builder, sl_build_local_linear_id(job), sl_int(job, 32), "");
}

static LLVMValueRef own_sub_group(sl_job *job) {
    return sl_build_sub_group_query(job, SL_SUB_GROUP_ID);
}

/* The sub-group's last work-item gives its value. */
static void put_for_sub_group(const sl_folder *f, LLVMValueRef value) {
    sl_job *job = f->job;
    LLVMValueRef next = LLVMBuildAdd(job->builder, sl_build_lane(job), sl_i32(job, 1), "");
    LLVMBasicBlockRef after = begin_if(job, LLVMIntEQ, next, sl_build_sub_group_query(job, SL_SUB_GROUP_SIZE));
    put(f, SL_INPUTS, own_sub_group(job), value);
    end_if(job, after);
}

static LLVMBasicBlockRef begin_middle(sl_job *job) {
    sl_build_op(job, SL_OP_BARRIER, NULL);
    return begin_if(job, LLVMIntEQ, own_sub_group(job), sl_i32(job, 0));
}

static void end_middle(sl_job *job, LLVMBasicBlockRef after) {
    end_if(job, after);
    sl_build_op(job, SL_OP_BARRIER, NULL);
}

static LLVMValueRef lane_from(sl_job *job, uint32_t first) {
    return LLVMBuildNSWAdd(job->builder, sl_build_lane(job), sl_i32(job, first), "");
}

/* Lanes past the last of `count` inputs get the identity. */
static LLVMValueRef get_row(const sl_folder *f, LLVMTypeRef type, uint32_t first, uint32_t count) {
    sl_job *job = f->job;
    LLVMValueRef index = lane_from(job, first);
    if (first + f->width <= count)
        return get(f, SL_INPUTS, type, index);
    LLVMBasicBlockRef from[] = {LLVMGetInsertBlock(job->builder), NULL};
    LLVMBasicBlockRef after = begin_if(job, LLVMIntULT, index, sl_i32(job, count));
    LLVMValueRef values[] = {sl_fold_identity(f, type), get(f, SL_INPUTS, type, index)};
    from[1] = LLVMGetInsertBlock(job->builder);
    end_if(job, after);
    LLVMValueRef row = LLVMBuildPhi(job->builder, type, "");
    LLVMAddIncoming(row, values, from, 2);
    return row;
}

/* As a tree, whose branches do not wait for each other. */
static LLVMValueRef fold_rows(const sl_folder *f, LLVMTypeRef type, uint32_t first, uint32_t rows, uint32_t count) {
    if (rows == 1)
        return get_row(f, type, first * f->width, count);
    LLVMValueRef low = fold_rows(f, type, first, rows / 2, count);
    return sl_fold_two(f, low, fold_rows(f, type, first + rows / 2, rows - rows / 2, count));
}

static LLVMValueRef reduce(const sl_folder *f, LLVMValueRef value) {
    sl_job *job = f->job;
    LLVMTypeRef type = LLVMTypeOf(value);
    uint32_t count = stores_all_values(f) ? f->items : sub_group_count(f);
    if (stores_all_values(f))
        put(f, SL_INPUTS, own_id(job), value);
    else
        put_for_sub_group(f, sl_fold_sub_group(f, SL_GROUP_INCLUSIVE_SCAN, value, false));
    LLVMBasicBlockRef middle = begin_middle(job);
    value = fold_rows(f, type, 0, (uint32_t)sl_div_up(count, f->width), count);
    put(f, SL_OUTPUTS, sl_i32(job, 0), sl_fold_sub_group(f, SL_GROUP_REDUCE, value, true));
    end_middle(job, middle);
    return get(f, SL_OUTPUTS, type, sl_i32(job, 0));
}

/* Gives each sub-group the fold of those before it. */
static void scan_inputs(const sl_folder *f, LLVMTypeRef type) {
    sl_job *job = f->job;
    LLVMValueRef carry = sl_fold_identity(f, type);
    for (uint32_t first = 0, count = sub_group_count(f); first < count; first += f->width) {
        LLVMValueRef row = get_row(f, type, first, count);
        LLVMValueRef before = sl_fold_two(f, carry, sl_fold_sub_group(f, SL_GROUP_EXCLUSIVE_SCAN, row, true));
        carry = sl_build_from_lane(job, SL_ACROSS_SUB_GROUP, sl_fold_two(f, before, row), sl_i32(job, f->width - 1));
        LLVMBasicBlockRef after = begin_if(job, LLVMIntULT, lane_from(job, first), sl_i32(job, count));
        put(f, SL_OUTPUTS, lane_from(job, first), before);
        end_if(job, after);
    }
}

LLVMValueRef sl_fold_work_group(const sl_folder *f, sl_group_function function, LLVMValueRef value) {
    sl_job *job = f->job;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (function == SL_GROUP_REDUCE)
        return reduce(f, value);
    LLVMValueRef own = sl_fold_sub_group(f, function, value, false);
    put_for_sub_group(f, function == SL_GROUP_INCLUSIVE_SCAN ? own : sl_fold_two(f, own, value));
    LLVMBasicBlockRef middle = begin_middle(job);
    scan_inputs(f, type);
    end_middle(job, middle);
    return sl_fold_two(f, get(f, SL_OUTPUTS, type, own_sub_group(job)), own);
}

/* The inputs are free again after the second barrier, so the value needs no output. */
LLVMValueRef sl_broadcast_in_work_group(const sl_folder *f, LLVMValueRef value, LLVMValueRef from) {
    sl_job *job = f->job;
    LLVMBasicBlockRef after = begin_if(job, LLVMIntEQ, own_id(job), from);
    put(f, SL_INPUTS, sl_i32(job, 0), value);
    end_if(job, after);
    sl_build_op(job, SL_OP_BARRIER, NULL);
    value = get(f, SL_INPUTS, LLVMTypeOf(value), sl_i32(job, 0));
    sl_build_op(job, SL_OP_BARRIER, NULL);
    return value;
}
