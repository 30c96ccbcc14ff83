/* Lists what the kernel does to memory, and what each access means. Compilers read more than a program asks for, and
 * that must not count as a race or as a read of what nothing wrote. */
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

/* Clang spells out some padding as a last member of bytes. */
static bool has_padding(const sl_job *job, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return has_padding(job, LLVMGetElementType(type));
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return false;
    uint64_t bytes = 0;
    for (unsigned i = 0, count = LLVMCountStructElementTypes(type); i < count; i++) {
        LLVMTypeRef member = LLVMStructGetTypeAtIndex(type, i);
        bool is_bytes = LLVMGetTypeKind(member) == LLVMArrayTypeKind && LLVMGetElementType(member) == sl_int(job, 8);
        if ((is_bytes && i) || has_padding(job, member))
            return true;
        bytes += sl_size_of(job, member);
    }
    return bytes < sl_size_of(job, type);
}

static bool has_padded_locals(const sl_checker *c, sl_values insts) {
    for (uint32_t i = 0; i < insts.count; i++)
        if (LLVMIsAGetElementPtrInst(insts.items[i]) && sl_space_of(insts.items[i]) == SL_SPACE_LOCAL &&
            has_padding(c->job, LLVMGetGEPSourceElementType(insts.items[i])))
            return true;
    return false;
}

/* Whether an instruction passes a value on as it is. */
static bool only_forwards(LLVMValueRef user, LLVMValueRef value) {
    return LLVMIsAPHINode(user) || LLVMIsAFreezeInst(user) || LLVMIsABitCastInst(user) ||
           (LLVMIsASelectInst(user) && LLVMGetOperand(user, 0) != value);
}

typedef struct {
    bool computes, swaps; /* The second: it is what a compare-and-swap expects. */
    sl_map seen;
} sl_fate;

static void follow(LLVMValueRef value, sl_fate *fate) {
    sl_map_put(&fate->seen, value, value);
    SL_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!only_forwards(user, value)) {
            fate->computes |= !LLVMIsAStoreInst(user);
            fate->swaps |= LLVMIsAAtomicCmpXchgInst(user) && LLVMGetOperand(user, 1) == value;
        } else if (!sl_map_get(&fate->seen, user)) {
            follow(user, fate);
        }
    }
}

static sl_fate fate_of(const sl_checker *c, LLVMValueRef load) {
    sl_fate fate = {.seen.arena = c->job->arena};
    follow(load, &fate);
    return fate;
}

/* Whether the address is that of a member or an element of just the type that is loaded. Padding is made of bytes. */
static bool reads_member(const sl_checker *c, LLVMValueRef load) {
    LLVMValueRef gep = LLVMGetOperand(load, 0);
    if (!LLVMIsAGetElementPtrInst(gep) || LLVMGetNumOperands(gep) < 3)
        return false;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    for (int i = 2; i < LLVMGetNumOperands(gep); i++)
        type = LLVMGetTypeKind(type) == LLVMStructTypeKind
                   ? LLVMStructGetTypeAtIndex(type, (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(gep, i)))
                   : LLVMGetElementType(type);
    return type == LLVMTypeOf(load) && type != sl_int(c->job, 8);
}

/* An optimiser that takes a struct's copy apart leaves the padding as a piece like any other. */
static bool may_be_padding(sl_checker *c, const sl_reach *reach) {
    enum { MOST_BYTES = 7 };
    LLVMValueRef inst = reach->inst,
                 bytes = LLVMIsAMemIntrinsic(inst) ? LLVMGetOperand(inst, 2) : sl_reach_bytes(c, reach);
    if (!c->has_padded_locals || !LLVMIsAConstantInt(bytes) || LLVMConstIntGetZExtValue(bytes) > MOST_BYTES)
        return false;
    return !LLVMIsALoadInst(inst) ||
           (!sl_real_bits(LLVMTypeOf(inst)) && !reads_member(c, inst) && !fate_of(c, inst).computes);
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
    if (reach.deed == SL_DOES_READ && (is_handed_on(pointer) || may_be_padding(c, &reach)))
        reach.flags |= SL_SITE_BLIND;
    reach.origin = sl_origin_of(c, pointer);
    reach.shadowed = reach.origin->place != sl_i64(c->job, SL_NOT_LOCAL) && sl_space_of(pointer) != SL_SPACE_GLOBAL &&
                     has_local_objects(c) && !(loads && only_keeps_rest(reach.inst));
    /* A guess that a compare-and-swap goes on to test need not be up to date. */
    if (reach.shadowed && loads && fate_of(c, reach.inst).swaps)
        reach.deed = SL_DOES_ATOMIC_READ;
    reach.number = reach.shadowed ? c->local_sites.count : 0;
    reach.site = sl_site_of(c, reach.inst, reach.deed, reach.flags, reach.number);
    if (reach.shadowed)
        SL_PUSH(c->job->arena, &c->local_sites, reach.site);
    SL_PUSH(c->job->arena, list, reach);
}

sl_reaches sl_find_reaches(sl_checker *c, sl_values insts) {
    sl_reaches list = {0};
    c->has_padded_locals = has_padded_locals(c, insts);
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
