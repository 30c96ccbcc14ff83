/* Atomics, fences and barriers. */
#include "compiler/ir/build.h"
#include "compiler/program/operations.h"

#include <string.h>

static unsigned sync_scope(const sl_job *job, sl_scope scope) {
    static const char *const names[] = {
        [SL_SCOPE_GROUP] = "workgroup", [SL_SCOPE_DEVICE] = "device", [SL_SCOPE_SYSTEM] = ""};
    return LLVMGetSyncScopeID(job->context, names[scope], strlen(names[scope]));
}

void sl_build_fence(sl_job *job, sl_memory_order how) {
    if (how.order != LLVMAtomicOrderingMonotonic)
        LLVMBuildFenceSyncScope(job->builder, how.order, sync_scope(job, how.scope), "");
}

void sl_build_barrier(sl_job *job, sl_op barrier, sl_memory_order how, bool for_local) {
    if (how.scope == SL_SCOPE_GROUP)
        how.order = LLVMAtomicOrderingMonotonic; /* The barrier itself orders the group's accesses. */
    sl_build_fence(job, how);
    LLVMValueRef call = sl_build_op(job, barrier, NULL);
    if (!for_local)
        sl_mark(job, call, SL_NOT_FOR_LOCAL_NOTE);
    sl_build_fence(job, how);
}

/* Producers give the atomics of OpenCL 1.2 the scope of a work-group even on global memory, where programs count on
 * them across the device. So only local memory gets that scope. */
static sl_scope scope_of(const sl_atomic *atomic) {
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(atomic->pointer)) == SL_SPACE_LOCAL)
        return SL_SCOPE_GROUP;
    return SL_MAX(atomic->how.scope, SL_SCOPE_DEVICE);
}

/* The part of an order that a load can have (`kept` is acquire), or that a store can (it is release). */
static LLVMAtomicOrdering one_sided(LLVMAtomicOrdering order, LLVMAtomicOrdering kept) {
    if (order == LLVMAtomicOrderingSequentiallyConsistent)
        return order;
    return order == kept || order == LLVMAtomicOrderingAcquireRelease ? kept : LLVMAtomicOrderingMonotonic;
}

static bool does_arithmetic(const sl_atomic *atomic) {
    return atomic->opcode == LLVMAtomicRMW && atomic->change != LLVMAtomicRMWBinOpXchg;
}

static bool takes_type(const sl_atomic *atomic) {
    bool float_change = atomic->change >= LLVMAtomicRMWBinOpFAdd;
    switch (LLVMGetTypeKind(atomic->type)) {
    case LLVMIntegerTypeKind: {
        unsigned bits = LLVMGetIntTypeWidth(atomic->type);
        return bits >= 8 && sl_is_power_of_two(bits) && !(does_arithmetic(atomic) && float_change);
    }
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind: return !does_arithmetic(atomic) || float_change;
    case LLVMPointerTypeKind: return !does_arithmetic(atomic);
    default: return false;
    }
}

static LLVMValueRef as_bits(sl_job *job, LLVMValueRef value, LLVMTypeRef bits) {
    if (!value)
        return NULL;
    return LLVMBuildCast(job->builder, sl_is_kind(value, LLVMPointerTypeKind) ? LLVMPtrToInt : LLVMBitCast, value, bits,
                         "");
}

static LLVMValueRef build_access(sl_job *job, const sl_atomic *atomic, LLVMTypeRef type) {
    LLVMValueRef value = as_bits(job, atomic->value, type);
    LLVMAtomicOrdering order = atomic->how.order;
    unsigned scope = sync_scope(job, scope_of(atomic));
    if (atomic->opcode == LLVMAtomicRMW)
        return LLVMBuildAtomicRMWSyncScope(job->builder, atomic->change, atomic->pointer, value, order, scope);
    if (atomic->opcode == LLVMAtomicCmpXchg) {
        LLVMValueRef pair =
            LLVMBuildAtomicCmpXchgSyncScope(job->builder, atomic->pointer, as_bits(job, atomic->expected, type), value,
                                            order, one_sided(order, LLVMAtomicOrderingAcquire), scope);
        return LLVMBuildExtractValue(job->builder, pair, 0, "");
    }
    bool loads = atomic->opcode == LLVMLoad;
    LLVMValueRef access = loads ? LLVMBuildLoad2(job->builder, type, atomic->pointer, "")
                                : LLVMBuildStore(job->builder, value, atomic->pointer);
    LLVMSetOrdering(access, one_sided(order, loads ? LLVMAtomicOrderingAcquire : LLVMAtomicOrderingRelease));
    LLVMSetAtomicSyncScopeID(access, scope);
    return access;
}

sl_status sl_build_atomic(sl_job *job, const sl_atomic *atomic, LLVMValueRef *out) {
    if (!takes_type(atomic))
        return sl_fail(SL_BUILD_FAILED, "this atomic operation does not take a value of that type");
    /* What only moves bits is done on an integer, so that the back ends meet fewer forms. */
    LLVMTypeRef type = does_arithmetic(atomic) ? atomic->type : sl_int(job, 8 * sl_size_of(job, atomic->type));
    LLVMValueRef old = build_access(job, atomic, type);
    if (atomic->opcode == LLVMStore)
        return SL_OK;
    *out = LLVMGetTypeKind(atomic->type) == LLVMPointerTypeKind ? LLVMBuildIntToPtr(job->builder, old, atomic->type, "")
                                                                : LLVMBuildBitCast(job->builder, old, atomic->type, "");
    return SL_OK;
}
