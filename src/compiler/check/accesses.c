/* Puts each load, store, atomic and copy behind a test of its bounds. One that fails is reported and not made. */
#include "compiler/check/checker.h"
#include "compiler/ir/pointer.h"
#include "compiler/program/operations.h"

LLVMValueRef sl_reach_bytes(sl_checker *c, const sl_reach *reach) {
    if (LLVMIsAMemIntrinsic(reach->inst))
        return SL_BUILD(c, ZExtOrBitCast, LLVMGetOperand(reach->inst, 2), sl_int(c->job, 64));
    return sl_i64(c->job, sl_div_up(sl_bits_of(c->job, sl_accessed_type(reach->inst)), 8));
}

/* The limit depends on the object alone, so that most accesses cost one comparison. */
static LLVMValueRef fits(sl_checker *c, const sl_reach *reach) {
    bool writes = reach->deed != SL_DOES_READ && reach->deed != SL_DOES_ATOMIC_READ;
    LLVMValueRef bytes = sl_reach_bytes(c, reach), room = writes ? reach->origin->writable : reach->origin->readable;
    LLVMValueRef more = SL_BUILD(c, Sub, bytes, sl_i64(c->job, 1));
    LLVMValueRef limit =
        LLVMIsConstant(room) && LLVMIsConstant(more)
            ? SL_BUILD(c, Select, SL_COMPARE(c, UGT, room, more), SL_BUILD(c, Sub, room, more), sl_i64(c->job, 0))
            : SL_CALL(c->job, "llvm.usub.sat", room, more);
    return SL_BUILD(c, Or, SL_COMPARE(c, ULT, reach->origin->offset, limit), SL_BUILD(c, IsNull, bytes));
}

static void report(sl_checker *c, const sl_reach *reach) {
    const sl_origin *origin = reach->origin;
    SL_CALL_RUNTIME(c, sl_checked_fault, sl_launch_of(c), reach->site, c->item, origin->object, origin->bounds,
                    origin->offset, origin->readable, sl_reach_bytes(c, reach));
}

/* A compare-and-swap seems to succeed, so that a loop around it ends. */
static LLVMValueRef result_if_left_out(sl_checker *c, LLVMValueRef inst) {
    if (!LLVMIsAAtomicCmpXchgInst(inst))
        return LLVMConstNull(LLVMTypeOf(inst));
    return sl_build_flagged_value(c->job, LLVMGetOperand(inst, 1), LLVMConstAllOnes(sl_int(c->job, 1)));
}

static void build_bad_side(sl_checker *c, const sl_reach *reaches, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        LLVMBasicBlockRef after = count > 1 ? sl_begin_if(c, SL_BUILD(c, Not, fits(c, &reaches[i])), false) : NULL;
        report(c, &reaches[i]);
        if (after)
            sl_end_if(c, after);
    }
}

static void build_good_side(sl_checker *c, const sl_reach *reaches, unsigned count) {
    LLVMValueRef inst = reaches->inst, changes[2] = {0};
    for (unsigned i = 0; i < count; i++)
        changes[i] = reaches[i].shadowed ? sl_shadow_before(c, &reaches[i]) : NULL;
    LLVMInstructionRemoveFromParent(inst);
    LLVMInsertIntoBuilder(c->builder, inst);
    for (unsigned i = 0; i < count; i++)
        if (reaches[i].shadowed)
            sl_shadow_after(c, &reaches[i], changes[i]);
}

static void go_to_rest(sl_checker *c, LLVMBasicBlockRef rest, LLVMValueRef phi, LLVMValueRef result) {
    if (phi)
        LLVMAddIncoming(phi, &result, (LLVMBasicBlockRef[]){LLVMGetInsertBlock(c->builder)}, 1);
    LLVMBuildBr(c->builder, rest);
}

static void go_on_if_all(sl_checker *c, LLVMValueRef condition, LLVMBasicBlockRef otherwise) {
    LLVMBasicBlockRef quick = sl_new_block(c->job, "quick");
    sl_build_likely_branch(c->job, sl_build_op(c->job, SL_OP_ALL, &condition), quick, otherwise);
    LLVMPositionBuilderAtEnd(c->builder, quick);
}

/* A gang that is all within bounds needs no mask. Where the size is a constant, LLVM may drop the test instead. */
static void build_shortcut(sl_checker *c, const sl_reach *reach, LLVMValueRef good, LLVMValueRef phi) {
    if (reach->deed > SL_DOES_WRITE || LLVMIsAMemIntrinsic(reach->inst) ||
        (reach->shadowed ? !reach->unrivalled || !sl_is_always_local(reach) : LLVMIsConstant(reach->origin->readable)))
        return;
    LLVMBasicBlockRef careful = sl_new_block(c->job, "careful");
    go_on_if_all(c, good, careful);
    if (reach->shadowed)
        go_on_if_all(c, SL_BUILD(c, Not, sl_note_cells(c, reach)), careful);
    LLVMValueRef copy = LLVMInstructionClone(reach->inst);
    LLVMInsertIntoBuilder(c->builder, copy);
    go_to_rest(c, LLVMGetInstructionParent(reach->inst), phi, copy);
    LLVMPositionBuilderAtEnd(c->builder, careful);
}

/* A copy has two reaches, and any other instruction one. */
static void guard(sl_checker *c, const sl_reach *reaches, unsigned count) {
    LLVMValueRef inst = reaches->inst, phi = NULL;
    sl_before(c->job, inst);
    LLVMValueRef good = count > 1 ? SL_BUILD(c, And, fits(c, &reaches[0]), fits(c, &reaches[1])) : fits(c, reaches);
    if (good == LLVMConstAllOnes(LLVMTypeOf(good)) && !reaches[0].shadowed && !reaches[count - 1].shadowed)
        return;
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(inst);
    LLVMBasicBlockRef head = sl_split_before(c->job, inst);
    if (LLVMGetFirstUse(inst)) {
        sl_before(c->job, inst);
        phi = SL_BUILD(c, Phi, LLVMTypeOf(inst));
        LLVMReplaceAllUsesWith(inst, phi);
        LLVMPositionBuilderAtEnd(c->builder, head);
    }
    build_shortcut(c, reaches, good, phi);
    LLVMBasicBlockRef fault = sl_new_block(c->job, "fault"), within = sl_new_block(c->job, "within");
    sl_build_likely_branch(c->job, good, within, fault);
    LLVMPositionBuilderAtEnd(c->builder, fault);
    build_bad_side(c, reaches, count);
    go_to_rest(c, rest, phi, phi ? result_if_left_out(c, inst) : NULL);
    LLVMPositionBuilderAtEnd(c->builder, within);
    build_good_side(c, reaches, count);
    go_to_rest(c, rest, phi, inst);
}

void sl_guard_accesses(sl_checker *c, sl_reaches reaches) {
    for (uint32_t i = 0, count; i < reaches.count; i += count) {
        count = i + 1 < reaches.count && reaches.items[i + 1].inst == reaches.items[i].inst ? 2 : 1;
        guard(c, &reaches.items[i], count);
    }
}
