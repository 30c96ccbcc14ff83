/* Checks that all of a group reach each barrier, and tells the shadow what orders the work-items' accesses.
 *
 * Each work-item counts itself in ahead of a barrier, and looks at the count behind it. A barrier has two counts, for
 * odd and even turns, because the first gang may come round again before the last has looked. */
#include "compiler/check/checker.h"
#include "compiler/groups/groups.h"
#include "compiler/ir/pointer.h"
#include "compiler/program/operations.h"

bool sl_has_fences(sl_values insts) {
    for (uint32_t i = 0; i < insts.count; i++)
        if (LLVMIsAFenceInst(insts.items[i]))
            return true;
    return false;
}

/* With a fence anywhere in the kernel, a relaxed atomic gets the benefit of the doubt. */
static bool releases(LLVMValueRef inst, bool has_fences) {
    if (!sl_accessed_pointer(inst) || !LLVMIsAtomic(inst))
        return false;
    return has_fences || (LLVMIsAAtomicCmpXchgInst(inst) ? LLVMGetCmpXchgSuccessOrdering(inst)
                                                         : LLVMGetOrdering(inst)) != LLVMAtomicOrderingMonotonic;
}

bool sl_acquires(LLVMValueRef inst, bool has_fences) {
    return releases(inst, has_fences) && LLVMGetFirstUse(inst);
}

static void tell_order(sl_checker *c, sl_order_kind order) {
    if (c->plan.ordered)
        SL_CALL_RUNTIME(c, sl_checked_order, c->shadow, c->item, sl_i32(c->job, order));
}

static void check_count(sl_checker *c, LLVMValueRef barrier, sl_deed deed, LLVMValueRef arrived, LLVMValueRef expected,
                        LLVMValueRef wrong) {
    LLVMBasicBlockRef after = sl_begin_if(c, wrong, true);
    SL_CALL_RUNTIME(c, sl_checked_event, sl_launch_of(c), sl_site_of(c, barrier, deed, 0, 0), c->item, arrived,
                    expected);
    sl_end_if(c, after);
}

static LLVMValueRef is_first(sl_checker *c) {
    return SL_BUILD(c, IsNull, c->local_id);
}

bool sl_orders_local_memory(const sl_checker *c, LLVMValueRef barrier) {
    return c->shadow && !LLVMGetMetadata(barrier, sl_metadata_kind(c->job, SL_NOT_FOR_LOCAL_NOTE));
}

/* When the epochs run out, they start again. */
static void next_epoch(sl_checker *c) {
    sl_job *job = c->job;
    LLVMValueRef epoch = SL_BUILD(c, Load2, sl_int(job, 32), c->epoch);
    LLVMValueRef last = SL_COMPARE(c, EQ, epoch, sl_i32(job, SL_EPOCH_MASK));
    LLVMValueRef next = SL_BUILD(c, Add, epoch, sl_i32(job, SL_EPOCH_STEP));
    LLVMBuildStore(c->builder, SL_BUILD(c, Select, last, sl_i32(job, SL_EPOCH_STEP), next), c->epoch);
    LLVMBasicBlockRef after = sl_begin_if(c, last, true), done = sl_begin_if(c, is_first(c), false);
    SL_CALL_RUNTIME(c, sl_checked_group, sl_launch_of(c), c->shadow, LLVMConstNull(sl_pointer(job, SL_SPACE_GENERIC)));
    sl_end_if(c, done);
    sl_end_if(c, after);
}

static void check_barrier(sl_checker *c, LLVMValueRef barrier, uint32_t number) {
    sl_job *job = c->job;
    LLVMTypeRef word = sl_int(job, 64);
    sl_before(job, barrier);
    LLVMValueRef turn = SL_BUILD(c, Load2, word, c->turn), items = sl_i64(job, c->items);
    LLVMBuildStore(c->builder, SL_BUILD(c, Xor, turn, sl_i64(job, 1)), c->turn);
    LLVMValueRef index = SL_BUILD(c, Add, turn, sl_i64(job, 2 * (uint64_t)number));
    LLVMValueRef count = SL_BUILD(c, GEP2, word, c->arrivals, &index, 1);
    LLVMBuildAtomicRMW(c->builder, LLVMAtomicRMWBinOpAdd, count, sl_i64(job, 1), LLVMAtomicOrderingMonotonic, false);
    LLVMValueRef next = LLVMGetNextInstruction(barrier);
    sl_split_before(job, next);
    LLVMValueRef arrived = SL_BUILD(c, URem, SL_BUILD(c, Load2, word, count), items);
    check_count(c, barrier, SL_DOES_BARRIER, arrived, items, SL_BUILD(c, IsNotNull, arrived));
    if (sl_orders_local_memory(c, barrier))
        next_epoch(c);
    LLVMBuildBr(c->builder, LLVMGetInstructionParent(next));
}

static void check_sub_group_barrier(sl_checker *c, LLVMValueRef barrier) {
    sl_job *job = c->job;
    sl_split_before(job, barrier);
    LLVMValueRef args[] = {LLVMConstAllOnes(sl_int(job, 1)), LLVMConstNull(sl_int(job, 1))};
    LLVMValueRef arrived = SL_CALL(job, "llvm.ctpop", sl_build_op(job, SL_OP_BALLOT, args));
    LLVMValueRef size = SL_BUILD(c, ZExt, sl_build_sub_group_query(job, SL_SUB_GROUP_SIZE), sl_int(job, 64));
    check_count(c, barrier, SL_DOES_SUB_GROUP_BARRIER, arrived, size, SL_COMPARE(c, NE, arrived, size));
    if (sl_orders_local_memory(c, barrier))
        tell_order(c, SL_ORDER_SUB_GROUP);
    LLVMBuildBr(c->builder, LLVMGetInstructionParent(barrier));
}

static void tell_atomic(sl_checker *c, LLVMValueRef atomic, bool has_fences) {
    sl_before(c->job, atomic);
    if (!LLVMIsALoadInst(atomic))
        tell_order(c, SL_ORDER_RELEASE);
    sl_before(c->job, LLVMGetNextInstruction(atomic));
    if (sl_acquires(atomic, has_fences))
        tell_order(c, SL_ORDER_ACQUIRE);
}

/* The first work-item clears the counts and the shadow. */
static void begin_group(sl_checker *c, uint64_t count_bytes) {
    sl_job *job = c->job;
    sl_split_before(job, c->start);
    LLVMBasicBlockRef after = sl_begin_if(c, is_first(c), false);
    if (c->arrivals)
        LLVMBuildMemSet(c->builder, c->arrivals, LLVMConstNull(sl_int(job, 8)), sl_i64(job, count_bytes), 8);
    if (c->shadow)
        SL_CALL_RUNTIME(c, sl_checked_group, sl_launch_of(c), c->shadow, sl_describe_shadow(c));
    sl_end_if(c, after);
    sl_build_op(job, SL_OP_BARRIER, NULL);
    LLVMBuildBr(c->builder, LLVMGetInstructionParent(c->start));
}

void sl_check_barriers(sl_checker *c, sl_values insts) {
    bool has_fences = sl_has_fences(insts);
    uint32_t count = 0;
    for (uint32_t i = 0; i < insts.count; i++)
        count += sl_op_of(insts.items[i]) == SL_OP_BARRIER;
    uint64_t count_bytes = 2 * sizeof(uint64_t) * count;
    c->arrivals = count ? sl_add_local(c, "sl_arrivals", count_bytes) : NULL;
    c->turn = sl_add_counter(c, sl_i64(c->job, 0));
    for (uint32_t i = 0; i < insts.count; i++) {
        LLVMValueRef inst = insts.items[i];
        if (sl_op_of(inst) == SL_OP_BARRIER)
            check_barrier(c, inst, --count);
        else if (sl_op_of(inst) == SL_OP_SUB_GROUP_BARRIER)
            check_sub_group_barrier(c, inst);
        else if (releases(inst, has_fences))
            tell_atomic(c, inst, has_fences);
    }
    if (c->arrivals || c->shadow)
        begin_group(c, count_bytes);
}
