/* Atomics, barriers and copies by a whole group. A scope or an order that is not a constant counts as the strongest. */
#include "compiler/program/operations.h"
#include "compiler/spirv/reader.h"

static sl_scope scope_of(LLVMValueRef scope) {
    uint64_t value = LLVMIsAConstantInt(scope) ? LLVMConstIntGetZExtValue(scope) : SpvScopeCrossDevice;
    if (value == SpvScopeWorkgroup || value == SpvScopeSubgroup || value == SpvScopeInvocation)
        return SL_SCOPE_GROUP;
    return value == SpvScopeDevice ? SL_SCOPE_DEVICE : SL_SCOPE_SYSTEM;
}

static uint64_t bits_of(LLVMValueRef semantics) {
    return LLVMIsAConstantInt(semantics) ? LLVMConstIntGetZExtValue(semantics) : UINT64_MAX;
}

/* The bits that name kinds of memory order nothing by themselves: a relaxed atomic often has them. */
static LLVMAtomicOrdering order_of(uint64_t semantics) {
    bool acquires = semantics & (SpvMemorySemanticsAcquireMask | SpvMemorySemanticsAcquireReleaseMask);
    bool releases = semantics & (SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask);
    if (semantics & SpvMemorySemanticsSequentiallyConsistentMask)
        return LLVMAtomicOrderingSequentiallyConsistent;
    if (acquires)
        return releases ? LLVMAtomicOrderingAcquireRelease : LLVMAtomicOrderingAcquire;
    return releases ? LLVMAtomicOrderingRelease : LLVMAtomicOrderingMonotonic;
}

static sl_memory_order memory_order(LLVMValueRef scope, LLVMValueRef semantics) {
    return (sl_memory_order){scope_of(scope), order_of(bits_of(semantics))};
}

/* Every atomic instruction starts with its pointer, its scope and its semantics. */
static sl_atomic atomic_of(const sl_step *step, LLVMOpcode opcode, LLVMTypeRef type, LLVMValueRef value) {
    return (sl_atomic){opcode, step->variant, memory_order(step->args[1], step->args[2]), type, step->args[0],
                       value,  NULL};
}

static sl_status load(sl_reader *reader, sl_step *step) {
    sl_atomic atomic = atomic_of(step, LLVMLoad, step->type->llvm, NULL);
    return sl_build_atomic(reader->job, &atomic, &step->result);
}

static sl_status store(sl_reader *reader, sl_step *step) {
    LLVMValueRef value = step->opcode == SpvOpAtomicFlagClear ? sl_i32(reader->job, 0) : step->args[3];
    sl_atomic atomic = atomic_of(step, LLVMStore, LLVMTypeOf(value), value);
    return sl_build_atomic(reader->job, &atomic, &step->result);
}

static sl_status change(sl_reader *reader, sl_step *step) {
    LLVMValueRef value = step->count > 3 ? step->args[3] : sl_constant(step->type->llvm, 1);
    sl_atomic atomic = atomic_of(step, LLVMAtomicRMW, step->type->llvm, value);
    return sl_build_atomic(reader->job, &atomic, &step->result);
}

static sl_status compare_exchange(sl_reader *reader, sl_step *step) {
    sl_atomic atomic = atomic_of(step, LLVMAtomicCmpXchg, step->type->llvm, step->args[4]);
    atomic.how.order = order_of(bits_of(step->args[2]) | bits_of(step->args[3]));
    atomic.expected = step->args[5];
    return sl_build_atomic(reader->job, &atomic, &step->result);
}

static sl_status test_and_set(sl_reader *reader, sl_step *step) {
    sl_atomic atomic = atomic_of(step, LLVMAtomicRMW, sl_int(reader->job, 32), sl_i32(reader->job, 1));
    SL_TRY(sl_build_atomic(reader->job, &atomic, &step->result));
    step->result = LLVMBuildIsNotNull(reader->builder, step->result, "");
    return SL_OK;
}

static sl_status find_barrier(sl_reader *reader, const sl_step *step, sl_op *out) {
    uint64_t scope;
    SL_TRY(sl_spirv_number(reader, step->words[0], &scope));
    *out = scope == SpvScopeSubgroup ? SL_OP_SUB_GROUP_BARRIER : SL_OP_BARRIER;
    return scope <= SpvScopeSubgroup ? SL_OK
                                     : sl_refuse("its execution scope must be Workgroup or Subgroup, not %zu", scope);
}

static sl_status control_barrier(sl_reader *reader, sl_step *step) {
    sl_op barrier;
    SL_TRY(find_barrier(reader, step, &barrier));
    /* LLVM's back end gives a work-group barrier its memory scope as the execution scope too. */
    if (LLVMConstIntGetZExtValue(step->args[0]) <= SpvScopeDevice && reader->generator != SL_SPIRV_LLVM_BACK_END)
        return sl_build_range_barrier(reader->job);
    sl_build_barrier(reader->job, barrier, memory_order(step->args[1], step->args[2]),
                     bits_of(step->args[2]) & SpvMemorySemanticsWorkgroupMemoryMask);
    return SL_OK;
}

static sl_status memory_barrier(sl_reader *reader, sl_step *step) {
    sl_build_fence(reader->job, memory_order(step->args[0], step->args[1]));
    return SL_OK;
}

/* Each work-item does its share at once, so waiting for a copy is a barrier, and an event holds nothing. */
static sl_status async_copy(sl_reader *reader, sl_step *step) {
    const sl_type *element;
    sl_op barrier;
    SL_TRY(find_barrier(reader, step, &barrier));
    SL_TRY(sl_spirv_sized_pointee(reader, step->defs[1]->type, &element));
    if (step->type->kind != SL_TYPE_EVENT || sl_component_type(element)->kind > SL_TYPE_FLOAT)
        return sl_refuse("it must copy numbers or vectors, and give an event");
    LLVMTypeRef size = sl_int(reader->job, 64);
    sl_build_group_copy(reader->job, barrier == SL_OP_SUB_GROUP_BARRIER, element->stored, step->args[1], step->args[2],
                        LLVMBuildZExt(reader->builder, step->args[3], size, ""),
                        LLVMBuildZExt(reader->builder, step->args[4], size, ""));
    step->result = LLVMConstNull(step->type->llvm);
    return SL_OK;
}

static sl_status wait_events(sl_reader *reader, sl_step *step) {
    sl_op barrier;
    SL_TRY(find_barrier(reader, step, &barrier));
    sl_build_op(reader->job, barrier, NULL);
    return SL_OK;
}

const sl_rule sl_sync_rules[] = {
    {SpvOpAtomicLoad, SL_IN_FUNCTION, "a:pII", load, 0},
    {SpvOpAtomicStore, SL_IN_FUNCTION, "-:pIIa", store, 0},
    {SpvOpAtomicExchange, SL_IN_FUNCTION, "a:pII=", change, LLVMAtomicRMWBinOpXchg},
    {SpvOpAtomicCompareExchange, SL_IN_FUNCTION, "a:pIII==", compare_exchange, 0},
    {SpvOpAtomicCompareExchangeWeak, SL_IN_FUNCTION, "a:pIII==", compare_exchange, 0},
    {SpvOpAtomicIIncrement, SL_IN_FUNCTION, "I:pII", change, LLVMAtomicRMWBinOpAdd},
    {SpvOpAtomicIDecrement, SL_IN_FUNCTION, "I:pII", change, LLVMAtomicRMWBinOpSub},
    {SpvOpAtomicIAdd, SL_IN_FUNCTION, "I:pII=", change, LLVMAtomicRMWBinOpAdd},
    {SpvOpAtomicISub, SL_IN_FUNCTION, "I:pII=", change, LLVMAtomicRMWBinOpSub},
    {SpvOpAtomicSMin, SL_IN_FUNCTION, "I:pII=", change, LLVMAtomicRMWBinOpMin},
    {SpvOpAtomicUMin, SL_IN_FUNCTION, "I:pII=", change, LLVMAtomicRMWBinOpUMin},
    {SpvOpAtomicSMax, SL_IN_FUNCTION, "I:pII=", change, LLVMAtomicRMWBinOpMax},
    {SpvOpAtomicUMax, SL_IN_FUNCTION, "I:pII=", change, LLVMAtomicRMWBinOpUMax},
    {SpvOpAtomicAnd, SL_IN_FUNCTION, "I:pII=", change, LLVMAtomicRMWBinOpAnd},
    {SpvOpAtomicOr, SL_IN_FUNCTION, "I:pII=", change, LLVMAtomicRMWBinOpOr},
    {SpvOpAtomicXor, SL_IN_FUNCTION, "I:pII=", change, LLVMAtomicRMWBinOpXor},
    {SpvOpAtomicFAddEXT, SL_IN_FUNCTION, "F:pII=", change, LLVMAtomicRMWBinOpFAdd},
    {SpvOpAtomicFMinEXT, SL_IN_FUNCTION, "F:pII=", change, LLVMAtomicRMWBinOpFMin},
    {SpvOpAtomicFMaxEXT, SL_IN_FUNCTION, "F:pII=", change, LLVMAtomicRMWBinOpFMax},
    {SpvOpAtomicFlagTestAndSet, SL_IN_FUNCTION, "B:pII", test_and_set, LLVMAtomicRMWBinOpXchg},
    {SpvOpAtomicFlagClear, SL_IN_FUNCTION, "-:pII", store, 0},
    {SpvOpControlBarrier, SL_IN_FUNCTION, "-:III", control_barrier, 0},
    /* Of a split barrier, the second half does all. */
    {SpvOpControlBarrierArriveINTEL, SL_IN_FUNCTION, "-:III", NULL, 0},
    {SpvOpControlBarrierWaitINTEL, SL_IN_FUNCTION, "-:III", control_barrier, 0},
    {SpvOpMemoryBarrier, SL_IN_FUNCTION, "-:II", memory_barrier, 0},
    {SpvOpGroupAsyncCopy, SL_IN_FUNCTION, "a:IppIIa", async_copy, 0},
    {SpvOpGroupWaitEvents, SL_IN_FUNCTION, "-:IIp", wait_events, 0},
    {0},
};
