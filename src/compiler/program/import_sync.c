/* OpenCL C's atomics, fences, barriers and copies by a whole group. */
#include "compiler/program/import.h"

#include <string.h>

/* In OpenCL C's numbering. An order or a scope that is not a constant counts as the strongest. */
static LLVMAtomicOrdering order_at(const sl_import_call *call, unsigned index) {
    enum { RELAXED = 0, ACQUIRE = 2, RELEASE = 3, ACQUIRE_RELEASE = 4 };
    bool known = index < call->count && LLVMIsAConstantInt(call->args[index]);
    switch (known ? LLVMConstIntGetZExtValue(call->args[index]) : UINT64_MAX) {
    case RELAXED: return LLVMAtomicOrderingMonotonic;
    case ACQUIRE: return LLVMAtomicOrderingAcquire;
    case RELEASE: return LLVMAtomicOrderingRelease;
    case ACQUIRE_RELEASE: return LLVMAtomicOrderingAcquireRelease;
    default: return LLVMAtomicOrderingSequentiallyConsistent;
    }
}

static sl_scope scope_at(const sl_import_call *call, unsigned index, sl_scope usual) {
    enum { DEVICE = 2, ALL_DEVICES = 3 };
    if (index >= call->count)
        return usual;
    uint64_t scope = LLVMIsAConstantInt(call->args[index]) ? LLVMConstIntGetZExtValue(call->args[index]) : ALL_DEVICES;
    return scope == ALL_DEVICES ? SL_SCOPE_SYSTEM : scope == DEVICE ? SL_SCOPE_DEVICE : SL_SCOPE_GROUP;
}

/* The order and the scope that may follow the first `operands`. */
static sl_memory_order explicit_order(const sl_import_call *call, unsigned operands) {
    return (sl_memory_order){scope_at(call, operands + 1, SL_SCOPE_DEVICE), order_at(call, operands)};
}

/* That of OpenCL 1.2's atomics. */
static const sl_memory_order relaxed = {SL_SCOPE_DEVICE, LLVMAtomicOrderingMonotonic};

static sl_status old_fence(sl_import_call *call) {
    sl_build_fence(call->job, (sl_memory_order){SL_SCOPE_GROUP, (LLVMAtomicOrdering)call->variant});
    return SL_OK;
}

static sl_status fence(sl_import_call *call) {
    sl_build_fence(call->job, explicit_order(call, 1));
    return SL_OK;
}

static sl_status barrier(sl_import_call *call) {
    enum { LOCAL_MEM_FENCE = 1 };
    bool known = call->count && LLVMIsAConstantInt(call->args[0]);
    sl_build_barrier(call->job, (sl_op)call->variant,
                     (sl_memory_order){scope_at(call, 1, SL_SCOPE_GROUP), LLVMAtomicOrderingAcquireRelease},
                     !known || LLVMConstIntGetZExtValue(call->args[0]) & LOCAL_MEM_FENCE);
    return SL_OK;
}

/* Each work-item does its share at once, so waiting for a copy is a barrier, and an event holds nothing. */
static sl_status async_copy(sl_import_call *call) {
    LLVMValueRef *args = call->args;
    if (call->count != (unsigned)call->variant || !call->first || !sl_is_kind(args[0], LLVMPointerTypeKind) ||
        !sl_is_kind(args[1], LLVMPointerTypeKind))
        return sl_wrong_import_type();
    LLVMValueRef stride = call->count == 5 ? args[3] : sl_i64(call->job, 1);
    if (LLVMTypeOf(args[2]) != sl_int(call->job, 64) || LLVMTypeOf(stride) != sl_int(call->job, 64))
        return sl_wrong_import_type();
    /* Vectors of three are copied as vectors of four. */
    bool padded = sl_component_count(call->first) == 3;
    sl_build_group_copy(call->job, false, padded ? LLVMVectorType(sl_component_type(call->first), 4) : call->first,
                        args[0], args[1], args[2], stride);
    call->result = args[call->count - 1];
    return SL_OK;
}

static sl_status wait_events(sl_import_call *call) {
    sl_build_op(call->job, SL_OP_BARRIER, NULL);
    return SL_OK;
}

/* Takes an operation on signed integers to the one for the call's type. */
static LLVMAtomicRMWBinOp typed_change(const sl_import_call *call) {
    bool is_float = LLVMGetTypeKind(call->type) != LLVMIntegerTypeKind;
    LLVMAtomicRMWBinOp change = (LLVMAtomicRMWBinOp)call->variant;
    switch (change) {
    case LLVMAtomicRMWBinOpAdd: return is_float ? LLVMAtomicRMWBinOpFAdd : change;
    case LLVMAtomicRMWBinOpSub: return is_float ? LLVMAtomicRMWBinOpFSub : change;
    case LLVMAtomicRMWBinOpMin:
        return is_float ? LLVMAtomicRMWBinOpFMin : call->is_unsigned ? LLVMAtomicRMWBinOpUMin : change;
    case LLVMAtomicRMWBinOpMax:
        return is_float ? LLVMAtomicRMWBinOpFMax : call->is_unsigned ? LLVMAtomicRMWBinOpUMax : change;
    default: return change;
    }
}

static LLVMValueRef argument(const sl_import_call *call, unsigned index) {
    return index < call->count ? call->args[index] : NULL;
}

/* An access to what the first argument points to. Only a load may have no value. */
static sl_status access(sl_import_call *call, LLVMOpcode opcode, sl_memory_order how, LLVMValueRef value,
                        LLVMValueRef expected) {
    if (!call->count || !sl_is_kind(call->args[0], LLVMPointerTypeKind) || (!value && opcode != LLVMLoad))
        return sl_wrong_import_type();
    LLVMTypeRef type = value ? LLVMTypeOf(value) : call->type;
    if (expected && LLVMTypeOf(expected) != type)
        return sl_wrong_import_type();
    sl_atomic atomic = {opcode, typed_change(call), how, type, call->args[0], value, expected};
    return sl_build_atomic(call->job, &atomic, &call->result);
}

static sl_status load(sl_import_call *call) {
    return access(call, LLVMLoad, explicit_order(call, 1), NULL, NULL);
}

static sl_status store(sl_import_call *call) {
    return access(call, LLVMStore, explicit_order(call, 2), argument(call, 1), NULL);
}

static sl_status initialize(sl_import_call *call) {
    return access(call, LLVMStore, relaxed, argument(call, 1), NULL);
}

static sl_status change(sl_import_call *call) {
    return access(call, LLVMAtomicRMW, explicit_order(call, 2), argument(call, 1), NULL);
}

/* Those without a value count by one. */
static sl_status old_change(sl_import_call *call) {
    bool counts = call->count == 1 && LLVMGetTypeKind(call->type) == LLVMIntegerTypeKind;
    return access(call, LLVMAtomicRMW, relaxed, counts ? sl_constant(call->type, 1) : argument(call, 1), NULL);
}

static sl_status old_compare_exchange(sl_import_call *call) {
    return access(call, LLVMAtomicCmpXchg, relaxed, argument(call, 2), argument(call, 1));
}

/* The expected value is written only on failure, since a success may have handed its memory to another work-item. */
static sl_status compare_exchange(sl_import_call *call) {
    sl_job *job = call->job;
    if (call->count < 3 || !sl_is_kind(call->args[1], LLVMPointerTypeKind))
        return sl_wrong_import_type();
    sl_memory_order how = {scope_at(call, 5, SL_SCOPE_DEVICE), order_at(call, 3)};
    if (order_at(call, 4) != LLVMAtomicOrderingMonotonic && order_at(call, 4) != how.order)
        how.order = LLVMAtomicOrderingSequentiallyConsistent;
    LLVMValueRef expected = LLVMBuildLoad2(job->builder, LLVMTypeOf(call->args[2]), call->args[1], "");
    SL_TRY(access(call, LLVMAtomicCmpXchg, how, call->args[2], expected));
    LLVMValueRef found = call->result;
    call->result = LLVMBuildICmp(job->builder, LLVMIntEQ, sl_build_bits(job, found), sl_build_bits(job, expected), "");
    LLVMBasicBlockRef done = sl_new_block(job, ""), failed = sl_new_block(job, "");
    LLVMBuildCondBr(job->builder, call->result, done, failed);
    LLVMPositionBuilderAtEnd(job->builder, failed);
    LLVMBuildStore(job->builder, found, call->args[1]);
    LLVMBuildBr(job->builder, done);
    LLVMPositionBuilderAtEnd(job->builder, done);
    return SL_OK;
}

static sl_status set_flag(sl_import_call *call) {
    SL_TRY(access(call, LLVMAtomicRMW, explicit_order(call, 1), sl_i32(call->job, 1), NULL));
    call->result = LLVMBuildIsNotNull(call->job->builder, call->result, "");
    return SL_OK;
}

static sl_status clear_flag(sl_import_call *call) {
    return access(call, LLVMStore, explicit_order(call, 1), sl_i32(call->job, 0), NULL);
}

#define OLD(name) "atom?(ic)_" name
#define C11(name) "atomic_" name "?(_explicit)"

const sl_import sl_sync_imports[] = {
    {"barrier", barrier, SL_OP_BARRIER},
    {"work_group_barrier", barrier, SL_OP_BARRIER},
    {"sub_group_barrier", barrier, SL_OP_SUB_GROUP_BARRIER},
    {"mem_fence", old_fence, LLVMAtomicOrderingAcquireRelease},
    {"read_mem_fence", old_fence, LLVMAtomicOrderingAcquire},
    {"write_mem_fence", old_fence, LLVMAtomicOrderingRelease},
    {"atomic_work_item_fence", fence, 0},
    {"async_work_group_copy", async_copy, 4},
    {"async_work_group_strided_copy", async_copy, 5},
    {"wait_group_events", wait_events, 0},
    {OLD("@(add|inc)"), old_change, LLVMAtomicRMWBinOpAdd},
    {OLD("@(sub|dec)"), old_change, LLVMAtomicRMWBinOpSub},
    {OLD("min"), old_change, LLVMAtomicRMWBinOpMin},
    {OLD("max"), old_change, LLVMAtomicRMWBinOpMax},
    {OLD("and"), old_change, LLVMAtomicRMWBinOpAnd},
    {OLD("or"), old_change, LLVMAtomicRMWBinOpOr},
    {OLD("xor"), old_change, LLVMAtomicRMWBinOpXor},
    {OLD("xchg"), old_change, LLVMAtomicRMWBinOpXchg},
    {OLD("cmpxchg"), old_compare_exchange, 0},
    {"atomic_init", initialize, 0},
    {C11("load"), load, 0},
    {C11("store"), store, 0},
    {C11("exchange"), change, LLVMAtomicRMWBinOpXchg},
    {C11("fetch_add"), change, LLVMAtomicRMWBinOpAdd},
    {C11("fetch_sub"), change, LLVMAtomicRMWBinOpSub},
    {C11("fetch_min"), change, LLVMAtomicRMWBinOpMin},
    {C11("fetch_max"), change, LLVMAtomicRMWBinOpMax},
    {C11("fetch_and"), change, LLVMAtomicRMWBinOpAnd},
    {C11("fetch_or"), change, LLVMAtomicRMWBinOpOr},
    {C11("fetch_xor"), change, LLVMAtomicRMWBinOpXor},
    {C11("compare_exchange_@(strong|weak)"), compare_exchange, 0},
    {C11("flag_test_and_set"), set_flag, LLVMAtomicRMWBinOpXchg},
    {C11("flag_clear"), clear_flag, 0},
    {0},
};
