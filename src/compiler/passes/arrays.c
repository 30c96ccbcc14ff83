/* Brings small private arrays into registers. Loops whose counters index one are unrolled, and the few
 * indices that are still unknown then choose among all its elements. */
#include "base/map.h"
#include "compiler/ir/build.h"
#include "compiler/ir/pointer.h"
#include "compiler/passes/passes.h"

enum {
    MOST_BYTES = 512,
    MOST_PLAIN_BYTES = 200, /* While someone waits for the code. */
    MOST_ELEMENTS = 32,     /* To choose among. */
    MOST_CPU_ELEMENTS = 8,  /* An index that all lanes share costs a single access there. */
    /* An access to memory, which lanes with different indices make one by one, is worth this many choices. */
    CHOICES_PER_ACCESS = 8,
};

static uint64_t bytes_of(const sl_job *job, LLVMValueRef array) {
    bool is_single =
        LLVMIsAAllocaInst(array) && LLVMGetOperand(array, 0) == sl_constant(LLVMTypeOf(LLVMGetOperand(array, 0)), 1);
    return is_single ? sl_size_of(job, LLVMGetAllocatedType(array)) : UINT64_MAX;
}

static bool is_small_array(const sl_job *job, LLVMValueRef value) {
    return bytes_of(job, value) <= (job->request->facts ? MOST_BYTES : MOST_PLAIN_BYTES);
}

typedef struct {
    LLVMValueRef array;
    sl_map reached;   /* The pointers into it. */
    sl_values merges; /* Those that are phis or selects. */
    sl_values open;   /* Accesses whose index is not known. */
    uint32_t count;   /* Of all accesses. */
    uint64_t unit;    /* The size of each. */
    sl_map offsets;   /* Of the pointers, in bytes, as far as they have been built. */
} sl_array_uses;

static bool has_open_index(LLVMValueRef gep) {
    for (int i = 1; i < LLVMGetNumOperands(gep); i++)
        if (!LLVMIsAConstantInt(LLVMGetOperand(gep, i)))
            return true;
    return false;
}

static bool note_access(sl_job *job, LLVMValueRef access, bool is_open, sl_array_uses *uses) {
    uint64_t bytes = sl_size_of(job, sl_accessed_type(access));
    bool differs = uses->count++ && bytes != uses->unit;
    uses->unit = bytes;
    if (is_open)
        SL_PUSH(job->arena, &uses->open, access);
    return bytes && !differs && !LLVMIsAtomic(access) && !LLVMGetVolatile(access) && LLVMGetAlignment(access) >= bytes;
}

/* Gives false unless the address goes only into plain accesses to whole elements of one size. */
static bool collect(sl_job *job, LLVMValueRef pointer, bool is_open, sl_array_uses *uses) {
    if (sl_map_get(&uses->reached, pointer))
        return true;
    sl_map_put(&uses->reached, pointer, pointer);
    if (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer))
        SL_PUSH(job->arena, &uses->merges, pointer);
    bool is_plain = true;
    SL_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user))
            is_plain &= collect(job, user, is_open || !LLVMIsAGetElementPtrInst(user) || has_open_index(user), uses);
        else if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer))
            is_plain &= note_access(job, user, is_open, uses);
        else
            is_plain &= !is_open && (LLVMIsAMemIntrinsic(user) || sl_is_intrinsic(user, "llvm.lifetime.start") ||
                                     sl_is_intrinsic(user, "llvm.lifetime.end"));
    }
    return is_plain;
}

static bool merges_others(const sl_array_uses *uses) {
    for (uint32_t n = 0; n < uses->merges.count; n++) {
        LLVMValueRef merge = uses->merges.items[n];
        for (int i = LLVMIsASelectInst(merge) ? 1 : 0; i < LLVMGetNumOperands(merge); i++)
            if (!sl_map_get(&uses->reached, LLVMGetOperand(merge, i)))
                return true;
    }
    return false;
}

static LLVMValueRef offset_of(sl_job *job, sl_array_uses *uses, LLVMValueRef pointer) {
    LLVMValueRef offset = pointer == uses->array ? sl_i32(job, 0) : sl_map_get(&uses->offsets, pointer);
    if (offset)
        return offset;
    if (LLVMIsAPHINode(pointer)) {
        sl_before(job, pointer);
        sl_map_put(&uses->offsets, pointer, offset = LLVMBuildPhi(job->builder, sl_int(job, 32), ""));
        for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++)
            LLVMAddIncoming(offset, (LLVMValueRef[]){offset_of(job, uses, LLVMGetIncomingValue(pointer, i))},
                            (LLVMBasicBlockRef[]){LLVMGetIncomingBlock(pointer, i)}, 1);
        return offset;
    }
    bool chooses = LLVMIsASelectInst(pointer);
    LLVMValueRef first = offset_of(job, uses, LLVMGetOperand(pointer, chooses));
    LLVMValueRef second = chooses ? offset_of(job, uses, LLVMGetOperand(pointer, 2)) : NULL;
    sl_before(job, pointer);
    offset =
        chooses
            ? LLVMBuildSelect(job->builder, LLVMGetOperand(pointer, 0), first, second, "")
            : LLVMBuildAdd(job->builder, first,
                           LLVMBuildTrunc(job->builder, sl_build_gep_offset(job, pointer), sl_int(job, 32), ""), "");
    sl_map_put(&uses->offsets, pointer, offset);
    return offset;
}

static void choose(sl_job *job, sl_array_uses *uses, LLVMValueRef access) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = sl_accessed_type(access);
    LLVMValueRef offset = offset_of(job, uses, sl_accessed_pointer(access)), loaded = NULL;
    sl_before(job, access);
    for (uint64_t at = 0; at + uses->unit <= bytes_of(job, uses->array); at += uses->unit) {
        LLVMValueRef address = sl_build_offset(job, uses->array, sl_i64(job, at));
        LLVMValueRef old = LLVMBuildLoad2(b, type, address, "");
        LLVMValueRef is_meant = LLVMBuildICmp(b, LLVMIntEQ, offset, sl_i32(job, at), "");
        if (LLVMIsAStoreInst(access))
            LLVMBuildStore(b, LLVMBuildSelect(b, is_meant, LLVMGetOperand(access, 0), old, ""), address);
        else
            loaded = loaded ? LLVMBuildSelect(b, is_meant, old, loaded, "") : old;
    }
    sl_replace(access, loaded);
}

/* LLVM takes seconds to prove that wide phis hold nothing undefined. */
static void start_as_zeros(sl_job *job, LLVMValueRef array) {
    for (LLVMUseRef use = LLVMGetFirstUse(array), next; use; use = next) {
        next = LLVMGetNextUse(use);
        if (sl_is_intrinsic(LLVMGetUser(use), "llvm.lifetime.start") ||
            sl_is_intrinsic(LLVMGetUser(use), "llvm.lifetime.end"))
            sl_replace(LLVMGetUser(use), NULL);
    }
    sl_before(job, LLVMGetNextInstruction(array));
    LLVMBuildMemSet(job->builder, array, LLVMConstNull(sl_int(job, 8)), sl_i64(job, bytes_of(job, array)), 1);
}

static void choose_among_elements(sl_job *job, LLVMValueRef array) {
    sl_array_uses uses = {array, .reached.arena = job->arena, .offsets.arena = job->arena};
    if (!collect(job, array, false, &uses) || merges_others(&uses) || !uses.count ||
        LLVMGetAlignment(array) < uses.unit)
        return;
    uint64_t elements = bytes_of(job, array) / uses.unit;
    if (!elements || elements > (job->request->target.isa == SL_ISA_PTX ? MOST_ELEMENTS : MOST_CPU_ELEMENTS) ||
        uses.open.count * elements > (uint64_t)uses.count * CHOICES_PER_ACCESS)
        return;
    for (uint32_t i = 0; i < uses.open.count; i++)
        choose(job, &uses, uses.open.items[i]);
    start_as_zeros(job, array);
}

static sl_values small_arrays(sl_job *job) {
    sl_values arrays = {0};
    SL_EACH_INST (inst, LLVMGetEntryBasicBlock(job->kernel))
        if (is_small_array(job, inst))
            SL_PUSH(job->arena, &arrays, inst);
    return arrays;
}

sl_status sl_promote_arrays(sl_job *job) {
    if (!small_arrays(job).count)
        return SL_OK;
    SL_TRY(sl_unroll_for_indices(job, is_small_array));
    sl_values arrays = small_arrays(job);
    for (uint32_t i = 0; i < arrays.count; i++)
        choose_among_elements(job, arrays.items[i]);
    return arrays.count ? sl_job_passes(job, "function(adce,sroa," SL_INSTCOMBINE ")") : SL_OK;
}
