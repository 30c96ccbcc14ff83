/* Puts each load, store, atomic and copy behind a test of its bounds. One that fails is reported and not made. */
#include "compiler/builtins/lower.h"
#include "compiler/check/checker.h"
#include "compiler/ir/leaves.h"
#include "compiler/ir/pointer.h"
#include "compiler/program/operations.h"
#include "compiler/program/program.h"

#include <string.h>

static LLVMValueRef only_user(LLVMValueRef value) {
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

/* Clang writes a part of a vector by loading all of it first. */
static bool only_keeps_rest(LLVMValueRef load) {
    bool replaces = false;
    LLVMValueRef user = only_user(load);
    for (; user && (LLVMIsAInsertElementInst(user) || LLVMIsAShuffleVectorInst(user)); user = only_user(user))
        replaces |= !LLVMIsUndef(LLVMGetOperand(user, 1));
    return replaces && user && LLVMIsAStoreInst(user) && sl_accessed_pointer(user) == sl_accessed_pointer(load);
}

/* A bit for each component of a vector that something takes. */
static uint64_t used_components(LLVMValueRef vector) {
    uint64_t used = 0;
    SL_EACH_USE (use, vector) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAExtractElementInst(user) && LLVMIsAConstantInt(LLVMGetOperand(user, 1)))
            used |= UINT64_C(1) << LLVMConstIntGetZExtValue(LLVMGetOperand(user, 1)) % 64;
        else if (LLVMIsAShuffleVectorInst(user) && LLVMGetOperand(user, 0) == vector)
            for (unsigned i = 0; i < LLVMGetNumMaskElements(user); i++)
                used |= UINT64_C(1) << (unsigned)LLVMGetMaskValue(user, i) % 64;
        else if (!LLVMIsAExtractElementInst(user))
            return UINT64_MAX;
    }
    return used;
}

/* Optimisers copy small structs as integers. */
static bool may_read_padding(LLVMValueRef load) {
    if (sl_is_kind(load, LLVMVectorTypeKind))
        return (unsigned)__builtin_ctzg(~used_components(load), 64) < sl_component_count(LLVMTypeOf(load));
    SL_EACH_USE (use, load) {
        LLVMOpcode opcode = sl_opcode(LLVMGetUser(use));
        if (opcode != LLVMStore && opcode != LLVMTrunc && opcode != LLVMLShr && opcode != LLVMAnd)
            return sl_is_compound(LLVMTypeOf(load));
    }
    return true;
}

/* For SYCL's hierarchical kernels, DPC++ hands all of the first work-item's variables to the others. */
static bool is_handed_on(LLVMValueRef pointer) {
    LLVMValueRef root = sl_pointer_root(pointer);
    const char *name = LLVMIsAGlobalVariable(root) ? sl_program_name(sl_name(root)) : NULL;
    return name && strncmp(name, "WGCopy", strlen("WGCopy")) == 0;
}

static sl_deed deed_of(LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst))
        return LLVMIsAtomic(inst) ? SL_DOES_ATOMIC_READ : SL_DOES_READ;
    if (LLVMIsAStoreInst(inst))
        return LLVMIsAtomic(inst) ? SL_DOES_ATOMIC_WRITE : SL_DOES_WRITE;
    bool only_sets =
        LLVMIsAAtomicRMWInst(inst) && LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpXchg && !LLVMGetFirstUse(inst);
    return only_sets ? SL_DOES_ATOMIC_WRITE : SL_DOES_UPDATE;
}

static bool has_local_objects(const sl_checker *c) {
    const sl_kernel_info *kernel = c->job->request->kernel;
    bool any = c->plan.variable_bytes;
    for (uint32_t i = 0; i < kernel->arg_count; i++)
        any |= kernel->args[i].kind == SL_ARG_LOCAL;
    return any;
}

static void add_reach(sl_checker *c, sl_reaches *list, sl_reach reach) {
    LLVMValueRef pointer = LLVMGetOperand(reach.inst, reach.operand);
    if (sl_is_trusted(c, pointer))
        return;
    bool loads = LLVMIsALoadInst(reach.inst);
    if (LLVMGetMetadata(reach.inst, sl_metadata_kind(c->job, SL_GROUP_COPY_NOTE)))
        reach.flags |= SL_SITE_PADDED | (c->items > 1 ? SL_SITE_COPIER : 0);
    if (loads && may_read_padding(reach.inst))
        reach.flags |= SL_SITE_PADDED;
    if (is_handed_on(pointer))
        reach.flags |= SL_SITE_BLIND;
    reach.origin = sl_origin_of(c, pointer);
    reach.shadowed = reach.origin->place != sl_i64(c->job, SL_NOT_LOCAL) && sl_space_of(pointer) != SL_SPACE_GLOBAL &&
                     has_local_objects(c) && !(loads && only_keeps_rest(reach.inst));
    reach.number = reach.shadowed ? c->local_sites.count : 0;
    reach.site = sl_site_of(c, reach.inst, reach.deed, reach.flags, reach.number);
    if (reach.shadowed)
        SL_PUSH(c->job->arena, &c->local_sites, reach.site);
    SL_PUSH(c->job->arena, list, reach);
}

sl_reaches sl_find_reaches(sl_checker *c, sl_values insts) {
    sl_reaches list = {0};
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        if (sl_accessed_pointer(inst))
            add_reach(c, &list, (sl_reach){inst, LLVMIsAStoreInst(inst) ? 1 : 0, .deed = deed_of(inst)});
        if (LLVMIsAMemIntrinsic(inst) && !LLVMIsAMemSetInst(inst))
            add_reach(c, &list, (sl_reach){inst, 1, SL_DOES_READ, .flags = SL_SITE_PADDED});
        if (LLVMIsAMemIntrinsic(inst))
            add_reach(c, &list, (sl_reach){inst, 0, .deed = SL_DOES_WRITE});
    }
    return list;
}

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
    LLVMValueRef limit = LLVMIsConstant(room) && LLVMIsConstant(more)
                             ? SL_BUILD(c, Select, SL_COMPARE(c, UGT, room, more), SL_BUILD(c, Sub, room, more),
                                        sl_i64(c->job, 0))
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

/* A copy has two reaches, and any other instruction one. */
static void guard(sl_checker *c, const sl_reach *reaches, unsigned count) {
    LLVMValueRef inst = reaches->inst, phi = NULL;
    sl_before(c->job, inst);
    LLVMValueRef good = count > 1 ? SL_BUILD(c, And, fits(c, &reaches[0]), fits(c, &reaches[1])) : fits(c, reaches);
    if (good == LLVMConstAllOnes(LLVMTypeOf(good)) && !reaches[0].shadowed && !reaches[count - 1].shadowed)
        return;
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(inst), sides[2];
    sl_split_before(c->job, inst);
    sides[1] = sl_new_block(c->job, "fault");
    sides[0] = sl_new_block(c->job, "within");
    sl_build_likely_branch(c->job, good, sides[0], sides[1]);
    if (LLVMGetFirstUse(inst)) {
        sl_before(c->job, inst);
        phi = SL_BUILD(c, Phi, LLVMTypeOf(inst));
        LLVMReplaceAllUsesWith(inst, phi);
    }
    for (unsigned side = 2; side-- > 0;) {
        LLVMPositionBuilderAtEnd(c->builder, sides[side]);
        (side ? build_bad_side : build_good_side)(c, reaches, count);
        if (phi)
            LLVMAddIncoming(phi, (LLVMValueRef[]){side ? result_if_left_out(c, inst) : inst},
                            (LLVMBasicBlockRef[]){LLVMGetInsertBlock(c->builder)}, 1);
        LLVMBuildBr(c->builder, rest);
    }
}

void sl_guard_accesses(sl_checker *c, sl_reaches reaches) {
    for (uint32_t i = 0, count; i < reaches.count; i += count) {
        count = i + 1 < reaches.count && reaches.items[i + 1].inst == reaches.items[i].inst ? 2 : 1;
        guard(c, &reaches.items[i], count);
    }
}
