/* Atomics and fences. NVPTX honours the ordering and scope of loads, stores, compare-exchanges and fences, but emits
 * a read-modify-write that PTX has an instruction for as relaxed and device-wide, whatever it was. */
#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"
#include "compiler/ptx/lower.h"

#include <string.h>

/* NVPTX's space for a thread's own memory, which PTX calls "local". */
enum { SPACE_THREAD = 5 };

static unsigned pointer_index(LLVMValueRef access) {
    return sl_opcode(access) == LLVMStore;
}

static unsigned space_of(LLVMValueRef access) {
    return LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(access, pointer_index(access))));
}

static LLVMValueRef build_plain_compare_exchange(sl_job *job, LLVMValueRef atomic, LLVMValueRef pointer) {
    LLVMValueRef expected = LLVMGetOperand(atomic, 1);
    LLVMValueRef old = LLVMBuildLoad2(job->builder, LLVMTypeOf(expected), pointer, "");
    LLVMValueRef equal = LLVMBuildICmp(job->builder, LLVMIntEQ, old, expected, "");
    LLVMBuildStore(job->builder, LLVMBuildSelect(job->builder, equal, LLVMGetOperand(atomic, 2), old, ""), pointer);
    LLVMValueRef pair = LLVMBuildInsertValue(job->builder, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0, "");
    return LLVMBuildInsertValue(job->builder, pair, equal, 1, "");
}

/* NVPTX itself turns all but a compare-exchange into plain accesses, once the pointer's type shows the space. */
static LLVMValueRef build_private_access(sl_job *job, LLVMValueRef atomic, LLVMValueRef pointer) {
    pointer = LLVMBuildPointerCast(job->builder, pointer, sl_pointer(job, SPACE_THREAD), "");
    if (sl_opcode(atomic) == LLVMAtomicCmpXchg)
        return build_plain_compare_exchange(job, atomic, pointer);
    LLVMValueRef copy = LLVMInstructionClone(atomic);
    LLVMSetOperand(copy, pointer_index(copy), pointer);
    LLVMInsertIntoBuilder(job->builder, copy);
    return copy;
}

static void guard(sl_job *job, LLVMValueRef atomic) {
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(atomic);
    sl_split_before(job, atomic);
    LLVMBasicBlockRef paths[] = {LLVMInsertBasicBlockInContext(job->context, tail, "private"),
                                 LLVMInsertBasicBlockInContext(job->context, tail, "shared")};
    LLVMValueRef pointer = LLVMGetOperand(atomic, pointer_index(atomic));
    pointer = LLVMBuildPointerCast(job->builder, pointer, sl_pointer(job, SL_SPACE_GENERIC), "");
    LLVMValueRef is_private = sl_build_intrinsic(job, "llvm.nvvm.isspacep.local", NULL, 0, &pointer);
    LLVMBuildCondBr(job->builder, is_private, paths[0], paths[1]);
    LLVMPositionBuilderAtEnd(job->builder, paths[0]);
    LLVMValueRef results[] = {build_private_access(job, atomic, pointer), LLVMInstructionClone(atomic)};
    LLVMBuildBr(job->builder, tail);
    LLVMPositionBuilderAtEnd(job->builder, paths[1]);
    LLVMInsertIntoBuilder(job->builder, results[1]);
    LLVMBuildBr(job->builder, tail);
    sl_before(job, atomic);
    LLVMValueRef result = sl_opcode(atomic) == LLVMStore ? NULL : LLVMBuildPhi(job->builder, LLVMTypeOf(atomic), "");
    if (result)
        LLVMAddIncoming(result, results, paths, 2);
    sl_replace(atomic, result);
}

void sl_ptx_guard_private_atomics(sl_job *job, LLVMValueRef function) {
    sl_values insts = sl_instructions(job, function);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        if (LLVMIsAtomic(inst) && sl_opcode(inst) != LLVMFence &&
            (space_of(inst) == SL_SPACE_GENERIC || space_of(inst) == SPACE_THREAD))
            guard(job, inst);
    }
}

static unsigned scope_named(const sl_job *job, const char *name) {
    return LLVMGetSyncScopeID(job->context, name, strlen(name));
}

static unsigned nvptx_scope(const sl_job *job, LLVMValueRef atomic) {
    unsigned scope = LLVMGetAtomicSyncScopeID(atomic);
    return scope == scope_named(job, "") || scope == scope_named(job, "device") ? scope : scope_named(job, "block");
}

/* The fences that PTX's memory model prescribes around a relaxed operation. */
static void fence_update(sl_job *job, LLVMValueRef update) {
    LLVMAtomicOrdering ordering = LLVMGetOrdering(update);
    unsigned scope = LLVMGetAtomicSyncScopeID(update);
    if (ordering == LLVMAtomicOrderingMonotonic)
        return;
    LLVMSetOrdering(update, LLVMAtomicOrderingMonotonic);
    sl_before(job, update);
    if (ordering != LLVMAtomicOrderingAcquire)
        LLVMBuildFenceSyncScope(job->builder, ordering, scope, "");
    sl_before(job, LLVMGetNextInstruction(update));
    if (ordering != LLVMAtomicOrderingRelease)
        LLVMBuildFenceSyncScope(job->builder, LLVMAtomicOrderingAcquire, scope, "");
}

/* PTX's name for an operation, up to the width. Those without one become loops that keep their scope. */
static const char *atom_operation(LLVMAtomicRMWBinOp operation) {
    switch (operation) {
    case LLVMAtomicRMWBinOpXchg: return "exch.b";
    case LLVMAtomicRMWBinOpAdd:
    case LLVMAtomicRMWBinOpSub: return "add.u";
    case LLVMAtomicRMWBinOpAnd: return "and.b";
    case LLVMAtomicRMWBinOpOr: return "or.b";
    case LLVMAtomicRMWBinOpXor: return "xor.b";
    case LLVMAtomicRMWBinOpMax: return "max.s";
    case LLVMAtomicRMWBinOpMin: return "min.s";
    case LLVMAtomicRMWBinOpUMax: return "max.u";
    case LLVMAtomicRMWBinOpUMin: return "min.u";
    case LLVMAtomicRMWBinOpFAdd: return "add.f";
    default: return NULL;
    }
}

static void widen_to_system(sl_job *job, LLVMValueRef update) {
    const char *operation = atom_operation(LLVMGetAtomicRMWBinOp(update));
    LLVMTypeRef type = LLVMTypeOf(update);
    unsigned bits = 8 * (unsigned)sl_size_of(job, type);
    if (!operation || bits < 32 || space_of(update) > SL_SPACE_GLOBAL)
        return;
    sl_before(job, update);
    LLVMValueRef args[] = {LLVMGetOperand(update, 0), LLVMGetOperand(update, 1)};
    if (LLVMGetAtomicRMWBinOp(update) == LLVMAtomicRMWBinOpSub)
        args[1] = LLVMBuildNeg(job->builder, args[1], "");
    const char *text = sl_arena_printf(job->arena, "atom.relaxed.sys%s.%s%u $0, [$1], $2;",
                                       space_of(update) == SL_SPACE_GLOBAL ? ".global" : "", operation, bits);
    const char *operands = bits == 32 ? "=r,l,r,~{memory}" : "=l,l,l,~{memory}";
    LLVMTypeRef signature = LLVMFunctionType(type, (LLVMTypeRef[]){LLVMTypeOf(args[0]), type}, 2, false);
    LLVMValueRef atom = LLVMGetInlineAsm(signature, text, strlen(text), operands, strlen(operands), true, false,
                                         LLVMInlineAsmDialectATT, false);
    sl_replace(update, LLVMBuildCall2(job->builder, signature, atom, args, 2, ""));
}

void sl_ptx_lower_atomics(sl_job *job, LLVMValueRef function) {
    sl_values insts = sl_instructions(job, function);
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        if (!LLVMIsAtomic(inst))
            continue;
        LLVMSetAtomicSyncScopeID(inst, nvptx_scope(job, inst));
        if (sl_opcode(inst) != LLVMAtomicRMW)
            continue;
        fence_update(job, inst);
        if (LLVMGetAtomicSyncScopeID(inst) == scope_named(job, ""))
            widen_to_system(job, inst);
    }
}
